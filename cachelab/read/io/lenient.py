"""Decode content, whose damage is no problem to report: it costs the size of a piece, and never a request."""

from collections.abc import Callable
from typing import Any

import msgspec

from cachelab.read.io.decode import REFUSALS, fit, objects


def decoder(annotation: Any) -> Callable[[msgspec.Raw], Any]:
    """Return a function that decodes a field as `annotation`, which must allow None. What does not fit is None."""
    strict = msgspec.json.Decoder(annotation).decode

    def decode(raw: msgspec.Raw) -> Any:
        try:
            return strict(raw) if raw else None
        except REFUSALS:
            pass
        try:
            return fit(next(objects(b'{"":%b}' % raw))[""], annotation, [], "")
        except (ValueError, RecursionError):
            return None

    return decode
