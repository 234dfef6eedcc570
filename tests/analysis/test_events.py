"""Which events lie between a request and its baseline."""

import pytest

from cachelab.model.log import Entry, Event, Log
from tests.logs import PRICES, RUN_START, of_logs

USAGE = {"kind": "assistant", "provider": "acme", "model": "large", "input": 0, "cache_read": 0, "cache_write": 9000}
# Each entry's parent. Capitals are requests, and C is on a branch of its own.
PARENTS = {"A": None, "a1": "A", "a2": "a1", "a3": "a2", "B": "a3", "b1": "B", "c1": "a1", "C": "c1", "D": "b1"}


def events_before(**at):
    entries = [
        Entry(line, name, parent, "assistant", RUN_START + line, **USAGE)
        if name.isupper()
        else Entry(line, name, parent, "other", RUN_START + line)
        for line, (name, parent) in enumerate(PARENTS.items(), 1)
    ]
    log = Log("claude", "s", entries=entries, events=[Event(*pair) for pair in at.items()])
    return {name: events for name, events in of_logs([log], PRICES).misses["entry_id", "events"].rows() if events}


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        ({}, {}),
        ({"D": "skill"}, {}),
        ({"a1": "skill", "a2": "image", "a3": "plan"}, {"B": ["image", "plan", "skill"], "C": ["skill"]}),
        ({"a2": "skill", "a3": "skill"}, {"B": ["skill"]}),
        ({"a3": "skill", "B": "image", "b1": "plan"}, {"B": ["skill"], "D": ["image", "plan"]}),
    ],
)
def test_a_request_has_the_events_on_its_branch_back_to_its_baseline(at, expected):
    assert events_before(**at) == expected
