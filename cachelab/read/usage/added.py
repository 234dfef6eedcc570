"""The keys that a user added to saved responses, and named in `keep`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from cachelab.model.keeping import Keep, matched
from cachelab.model.log import Entry
from cachelab.read.io.decode import REFUSALS
from cachelab.read.usage import responses
from cachelab.text.cleaning import clean


class Reader(responses.Reader):
    """Read responses, and give each request the named keys of its line."""

    def __init__(self, file: str, keep: Keep = ()) -> None:
        super().__init__(file)
        self._named = keep
        self._added: dict[str, Any] = {}
        self._nested: set[str] = set()

    def feed(self, lines: Iterable[bytes]) -> None:
        super().feed(self._noting(lines) if self._named else lines)

    def _noting(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        for line in lines:
            self._added = {}
            with suppress(*REFUSALS):  # Such a line comes to `add_parsed`.
                self._note(msgspec.json.decode(line, type=dict))
            yield line

    def add_parsed(self, value: dict[str, Any]) -> None:
        self._note(value)
        super().add_parsed(value)

    def _note(self, line: dict[str, Any]) -> None:
        """A line of a batch holds a body, and its own keys go before the body's."""
        outcome = line.get("result") or line.get("response")
        body = outcome.get("message") or outcome.get("body") if isinstance(outcome, dict) else None
        self._added = {
            name: part[key]
            for part in (body, line)
            if isinstance(part, dict)
            for key, name in matched(self._named, part).items()
            if part[key] is not None
        }

    def keep(self, entry: Entry, conversation: str | None = None) -> None:
        values: dict[str, str | float] = {}
        for name, value in self._added.items():
            if isinstance(value, str):
                values[name] = clean(value)
            elif isinstance(value, int | float) and abs(value) < 2**63:
                values[name] = value
            elif name not in self._nested:
                self._nested.add(name)
                problem = f"Lists, objects and huge numbers cannot be kept: {name}"
                self.report("unused_column", problem, "Left those values out")
        entry.extras = json.dumps(values, ensure_ascii=False, separators=(",", ":")) if values else None
        super().keep(entry, conversation)
