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


def profile(*sources: Source, by: Several = None, pieces: Flag = False, options: Printing = PRINTING) -> None:
    """Tell what fills the context and what each thing costs, the costliest first.

    Parameters
    ----------
    by
        source and name (the default), or any keys that stats takes. Give several with commas.
    pieces
        List single pieces instead, each with its file and line.
    """
    if by and pieces:
        raise CachelabError("Choose --by or --pieces, not both.")
    history = options.history(sources)
    if pieces:
        costliest = history.pieces.sort("cost", "tokens", descending=True, nulls_last=True, maintain_order=True)
        options.write(costliest, history, tables.pieces)
    else:
        options.write(history.profile(keys(by or ["source,name"])), history, tables.profile)


def what_if(
    *sources: Source, by: Several = None, model_prices: str | None = None, options: Printing = PRINTING
) -> None:
    """Price the same requests under other policies, such as one-hour retention or compacting sooner.

    Parameters
    ----------
    by
        Price each group instead, by any keys that stats takes.
    model_prices
        Instead, price the same tokens at this model's prices. That predicts neither quality nor token counts.
    """
    history = options.history(sources)
    if model_prices is None:
        options.write(history.what_if(keys(by)), history, tables.what_if)
    else:
        options.write(history.reprice(model_prices, keys(by)), history, tables.repriced)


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
