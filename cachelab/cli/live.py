"""The `status` and `tap` commands."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from cachelab.cli.options import Agent, Flag
from cachelab.errors import CachelabError

Folder = Annotated[Path | None, Parameter(help="Pi's extensions folder, if it is not the usual one.")]
tap = App(name="tap", help="Add or remove the Pi extension that records what Pi's logs lack.")


def status(
    source: str | None = None,
    /,
    *,
    long: Flag = False,
    json: Flag = False,
    follow: Flag = False,
    countdown: bool | None = None,
    stdin: Flag = False,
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
        Add the cache's time left, the next request's cost, the last turns, the prefix status and more.
    json
        Print the long form as one line of JSON.
    follow
        Keep the status current until Ctrl-C.
    countdown
        Add ◷ to the line: the time that the cache has left, and what the next request costs after that.
    stdin
        Read the session named by the JSON that Claude Code passes to its status line. This adds the countdown.
    prices
        Prices, cache lifetimes and context windows, in the shape of Pi's models.json.
    """
    from cachelab.cli import status_line
    from cachelab.live.follow import Follower

    form = status_line.Form(long, json, stdin if countdown is None else countdown)
    if stdin and (source or follow or agent):
        raise CachelabError("--stdin reads the log that its JSON names, so it takes no source, --follow or --agent.")
    if stdin:
        status_line.from_stdin(form, prices)
    elif follow:
        status_line.follow(Follower(source, agent), form, prices)
    else:
        status_line.once(Follower(source, agent), form, prices)


@tap.command
def install(*, folder: Folder = None) -> None:
    """Place the extension where Pi loads it. Installing again changes nothing."""
    from cachelab.observe.tap import install

    path = install.destination(folder)
    print(f"Installed {path}; run /reload in Pi, or restart it." if install.install(path) else f"Unchanged: {path}")


@tap.command
def uninstall(*, folder: Folder = None) -> None:
    """Remove the extension. What it recorded stays."""
    from cachelab.observe.tap import install

    path = install.destination(folder)
    print(f"Removed {path}; run /reload in Pi, or restart it." if install.uninstall(path) else f"Not installed: {path}")
