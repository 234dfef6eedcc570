import json
import subprocess
import sys

import pytest

from cachelab.live.footer import follow
from cachelab.observe.tap import file as tap
from cachelab.observe.tap.join import with_tap
from cachelab.observe.tap.process import Recorder
from cachelab.read.files import read_file
from cachelab.read.io.batch import as_entries
from cachelab.read.io.workers import read_batch
from tests.logs import RunningLog

MODEL = {"provider": "acme", "model": "large"}


def request(time, system="SECRET", tools=("read",)):
    tools = [{"name": name, "description": "SECRET"} for name in tools]
    payload = {"system": system, "tools": tools, "messages": []}
    where = {"api": "a", "endpoint": "https://SECRET", "context_window": 10_000, **MODEL}
    return {"type": "request", "time": time, "payload": payload, **where}


class Run:
    """Play the extension's part."""

    def __init__(self, log):
        self.log, self.footer = log, None
        start = {"type": "run", "time": log.time + 1, "session": "one", "file": str(log.path)}
        self.recorder = Recorder(start, follow(start))
        self.send(start)

    def send(self, event):
        reply = self.recorder.handle(event)
        if "footer" in reply:
            self.footer = " ".join(text for text, _ in reply["footer"])
        return reply.get("notice")

    def turn(self, *extra, model=MODEL, **prefix):
        start = self.log.time + 10_000
        signals = [
            {"type": "http", "time": start, "status": 200},
            {"type": "delta", "time": start + 1000, "thinking": False},
        ]
        for event in (request(start, **prefix), *extra, *signals):
            self.send(event)
        self.send({"type": "end", "time": start + 2000, "start": start, **model})
        self.log.respond()
        self.send({"type": "written"})

    def command(self, word):
        return self.send({"type": "command", "time": self.log.time + 1, "word": word})

    def entries(self):
        return as_entries(with_tap(read_batch(read_file, [str(self.log.path)])).rows.wide())


@pytest.fixture
def run(tmp_path):
    return Run(RunningLog(tmp_path / "log.jsonl"))


def test_the_footer_and_commands_follow_a_run(run):
    assert run.footer == "◆ n/a ◇ n/a ▲ n/a ▸ n/a ■ n/a"
    assert run.command("prefix") == "Prefix n/a (no request yet)"
    run.turn()
    run.turn(tools=("read", "bash"))
    assert run.footer == "◆ 90% ◇ 90% ▲ 11%/10K ▸ 90 t/s ■ large"
    assert "Current run       90% over 2 responses" in run.command("")
    assert "tools: changed" in run.command("prefix")
    assert run.command("what").startswith("Usage")
    run.command("reset")
    assert run.footer == "◆ n/a ◇ n/a ▲ 11%/10K ▸ n/a ■ large"
    run.turn()
    assert run.command("prefix").startswith("Prefix baseline")
    assert b"SECRET" not in tap.file_of("one").read_bytes()


def test_selecting_a_model_or_a_thinking_level_refreshes_the_footer(run):
    run.turn()
    run.send({"type": "selected", "provider": "acme", "model": "small", "context_window": 2000})
    assert run.footer == "◆ 90% ◇ 90% ▲ 54%/2K ▸ 90 t/s ■ small"
    run.footer = None
    run.send({"type": "selected"})
    assert run.footer.endswith("■ small")
    run.turn()
    assert run.footer.endswith("▲ 11%/10K ▸ 90 t/s ■ large")


@pytest.mark.parametrize(("oversize", "status"), [(False, "unknown"), (True, "skipped")])
def test_a_payload_that_the_extension_refused_breaks_the_comparison(run, oversize, status):
    run.turn()
    run.send(request(run.log.time + 5) | {"payload": None, "oversize": oversize})
    assert run.command("prefix").startswith(f"Prefix {status}")
    run.turn()
    assert run.command("prefix").startswith("Prefix baseline")


