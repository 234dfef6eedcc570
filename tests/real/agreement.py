"""Hold what cachelab says of a recording against what the server did."""

from dataclasses import dataclass

import cachelab
from tests.real import judge

THRESHOLD = 1024  # Tokens. More than this is a miss.


@dataclass
class Told:
    """A step, with its rows in `breaks` and `misses`."""

    step: judge.Step
    request: dict
    broken: dict | None
    miss: dict | None


def rows(history):
    """Return each request in the order in which it was sent, with its break and its miss."""
    breaks, misses = ({row["entry_id"]: row for row in frame.to_dicts()} for frame in (history.breaks, history.misses))
    assert len(breaks) == history.breaks.height
    requests = history.requests.sort("line").to_dicts()
    return [(request, breaks.get(request["entry_id"]), misses.get(request["entry_id"])) for request in requests]


def record(server, send, api, seed, path):
    """Run every edit alone and then a walk, in one recording and from one place in the code."""
    with cachelab.record(path) as recording:
        steps = [step for name in judge.judged(api) for step in judge.run(server, send, api, name, seed)]
        steps += judge.walk(server, send, api, seed)
    return [Told(step, *found) for step, found in zip(steps, rows(recording.history), strict=True)]


def of_places(told):
    """Return how the break differs from where the server stopped, if it does."""
    stop, broken = told.step.stop, told.broken
    # A part that was added, removed or moved need have no offset.
    has_offset = bool(stop and broken) and (told.step.in_place or broken["offset"] is not None)
    server = stop and (stop.part, *((stop.block, stop.offset) if has_offset else ()))
    ours = broken and (broken["part"], *((broken["content_block"], broken["offset"]) if has_offset else ()))
    return None if server == ours else f"the server stopped at {server}, and the break is {ours}"


def of_usage(told):
    answer, request = told.step.answer, told.request
    server, ours = (answer.prompt, answer.read), (request["prompt_tokens"], request["cache_read"])
    return None if server == ours else f"the server counted {server}, and the request has {ours}"


def missed(step):
    """Return the tokens of the request before that a conversation could have read and did not."""
    return min(step.before.prompt, step.answer.prompt) - step.answer.read


def of_misses(told):
    step, miss = told.step, told.miss
    if step.opens:  # The size of tools and system prompt is an estimate, so a small loss may go either way.
        return "a miss, where the server lost nothing" if miss and not step.stop else None
    server = (missed(step), "recorded") if missed(step) > THRESHOLD else None
    ours = miss and (miss["missed_tokens"], miss["basis"])
    if told.broken and told.broken["is_miss"] != bool(miss):
        return f"is_miss is {told.broken['is_miss']}, and the miss is {ours}"
    return None if server == ours else f"the server missed {server}, and the miss is {ours}"


def of_tokens(told):
    """A conversation's loss is exact. That of calls which only share a site is an estimate."""
    step = told.step
    if not (step.stop and told.broken):
        return None
    ours = told.broken["tokens"]
    if step.opens:
        is_right = ours is not None and abs(ours - step.lost) <= 0.1 * step.before.prompt
        return None if is_right else f"the server lost {step.lost} tokens, and the break has {ours}"
    return None if ours == missed(step) else f"the server lost {missed(step)} tokens, and the break has {ours}"


CHECKS = {"places": of_places, "usage": of_usage, "misses": of_misses, "tokens": of_tokens}


def faults(check, found):
    return [f"{told.step.case}, at {told.step.edit}: {fault}" for told in found if (fault := CHECKS[check](told))]
