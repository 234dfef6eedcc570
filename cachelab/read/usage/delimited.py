"""Split CSV text into rows, so that damage costs the line that it is on."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from cachelab.read.usage.columns import NEEDED

_COUNT = re.compile(r'[\s"]*[0-9][0-9.,\s"]*')
_TIME = re.compile(r".*[0-9]{4}.*")


class Rows:
    """Give each row's first line and its cells, which are None where a quote is not closed.

    A quoted cell can have several lines. But it never takes in one that is a row itself, with a time and counts
    in their places. `names` has our name, or None, for each cell of the header.
    """

    def __init__(self, lines: Iterable[str], delimiter: str, names: Sequence[str | None] = ()) -> None:
        self._lines, self._delimiter, self._width = iter(lines), delimiter, len(names)
        self._shapes = {n: _TIME if name == "time" else _COUNT for n, name in enumerate(names) if name in NEEDED}
        self._taken: list[str] = []
        self._again: deque[str] = deque()

    @property
    def is_open(self) -> bool:
        """Whether the latest row has no line end, and so may be cut short."""
        return not self._taken[-1].endswith(("\n", "\r"))

    def __iter__(self) -> Iterator[tuple[int, list[str] | None]]:
        reader = csv.reader(iter(self._take, None), delimiter=self._delimiter, skipinitialspace=True, strict=True)
        line = 1
        while True:
            self._taken = []
            cells: list[str] | None
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                self._again.extendleft(reversed(self._taken[1:]))
                del self._taken[1:]
                cells = self._loosely(self._taken[0])
                reader = csv.reader(iter(self._take, None), reader.dialect)
            yield line, cells
            line += len(self._taken)

    def _take(self) -> str | None:
        line = self._again.popleft() if self._again else next(self._lines, None)
        if line is not None:
            self._taken.append(line)
            if len(self._taken) > 1 and self._has_all_cells(self._taken[0]) and self._is_row(line):
                raise csv.Error
        return line

    def _split(self, line: str) -> list[str]:
        return next(csv.reader([line], delimiter=self._delimiter, skipinitialspace=True), [])

    def _loosely(self, line: str) -> list[str] | None:
        """Read a line such as `a,"big" one,c`, whose quotes are closed, though not at the end of a cell."""
        cells = self._split(line)
        return cells if line.count('"') % 2 == 0 and len(cells) == (self._width or len(cells)) else None

    def _has_all_cells(self, line: str) -> bool:
        return bool(self._shapes) and line.count(self._delimiter) >= max(self._shapes)

    def _is_row(self, line: str) -> bool:
        cells = self._split(line)
        return max(self._shapes) < len(cells) <= self._width and all(
            shape.fullmatch(cells[n]) for n, shape in self._shapes.items()
        )
