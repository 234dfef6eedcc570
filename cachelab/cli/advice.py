"""The commands that say where the money went, what to change, and whether that helped."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cachelab.cli import advice_text, tables
from cachelab.cli.options import PRINTING, Flag, Printing, Several, Source, keys
from cachelab.errors import CachelabError


def findings(*sources: Source, all: Flag = False, options: Printing = PRINTING) -> None:
    """Print the settings to paste and what they are worth, and then what else to change.

    Parameters
    ----------
    all
        Print every finding, with its evidence and what its saving assumes.
    """
    words = advice_text.whole if all else advice_text.short
    history = options.history(sources)
    options.write(history.findings, history, lambda _, history: print(words(history)))


def spend(*sources: Source, by: Several = None, options: Printing = PRINTING) -> None:
    """Split the cost into parts that add up to it.

    Parameters
    ----------
    by
        Split each group instead, by any keys that stats takes.
    """
    history = options.history(sources)
    options.write(history.spend(keys(by)), history, tables.spend)


def what_if(*sources: Source, by: Several = None, options: Printing = PRINTING) -> None:
    """Price the same requests under other policies, such as one-hour retention or compacting sooner.

    Parameters
    ----------
    by
        Price each group instead, by any keys that stats takes.
    """
    history = options.history(sources)
    options.write(history.what_if(keys(by)), history, tables.what_if)


def compare(
    *sources: Source,
    at: str | None = None,
    at_version: str | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    options: Printing = PRINTING,
) -> None:
    """Tell whether a change helped, by comparing the requests before it with those after.

    Parameters
    ----------
    at
        The date or time of the change.
    at_version
        Instead, a version of the agent: the earlier ones are compared with it and the later ones.
    output
        Also save the chart (.html, .svg or .png).
    """
    if (at is None) == (at_version is None):
        raise CachelabError("Give either --at DATE or --at-version VERSION.")
    history = options.history(sources)
    options.write(history.compare(at=at, at_version=at_version), history, tables.compare)
    if output:
        from cachelab.report.export import save_chart

        save_chart(history.chart("compare", at=at, at_version=at_version), output)
