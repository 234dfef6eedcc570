"""Every count in a finding can be had from the public frames, by the filter that its words state."""

import random
import re
from dataclasses import replace
from functools import partial

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cachelab
from cachelab import simulate
from cachelab.model.vocabulary import TOOLS_THAT_POLL
from cachelab.simulate.agent import Habits
from cachelab.simulate.histories import Workload
from cachelab.simulate.programs import CLAUDE, CODEX, OPENCODE, PI, Policy
from cachelab.text.wording import money
from tests.analysis import served

ACTS = ("pause", "long_break", "rewind", "switch_model", "set_thinking", "compact", "rebuild_prompt", "evict")
is_miss, could_miss = pl.col("cause").is_not_null(), pl.col("eligible_tokens").is_not_null()
is_expired, has_tool = pl.col("cause") == "expired", pl.col("awaited_tool").is_not_null()
WAITS = {
    "tool": (pl.col("waited_for") == "tool") & has_tool,
    "question": (pl.col("waited_for") == "user") & has_tool,
    "subagent": pl.col("waited_for") == "subagent",
    "background": pl.col("waited_for") == "background",
}


def counts(pattern, text):
    """Return the numbers that stand where the pattern has #."""
    found = re.search(pattern.replace("#", r"(\d[\d,]*)"), text)
    assert found, (pattern, text)
    return [int(number.replace(",", "")) for number in found.groups()]


def assert_misses(history, finding, misses):
    assert finding["misses"] == history.misses_of(finding).height == misses.height
    assert finding["sessions"] == misses["session_id"].n_unique()
    assert finding["tokens"] == misses["missed_tokens"].sum()
    if misses["miss_cost"].count():
        assert money(misses["miss_cost"].sum()) in finding["sentence"] + finding["evidence"]


def cause(history, finding, requests):
    misses = requests.filter(cause=finding["subject"])
    assert counts("# miss", finding["sentence"]) == [misses.height]
    assert_misses(history, finding, misses)
    if finding["subject"] == "expired" and finding["agent"] != "recording":
        waits = [int(number.replace(",", "")) for number in re.findall(r"([\d,]+) waited for", finding["evidence"])]
        assert waits == sorted(misses["waited_for"].value_counts()["count"], reverse=True)
    if misses["trigger"].count():
        assert counts("# followed a trigger", finding["sentence"]) == [misses["trigger"].count()]


def wait(history, finding, requests):
    misses = requests.filter(is_expired, WAITS[finding["subject"]])
    assert counts("# miss", finding["sentence"]) == [misses.height]
    assert_misses(history, finding, misses)


def trigger(history, finding, requests):
    misses = requests.filter(trigger=finding["subject"])
    assert counts("# miss", finding["sentence"]) == [misses.height]
    assert_misses(history, finding, misses)
    no_cause = ~is_miss | (pl.col("cause") == "unexplained")
    after = requests.filter(could_miss, no_cause, pl.col("events").list.contains(finding["subject"]))
    assert counts("# of # requests? after it", finding["evidence"]) == [after.filter(is_miss).height, after.height]


def regression(history, finding, requests):
    stated = re.search(
        r"of (user|tool)\D*?(?: to (\S+))? in (\S+)(?: under the label (\S+))? miss", finding["sentence"]
    )
    where = {
        name: value for name, value in zip(("turn", "model", "project", "label"), stated.groups(), strict=True) if value
    }
    series, later = requests.filter(could_miss, **where), pl.col("day") >= finding["day"]
    before, since = series.filter(~later), series.filter(later)
    broke = is_miss & ~is_expired
    assert counts("# of # missed without having expired before that day, and # of # since", finding["evidence"]) == [
        *(before.filter(broke).height, before.height, since.filter(broke).height, since.height)
    ]
    assert_misses(history, finding, since.filter(broke))


