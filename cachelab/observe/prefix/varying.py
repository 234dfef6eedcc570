"""Recognise the times, dates and ids that make a text differ from one call to the next."""

import re
from typing import cast

from cachelab.model.vocabulary import Varying

_REACH = 80  # Characters. None of them is longer.

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_WEEKDAY = r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Mon|Tue|Wed|Thu|Fri|Sat|Sun),? "
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"(?:{_WEEKDAY})?(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|\d\d?/\d\d?/\d\d"
    rf"|{_MONTH} +{_DAY}\b(?:,? \d{{4}})?|{_DAY} {_MONTH}(?:,? \d{{4}})?|{_MONTH} \d{{4}})"
)
_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-6]\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?"
_EPOCH = r"1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?"  # From 2017 to 2033, in seconds or a finer unit.
_ID = (
    r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,64}"
    r"|(?=[A-Za-z]*\d[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16,64}"
    r"|(?:id|ID|Id)[\"']?[ :=#]{1,3}[\"']?[\w-]{0,32}\d[\w-]{0,32}"
)
_VARYING = re.compile(
    r"(?<![A-Za-z0-9])(?=\D{0,40}+\d)"  # Each has a digit early on, and most words are ruled out by that.
    rf"(?:(?P<time>(?:{_DATE}(?:T|,? | at ))?{_CLOCK}Z?|{_EPOCH})|(?P<date>{_DATE})|(?P<id>{_ID}))"
    r"(?![A-Za-z0-9])"
)


def varying_at(old: str, new: str, offset: int) -> Varying | None:
    """Name what both texts have at the place where they begin to differ.

    >>> varying_at("It is 9:59.", "It is 10:00.", 6), varying_at("Take 5.", "Take 6.", 5)
    ('time', None)
    """
    before, after = _at(old, offset), _at(new, offset)
    if before and after and before.lastgroup == after.lastgroup and before[0] != after[0]:
        return cast(Varying, after.lastgroup)
    return None


def _at(text: str, offset: int) -> re.Match[str] | None:
    """One that has only grown by a digit differs just past its end."""
    near = _VARYING.finditer(text, max(0, offset - _REACH), offset + _REACH)
    return next((found for found in near if found.start() <= offset <= found.end()), None)


def without_varying(text: str) -> tuple[str, list[tuple[Varying, str]]]:
    """Take the times, dates and ids out of a text.

    >>> without_varying("Today is 2026-03-01.")
    ('Today is <date>.', [('date', '2026-03-01')])
    """
    taken: list[tuple[Varying, str]] = []

    def take(found: re.Match[str]) -> str:
        taken.append((cast(Varying, found.lastgroup), found[0]))
        return f"<{found.lastgroup}>"

    return _VARYING.sub(take, text), taken
