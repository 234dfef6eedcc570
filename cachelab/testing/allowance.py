"""The breaks that a test expects."""

import re
import sys
from typing import get_args

from cachelab.errors import CachelabError
from cachelab.model.vocabulary import Change, Level
from cachelab.observe.prefix.settings import NAMES
from cachelab.text.break_list import Found

_LEVELS = get_args(Level)
_PART = re.compile(rf"({'|'.join(_LEVELS)})(\[(0|[1-9][0-9]*)])?")
_SITE = re.compile(r"[^:]+\.\w+(:[1-9][0-9]*)?")


class Allowance:
    """Holds for the whole test, or as a `with` block for the calls in that block."""

    def __init__(self, change: str | None, part: str | None, site: str | None, breaks: list[Found]) -> None:
        __tracebackhide__ = True
        self.change, self.part, self.site = change, part, site
        self._breaks = breaks  # The test's, as they come.
        self._blocks: list[range] = []  # Of places in that list.
        if change is not None and change not in get_args(Change):
            raise CachelabError(f"Unknown change {change!r}. Use one of {', '.join(get_args(Change))}.")
        if part is not None and not (isinstance(part, str) and (part in NAMES or _PART.fullmatch(part))):
            raise CachelabError(
                f"Unknown part {part!r}. Use {', '.join(_LEVELS)}, one of those with an index, such as 'system[0]', "
                f"or a setting: {', '.join(NAMES)}."
            )
        if site is not None and not (isinstance(site, str) and _SITE.fullmatch(site)):
            raise CachelabError(f"Unknown site {site!r}. Use a file or a line of it, such as 'app.py' or 'app.py:12'.")

    def __enter__(self) -> None:
        self._blocks.append(range(len(self._breaks), sys.maxsize))

    def __exit__(self, *_: object) -> None:
        self._blocks[-1] = range(self._blocks[-1].start, len(self._breaks))

    def __str__(self) -> str:
        given = {"change": self.change, "part": self.part, "site": self.site}
        return f"allow({', '.join(f'{name}={value!r}' for name, value in given.items() if value)})"

    def covers(self, number: int) -> bool:
        """Tell whether the test's break of that number is allowed. A site can leave out its line and its folders."""
        found = self._breaks[number]
        site = f"/{found.site}"
        return (
            (not self._blocks or any(number in block for block in self._blocks))
            and self.change in (None, found.change)
            and self.part in (None, found.part, found.part.partition("[")[0])
            and (self.site is None or any(each.endswith(f"/{self.site}") for each in (site, site.rpartition(":")[0])))
        )
