"""Build small Pi logs."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cachelab
from cachelab.loading import from_logs

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
# A dollar per thousand input tokens, so that costs can be checked by eye.
COST = {"input": 1000, "cacheRead": 100, "cacheWrite": 1250, "output": 5000}
PRICES = {
    "providers": {
        "acme": {
            "models": [
                {"id": name, "cost": COST, "promptCache": {"short": 300, "long": 3600}} for name in ("large", "small")
            ]
        }
    }
}
WINDOWS = {"providers": {"acme": {"models": [{"id": "large", "contextWindow": 200_000}]}}}
RUN_START = 1_800_000_000_000
LAST = object()


def encoded(line):
    return json.dumps(line) + "\n"


def usage(input=0, read=0, write=0, output=0, **more):
    return {"input": input, "cacheRead": read, "cacheWrite": write, "output": output, **more}


class PiLog:
    """Each method appends one entry, ten seconds after the one before, and returns its id."""

    def __init__(self, name="s", start=START, **header):
        self.name, self.now, self.leaf = name, start, None
        self.lines = [
            {"type": "session", "version": 3, "id": name, "timestamp": start.isoformat(), "cwd": "/app", **header}
        ]

    def add(self, type, *, id=None, parent=LAST, wait=10, **fields):
        self.now += timedelta(seconds=wait)
        links = {"id": id or f"{self.name}{len(self.lines)}", "parentId": self.leaf if parent is LAST else parent}
        self.lines.append({"type": type, **links, "timestamp": self.now.isoformat(), **fields})
        self.leaf = links["id"]
        return self.leaf

    def message(self, role, *, id=None, parent=LAST, wait=10, **fields):
        return self.add("message", id=id, parent=parent, wait=wait, message={"role": role, **fields})

    def user(self, **options):
        return self.message("user", **options)

    def response(self, input=0, read=0, write=0, output=0, *, wait=10, extra=None, **fields):
        start = round((self.now.timestamp() + wait) * 1000)
        given = {"provider": "acme", "model": "large", "timestamp": start, "stopReason": "stop"}
        given["usage"] = usage(input, read, write, output, **extra or {})
        return self.message("assistant", wait=wait, **given | fields)

    def warm(self, read, **options):
        return self.add("usage", kind="cache_warm", provider="acme", model="large", usage=usage(read=read), **options)

    def text(self):
        return "".join(map(encoded, self.lines))

    def write(self, path=None):
        path = Path(path or f"{self.name}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text(), encoding="utf-8")
        return path

    def load(self, **options):
        return load(self, **options)

    def session(self, **options):
        return self.load(**options).session()


def load(*logs, **options):
    return cachelab.load([log.write() for log in logs], **{"prices": PRICES, "tz": "UTC", "cache": False} | options)


def chain(*counts, **header):
    """Make a log of responses from (input, read, write) counts."""
    log = PiLog(**header)
    for count in counts:
        log.response(*count)
    return log


class RunningLog(PiLog):
    """A log whose file gets each entry as it is added, as a running agent's does. Its ids are e1, e2 and so on."""

    def __init__(self, path, session="one", start=RUN_START):
        super().__init__(session, datetime.fromtimestamp(start / 1000, UTC))
        self.path, self.holding = self.write(path), False

    @property
    def time(self):
        return round(self.now.timestamp() * 1000)

    def add(self, type, *, id=None, wait=0, **fields):
        super().add(type, id=id or f"e{len(self.lines)}", wait=wait, **fields)
        if not self.holding:
            self.append(encoded(self.lines[-1]).encode())
        return self.leaf

    def append(self, data):
        with self.path.open("ab") as stream:
            stream.write(data)

    def respond(self, input=100, read=900, write=0, output=90, **fields):
        """Add a response that starts 10 s after the last entry and takes 2 s, and return its start."""
        start = self.time + 10_000
        self.response(input, read, write, output, wait=12, **{"timestamp": start} | fields)
        return start

    def unwritten(self, *counts, **fields):
        """Add a response, but leave it to the caller to append its line."""
        self.holding = True
        self.respond(*counts, **fields)
        self.holding = False
        return encoded(self.lines[-1]).encode()


def of_logs(logs, prices=None):
    """Analyse logs that were made as a reader would make them."""
    return from_logs([("log", log) for log in logs], prices)