def test_digests_compare_across_runs_though_the_live_status_starts_over(run):
    run.turn()
    again = Run(run.log)
    again.turn()
    assert again.command("prefix").startswith("Prefix baseline")
    again.turn(tools=("read", "bash"))
    first, second, third = (entry.tap_prefix for entry in again.entries())
    assert first == second != third
    prefixes = tap.read("one").prefixes
    assert {(part.category, part.name) for part in {*prefixes[third]} - {*prefixes[first]}} == {
        ("tools", None),
        ("tools", "bash"),
    }


def test_while_disabled_nothing_is_shown_or_written(run):
    run.turn()
    run.command("disable")
    before = tap.file_of("one").read_bytes()
    run.turn()
    assert (run.footer, tap.file_of("one").read_bytes()) == ("", before)
    assert "disabled" in run.command("")
    run.command("enable")
    run.turn()
    assert run.footer.startswith("◆ 90%")
    assert run.command("prefix").startswith("Prefix baseline")


def test_idle_warming_is_not_taken_for_the_next_request(run):
    run.send(request(run.log.time + 5, system="old"))
    run.send({"type": "http", "time": run.log.time + 6, "status": 400})
    run.turn()
    run.turn()
    assert len({entry.tap_prefix for entry in run.entries()} - {None}) == 1
    assert [response.http_statuses for response in tap.read("one").responses.values()] == [[200], [200]]


def test_nothing_is_claimed_where_the_request_is_in_doubt(run):
    run.turn(request(run.log.time + 10_500, system="another"))
    run.turn(system=7)
    run.turn(model={"provider": "acme", "model": "routed"})
    assert [entry.tap_prefix is None for entry in run.entries()] == [True, True, False]
    assert run.entries()[2].context_window is None


def test_the_environment_turns_off_diagnostics_and_the_footer(run, monkeypatch):
    monkeypatch.setenv("CACHELAB_PREFIX_DIAGNOSTICS", "0")
    monkeypatch.setenv("CACHELAB_FOOTER", "0")
    run.turn()
    assert (run.footer, tap.read("one").prefixes) == ("", {})
    assert "Prefix            disabled" in run.command("")


def test_a_file_that_cannot_be_written_shows_in_the_footer(run):
    tap.file_of("one").unlink()
    tap.file_of("one").mkdir()
    run.turn()
    assert "cannot write the tap's file" in run.footer


def test_the_process_skips_a_torn_event_and_leaves_nothing_of_an_unsaved_session(tmp_path):
    start = {"type": "run", "time": 1, "session": "one", "file": str(tmp_path / "never.jsonl")}
    events = [start, request(2), {"type": "command", "time": 3, "word": "prefix"}]
    lines = "".join(json.dumps(event) + '\n{"torn\n' for event in events).encode()
    done = subprocess.run([sys.executable, "-m", "cachelab.live.footer"], input=lines, capture_output=True, check=True)
    assert json.loads(done.stdout.splitlines()[-1])["notice"].startswith("Prefix baseline")
    assert not tap.folder().exists()


MARK = {"cache_control": {"type": "ephemeral"}}
HEADER, SKILLS = (
    {"type": "text", "text": text}
    for text in ("x-anthropic-billing-header: 1", "<available_skills>é</available_skills>")
)


@pytest.mark.parametrize(
    ("released", "payload"),
    [
        (
            "d45208bcc91cb496",
            {"system": [HEADER, SKILLS | MARK], "tools": [{"name": "read", "input_schema": {}} | MARK], "messages": []},
        ),
        (
            "2940c2b315c53f77",
            {
                "messages": [
                    {"role": "system", "content": "a"},
                    {"role": "user"},
                    {"role": "developer", "content": [{"text": "b"}]},
                ],
                "tools": [{"type": "function", "function": {"name": "read"}}],
            },
        ),
        (
            "21581cad67f24d37",
            {"instructions": "a\ud83d", "input": [{"role": "developer", "tools": [{"type": "web_search"}]}]},
        ),
    ],
)
def test_a_prefix_keeps_the_key_that_the_last_release_wrote(run, released, payload):
    run.send(request(run.log.time) | {"payload": payload})
    run.send({"type": "written"})
    assert list(tap.read("one").prefixes) == [released]
