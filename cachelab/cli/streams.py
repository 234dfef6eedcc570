"""Standard output and error that never raise, so that a command always does its work and gives its own exit code.

Otherwise `cachelab archive kept 2>&1 | head -1` would stop at its second warning, with nothing archived.
"""

import io
import os
import sys
from typing import Any, TextIO


class _Sink(io.FileIO):
    """A file that drops whatever follows its first failed write."""

    failure: OSError | None = None

    def write(self, data: Any, /) -> int:
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return len(data)


_sinks: list[_Sink] = []


def guard() -> None:
    """Replace the process's streams, unless they are terminals."""
    sys.stdout, sys.stderr = _guarded(sys.stdout), _guarded(sys.stderr)


def broken() -> bool:
    """Tell whether a stream takes no more, so that a command which would run forever can end."""
    return any(sink.failure for sink in _sinks)


def delivered() -> bool:
    """Flush, and tell whether all was written that a reader wanted. One who leaves, as `head` does, wants no more."""
    sys.stdout.flush()
    sys.stderr.flush()
    failures = [sink.failure for sink in _sinks if sink.failure and not isinstance(sink.failure, BrokenPipeError)]
    if failures:
        print(f"cachelab: Cannot write the output: {failures[0].strerror}.", file=sys.stderr)
    return not failures


def _guarded(stream: TextIO | None) -> TextIO:
    if stream is None:  # The shell closed it.
        return io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", "replace")
    if isinstance(stream, io.TextIOWrapper) and stream.isatty():
        stream.reconfigure(errors="replace")
        return stream
    _sinks.append(_Sink(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(io.BufferedWriter(_sinks[-1]), stream.encoding, "replace", line_buffering=True)
