"""Split the body of a response into its JSON documents, as it comes."""

import base64
import json
from collections.abc import Iterator
from typing import Any

import msgspec

MAX_DOCUMENT = 64 * 2**20  # Bytes. Generated images come within one.
DONE = {"type": "[DONE]"}  # Stands for the line that ends OpenAI's streams.


def parsed(data: str | bytes | bytearray) -> Any:
    """Return the value of some JSON, or None. Python's own parser also takes NaN and half characters."""
    for parse in (msgspec.json.decode, json.loads):
        try:
            return parse(data)
        except (msgspec.DecodeError, ValueError, RecursionError):
            continue
    return None


class Events:
    """Reads server-sent events, Bedrock's frames, or one document. Mocks often send no content type, so the first byte
    tells which. Only the unfinished document is held, and reading ends at one that is too large.
    """

    def __init__(self) -> None:
        self.is_stream = False
        self._held = bytearray()
        self._first = b""
        self._data = bytearray()  # Of the event so far.
        self._after_return = False
        self.is_too_large = False

    def feed(self, chunk: bytes) -> Iterator[Any]:
        if self.is_too_large or not chunk:
            return
        self._first = self._first or chunk.lstrip(b" \t\r\n\xef\xbb\xbf")[:1]
        self.is_stream = self._first not in b"{["
        if self._first == b"\0":
            yield from self._frames(chunk)
        elif self.is_stream:
            yield from self._lines(chunk)
        elif self._first:
            self._held += chunk
        if len(self._held) + len(self._data) > MAX_DOCUMENT:
            self.is_too_large, self._held, self._data = True, bytearray(), bytearray()

    def end(self) -> Iterator[Any]:
        if self.is_stream:
            yield from self.feed(b"\n\n\n")
        elif isinstance(document := parsed(self._held), list):  # Gemini streams so without `alt=sse`.
            self.is_stream = True
            yield from document
        else:
            yield document

    def _lines(self, chunk: bytes) -> Iterator[Any]:
        rest = chunk.removeprefix(b"\n") if self._after_return else chunk
        self._after_return = chunk.endswith(b"\r")
        for piece in rest.splitlines(keepends=True):
            self._held += piece
            if not piece.endswith((b"\n", b"\r")):
                return
            line, self._held = self._held.strip(b" \r\n").removeprefix(b"\xef\xbb\xbf"), bytearray()
            if line.startswith(b"data:"):
                self._data += line[5:]
            elif not line and self._data:
                data, self._data = self._data, bytearray()
                yield DONE if data.strip() == b"[DONE]" else parsed(data)

    def _frames(self, chunk: bytes) -> Iterator[Any]:
        """A frame has its own length and that of its headers, a checksum, the headers, a payload and a checksum."""
        self._held += chunk
        while 16 <= (size := int.from_bytes(self._held[:4])) <= len(self._held):
            payload = parsed(self._held[12 + int.from_bytes(self._held[4:8]) : size - 4])
            del self._held[:size]
            try:
                yield parsed(base64.b64decode(payload["bytes"]))
            except (KeyError, TypeError, ValueError):
                yield {"type": "error"}
