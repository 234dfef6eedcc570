"""Print a status once, or keep it current."""

import io
import json
import os
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cachelab.cli import streams
from cachelab.errors import CachelabError, NoLogsError
from cachelab.live.claude_code import status_for
from cachelab.live.shown import Status
from cachelab.live.status import status_of
from cachelab.providers.prices import PriceTable
from cachelab.store.index.listings import listing

if TYPE_CHECKING:
    from rich.text import Text

    from cachelab.live.follow import Follower

_STYLES = {"text": "", "warning": "yellow", "error": "red", "dim": "bright_black"}

Parts = list[tuple[str, str]]  # Texts with their styles.


class Form(NamedTuple):
    """How a status is written."""

    long: bool = False
    json: bool = False
    countdown: bool = False

    def parts(self, status: Status) -> Parts:
        """Write a status as of now."""
        segments = status.segments(countdown=self.countdown)
        if self.json:
            figures = asdict(status)
            if status.outlook:
                figures["outlook"]["seconds_left"] = status.outlook.seconds_left()
            return [(json.dumps({"line": " ".join(text for text, _ in segments), **figures}), "")]
        parts = [part for text, tone in segments for part in ((" ", ""), (text, _STYLES[tone]))][1:]
        return [*parts, (f"\n{status.details()}", "")] if self.long else parts


def once(follower: "Follower", form: Form, prices: Path | None) -> None:
    """Print the latest session's status."""
    table = PriceTable(prices, listing)
    follower.update()
    if follower.log is None:
        raise NoLogsError(follower.why_none())
    _print(form.parts(status_of(follower.log, table)))


def from_stdin(form: Form, prices: Path | None) -> None:
    """Print the status of the session that Claude Code's JSON names."""
    if sys.stdin is None or sys.stdin.isatty():
        raise CachelabError("--stdin is for Claude Code's status line, which pipes JSON to it. Try `cachelab status`.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Claude Code reads this, whatever the system's code page.
    _print(form.parts(status_for(sys.stdin.buffer.read(), PriceTable(prices, listing))))


def follow(follower: "Follower", form: Form, prices: Path | None) -> None:
    """Redraw the status on a terminal, or print it on each change, until Ctrl-C."""
    from rich.console import Console
    from rich.live import Live

    from cachelab.live.follow import POLL_SECONDS

    table, console = PriceTable(prices, listing), Console()
    status, shown = None, None
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        live = None
        if console.is_terminal and not form.json:
            live = stack.enter_context(Live(console=console, auto_refresh=False))
        while not streams.broken():
            if follower.update():
                status = status_of(follower.log, table) if follower.log else None
            parts = form.parts(status) if status else [("null" if form.json else f"Waiting. {follower.why_none()}", "")]
            # The long form and JSON hold the time left, which is no reason to fill a pipe.
            state = status if status and (form.long or form.json) and not form.countdown else parts
            if live:
                live.update(_styled(parts), refresh=True)
            elif state != shown:
                _print(parts)
            shown = state
            time.sleep(POLL_SECONDS)


def _print(parts: Parts) -> None:
    if sys.stdout.isatty() or os.environ.get("FORCE_COLOR"):
        from rich.console import Console  # A status bar should not wait for this import.

        Console().print(_styled(parts), soft_wrap=True)
    else:
        print("".join(text for text, _ in parts), flush=True)


def _styled(parts: Parts) -> "Text":
    from rich.text import Text

    return Text.assemble(*parts)
