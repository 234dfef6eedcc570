"""No two findings of a history share a title."""

import polars as pl
import pytest

import cachelab
from cachelab.analysis.findings.titles import distinct
from tests.analysis.test_findings import days
from tests.logs import START
from tests.recordings import Tape, body, tool, usage

RISING = days([2] * 10 + [16] * 6)


def titles(history, topic):
    assert history.findings["title"].is_unique().all()
    return sorted(history.findings.filter(topic=topic)["title"])


def rising_in(*projects):
    return pl.concat(
        RISING.with_columns(pl.col("session_id") + project, project=pl.lit(project)) for project in projects
    )


def test_only_a_shared_title_names_its_agent():
    found = titles(cachelab.demo(), "cause")
    assert {"Cache expired (Claude Code)", "Cache expired (Codex)", "Cache expired (Pi)", "Tools changed"} <= set(found)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (rising_in("/work/app", "/play/app"), ["under play", "under work"]),
        (rising_in("/ann/src/app", "/bob/src/app"), ["/ann/src/app", "/bob/src/app"]),
        ({"ci": rising_in("/a/app"), "ana": rising_in("/b/app")}, ["ana", "ci"]),
    ],
)
def test_rises_on_one_day_in_folders_of_one_name(source, words):
    found = titles(cachelab.load(source, tz="UTC"), "regression")
    assert [title.partition(" (")[2] for title in found] == [f"{word})" for word in words]


def test_one_loss_on_two_models():
    models = ["claude-opus-4-6", "claude-sonnet-4-6"]
    rows = [
        {"session_id": model, "model": model, "time": START.replace(second=n), "input": 9000, "cache_read": 0}
        for model in models
        for n in range(30)
    ]
    history = cachelab.load(pl.DataFrame(rows).with_columns(cache_write=0))
    assert titles(history, "never_cached") == [f"The cache is never used ({model})" for model in models]


def test_two_breaks_at_one_site(tmp_path):
    tape = Tape()
    for n in range(5):
        system = [{"type": "text", "text": f"Part {part} " * 900 + "x" * ((n + part) // 2)} for part in range(2)]
        tape.call(body(["Hi"], system, [tool("look_up", "Looks")]), usage(write=8000), site="bot.py:3")
    assert titles(tape.load(tmp_path), "break") == [
        f"System prompt changed at bot.py:3 (system[{n}])" for n in range(2)
    ]


def test_the_id_tells_apart_what_no_words_do():
    assert distinct({"a": "Lost", "b": "Lost"}, {"a": ["Pi"], "b": ["Pi", None]}) == {"a": "Lost (a)", "b": "Lost (b)"}
