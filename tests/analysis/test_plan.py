"""The settings that are printed, and the plan that merges them."""

import json
import tomllib
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from msgspec.structs import replace

import cachelab
from cachelab.text import snippets
from tests.benchmarks.savings import PLANS, planned
from tests.logs import PRICES, START, PiLog, chain, load, of_logs
from tests.read import samples
from tests.real import habits
from tests.real.habits import calls

LONG = calls(last=240_000, count=300)


def loaded(*files, **options):
    return cachelab.load(list(files), cache=False, **options)


def compacting(history):
    """Return the one finding on compaction, or None."""
    found = history.findings.filter(pl.col("subject").str.starts_with("compact_")).to_dicts()
    assert len(found) <= 1
    return SimpleNamespace(**found[0]) if found else None


def pi(*epochs, model="anthropic/claude-opus-4-6", step=1000, name="s", **header):
    """Make a log in which each epoch grows from one size to another, with a compaction between them."""
    log, (provider, model) = PiLog(name, **header), model.split("/")
    for number, (first, last) in enumerate(epochs):
        if number:
            log.add("compaction")
        log.response(0, 0, first, provider=provider, model=model)
        for size in range(first, last, step):
            log.response(0, size, step, provider=provider, model=model)
    return log


def test_claude_code_gets_the_size_plus_its_buffer():
    found = compacting(loaded(habits.claude(LONG, "claude-opus-5", "/app")))
    assert (found.subject, found.setting, found.effect) == (
        "compact_100k",
        '"autoCompactWindow": 133000',
        "changes_work",
    )
    assert (found.least_version, found.advice.count("Merge this into ~/.claude/settings.json")) == ("2.1.89", 1)


@pytest.mark.parametrize(("model", "window"), [("claude-opus-4-6", 433_000), ("claude-opus-5", 233_000)])
def test_claude_codes_window_is_not_raised_above_a_models_default(model, window):
    history = loaded(habits.claude(calls(last=950_000, count=600), model, "/app"))
    assert compacting(history).setting == f'"autoCompactWindow": {window}'


def test_codex_is_told_where_its_line_goes():
    (row,) = loaded(habits.codex(LONG, "gpt-5.6-sol", "/app")).plan.to_dicts()
    assert tomllib.loads(row["snippet"]) == {"model_auto_compact_token_limit": 100_000}
    assert "above the first [table]" in row["note"]


@pytest.mark.parametrize(("left", "advised"), [(60_000, True), (60_001, False)])
def test_a_size_must_leave_room_above_what_nine_in_ten_compactions_leave(left, advised):
    epochs = [(30_000, 190_000)] * 8 + [(left, 190_000), (75_000, 190_000)]
    assert (
        bool(compacting(load(pi((30_000, 190_000), *epochs, model="anthropic/claude-opus-4-5", step=2000)))) == advised
    )


@pytest.mark.parametrize(("first", "advised"), [(40_000, True), (40_001, False)])
def test_without_compactions_the_room_is_above_the_first_prompt_and_twenty_thousand(first, advised):
    assert bool(compacting(load(pi((first, 190_000))))) == advised


@pytest.mark.parametrize(("compactions", "advised"), [(2, True), (3, False)])
def test_a_size_at_which_sessions_are_compacted_already_is_not_advised(compactions, advised):
    later = pi(*[(30_000, 101_000)] * (compactions + 1), name="later", start=START + timedelta(1))
    assert bool(compacting(load(pi((30_000, 195_000), step=500), later))) == advised


@pytest.mark.parametrize(("largest", "advised"), [(100_000, False), (100_001, True)])
def test_a_size_that_one_label_has_on_is_advised_if_another_grows_past_it(largest, advised):
    later = pi(*[(30_000, 101_000)] * 4, name="later", start=START + timedelta(1))
    other = pi((largest - 70_000, largest), name="other")
    sources = {"ana": [pi((30_000, 195_000), step=500).write(), later.write()], "ci": other.write()}
    assert bool(compacting(cachelab.load(sources, cache=False))) == advised


def reserves(history):
    setting = compacting(history).setting
    return setting and json.loads(f"{{{setting}}}")["compaction"]["modelOverrides"]


def test_pi_gets_a_reserve_for_each_model_with_long_prompts_from_its_own_window():
    logs = [
        pi((20_000, last), model=model, name=str(last))
        for model, last in [
            ("openai/gpt-5.4", 190_000),
            ("anthropic/claude-opus-4-6", 195_000),
            ("openai/gpt-5.5", 90_000),
        ]
    ]
    assert reserves(load(*logs)) == {
        "openai/gpt-5.4": {"reserveTokens": 172_000},
        "anthropic/claude-opus-4-6": {"reserveTokens": 900_000},
    }


