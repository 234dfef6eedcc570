"""Build small Pi logs."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cachelab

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
LAST = object()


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
        return "".join(json.dumps(line) + "\n" for line in self.lines)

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