def policy(history, finding, requests):
    by_role = finding["id"].endswith(("main", "subagent"))
    own = history.filter(agent=finding["agent"], **{"role": finding["role"]} if by_role else {})
    models = re.search(r" tokens on (.+) would have", finding["sentence"])
    reached = own.filter(model=re.split(", | and ", models[1])) if models else own
    row = reached.what_if().row(by_predicate=pl.col("policy") == finding["subject"], named=True)
    assert counts("Replayed, # requests", finding["evidence"]) == [own.requests["cost"].count()]
    if finding["subject"].startswith("compact"):
        (size,) = counts("compacting at #", finding["sentence"])
        long = requests.filter(pl.col("prompt_tokens") > size, kind="assistant")
        assert counts("# requests? in # sessions?", finding["evidence"]) == [long.height, long["session_id"].n_unique()]
        assert counts("with # more compaction", finding["sentence"]) == [row["compactions"]]
    if (finding["agent"], finding["subject"]) != ("pi", "keep_warm"):  # Pi pings in only some of the pauses.
        assert finding["recoverable"] == pytest.approx(-row["change"])
    if finding["subject"] == "retention_1h":
        misses = history.misses_of(finding)
        assert counts("before # expired miss", finding["evidence"]) == [misses.filter(is_expired).height]


def spend(history, finding, requests):
    if finding["subject"] == "subagents":
        own = requests.filter(role="subagent")
        assert counts("# subagents? made # request", finding["evidence"]) == [own["session_id"].n_unique(), own.height]
        assert money(own["cost"].sum()) in finding["sentence"]
    else:
        sent = requests.filter(pl.col("prompt_tokens") > 0, kind="assistant")
        assert counts("# cold start", finding["sentence"]) == [sent.select("session_id", "epoch").n_unique()]
        parts = history.filter(agent=finding["agent"]).spend()
        assert finding["dollars"] == pytest.approx(parts.filter(part="cold_starts")["cost"].item())


def retention_dropped(history, finding, requests):
    since = requests.filter(pl.col("day") >= finding["day"], role=finding["role"])
    if label := re.search(r"under the label (\S+)", finding["sentence"]):
        since = since.filter(label=label[1])
    assert counts("Replayed, # requests", finding["evidence"]) == [since["cost"].count()]
    assert counts("and # miss", finding["sentence"]) == [finding["misses"]]


def assert_cost(finding, rows):
    assert finding["dollars"] == pytest.approx(rows["cost"].sum())
    assert money(rows["cost"].sum()) in finding["sentence"]


def context(history, finding, requests):
    pieces, kind = history.filter(agent=finding["agent"]).pieces, finding["id"].rpartition(":")[2]
    if kind == "first_prompt":
        own = pieces.filter(source=kind)
        each = own.filter(pl.col("tokens") > 0).select((1000 * pl.col("cost") / pl.col("tokens")).sum()).item()
        assert f"Each 1,000 tokens of it cost {money(each)}" in finding["sentence"]
    elif kind == "tool_result":
        names = re.split(", | and ", re.search("All [\\d,]+ results of (.+?) cost", finding["evidence"])[1])
        results = pieces.filter(pl.col("name").is_in(names), source=kind)
        number, size = counts("# results of .* with over #", finding["sentence"])
        own = results.filter(pl.col("chars" if "characters" in finding["sentence"] else "tokens") > size)
        assert [number, *counts("All # results", finding["evidence"])] == [own.height, results.height]
    else:
        own = pieces.filter(source=kind, name=finding["subject"])
        assert counts("entered a prompt # time", finding["evidence"]) == [own.height]
    assert_cost(finding, own)


def model(history, finding, requests):
    key = finding["id"].rpartition(":")[2]
    own = requests.filter(**{"role": "subagent"} if key == "subagents" else {key: finding["subject"]})
    models = re.split(", | and ", re.search(" to (.+?) cost", finding["sentence"])[1])
    own = own.filter(pl.col("base_model").is_in(models))
    assert counts("# requests of", finding["sentence"]) == [own.height]
    assert_cost(finding, own)


def idle(history, finding, requests):
    calls = history.pieces.filter(source="tool_call").group_by("session_id", "entry_id").agg("name")
    responses = requests.filter(kind="assistant").join(calls, ["session_id", "entry_id"], "left", maintain_order="left")
    if finding["subject"] == "polls":
        own = responses.filter(pl.col("name").list.eval(pl.element().is_in(TOOLS_THAT_POLL)).list.all())
    else:
        quiet = pl.col("name").is_null() & pl.col("name").shift().over("session_id").is_null()
        own = responses.filter(quiet, started_by=finding["subject"])
    assert counts("# requests that only", finding["sentence"]) == [own.height]
    assert_cost(finding, own)


