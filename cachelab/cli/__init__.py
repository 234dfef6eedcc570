"""The command line. Each command imports what it needs when it runs, so that the others start quickly."""

import gc
import signal
import sys
from collections.abc import Sequence
from typing import Any, cast

from cachelab.cli import streams
from cachelab.errors import MISTAKE, CachelabError

INTERRUPTED = 130
# Claude Code runs these on every refresh, and importing the parser would be a third of their time.
_STATUS_LINES = (["status", "--stdin"], ["status", "--stdin", "--countdown"], ["status", "--countdown", "--stdin"])


def main(arguments: Sequence[str] | None = None, *, own_process: bool = False) -> int:
    """Run a command. The exit code is 1 where `--fail-below` fails, and 2 for a mistake."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if words in _STATUS_LINES:
            from cachelab.cli.status_line import Form, from_stdin

            from_stdin(Form(countdown=True), prices=None)
            return 0
        from cachelab.cli.app import dispatch

        return dispatch(words, own_process=own_process)
    except CachelabError as error:
        print(f"cachelab: {error}", file=sys.stderr)
        return MISTAKE


def run() -> None:
    """Run as a process of its own, which may take short cuts that a library must not."""
    gc.set_threshold(100_000)
    sys.setswitchinterval(0.0005)  # Or each short call to Polars would wait 5 ms for a thread that imports.
    # Altair imports jsonschema, which spends two seconds on this optional grammar. No chart of ours has an IRI.
    sys.modules.setdefault("rfc3987_syntax", cast(Any, None))
    streams.guard()
    try:
        code = main(own_process=True)
        if not streams.delivered():
            code = code or MISTAKE
    except BaseException as error:
        if not _is_interrupt(error):
            raise
        code = INTERRUPTED
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A Ctrl-C while Python shuts down ends it without a word.
    gc.freeze()
    raise SystemExit(code)


def _is_interrupt(error: BaseException | None) -> bool:
    """Tell whether Ctrl-C is behind an error. One that arrives during an import can come out as any other."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__context__))
