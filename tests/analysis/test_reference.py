"""The expressions agree with a plain row-by-row reading of the rules, on random trees."""

import random
from collections import Counter

import pytest

from tests.logs import PiLog, load, usage

BOUNDARIES = ("compaction", "branch_summary")


def random_log(rng, name):
    log, size = PiLog(name), rng.randint(1, 40)
    for number in range(size):
        link = {}
        if rng.random() < 0.15:
            link["parent"] = rng.choice([None, *(line["id"] for line in log.lines[1:])])
        if rng.random() < 0.015:
            link |= rng.choice(
                [{"parent": "gone"}, {"parent": f"{name}{rng.randint(1, size)}"}, {"id": f"{name}{number}"}]
            )
        counts = [rng.choice([0, 0, rng.randint(1, 9000), rng.randint(1, 9000)]) for _ in range(3)]
        counts[0] = -1 if rng.random() < 0.03 else counts[0]
        kind = rng.choices(["response", "user", "warm", *BOUNDARIES], [12, 4, 1, 1, 1])[0]
        if kind == "response":
            log.response(*counts, provider=rng.choice(["acme", "other"]), **link)
        elif kind == "user":
            log.user(**link)
        elif kind == "warm":
            log.warm(counts[1], **link)
        else:
            log.add(kind, **rng.choice([{}, {"usage": usage(*counts)}]), **link)
    return log


def ancestry(entries, entry):
    """Return the entries from the root down to this one, or None if the way is damaged."""
    by_id, uses, path = {e["id"]: e for e in entries}, Counter(e["id"] for e in entries), [entry]
    while uses[entry["id"]] == 1 and entry["parentId"] is not None:
        entry = by_id.get(entry["parentId"])
        if entry is None or entry in path:
            return None
        path.append(entry)
    return path[::-1] if uses[entry["id"]] == 1 else None


def accounted(entries):
    """Yield a row for each entry with usage."""
    epoch, supported = 0, set()
    for entry in entries:
        epoch += entry["type"] in BOUNDARIES
        source = entry.get("message", entry)
        if "usage" in source:
            fresh, read, write = (source["usage"][key] for key in ("input", "cacheRead", "cacheWrite"))
            prompt, response = fresh + read + write if fresh >= 0 else None, source.get("role") == "assistant"
            if response and prompt and read + write:
                supported.add(source["provider"])
            known = bool(prompt) and bool(read + write or (response and source["provider"] in supported))
            row = {"id": entry["id"], "epoch": epoch, "prompt": prompt, "read": read, "response": response}
            yield row | {"rate": 100 * read / prompt if known else None, "warm": entry["type"] == "usage"}


def reference_records(path):
    previous = None
    for row in accounted(path):
        comparison = None, None
        if row["response"]:
            if previous and previous["epoch"] == row["epoch"] and None not in (previous["rate"], row["rate"]):
                comparison = previous["id"], max(0, min(previous["prompt"], row["prompt"]) - row["read"])
            previous = row
        yield row["id"], row["epoch"], row["prompt"], pytest.approx(row["rate"]), *comparison


def reference_misses(entries):
    by_id = {entry["id"]: entry for entry in entries}
    for row in accounted(entries):
        *above, own = list(accounted(ancestry(entries, by_id[row["id"]])))
        baselines = [b for b in above if b["epoch"] == own["epoch"] and b["prompt"] and (b["response"] or b["warm"])]
        if row["response"] and row["rate"] is not None and baselines:
            missed = min(baselines[-1]["prompt"], row["prompt"]) - row["read"]
            if missed > 1024:
                yield row["id"], baselines[-1]["id"], missed


@pytest.mark.parametrize("seed", range(3))
def test_expressions_match_the_reference_on_random_trees(seed):
    rng = random.Random(seed)
    logs = [random_log(rng, f"t{number}-") for number in range(120)]
    history = load(*logs)
    records, misses = history.records, history.misses
    unavailable = dict(history.sessions["session_id", "unavailable"].rows())
    assert 0 < sum(map(bool, unavailable.values())) < len(logs) / 2
    for log in logs:
        entries = log.lines[1:]
        path = ancestry(entries, entries[-1])
        assert (unavailable[log.name] is None) == (path is not None), log.name
        found = records.filter(session_id=log.name)
        columns = "entry_id", "epoch", "prompt_tokens", "hit_rate", "previous_entry_id", "rebilled_tokens"
        assert found[columns].rows() == list(reference_records(path or [])), log.name
        if all(ancestry(entries, entry) for entry in entries):
            found = misses.filter(session_id=log.name)["entry_id", "baseline_entry_id", "missed_tokens"]
            assert found.rows() == list(reference_misses(entries)), log.name
