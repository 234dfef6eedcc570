"""Damaged content costs at most the size or name of a piece, and never a request's usage."""

import json
import random
from pathlib import Path

import pytest

import cachelab
from cachelab.read.files import read_file, recognise
from tests.read import samples, talks
from tests.read.talks.words import NAMES
from tests.read.test_damage import WRONG, damaged_lines, outcome, places, reorder, repeat, tear

# The keys under which a talk has what was said, or a name.
CONTENT = {
    *("content", "parts", "text", "think", "output", "summary", "thoughts", "details", "attachment", "skills", "state"),
    *("toolCalls", "toolRequests", "function", "args", "arguments", "arguments_part", "part", "user_input", "input"),
    *("result", "return_value", "toolUseResult", "toolCallResult", "displayContent", "transformedContent", "origin"),
    *("name", "toolName", "rawCommand", "customType", "gitBranch", "branch", "git", "attributionSkill", "agentName"),
    *("profileName", "subagent_type", "reasoningText", "encrypted_content", "trigger", "call_id", "toolCallId"),
}
USAGE = {"usage", "tokens", "token_usage", "metrics"}
ODD = [
    *WRONG,
    None,
    float("nan"),
    1e308,
    [[None]],
    {"type": []},
    [{"type": {}, "text": 1}],
    json.loads("[" * 99 + "]" * 99),
]


def is_content(place, talk):
    """OpenCode keeps its usage in one of a message's parts."""
    if "messages" in place and "parts" in place:
        part = talk["messages"][place[1]]["parts"][place[3]] if len(place) > 3 else {"tokens": 1}
        return "tokens" not in part
    return bool(CONTENT.intersection(place)) and not USAGE.intersection(place)


def with_odd_content(agent, rng, each):
    """Yield the places of a talk's content, `each` times with an odd value there."""
    make, _ = talks.TALKS[agent]
    text, talk = json.dumps(make()), make()
    for *steps, key in (place for place in places(talk) if is_content(place, talk)):
        changed = parent = json.loads(text)
        for step in steps:
            parent = parent[step]
        for parent[key] in rng.sample(ODD, each):
            yield (*steps, key, parent[key]), changed


def assert_adds_up(history):
    assert history.pieces["cost"].sum() == pytest.approx(history.requests.filter(kind="assistant")["prompt_cost"].sum())
    assert history.profile()["cost"].sum() == pytest.approx(history.pieces["cost"].sum())


@pytest.mark.parametrize("agent", talks.TALKS)
def test_a_wrong_type_in_content_changes_no_count(agent):
    clean, none = outcome(talks.write(Path("log"), agent))
    assert (len(clean) >= 4, none) == (True, [])
    tried = 0
    for tried, (place, talk) in enumerate(with_odd_content(agent, random.Random(0), 3), 1):  # noqa: B007
        assert outcome(talks.write(Path("log"), agent, talk))[0] == clean, place
    assert tried > 30


@pytest.mark.parametrize("agent", [*talks.LINES, "opencode", "opencode-2", "cline"])
@pytest.mark.parametrize("junk", [b"\\ud83d", b"\xff\xfe\x80", b"\0\t\x1b"])
def test_broken_characters_in_texts_change_no_count_and_lose_no_piece(agent, junk):
    def found(path):
        entries = [entry for log in read_file(str(path)).logs for entry in log.entries]
        return outcome(path), [(piece.source, piece.name) for entry in entries for piece in entry.pieces or ()]

    path = talks.write(Path("log"), agent)
    clean = found(path)
    path.write_bytes(path.read_bytes().replace(samples.KEY.encode(), junk))
    assert found(path) == clean


@pytest.mark.parametrize("agent", talks.LINES)
def test_reading_line_by_line_gives_the_pieces_of_one_read(agent):
    rng, whole = random.Random(1), samples.jsonl(talks.LINES[agent]())
    for data in [whole, *(damaged_lines(whole, harm, rng)[1] for harm in [tear, repeat, reorder] * 10)]:
        Path("log").write_bytes(data)
        reader, _ = recognise("log", data.splitlines())
        for line in data.splitlines(keepends=True):
            reader.feed([line])
            logs = reader.logs()
        assert logs == read_file("log").logs


def test_every_name_of_the_sound_talks_is_found_and_their_pieces_add_up():
    history = cachelab.load(talks.write_all(Path("logs")))
    assert_adds_up(history)
    shown = history.pieces.write_csv() + history.requests.write_json()
    assert all(name in shown for name in NAMES)
    assert history.pieces.filter(source="tool_result")["session_id"].n_unique() == len(talks.TALKS)


def test_the_pieces_of_damaged_talks_add_up():
    rng = random.Random(2)
    for agent in talks.TALKS:
        for number, (_, talk) in enumerate(with_odd_content(agent, rng, 1)):
            if rng.random() < 0.1:
                talks.write(Path(f"logs/{agent}-{number}.jsonl"), agent, talk)
    for agent, make in talks.LINES.items():
        for number, harm in enumerate([tear, repeat, reorder] * 4):
            data = damaged_lines(samples.jsonl(make(f"{agent}{number}")), harm, rng)[1]
            Path(f"logs/{agent}-{harm.__name__}-{number}.jsonl").write_bytes(data)
    assert_adds_up(cachelab.load("logs"))
