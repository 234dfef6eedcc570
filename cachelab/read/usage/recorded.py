"""The calls in a recording. One file gives one `Log` of them, and only a load sorts them into conversations."""

import re
from bisect import bisect_right
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct, field
from msgspec.structs import replace

from cachelab.model import recording
from cachelab.model.log import MAX_COUNT, MAX_ID, Count, Entry, Log, Millis
from cachelab.model.recording import Request
from cachelab.read import names
from cachelab.read.io.decode import REFUSALS, objects, salvage
from cachelab.read.usage.responses import Body, BodyReader
from cachelab.read.wire import anthropic
from cachelab.text.cleaning import clean, digest

_VERSION = "cachelab_recording"
_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_NO_DIGEST = re.compile(r'"(?:[0-9a-f]{0,64}|([^"]*))"')  # Finds the other strings in JSON.
_LACKS = {
    "passed_by": "The program made calls in a way that cannot be recorded",
    "stopped": "The recording stopped here, and lacks the program's later calls",
}
_decode = msgspec.json.Decoder(Request).decode


class Line(Struct, gc=False):
    """A `recording.Call` of which any part may be damaged."""

    format: Count | None = field(default=None, name=_VERSION)
    request: Raw = Raw()
    start: Millis | None = None
    end: Millis | None = None
    status: Count | None = None
    provider: str | None = None
    model: str | None = None
    response: Body | None = None
    ended: Literal["whole", "left", "error"] | None = "whole"
    simulated: bool | None = None
    lacks: str | None = None  # Then it is a `recording.Gap`.


class Remains(Struct, gc=False):
    """What may be left of a request that cannot be compared."""

    id: str | None = None
    site: str | None = None


