"""The `status` and `tap` commands."""

from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

from cachelab.cli.options import Agent, Flag
from cachelab.errors import NoLogsError

if TYPE_CHECKING:
    from rich.text import Text

    from cachelab.live.status import Status

_STYLES = {"text": "", "warning": "yellow", "error": "red", "dim": "bright_black"}

tap = App(name="tap", help="Add or remove the Pi extension that records what Pi's logs lack.")


def status(
    source: str | None = None,
    /,
    *,
    long: Flag = False,
    json: Flag = False,
    follow: Flag = False,
    agent: Agent = None,
    prices: Path | None = None,
) -> None:
    """Show the latest session's status line.

    ◆ hit rate of the session, ◇ of the last response, ▲ context used, ▸ output speed, ■ model.

    Parameters
    ----------
    source
        A log, folder or glob, of which the latest log is read. By default, every agent's own folder.
    long
        Add the scopes, the last turns, the prefix status and rejected requests.
    json
        Print the long form as one line of JSON.
    follow
        Keep the status current until Ctrl-C.
    prices
        A file in the shape of Pi's models.json, for context windows.
    """
    import time
    from contextlib import ExitStack, suppress

    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from cachelab.live.follow import POLL_SECONDS, Follower
    from cachelab.live.status import status_of
    from cachelab.providers.prices import PriceTable
    from cachelab.store.listings import listing

    console, follower, table = Console(), Follower(source, agent), PriceTable(prices, listing)
    follower.update()
    if not follow:
        if follower.log is None:
            raise NoLogsError(follower.why_none())
        return console.print(_text(status_of(follower.log, table), long, json), soft_wrap=True)
    shown = None
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        live = (
            stack.enter_context(Live(console=console, auto_refresh=False)) if console.is_terminal and not json else None
        )
        while True:
            log, waiting = follower.log, "null" if json else f"Waiting. {follower.why_none()}"
            text = _text(status_of(log, table), long, json) if log else Text(waiting)
            if live:
                live.update(text, refresh=True)
            elif text != shown:
                console.print(shown := text, soft_wrap=True)
            time.sleep(POLL_SECONDS)
            while not follower.update():
                time.sleep(POLL_SECONDS)
    return None


def _text(status: "Status", long: bool, as_json: bool) -> "Text":
    import json
    from dataclasses import asdict

    from rich.text import Text

    if as_json:
        return Text(json.dumps({"line": str(status), **asdict(status)}))
    line = Text(" ").join(Text(text, _STYLES[tone]) for text, tone in status.segments())
    return line.append(f"\n{status.details()}") if long else line


@tap.command
def install(*, folder: Path | None = None) -> None:
    """Place the extension where Pi loads it. Installing again changes nothing.

    Parameters
    ----------
    folder
        Pi's extensions folder, if it is not the usual one.
    """
    from cachelab.tap import install

    path = install.destination(folder)
    print(f"Installed {path}; run /reload in Pi, or restart it." if install.install(path) else f"Unchanged: {path}")


@tap.command
def uninstall(*, folder: Path | None = None) -> None:
    """Remove the extension. What it recorded stays.

    Parameters
    ----------
    folder
        Pi's extensions folder, if it is not the usual one.
    """
    from cachelab.tap import install

    path = install.destination(folder)
    print(f"Removed {path}; run /reload in Pi, or restart it." if install.uninstall(path) else f"Not installed: {path}")
