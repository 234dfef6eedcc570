"""No text, path or command line comes out through the name of a tool, skill, command, kind, subagent or branch."""

import json
import pickle
from pathlib import Path

import pytest

import cachelab
from cachelab.cli import main
from cachelab.model.vocabulary import PURPOSES
from cachelab.read import names
from cachelab.read.files import read_file, recognise
from cachelab.store.index import checkpoints
from tests.read import talks
from tests.read.samples import KEY, MARKER, TEXT, jsonl
from tests.read.talks.words import BRANCH, NAMES
from tests.read.test_leaks import assert_clean, stored

NO_NAMES = [
    f"please {MARKER} now",
    f"/home/ann/{MARKER}",
    f"~/{MARKER}",
    f"./{MARKER}.sh",
    f"C:\\Users\\{MARKER}",
    f"https://example.com/{MARKER}",
    f"grep -r {MARKER} .",
    f"read\n{MARKER}",
    f'read(path="{MARKER}") ',
]
RELATIVE = f"src/{MARKER}.py"  # Only a branch can have such a name.


def renaming(*pairs):
    def change(talk):
        text = json.dumps(talk)
        for name, instead in pairs:
            text = text.replace(name, json.dumps(instead)[1:-1])
        return json.loads(text)

    return change


@pytest.mark.parametrize("agent", talks.TALKS)
def test_a_reader_keeps_nothing_but_a_name_from_where_a_name_belongs(agent):
    make, _ = talks.TALKS[agent]
    for instead in [*NO_NAMES, RELATIVE]:
        change = renaming(*((name, instead) for name in NAMES if (name, instead) != (BRANCH, RELATIVE)))
        result = read_file(str(talks.write(Path("log"), agent, change(make()))))
        assert MARKER not in repr(result), instead
        assert any(entry.pieces for log in result.logs for entry in log.entries)


@pytest.mark.parametrize("agent", ["claude", "pi", "codex"])
def test_a_reader_that_is_stored_holds_no_text_after_any_line(agent):
    talk = renaming(*((name, NO_NAMES[1]) for name in NAMES))(talks.LINES[agent]())
    lines = jsonl(talk).splitlines()
    reader, _ = recognise("log", lines)
    assert reader.holds_no_text
    for line in lines:
        reader.feed([line])
        assert MARKER.encode() not in pickle.dumps(reader)


@pytest.mark.parametrize("agent", talks.TALKS)
def test_a_prompt_that_begins_with_a_path_is_no_command(agent):
    make, _ = talks.TALKS[agent]
    talk = renaming((TEXT, f"/{MARKER}/app.py is slow"))(make())
    assert MARKER not in repr(read_file(str(talks.write(Path("log"), agent, talk))))


@pytest.mark.parametrize("instead", [None, NO_NAMES[1], KEY])
def test_no_text_reaches_a_profile_page_command_index_or_archive(instead, home, capsys, monkeypatch):
    monkeypatch.setattr(checkpoints, "EVERY_BYTES", 1)
    logs = talks.write_all(Path("logs"), renaming(*((name, instead or name) for name in NAMES)))
    cachelab.load(logs)
    for path in logs.glob("*.jsonl"):  # The reader of a log that grows is stored too.
        path.write_bytes(path.read_bytes() + b"\n")
    history = cachelab.load(logs)
    session = history.session("claude-talk")
    frames = [history.pieces, history.profile(by=["name", *PURPOSES]), history.requests, history.sessions]
    for frame in [*frames, history.entries, history.findings, history.problems, session.pieces, session.profile()]:
        assert_clean(frame.write_json())
    history.archive(home / "archive")
    history.save(home / "all.html")
    session.save(home / "one.html")
    assert_clean(stored(home))
    assert instead == KEY or len(list(home.rglob("reader-*"))) >= 3
    for command in ("profile", "profile --json", f"stats --by {','.join(PURPOSES)}", "findings"):
        assert main([*command.split(), "logs"]) == 0
    assert_clean("".join(capsys.readouterr()))


@pytest.mark.parametrize(
    "name", ["Bash", "mcp__my-server__get.user", "/plugin:review", "@acme/pi-notes", "审查", "n" * 200]
)
def test_a_name_is_kept(name):
    assert names.plain(name) == names.title(name) == name


def test_a_name_has_a_limit_and_only_a_title_has_spaces():
    assert (names.plain("n" * 201), names.plain("Code Reviewer")) == (None, None)
    assert names.title("Senior Code Review Agent") == "Senior Code Review Agent"
    assert names.title("Review all of this code") is None