class Reader(BodyReader[Line]):
    """Give each call an entry under its request's id, and one more for each further iteration in its response."""

    agent = recording.AGENT
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._told: set[str] = set()

    def add_parsed(self, value: dict[str, Any]) -> None:
        version = value.get(_VERSION)
        if isinstance(version, int) and version > recording.FORMAT:
            self._skip_newer()
        else:
            super().add_parsed(value)

    def add(self, record: Line) -> None:
        if (record.format or 0) > recording.FORMAT:
            self._skip_newer()
        elif record.request or (record.format and record.response):
            self._add_call(record)
        elif record.format and record.lacks:
            problem = _LACKS.get(record.lacks, _LACKS["passed_by"])
            self.report("unrecorded_calls", problem, "Counted only the calls that were recorded")
            self.log.gaps = True
        else:
            self.lose_unknown()

    def _add_call(self, record: Line) -> None:
        request = self._request(record)
        name = request.id or digest(f"{record.start} {record.end} {record.response}")
        name = _word(name) if _ID.fullmatch(name) else digest(name)
        if known := self.calls.get(name):
            if known.entry.start != record.start:
                self.report("duplicate_id", "Another call has this one's id", "Did not count it")
                self.lost_lines += 1
            return
        self.log.simulated |= bool(record.simulated)
        entries = self._of_call(record, request.outline.api if isinstance(request, Request) else None)
        for number, entry in enumerate(entries):
            entry.entry_id = f"{name}.{number}" if number else name
            entry.start, entry.time, entry.http_status = record.start, record.end or record.start, record.status
            entry.site = request.site and clean(request.site, MAX_ID)
            self.keep(entry)
        if isinstance(request, Request):
            entries[0].recorded = _cleaned(replace(request, id=name))

    def _request(self, record: Line) -> Request | Remains:
        with suppress(*REFUSALS):
            request = _decode(record.request)
            if sum(map(attrgetter("chars"), request.outline.blocks)) <= MAX_COUNT:
                return request
        self.report("unreadable_value", "Unreadable value in request", "Counted the call, but did not compare it")
        try:
            return salvage(next(objects(bytes(record.request)), {}), Remains, [])
        except ValueError:
            return Remains()

    def _of_call(self, record: Line, api: recording.Api | None) -> list[Entry]:
        body = record.response or Body()
        if api in ("chat", "responses"):
            body.object = api
        has_failed = not recording.is_answered(record.status)
        if not has_failed and body.has_usage():
            entries = self._counted(body, is_final=record.ended == "whole")
        else:
            entry = Entry(self.line, "", None, "assistant", kind="assistant", request_key=body.id)
            entry.provider = {"messages": anthropic.provider_of(record.model), "gemini": "google"}.get(api or "")
            entries = [entry]
            if has_failed:
                entry.input = entry.cache_read = entry.cache_write = entry.output = 0
            elif record.ended == "whole":
                self._report_unknown(api)
        served = body.model or body.wire_model or body.model_version
        for entry in entries:
            entry.provider = record.provider or entry.provider
            if entry.model in (None, served):  # An iteration can have a model of its own.
                entry.model = record.model or served
                entry.served_model = None if served == entry.model else served
        if has_failed or record.ended in ("left", "error"):
            entries[-1].status = "cancelled" if record.ended == "left" and not has_failed else "error"
        return entries

    def _counted(self, body: Body, *, is_final: bool) -> list[Entry]:
        """A stream that did not end has the counts of its prompt. That it has none of its output is no damage."""
        if is_final or body.usage is None or body.object:  # Only Anthropic gives usage before it is final.
            return self.entries(body)
        body.usage["output_tokens"] = 0
        entries = self.entries(body)
        entries[-1].output = None
        return entries

    def _report_unknown(self, api: recording.Api | None) -> None:
        problem = "A response has no usage"
        if api == "chat":
            problem += '. A Chat Completions stream gives it only with stream_options={"include_usage": True}'
        if problem not in self._told:
            self.report("no_usage", problem, "Kept this call and any like it, with unknown counts")
        self._told.add(problem)

    def _skip_newer(self) -> None:
        problem = f"A later release recorded this call, in a format newer than {recording.FORMAT}; upgrade cachelab"
        if problem not in self._told:
            self.report("newer_format", problem, "Skipped this line and any like it")
        self._told.add(problem)
        self.log.gaps = True

    def logs(self) -> list[Log]:
        """Each problem goes with the call on its line or before it, or else with the first."""
        entries = [call.entry for call in self.calls.values()]
        problems = []
        for problem in self.log.problems:
            before = bisect_right(entries, problem.line or 0, key=lambda entry: entry.line)
            near = recording.call_of(entries[max(0, before - 1)]) if entries else None
            problems.append(replace(problem, call=near))
        gaps = self.log.gaps or self.lost_lines > 0
        return [replace(self.log, entries=entries, problems=problems, gaps=gaps, conversation=False)]


def _cleaned(request: Request) -> str:
    """Return a request as JSON in which all text is clean, since the index and archives keep it."""
    given = {
        "site": request.site and clean(request.site, MAX_ID),
        "conversation": request.conversation and clean(request.conversation),
    }
    request = replace(request, site=None, conversation=None)
    words = set(_NO_DIGEST.findall(msgspec.json.encode(request).decode()))
    if any(_word(word) != word for word in words):
        blocks = tuple(replace(block, name=names.plain(block.name)) for block in request.outline.blocks)
        plain = msgspec.to_builtins(replace(request, outline=replace(request.outline, blocks=blocks)))
        request = msgspec.convert(_in_words(plain), Request)
    return msgspec.json.encode(replace(request, **given)).decode()


@lru_cache(4096)
def _word(text: str) -> str:
    """Leave a digest or a name as it is. Other text gives its digest, which compares as it would."""
    return text if not text or (names.plain(text) and clean(text) == text) else digest(text)


def _in_words(value: Any) -> Any:
    if isinstance(value, dict):
        return {_word(key): _in_words(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_in_words, value))
    return _word(value) if isinstance(value, str) else value
