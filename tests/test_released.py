"""What each release gave its users keeps working. More may be added, after what exists; nothing may go.

Only public entry points are used here. `released/README.md` says what the recorded files hold.
"""

import csv
import inspect
import io
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import altair as alt
import polars as pl
import pytest

import cachelab
from cachelab import simulate
from cachelab.cli import main

RELEASED = Path(__file__).parent / "released"
RELEASES = [RELEASED / "8caba47", RELEASED / "bfee0f4"]
WITH_LOGS = [release for release in RELEASES if (release / "logs").is_dir()]
PI_LOG = str(RELEASED / "pi.jsonl")
SCOPE = {"session": "s", "provider": "anthropic", "api": "messages", "model": "m", "endpoint": "https://example.com"}


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))


def run(capsys, *arguments):
    capsys.readouterr()
    assert main(list(arguments)) == 0
    return capsys.readouterr().out


def tracker():
    made = cachelab.PrefixTracker()
    made.observe({"system": "It is 9:00.", "messages": []}, **SCOPE)
    return made


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def archived(release, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CACHELAB_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        return cachelab.load(release / "archive", tz="UTC", cache=False)


@pytest.fixture
def tap_file(tmp_path, monkeypatch):
    """Return where the tap's file of the Pi log belongs."""
    monkeypatch.setenv("CACHELAB_DATA_DIR", str(tmp_path))
    (tmp_path / "tap").mkdir()
    return tmp_path / "tap" / "tapped.jsonl"


@pytest.fixture
def tapped(release, tap_file):
    shutil.copy(release / "tap.jsonl", tap_file)


# Names and parameters


def public_objects():
    session = cachelab.load(PI_LOG).session()
    status, observation = session.status(), tracker().latest
    handle = cachelab.watch(PI_LOG)
    handle.stop()
    return {
        "cachelab": cachelab,
        "simulate": simulate,
        "History": cachelab.load(PI_LOG),
        "History.scope": cachelab.load(PI_LOG).scope,
        "Session": session,
        "Totals": session.totals,
        "Status": status,
        "Status.outlook": status.outlook,
        "Status.speed": status.speed,
        "Status.whole_session": status.whole_session,
        "Status.turns": status.turns[0],
        "watch": handle,
        "PrefixTracker": tracker(),
        "Observation": observation,
        "Observation.categories": observation.categories[0],
    }


def parameters(function):
    """Describe each parameter as `name kind`, followed by `=default` where it has one."""
    described = []
    for each in inspect.signature(function).parameters.values():
        default = "" if each.default is each.empty else f"={each.default!r}"
        described.append(f"{each.name} {each.kind.name.lower()}{default}")
    return described


def assert_takes(function, released):
    now = parameters(function)
    positional = [each for each in released if " positional" in each]
    assert now[: len(positional)] == positional, function
    assert set(released) <= set(now), function
    assert all("=" in each or " var_" in each for each in set(now) - set(released)), function


@pytest.mark.usefixtures("tapped")
def test_names_and_their_parameters_stay(release):
    objects = public_objects()
    for owner, members in recorded(release, "names").items():
        for name, released in members.items():
            member = getattr(objects[owner], name)
            if released is None:
                assert not inspect.isroutine(member), f"{owner}.{name}"
            else:
                assert_takes(member, released)


def test_the_package_exports_its_classes(release):
    assert set(recorded(release, "names")["cachelab"]) <= set(cachelab.__all__)
    history = cachelab.load(PI_LOG)
    assert isinstance(history, cachelab.History)
    assert isinstance(history.session(), cachelab.Session)
    assert issubclass(cachelab.NoLogsError, cachelab.CachelabError)
    with pytest.raises(cachelab.NoLogsError):
        cachelab.load()


@pytest.mark.parametrize("kind", ["daily", "causes", "reuse", "spend", "context"])
def test_chart_kinds_stay(archived, kind):
    assert isinstance(archived.chart(kind), alt.LayerChart | alt.VConcatChart)


# Frames


def public_frames(history):
    session = history.session("tapped")
    of_history = ("sessions", "entries", "records", "requests", "misses", "findings", "models", "problems")
    of_history += ("prefix_changes", "triggers", "unpriced")
    of_session = ("records", "misses", "findings", "prefix_changes", "leaves")
    return {
        **{f"History.{name}": getattr(history, name) for name in of_history},
        **{f"Session.{name}": getattr(session, name) for name in of_session},
        "History.summary": history.summary([]),
        "History.what_if": history.what_if(),
        "History.spend": history.spend(),
        "History.compare": history.compare(at="2026-03-01T12:00:00"),
        "Session.trend": session.trend(),
        "PrefixTracker.observations": tracker().observations,
    }


def columns(frame):
    """Name each column's type. An enum may gain values, so they are no part of its name."""
    return {name: "Enum" if dtype == pl.Enum else str(dtype) for name, dtype in frame.schema.items()}


def assert_starts_with(now, released, what):
    assert list(now)[: len(released)] == list(released), what


def test_columns_keep_their_types_and_places(release, archived):
    frames = public_frames(archived)
    for name, released in recorded(release, "columns").items():
        assert_starts_with(columns(frames[name]).items(), released.items(), name)


def test_enums_keep_their_values(release, archived):
    frames = public_frames(archived)
    for name, enums in recorded(release, "enums").items():
        for column, values in enums.items():
            assert set(values) <= set(frames[name].schema[column].categories), f"{name}: {column}"


def test_summary_keys_stay(release, archived):
    for key, column in recorded(release, "keys")["summary"].items():
        released = column | recorded(release, "columns")["History.summary"]
        assert_starts_with(columns(archived.summary(key)).items(), released.items(), key)


def test_an_event_keeps_its_keys(release, archived):
    session = archived.session("tapped")
    event, released = session.event(session.misses["entry_id"][0]), recorded(release, "columns")
    assert {*released["Session.records"], "miss", "prefix_changes"} <= set(event)
    assert_starts_with(event["miss"], released["Session.misses"], "miss")


# Commands


def flags(help_text):
    return sorted(set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", help_text)))


def test_commands_keep_their_flags(release, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    for command, released in recorded(release, "flags").items():
        assert set(released.split()) <= set(flags(run(capsys, *command.split(), "--help"))), command


@pytest.mark.parametrize(
    "line",
    [
        "report pi.jsonl -o page.html --session tapped --anonymous",
        "stats pi.jsonl --by day,model --fail-below 1 --agent pi --since 2026-03-01 --until 2026-03-01 --tz UTC",
        "misses pi.jsonl --by cause --prices prices.json --miss-threshold 10 --max-ancestry 100 --no-cache",
        "findings me=pi.jsonl --label me --project app --model claude-sonnet-4-5 --role main",
        "spend pi.jsonl --by block --session tapped",
        "what-if pi.jsonl --by agent,role",
        "compare pi.jsonl --at 2026-03-01T10:00:30Z",
        "archive kept pi.jsonl",
        "lab pi.jsonl --folder notebooks --no-open",
        "status pi.jsonl --long --countdown --agent pi --prices prices.json",
        "tap install --folder extensions",
        "tap uninstall --folder extensions",
    ],
)
def test_command_lines_still_run(capsys, line):
    shutil.copy(PI_LOG, "pi.jsonl")
    shutil.copy(RELEASED / "prices.json", "prices.json")
    assert run(capsys, *line.split())


def test_exit_codes_stay():
    assert main(["stats", PI_LOG, "--fail-below", "100"]) == 1
    assert main(["stats", PI_LOG, "--by", "nothing"]) == 2
    assert main(["stats"]) == 2


@pytest.mark.parametrize(
    ("command", "keys", "frame"),
    [
        ("stats", ["day"], "History.summary"),
        ("misses", [], "History.misses"),
        ("misses --by cause", ["cause"], "History.summary"),
    ],
)
def test_json_and_csv_keep_their_keys(release, capsys, command, keys, frame):
    released = [*keys, *recorded(release, "columns")[frame]]
    assert_starts_with(json.loads(run(capsys, *command.split(), PI_LOG, "--json"))[0], released, "JSON")
    assert_starts_with(next(csv.reader(io.StringIO(run(capsys, *command.split(), PI_LOG, "--csv")))), released, "CSV")


def test_json_gives_times_in_utc_and_spans_in_seconds(capsys):
    misses = cachelab.load(PI_LOG).misses
    printed = json.loads(run(capsys, "misses", PI_LOG, "--json"))
    assert {(datetime.fromisoformat(row["time"]), timedelta(seconds=row["idle"])) for row in printed} == set(
        misses.select("time", "idle").rows()
    )


def assert_holds(now, released):
    """Compare JSON values, of which the objects may have gained keys."""
    if isinstance(released, dict):
        assert_starts_with(now, released, "keys")
        for key, value in released.items():
            assert_holds(now[key], value)
    elif isinstance(released, list):
        for each, value in zip(now, released, strict=True):
            assert_holds(each, value)
    else:
        assert now == pytest.approx(released)


# Stored data


def rounded(row):
    return tuple(round(value, 9) if isinstance(value, float) else value for value in row)


def assert_rows(frame, released):
    """Compare a frame with the released rows, in their columns and in any order."""
    names, *values = released
    now = [list(row.values()) for row in json.loads(frame.select(names).write_json())]
    assert Counter(map(rounded, now)) == Counter(map(rounded, values))


@pytest.mark.parametrize("frame", ["sessions", "entries", "requests", "problems"])
def test_the_archive_opens_whole(release, archived, frame):
    assert_rows(getattr(archived, frame), recorded(release, "archive")[frame])


def test_the_archive_keeps_the_evidence_of_the_tap(release, archived):
    assert_rows(archived.session("tapped").prefix_changes, recorded(release, "archive")["prefix_changes of tapped"])


def test_the_archive_can_be_added_to(release, tmp_path):
    folder = shutil.copytree(release / "archive", tmp_path / "archive")
    cachelab.load([PI_LOG, folder]).archive(folder)
    history = cachelab.load(folder)
    for frame in ("sessions", "entries", "requests"):
        assert_rows(getattr(history, frame), recorded(release, "archive")[frame])


def assert_counted_once(history, released, archived):
    """A digest that today's code makes differently shows as a request too many, or as a change of the prefix."""
    assert_rows(history.requests, released)
    changes = ["session_id", "time", "category", "section", "change"]
    assert set(history.prefix_changes[changes].rows()) == set(archived.prefix_changes[changes].rows())


@pytest.mark.parametrize("release", WITH_LOGS, ids=lambda release: release.name, indirect=True)
@pytest.mark.parametrize("logs", ["logs", "later"])
def test_logs_beside_the_archive_or_added_to_it_count_nothing_twice(release, archived, tmp_path, logs):
    released = recorded(release, "archive")[f"requests with {logs}"]
    folder = shutil.copytree(release / "archive", tmp_path / "archive")
    assert_counted_once(cachelab.load([folder, release / logs]), released, archived)
    cachelab.load(release / logs).archive(folder)
    assert_counted_once(cachelab.load(folder), released, archived)


def assert_tap_evidence(release, capsys):
    assert_rows(
        cachelab.load(PI_LOG).session().prefix_changes, recorded(release, "archive")["prefix_changes of tapped"]
    )
    return json.loads(run(capsys, "status", PI_LOG, "--json"))


@pytest.mark.usefixtures("tapped")
def test_the_tap_file_opens_whole(release, capsys):
    assert_holds(assert_tap_evidence(release, capsys), recorded(release, "status"))
    assert cachelab.load(PI_LOG).problems.height == 1  # Its one damaged line.


def digests(tap_file):
    lines = tap_file.read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["sections"] for line in lines if '"sections"' in line]


def test_the_tap_records_the_same_for_the_same_events(release, capsys, tap_file):
    """The released extension sends these events, and shows the `footer` and `notice` it gets."""
    shutil.copy(PI_LOG, "pi.jsonl")
    events = (release / "events.jsonl").read_bytes()
    command = [sys.executable, "-P", "-m", "cachelab.live.footer"]
    process = subprocess.run(command, input=events, capture_output=True, check=True, timeout=120)
    replies = [json.loads(line) for line in process.stdout.splitlines()]
    footer = [reply["footer"] for reply in replies if "footer" in reply][-1]
    assert " ".join(text for text, _ in footer).startswith(recorded(release, "status")["line"])
    assert {tone for _, tone in footer} <= {"text", "warning", "error", "dim"}
    assert any(reply.get("notice") for reply in replies)
    assert digests(tap_file) == digests(release / "tap.jsonl")  # Or the first run after an upgrade shows a change.
    assert_holds(assert_tap_evidence(release, capsys), recorded(release, "status") | {"problems": 0})


def test_the_released_extension_is_still_known_as_ours(capsys):
    installed = Path("cachelab.js")
    installed.write_text("// cachelab tap for Pi. `cachelab tap install` writes this file\n", encoding="utf-8")
    run(capsys, "tap", "uninstall", "--folder", ".")
    assert not installed.exists()
