"""The command line. Each command imports what it needs when it runs, so that the others start quickly."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import Any, cast

from cyclopts import App

from cachelab.cli import commands, live
from cachelab.errors import CachelabError

app = App(
    name="cachelab", help="See how well your coding agent's prompt cache works, where it broke, and what that cost."
)
for command in (
    commands.report,
    commands.stats,
    commands.misses,
    commands.archive,
    commands.lab,
    live.status,
    live.tap,
):
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The exit code is 1 where `--fail-below` fails, and 2 for a mistake."""
    from cyclopts import CycloptsError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        code = app(arguments, exit_on_error=False, result_action="return_value")
        sys.stdout.flush()
    except CycloptsError:  # It has printed its message.
        return 2
    except CachelabError as error:
        print(f"cachelab: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # As after `| head`. Python would flush again on exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return int(code or 0)


def run() -> None:
    """Run as a process of its own, which may take short cuts that a library must not."""
    gc.set_threshold(100_000)
    # Altair imports jsonschema, which spends two seconds on this optional grammar. No chart of ours has an IRI.
    sys.modules.setdefault("rfc3987_syntax", cast(Any, None))
    code = main()
    gc.freeze()
    raise SystemExit(code)
