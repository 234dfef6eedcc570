import pytest

from cachelab.live.shown import Scope, Speed
from cachelab.live.status import MAX_TURNS, Marks, status_of
from cachelab.observe.tap import file as tap
from cachelab.providers.prices import PriceTable
from cachelab.read.files import read_file
from tests.logs import WINDOWS, RunningLog
from tests.read import samples


@pytest.fixture
def log(tmp_path):
    return RunningLog(tmp_path / "log.jsonl")


def status(log, marks=None):
    return status_of(read_file(str(log.path)).logs[0], PriceTable(WINDOWS), marks)


def test_the_line_sums_counts_rather_than_averaging_rates(log):
    log.respond(0, 0, 7_500)
    log.respond(8_600, 165_300, 10)
    assert str(status(log)) == "◆ 91% ◇ 95% ▲ 87%/200K ▸ 45 t/s ■ large"


def test_a_log_without_responses_is_all_na(log):
    assert str(status(log)) == "◆ n/a ◇ n/a ▲ n/a ▸ n/a ■ n/a"


@pytest.mark.parametrize(
    ("responses", "line"),
    [
        ([(100, 0, 0), (100, 0, 0)], "◆ n/a ◇ n/a"),
        ([(0, 0, 100)], "◆ 0% ◇ 0%"),
        ([(0, 100, 0), (100, 0, 0)], "◆ 50% ◇ 0%"),
        ([(0, 100, 0), (0, 0, 0)], "◆ 100% ◇ n/a ▲ n/a"),
        ([(0, 100, 0), (-7, 5, 0)], "◆ 100% ◇ n/a ▲ n/a"),
        ([(1, 999, 0)], "◆ 99% ◇ 99%"),
        ([(101, 899, 0)], "◆ 89% ◇ 89%"),
        ([(999, 1, 0)], "◆ <1% ◇ <1%"),
    ],
)
def test_rates_are_never_made_up(log, responses, line):
    for counts in responses:
        log.respond(*counts)
    assert str(status(log)).startswith(line)


def test_a_response_without_usage_shows_no_stale_value_and_the_sum_says_what_it_covers(log):
    log.respond()
    log.respond(usage=None)
    assert str(status(log)) == "◆ 90% ◇ n/a ▲ n/a ▸ n/a ■ large"
    assert "90% over 1 of 2 responses" in status(log).details()


def test_every_branch_counts_but_warming_and_summaries_do_not(log):
    log.respond(100, 0, 0)
    log.leaf = None
    log.respond(0, 100, 0)
    usage = {"input": 0, "cacheRead": 5000, "cacheWrite": 0}
    log.add("usage", kind="cache_warm", usage=usage)
    log.add("branch_summary", usage=usage)
    assert (status(log).whole_session, status(log).warming_requests) == (Scope(2, 2, 100, 100, 0, 50), 1)


@pytest.mark.parametrize(
    ("used", "tone"), [(140_000, "text"), (140_001, "warning"), (180_000, "warning"), (180_001, "error")]
)
def test_context_is_coloured_above_70_and_90_percent(log, used, tone):
    log.respond(used - 90, 0, 0)
    assert [each for _, each in status(log).segments()] == ["text", "warning", tone, "text", "text"]


def test_context_is_na_after_a_compaction_and_without_a_window(log):
    log.respond()
    log.add("compaction")
    assert status(log).context_percent is None
    log.respond(1910, 0, 0)
    assert status(log).context_percent == 1
    log.respond(model="unheard-of")
    assert status(log).context_percent is None


@pytest.mark.parametrize(
    ("fields", "speed"),
    [
        ({}, Speed(45, "entry time minus start time")),
        ({"durationMs": 100}, Speed(900, "request duration")),
        ({"durationMs": 99}, None),
        ({"output": 10_000}, Speed(5000, "entry time minus start time")),
        ({"output": 10_001}, None),
        ({"output": 0}, None),
        ({"output": None}, None),
        ({"timestamp": None}, None),
        ({"timestamp": 1_900_000_000_000}, None),
    ],
)
def test_speed_has_sanity_guards(log, fields, speed):
    log.respond(**fields)
    assert status(log).speed == speed
    assert status(log).segments()[3][1] == ("text" if speed else "dim")


