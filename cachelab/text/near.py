"""Find the names that a user may have meant."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


def near(name: str, known: Iterable[str]) -> list[str]:
    """Return the few known names that are most like one which matched nothing.

    >>> near("shpo", ["/src/shop", "/src/docs"])
    ['/src/shop']
    """
    ends, wanted = {each: _last_part(each) for each in sorted(known)}, _last_part(name)
    alike = get_close_matches(wanted, ends.values(), 5)
    return [each for each, end in ends.items() if end in alike or wanted in each.lower()][:8]


def _last_part(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1].lower()
