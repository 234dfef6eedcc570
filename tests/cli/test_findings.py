"""What `cachelab findings` prints, and the commands in it."""

import json
import shlex
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

import cachelab
from cachelab import simulate
from cachelab.cli import main
from tests.logs import PRICES, START, PiLog
from tests.read import samples


def run(capsys, *words):
    capsys.readouterr()
    assert main(list(map(str, words))) == 0
    return capsys.readouterr()


def flat(text):
    return " ".join(text.split())


def test_the_plan_leads_a_short_list_and_all_has_the_rest(capsys):
    simulate.write("logs")
    history = cachelab.load("logs")
    out = run(capsys, "findings", "logs").out
    assert out.startswith(history.plan["instruction"][0])
    assert (len(out.split()) < 450, out.count("is a ceiling")) == (True, 1)
    assert flat(history.plan["snippet"][0]) in flat(out)
    assert not any(sentence in flat(out) for sentence in history.findings.filter(listed=False)["sentence"])
    everything = flat(run(capsys, "findings", "logs", "--all").out)
    assert all(text in everything for row in history.findings["sentence", "evidence"].rows() for text in row)


def test_each_teams_advice_is_short(capsys, shared):
    for team in (shared / "field").iterdir():
        out, err = run(capsys, "findings", team, "--no-cache")
        assert (len((out + err).split()) < 450, len(err.splitlines()) <= 1) == (True, True), team.name


def test_routine_problems_take_one_line_until_they_are_asked_for(capsys):
    lines = [samples.claude_user("u", None), *(samples.claude_response(f"a{n}", f"gone{n}", n) for n in range(7))]
    samples.write(Path("s.jsonl"), lines)
    Path("junk.jsonl").write_text("junk", encoding="utf-8")
    junk, summed = run(capsys, "stats", "s.jsonl", "junk.jsonl").err.splitlines()
    assert ("Not a log" in junk, summed) == (True, "The logs have 7 broken links (joined); --problems lists them.")
    assert len(run(capsys, "stats", "s.jsonl", "junk.jsonl", "--problems").err.splitlines()) == 8


@pytest.fixture
def logs():
    """Three days of two projects, in a folder whose name a shell would split."""
    for day in range(3):
        for project in ("my shop", "docs"):
            log = PiLog(f"{project}{day}", START + timedelta(day, len(project)), cwd=f"/src/{project}")
            for _ in range(3):
                log.response(0, 0, 9000 + day)
            log.write(f"my $logs/{log.name}.jsonl")
    samples.write(Path("my $logs/codex.jsonl"), samples.codex_session())
    Path("models.json").write_text(json.dumps(PRICES), encoding="utf-8")


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize(
    ("arguments", "before", "after"),
    [
        (["my $logs"], 18, 0),
        (["ana=my $logs", "--label", "ana", "--project", "my shop"], 9, 0),
        (["my $logs", "--since", "2026-03-03", "--until", "2026-03-03", "--tz", "UTC"], 6, 6),
        (["my $logs/*", "--project", "docs", "--project", "app"], 9, 0),  # Only Codex has the second.
    ],
)
def test_a_check_reads_the_same_requests_from_any_folder(capsys, monkeypatch, tmp_path, arguments, before, after):
    found = json.loads(run(capsys, "findings", *arguments, "--prices", "models.json", "--json").out)
    check = next(finding["check"] for finding in found if finding["agent"] == "pi")
    monkeypatch.chdir(tmp_path)
    rows = json.loads(run(capsys, *shlex.split(check)[1:], "--json").out)
    cost = next(row for row in rows if row["measure"] == "cost_per_request")
    assert (cost["requests_before"], cost["requests_after"]) == (before, after)


@pytest.mark.usefixtures("logs")
def test_where_no_command_can_select_the_same_the_check_is_python():
    history = cachelab.load("my $logs", prices="models.json").filter(pl.col("prompt_tokens") > 9000)
    assert eval(history.findings["check"][0])["requests_before"].max() == 12
    assert cachelab.load("my $logs", prices=PRICES).findings["check"][0].startswith("history.")


@pytest.mark.usefixtures("logs")
def test_a_pages_commands_name_its_sources_unless_it_is_anonymous(capsys):
    history = cachelab.load("my $logs", prices="models.json").filter(project="docs")
    named, hidden = (history.save(f"{each}.html", anonymous=each).read_text(encoding="utf-8") for each in (False, True))
    assert "my $logs&#39; --session ID --prices" in named
    assert not any(secret in hidden for secret in ("my $logs", "models.json", "/src/docs"))