@pytest.mark.parametrize(
    ("thinking", "answer", "reasoning", "speed"),
    [
        (None, 1000, None, Speed(90, "decode window")),
        (1000, 1500, 60, Speed(90, "decode window", reasoning=120, answer=60)),
        (1000, 1500, None, Speed(90, "decode window")),
        (None, 1000, 60, Speed(30, "decode window")),
        (None, 1950, None, None),
        (None, None, None, Speed(45, "entry time minus start time")),
    ],
)
def test_speed_uses_the_taps_decode_window(log, thinking, answer, reasoning, speed):
    start = log.respond()
    response = tap.Response(start, start + 2000, thinking and start + thinking, answer and start + answer, reasoning)
    tap.append("one", [response])
    assert status(log).speed == speed


def test_every_agent_has_a_status_with_na_for_what_its_log_cannot_tell(tmp_path):
    samples.write_all(tmp_path)
    logs = [log for path in tmp_path.iterdir() for log in read_file(str(path)).logs]
    found = {log.agent: status_of(log, PriceTable(WINDOWS)) for log in logs if not log.subagent}
    assert [found[agent].hit_rate > 0 for agent in ("pi", "claude", "codex", "opencode")] == [True] * 4
    assert (found["claude"].speed, found["codex"].speed, found["opencode"].current_run) == (None, None, None)


def test_scopes_follow_the_taps_markers(log):
    log.respond(100, 0, 0)
    assert (status(log).current_run, status(log).since_reset) == (None, None)
    tap.append("one", [tap.Run(1, log.time + 1)])
    assert status(log).speed is None
    log.respond(0, 100, 0)
    assert (status(log).hit_rate, status(log).current_run.hit_rate, status(log).since_reset) == (50, 100, None)
    tap.append("one", [tap.Reset(log.time + 1)])
    assert str(status(log)) == "◆ n/a ◇ n/a ▲ 0%/200K ▸ n/a ■ large"
    log.respond(75, 25, 0)
    now = status(log)
    assert now.current_run == now.since_reset == Scope(1, 1, 75, 25, 0, 25)
    assert (now.hit_rate, now.whole_session.responses) == (25, 3)
    assert "Since reset       25% over 1 response (read 25, write 0, input 75); shown as ◆" in now.details()
    tap.append("one", [tap.Run(1, log.time + 1)])
    assert (status(log).since_reset, status(log).current_run.responses) == (None, 0)


def test_a_log_shorter_than_the_reset_mark_is_na(log):
    log.respond()
    assert str(status(log, Marks(reset=5))).startswith("◆ n/a ◇ n/a")


def test_turns_are_bounded_and_totals_are_not(log):
    for _ in range(MAX_TURNS + 5):
        log.respond()
    assert [turn.number for turn in status(log).turns] == list(range(6, MAX_TURNS + 6))
    assert status(log).whole_session.cache_read == 900 * (MAX_TURNS + 5)


def test_400s_are_listed_without_a_reason_until_a_reset(log):
    log.respond(0, 0, 0, stopReason="error", errorMessage="400 prompt_cache_key is SECRET")
    log.respond(0, 0, 0, stopReason="error", errorMessage="429 slow down")
    start = log.respond()
    tap.append(
        "one", [tap.Response(start, start, http_statuses=[400, 200], prefix_status="changed", changed=["tools"])]
    )
    details = status(log).details()
    assert "Unclassified 400  2, reason unknown: turn 1 (large), turn 3 (large)" in details
    assert "Prefix            changed (tools)" in details
    assert "SECRET" not in details
    assert (status(log, Marks(reset=3)).unclassified_400, status(log, Marks(reset=3)).prefix_status) == ((), None)


def test_labels_are_cleaned_and_bounded(log):
    log.respond(model="\x1b[2Jsk-ant-abcdefghijklmnop \n" + "x" * 500)
    assert status(log).model.startswith("[redacted]")
    assert len(status(log).model) == 128
    assert "\x1b" not in status(log).details()