@pytest.mark.parametrize(
    ("model", "epochs", "has_number"),
    [
        ("openai/gpt-5.4", [(20_000, 272_000)], True),
        ("openai/gpt-5.4", [(20_000, 273_000)], False),  # A prompt was larger than the window.
        ("openrouter/gpt-5.4", [(20_000, 250_000)], False),
        ("anthropic/claude-opus-4-6", [(20_000, 184_000)] * 3, True),
        ("anthropic/claude-opus-4-6", [(20_000, 184_000)] * 4, False),  # Three compactions show a smaller window.
    ],
)
def test_pi_gets_no_number_from_a_window_that_is_unknown_or_contradicted(model, epochs, has_number):
    history = load(pi(*epochs, model=model))
    assert (bool(reserves(history)), history.plan.height) == (has_number, has_number)


def test_a_model_without_a_window_is_neither_set_nor_priced_until_its_window_is_stated():
    known, unknown = pi((20_000, 250_000)), pi((20_000, 250_000), model="acme/large", name="acme")
    cheap = {"id": "large", "cost": {"input": 5, "cacheRead": 0.5, "cacheWrite": 6, "output": 25}}
    found = compacting(load(known, unknown, prices={"providers": {"acme": {"models": [cheap]}}}))
    assert "on claude-opus-4-6 would" in found.sentence
    assert found.recoverable == pytest.approx(compacting(load(known)).recoverable)
    stated = {"providers": {"acme": {"models": [cheap | {"contextWindow": 300_000}]}}}
    assert reserves(load(unknown, prices=stated)) == {"acme/large": {"reserveTokens": 200_000}}


def paused(*first_lines, path="s.jsonl", provider="anthropic", size=50_000, pause=2400, every=4):
    log = PiLog()
    for kind, fields in first_lines:
        log.add(kind, **fields)
    for number in range(40):
        lapsed = number % every == 0
        log.user(wait=pause if lapsed else 10)
        log.response(0, size * (not lapsed), size * lapsed, provider=provider, model="claude-opus-4-6")
    return loaded(log.write(path))


@pytest.mark.parametrize(
    ("first_lines", "path", "file"),
    [
        ([("model_change", {"provider": "anthropic", "modelId": "m"})], "s.jsonl", "your shell's profile"),
        ([("model_change", {"model": "anthropic/m"})], "s.jsonl", "~/.omp/agent/config.yml"),
        ([], ".omp/agent/sessions/s.jsonl", "~/.omp/agent/config.yml"),
        ([("custom", {"customType": "model-snapshot"})], "s.jsonl", "~/.openclaw/openclaw.json"),
        ([], ".openclaw/agents/main/sessions/s.jsonl", "~/.openclaw/openclaw.json"),
        ([], "s.jsonl.reset.2026-03-02", "~/.openclaw/openclaw.json"),
    ],
)
def test_a_program_that_is_built_on_pi_gets_its_own_file(first_lines, path, file):
    history = paused(*first_lines, path=path)
    assert history.plan["agent", "file"].rows() == [("pi", file)]
    history.archive("kept")
    assert loaded("kept").plan["file"].to_list() == [file]


def as_agent(agent, *logs, windows=(None, None)):
    """Analyse Pi's logs as if another agent had written them, with the context window that it logged in each."""
    read = [samples.only_log(log.write()) for log in logs]
    for log, window in zip(read, windows, strict=False):
        log.agent, log.entries = agent, [replace(entry, context_window=window) for entry in log.entries]
    return of_logs(read)


def test_a_setting_for_all_models_is_printed_only_where_one_value_fits_them():
    opus, sonnet = (
        pi((20_000, 190_000), model=f"anthropic/claude-{name}-4-6", name=name) for name in ("opus", "sonnet")
    )
    same, unlike = (as_agent("qwen", opus, sonnet, windows=(1_000_000, other)) for other in (1_000_000, 200_000))
    assert (same.plan["snippet"].item(), unlike.plan.height) == ('{"context": {"autoCompactThreshold": 0.1}}', 0)
    one, two = as_agent("kimi", opus), as_agent("kimi", opus, sonnet)
    assert (one.plan["snippet"].item(), two.plan.height) == ("max_input_size = 150000", 0)


def test_oh_my_pi_logs_its_one_hour_writes_under_another_name():
    log = PiLog()
    log.response(0, 0, 9000, extra={"cttl": {"ephemeral1h": 9000}})
    assert log.load().requests["cache_write_1h"].item() == 9000


@pytest.mark.parametrize(("size", "advised"), [(140_000, True), (135_000, False)])
def test_pis_warming_is_priced_only_where_pi_would_ping(size, advised):
    history = paused(size=size, pause=330, every=20)
    assert history.what_if().filter(policy="keep_warm")["change"].item() < 0
    assert ("keep_warm" in history.findings["subject"]) == advised


def test_opencode_pings_every_four_minutes_for_half_an_hour():
    one = [(habits.START, 0, 100_000)]
    histories = (
        loaded(habits.opencode(one, "anthropic/claude-opus-4-6", "/app")),
        loaded(habits.claude(one, "claude-opus-4-6", "/app")),
    )
    changes = [history.what_if().filter(policy="keep_warm")["change"].item() for history in histories]
    assert changes == pytest.approx([pings * 100_003 * 0.5e-6 for pings in (7, 6)])


