"""Tell a mistyped name from another name. A loop over names must be able to ask for one that is absent."""

import re

_WORD = re.compile(r"\d+|[^\W\d_]+")
_HEXADECIMAL = re.compile(r"[a-f]+", re.IGNORECASE)
# The fewest letters of a word in which each kind of change is a slip. Shorter ones are often two names: mark, mary.
_SWAPPED, _DROPPED, _REPLACED = 3, 4, 5


def is_slip(typed: str, name: str) -> bool:
    """Tell whether two names differ only in case and punctuation, or by one slip in a word. Numbers must be equal.

    >>> is_slip("cli3", "cli-3"), is_slip("shpo", "shop"), is_slip("cli-4", "cli-3"), is_slip("team-a", "team-b")
    (True, True, False, False)
    """
    if re.findall(r"\d+", typed) != re.findall(r"\d+", name):
        return False
    ours, theirs = _WORD.findall(typed), _WORD.findall(name)
    if ours and "".join(ours).casefold() == "".join(theirs).casefold():
        return True
    if len(ours) != len(theirs):
        return False
    changed = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    return len(changed) == 1 and _is_one_slip(*sorted(changed[0], key=len))


def _is_one_slip(short: str, long: str) -> bool:
    if _HEXADECIMAL.fullmatch(short + long):  # A part of an id.
        return False
    at = next((place for place, letter in enumerate(short) if letter != long[place]), len(short))
    if short == long[:at] + long[at : at + 2][::-1] + long[at + 2 :]:
        return len(long) >= _SWAPPED
    if at == 0:  # Another first letter makes another word: high, xhigh.
        return False
    if short[at:] == long[at + 1 :]:
        return len(long) >= _DROPPED
    return len(short) == len(long) >= _REPLACED and short[at + 1 :] == long[at + 1 :]