def broken(history, finding, requests):
    part = finding["id"].rpartition(":")[2]
    is_part = (pl.col("part") == part) | pl.col("part").str.starts_with(f"{part}[")
    own = history.breaks.filter(is_part, site=finding["subject"])
    assert counts("# calls? from", finding["sentence"]) == [own.height]
    assert set(history.requests_of(finding)["entry_id"]) == set(own["entry_id"])
    assert set(history.misses_of(finding)["entry_id"]) == set(own.filter("is_miss")["entry_id"])
    assert counts("losing (?:about )?# tokens", finding["sentence"]) == [own["tokens"].sum()] == [finding["tokens"]]
    assert_cost(finding, own)


def unmarked(history, finding, requests):
    own = requests.filter(pl.col("idle").is_not_null(), site=finding["subject"])
    assert counts("# calls? from", finding["sentence"]) == [own.height] == [history.requests_of(finding).height]


RECOUNTS = {"break": broken, "breakpoint": unmarked} | {
    each.__name__: each
    for each in (cause, wait, trigger, regression, policy, spend, retention_dropped, context, model, idle)
}


def recount(history):
    for finding in history.findings.to_dicts():
        RECOUNTS[finding["topic"]](history, finding, history.requests.filter(agent=finding["agent"]))
        assert not re.search(
            r"\b1 (\w+ )?(misses|requests|sessions|compactions|miss were)\b|None|nan", finding["sentence"]
        )
    return set(history.findings["topic"])


def team(rng, name):
    """Write two weeks of one team's logs, with habits and a later fault of its own."""
    agents = []
    for program in (CLAUDE, rng.choice([CODEX, OPENCODE, PI])):
        acts = {act: rng.choice([0, 0.02, 0.1]) for act in ACTS} | {"pause": rng.choice([0.02, 0.4])}
        chances = {"skill": 0.08, "subagent": 0.05} if program is CLAUDE else {}
        habits = Habits(acts=acts, chances=chances | {"slow_tool": 0.03}, triggers={"skill": 0.8}, result_tokens=9000)
        hours = rng.choice([(), ("main",)])
        early = Workload(program=program, habits=habits, policy=Policy(one_hour=hours), days=range(4), projects=(name,))
        faulty = replace(habits, chances=habits.chances | {"rebuild_prompt": 0.4})
        seed = rng.getrandbits(32)
        agents += early.run(seed) + replace(early, habits=faulty, days=range(10, 14)).run(seed)
    return simulate.write(name, agents=agents)


@pytest.mark.parametrize("seed", range(3))
def test_the_counts_hold_for_teams_together_and_for_any_selection_of_them(seed):
    rng = random.Random(seed)
    teams = {name: team(rng, name) for name in ("shop", "docs")}
    history = cachelab.load(teams, tz="UTC", cache=False)
    assert recount(history) >= {"cause", "trigger", "wait", "policy", "regression"}
    recount(history.filter(pl.col("day") > rng.choice(history.requests["day"].to_list())))
    recount(history.filter(role=rng.choice(["main", "subagent"])))

    alone, beside = cachelab.load(teams["shop"], tz="UTC", cache=False), history.filter(label="shop")
    for name in ("findings", "plan"):
        mine, theirs = (getattr(each, name).drop("check", "advice", strict=False) for each in (alone, beside))
        assert_frame_equal(mine, theirs)


def test_the_counts_hold_for_what_fills_the_context():
    assert recount(cachelab.demo()) >= {"context", "model", "idle"}


def test_the_counts_hold_for_a_recording(tmp_path):
    rules, tape = served.prose(3000), served.Served()
    tape.ask(served.claude, lambda number: served.clock(number) + rules, site="a.py:1")
    tape.talk(lambda system, turns: served.gpt(system, turns[-7:]), rules, site="b.py:2")
    tape.ask(partial(served.claude, marks=()), rules, site="c.py:3")
    tape.ask(served.claude, served.prose(2000, "other"), calls=5, site="d.py:4", wait=600)
    history = tape.load(tmp_path)
    assert recount(history) >= {"break", "breakpoint", "cause"}
    assert "break" in recount(history.filter(pl.col("line") > 5))


def test_the_counts_hold_on_real_logs(shared):
    teams = {path.name: path for path in (shared / "field").iterdir()}
    history = cachelab.load(teams, tz="UTC", cache=False)
    assert recount(history) >= {"cause", "trigger", "wait", "policy", "regression", "context", "model"}
    for name in teams:
        recount(history.filter(label=name))
