"""A small Pi log for each display state of the Cache view."""

import cachelab
from tests.logs import RunningLog

MARKUP = "</script><img src=x onerror=alert(1)><b>&amp;"
COST = {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75}
PRICES = {"providers": {"acme": {"models": [{"id": "large", "cost": COST, "promptCache": {"short": 300}}]}}}
USAGE = {"input": 500, "cacheRead": 0, "cacheWrite": 0, "output": 50}


def respond(log, *rates, **fields):
    """Add a response of 10,000 prompt tokens for each hit rate, and a cancelled one for None."""
    for rate in rates:
        if rate is None:
            log.respond(0, 0, 0, 0, stopReason="aborted", **fields)
        else:
            log.respond(0, round(100 * rate), 10_000 - round(100 * rate), **fields)


def mixed(log):
    respond(log, 0, 93.4, None, 45, 89.99, 100)
    log.add("compaction", summary="", usage=USAGE)
    respond(log, 12.5, 97, 50)
    respond(log, 0, 99.5, None, model="small")


def incomplete(log):
    respond(log, 80, 95)
    log.respond(-7323)


def unavailable(log):
    respond(log, 80)
    log.leaf = "gone"
    respond(log, 95)


STATES = {
    "empty": lambda log: log.add("label"),
    "auxiliary": lambda log: log.add("compaction", summary="", usage=USAGE),
    "unknown": lambda log: [log.respond(500, 0, 0) for _ in range(5)],
    "one": lambda log: respond(log, 93.4),
    "three": lambda log: respond(log, 99.99, None, 12.34),
    "mixed": mixed,
    "long": lambda log: respond(log, *[95, 96, 97, 60, 98] * 46),
    "incomplete": incomplete,
    "unavailable": unavailable,
    "markup": lambda log: [respond(log, 90, 95), respond(log, 0, 95, model=MARKUP)],
}


def load(folder, state, **options):
    STATES[state](RunningLog(folder / f"{state}.jsonl", session=state))
    return cachelab.load(folder / f"{state}.jsonl", **{"prices": PRICES, "cache": False} | options)
