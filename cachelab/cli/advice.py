"""The commands that say where the money went, what to change, and whether that helped."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cachelab.cli import advice_text, tables
from cachelab.cli.options import Flag, Loading, Selecting, Several, keys
from cachelab.cli.output import writer
from cachelab.errors import CachelabError

_DEFAULTS, _ALL = Loading(), Selecting()


def findings(
    *sources: str,
    all: Flag = False,
    json: Flag = False,
    csv: Flag = False,
    selecting: Selecting = _ALL,
    loading: Loading = _DEFAULTS,
) -> None:
    """Print the settings to paste and what they are worth, and then what else to change.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives, each with LABEL= before it if you like.
        By default, every agent's own folder.
    all
        Print every finding, with its evidence and what its saving assumes.
    json
        Print a JSON list with every finding and column.
    csv
        Print CSV with every finding and column.
    """
    words = advice_text.whole if all else advice_text.short
    write = writer(json, csv, lambda _, history: print(words(history)))
    history = selecting.of(loading.load(sources))
    write(history.findings, history)


def spend(
    *sources: str,
    by: Several = None,
    json: Flag = False,
    csv: Flag = False,
    selecting: Selecting = _ALL,
    loading: Loading = _DEFAULTS,
) -> None:
    """Split the cost into parts that add up to it.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives, each with LABEL= before it if you like.
        By default, every agent's own folder.
    by
        Split each group instead, by any keys that stats takes.
    json
        Print a JSON list with every column.
    csv
        Print CSV with every column.
    """
    write = writer(json, csv, tables.spend)
    history = selecting.of(loading.load(sources))
    write(history.spend(keys(by)), history)


def what_if(
    *sources: str,
    by: Several = None,
    json: Flag = False,
    csv: Flag = False,
    selecting: Selecting = _ALL,
    loading: Loading = _DEFAULTS,
) -> None:
    """Price the same requests under other policies, such as one-hour retention or compacting sooner.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives, each with LABEL= before it if you like.
        By default, every agent's own folder.
    by
        Price each group instead, by any keys that stats takes.
    json
        Print a JSON list with every column.
    csv
        Print CSV with every column.
    """
    write = writer(json, csv, tables.what_if)
    history = selecting.of(loading.load(sources))
    write(history.what_if(keys(by)), history)


def compare(
    *sources: str,
    at: str | None = None,
    at_version: str | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    json: Flag = False,
    csv: Flag = False,
    selecting: Selecting = _ALL,
    loading: Loading = _DEFAULTS,
) -> None:
    """Tell whether a change helped, by comparing the requests before it with those after.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives, each with LABEL= before it if you like.
        By default, every agent's own folder.
    at
        The date or time of the change.
    at_version
        Instead, a version of the agent: the earlier ones are compared with it and the later ones.
    output
        Also save the chart (.html, .svg or .png).
    json
        Print a JSON list with every column.
    csv
        Print CSV with every column.
    """
    if (at is None) == (at_version is None):
        raise CachelabError("Give either --at DATE or --at-version VERSION.")
    write = writer(json, csv, tables.compare)
    history = selecting.of(loading.load(sources))
    write(history.compare(at=at, at_version=at_version), history)
    if output:
        from cachelab.report.export import save_chart

        save_chart(history.chart("compare", at=at, at_version=at_version), output)
