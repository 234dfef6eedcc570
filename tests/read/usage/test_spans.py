"""Spans that are flat, or spread over several files."""

from pathlib import Path

import pytest

import cachelab
from tests.read import more_samples, samples
from tests.read import program_samples as made
from tests.read.more_samples import ROWS
from tests.read.usage.test_programs import MISS, counts, load


def flat(id, values, parent=None, second=0):
    start = samples.ms(second) // 1000
    span = {"type": "span", "traceId": "t", "spanId": id, "parentSpanId": parent, "attributes": values}
    resource = {"attributes": {"service.name": "github-copilot"}}
    return span | {"startTime": [start, 0], "endTime": [start + 1, 500_000_000], "resource": resource}


def copilots_spans(session):
    return [
        {"type": "metric", "name": "gen_ai.client.token.usage"},
        flat("a", made.gen_ai(ROWS[0]), "turn"),
        flat("b", made.gen_ai(MISS), "helper", 10),
        flat("helper", made.gen_ai(MISS), "tool"),
        flat("tool", {"gen_ai.operation.name": "execute_tool"}, "turn"),
        flat("c", made.gen_ai(ROWS[1]), "turn", 20),
        flat("turn", made.gen_ai((99, 99, 99, 99)) | {"gen_ai.conversation.id": session}),
    ]


def test_copilots_flat_spans_count_once_and_a_subagents_call_breaks_no_cache():
    history = load(copilots_spans("s"))
    assert sorted(counts(history)) == sorted([*ROWS[:2], MISS])
    assert (history.misses.height, history.problems.height, set(history.requests["agent"])) == (0, 0, {"copilot"})
    assert history.requests["time"].dt.epoch("ms").min() == samples.ms(0) + 1500


def test_a_request_in_copilots_log_and_in_its_spans_counts_once():
    samples.write(Path("events.jsonl"), more_samples.copilot_session("s"))
    alone = counts(cachelab.load("."))
    samples.write(Path("spans.jsonl"), copilots_spans("s"))
    assert sorted(counts(cachelab.load("."))) == sorted([*alone, MISS])


def nested_spans():
    """An agent's span sums two calls, each of which an instrumentation and the SDK both report."""
    talk, both = {"session.id": "talk"}, tuple(map(sum, zip(*ROWS[:2], strict=True)))
    spans = []
    for number, row in enumerate(ROWS[:2]):
        spans += [
            made.span(f"sdk{number}", made.gen_ai(row) | talk, f"http{number}", 10 * number),
            made.span(f"http{number}", talk, f"call{number}", 10 * number),
            made.span(f"call{number}", made.gen_ai(row) | talk, "agent", 10 * number),
        ]
    return [*spans, made.span("agent", made.gen_ai(both) | talk)]


@pytest.mark.parametrize("cut", range(1, 7))
def test_spans_split_over_two_files_count_once_also_in_an_archive(cut):
    spans = nested_spans()
    Path("logs").mkdir()
    for name, part in (("first", spans[:cut]), ("second", spans[cut:])):
        cachelab.load(samples.write(Path(f"logs/{name}.jsonl"), part)).archive("archive")
    for history in (cachelab.load("logs"), cachelab.load("archive"), cachelab.load(["logs", "archive"])):
        assert (counts(history), history.misses.height) == (ROWS[:2], 0)


def test_equal_span_ids_in_another_trace_hide_nothing():
    samples.write(Path("a.jsonl"), [made.span("child", made.gen_ai(ROWS[0]), "call", trace="one")])
    samples.write(Path("b.jsonl"), [made.span("call", made.gen_ai(ROWS[1]), trace="two")])
    assert sorted(counts(cachelab.load("."))) == ROWS[:2]
