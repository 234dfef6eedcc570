"""Start recording as Python starts. Any Python that the program runs imports this, even one without cachelab."""

import os
import sys


def _hand_on() -> None:
    """Run the `sitecustomize` that this one hides."""
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


def _start() -> None:
    if os.environ.get("CACHELAB_RECORD_PREFIX") != sys.prefix:
        return
    before = set(sys.modules)
    try:
        from cachelab.cli.record.inside import start

        start(before)
    except Exception as error:
        from contextlib import suppress

        with suppress(OSError):  # Unwritten text in the buffer of `sys.stderr` would change the exit code.
            os.write(2, f"cachelab: Process {os.getpid()} is not recorded: {error}\n".encode(errors="replace"))


if __name__ == "sitecustomize":
    # pathlib would be imported ahead of a module of the program's that has the name of one of its own imports.
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]  # noqa: PTH120
    try:
        _hand_on()
    finally:
        _start()