def test_caching_is_turned_off_only_where_no_cure_saves_more():
    def subjects(pause):
        return (
            loaded(habits.claude(calls(pause=pause, every=1), "claude-opus-5", "/app"))
            .findings.filter(topic="policy")["subject"]
            .to_list()
        )

    assert (subjects(90), subjects(40)) == (["no_cache"], ["retention_1h"])
    unexplained = [(habits.START + 10 * number, 0, 50_000) for number in range(40)]
    assert "no_cache" not in loaded(habits.claude(unexplained, "claude-opus-5", "/app")).findings["subject"]


def test_the_plan_has_one_snippet_for_a_file_and_credits_a_loss_to_the_free_setting():
    history = loaded(habits.claude(calls(last=240_000, count=300, pause=40), "claude-opus-5", "/app"))
    (row,) = history.plan.to_dicts()
    hour, compaction = (history.findings.filter(id=name)["recoverable"].item() for name in row["findings"])
    assert json.loads(row["snippet"]) == {"promptCacheTtl": "1h", "autoCompactWindow": 133_000}
    assert (row["free"], row["least_version"]) == (pytest.approx(hour), "2.1.242")
    assert 0 < row["changes_work"] < compaction
    assert row["saving"] == pytest.approx(row["free"] + row["changes_work"])


@pytest.mark.parametrize("name", PLANS)
def test_a_simulated_user_who_follows_the_plan_saves_about_what_it_said(name):
    settings, error = planned(0, name)
    assert (settings, -0.1 < error < 0.3) == (2, True)


def test_two_variables_share_one_env_key_and_yaml_nests():
    merged = snippets.merged([{"env": {"A": "1"}}, {"b": 2}, {"env": {"C": "3"}}])
    assert snippets.document(merged, "json") == '{"env": {"A": "1", "C": "3"}, "b": 2}'
    assert snippets.document({"providers": {"cacheRetention": "long"}}, "yaml") == "providers:\n  cacheRetention: long"


def test_a_projects_plan_names_its_own_file_and_a_moved_folder_is_followed(monkeypatch):
    file = habits.claude(LONG, "claude-opus-5", "/src/shop")
    assert loaded(file).plan["file"].item() == "~/.claude/settings.json"
    own = loaded(file).filter(project="shop")
    assert own.plan["file"].item() == compacting(own).setting_file == "/src/shop/.claude/settings.json"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/elsewhere")
    assert loaded(file).plan["file"].item() == "$CLAUDE_CONFIG_DIR/settings.json"


def test_a_label_for_which_a_setting_costs_more_is_named():
    pauses = habits.claude(calls(pause=40, every=4), "claude-opus-5", "/app").rename("pauses.jsonl")
    lines = [
        json.loads(line) for line in habits.claude(calls(count=30), "claude-opus-5", "/app").read_text().splitlines()
    ]
    for line in lines:
        line |= {"sessionId": "steady"}
        line["message"]["id"] = f"other_{line['uuid']}"
    history = cachelab.load({"ana": pauses, "ci": samples.write(Path("steady.jsonl"), lines)}, cache=False)
    assert "Leave out one-hour retention for ci" in history.plan["note"].item()


@pytest.mark.parametrize(("days", "active", "has_rate"), [(14, 5, True), (13, 5, False), (14, 4, False)])
def test_per_30_days_divides_by_the_whole_period_of_any_agent(days, active, has_rate):
    others = [
        pi((9000, 9000), name=f"d{day}", start=START - timedelta(day)) for day in (*range(1, active - 1), days - 1)
    ]
    codex = samples.write(Path("codex.jsonl"), samples.codex_session())  # On the day before Pi's last.
    found = compacting(loaded(codex, *(log.write() for log in (*others, pi((20_000, 250_000)))), tz="UTC"))
    assert found.per_30_days == (pytest.approx(30 * found.recoverable / days) if has_rate else None)


def test_per_30_days_divides_by_since_to_until():
    logs = [pi((20_000, 150_000), name=f"d{day}", start=START + timedelta(day)) for day in range(5)]
    found = compacting(load(*logs, since="2026-03-01", until="2026-03-20"))
    assert found.per_30_days == pytest.approx(30 * found.recoverable / 20)


def test_a_setting_that_cures_a_cause_saves_that_causes_misses_in_the_plan():
    log = samples.only_log(chain((0, 0, 9000), *[(0, 9000, 0)] * 9, (0, 0, 9000)).write())
    entries = [replace(entry, version="2.1.1" if entry is log.entries[-1] else "2.1.0") for entry in log.entries]
    (row,) = of_logs([replace(log, agent="claude", entries=entries)], PRICES).plan.to_dicts()
    assert (row["findings"], row["saving"]) == (["claude:cause:version_changed"], pytest.approx(0.9 * 9 * 1.15))
