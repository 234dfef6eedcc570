"""A break is reported exactly when llama.cpp's server lost what should have been reused, and where it stopped."""

import random

import pytest

import cachelab
from tests.programs import Provider
from tests.real import agreement, judge, sdks
from tests.real.prompts import APIS

pytestmark = pytest.mark.external

SEEDS = range(1)
HARMLESS = {
    "appended",
    "strings turned into blocks, or back",
    "sampling settings",
    "a new question",
    "an answer regenerated",
    "another last question",
}


@pytest.fixture(scope="module", params=APIS)
def api(request):
    return request.param


@pytest.fixture(scope="module")
def found(api, server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    with sdks.connect(server.url) as send:
        return [told for seed in SEEDS for told in agreement.record(server, send, api, seed, folder / f"{seed}.jsonl")]


def test_the_server_loses_its_prefix_after_each_harmful_edit_and_no_other(found):
    """Without this, the checks below could pass on a server that caches nothing, or on edits that do nothing."""
    sent = {told.step.edit for told in found}
    lost = {told.step.edit for told in found if told.step.stop}
    assert not lost & HARMLESS
    assert all(
        name.endswith(("at the end, with a new question", "added, with a new question"))
        for name in sent - lost - HARMLESS
    )
    assert {agreement.missed(told.step) > agreement.THRESHOLD for told in found if told.step.stop} == {True, False}


@pytest.mark.parametrize("check", agreement.CHECKS)
def test_the_history_agrees_with_the_server(found, check):
    faults = agreement.faults(check, found)
    assert not faults, "\n".join(faults)


KINDS = {
    "system: a time": ("text_changed", "time"),
    "system: a date": ("text_changed", "date"),
    "system: an id": ("text_changed", "id"),
    "system: a block added": ("added", None),
    "tools: a description": ("text_changed", None),
    "tools: schema keys reordered": ("reordered", None),
    "tools: reordered": ("reordered", None),
    "tools: one added": ("added", None),
    "tools: one removed": ("removed", None),
    "history: first message rewritten": ("text_changed", None),
    "history: tool result shortened": ("text_changed", None),
    "history: trimmed": ("removed", None),
    "history: sliding window": ("removed", None),
}


def test_a_break_names_the_edit_that_was_made(found):
    named = {}
    for told in found:
        name = told.step.edit.removesuffix(", with a new question")
        if told.broken and name in KINDS:
            named.setdefault(name, set()).add((told.broken["change"], told.broken["varying"]))
    assert named == {name: {kind} for name, kind in KINDS.items()}


def test_interleaving_the_conversations_changes_no_break(found, api):
    """The server holds one prompt, so it judged them one after another. They are sent again, mixed, to a mock."""
    waiting, rng = [], random.Random(0)
    for told in found:
        if told.step.opens:
            waiting.append([])
        waiting[-1].append(told.step)
    steps = []
    while waiting := [conversation for conversation in waiting if conversation]:
        steps.append(rng.choice(waiting).pop(0))

    provider = Provider(*(step.answer.text for step in steps))
    with provider.serving() as url, sdks.connect(url) as send, cachelab.record() as recording:
        for step in steps:
            send(api, "sync", step.body)
    again = [agreement.Told(step, *row) for step, row in zip(steps, agreement.rows(recording.history), strict=True)]
    # A lone question is compared with the last call from its site, and so depends on the order.
    faults = agreement.faults("places", [told for told in again if told.step.turns > 1])
    assert not faults, "\n".join(faults)


def test_a_server_that_reports_no_writes_has_misses_under_a_name_of_claudes(server):
    """Programs that were written for Anthropic keep its model's name when they are pointed at another server."""
    with sdks.connect(server.url) as send, cachelab.record() as recording:

        def renamed(api, mode, body):
            return send(api, mode, body | {"model": "claude-sonnet-5"})

        steps = judge.run(server, renamed, "messages", "tools: a description", seed=0)
    (lost,) = (agreement.missed(step) for step in steps if step.stop)
    assert recording.history.breaks.select("tokens", "is_miss").rows() == [(lost, True)]
