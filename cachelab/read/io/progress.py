"""One line that counts the files of a long load, and is gone when the load ends in any way."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 1


@contextmanager
def counting(total: int) -> Iterator[Callable[[int], None]]:
    """Give a function that takes how many more files were read. A library's bar would need widgets in a notebook."""
    write, began, done, is_shown = _writer(), time.monotonic(), 0, False

    def advance(files: int) -> None:
        nonlocal done, is_shown
        done += files
        if done < total and time.monotonic() - began > _QUIET_SECONDS:
            is_shown = True
            write(f"Reading: {done:,} of {total:,} files")
        elif is_shown:
            write("")
            is_shown = False

    try:
        yield advance
    finally:
        if is_shown:
            write("")


def _writer() -> Callable[[str], None]:
    if "ipykernel" in sys.modules:
        from IPython.core.getipython import get_ipython

        if get_ipython():
            return _Cell().write
    return _Terminal().write if sys.stderr.isatty() else lambda _: None


class _Terminal:
    def __init__(self) -> None:
        self._width = 0

    def write(self, line: str) -> None:
        print(f"\r{line}" if line else f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
        self._width = len(line)


class _Cell:
    """An output of its own. A stream cannot be taken back, and clearing the cell would take the user's outputs too."""

    def __init__(self) -> None:
        self._handle: Any = None

    def write(self, line: str) -> None:
        from IPython.display import display

        bundle = {"text/plain": line} if line else {}
        if self._handle:
            self._handle.update(bundle, raw=True)
        else:
            self._handle = display(bundle, raw=True, display_id=True)  # type: ignore[no-untyped-call]
