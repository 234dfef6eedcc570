"""Reconcile a table's counts with its own total and its further cache counts, as `wire.reconcile` does a record's."""

import polars as pl

from cachelab.model.keeping import named
from cachelab.model.log import Problem
from cachelab.read.io.lines import MAX_BAD_LINES
from cachelab.read.usage import cells
from cachelab.read.usage.columns import COUNTS, OURS
from cachelab.read.wire import reconcile

_INPUT, _READ, _WRITE, _LONG_WRITE, _OUTPUT = map(pl.col, COUNTS)
_PROMPT, _TOTAL = _INPUT + _READ + _WRITE, pl.col("total")
_TOKEN_TOTALS = ("total_tokens", "tokens_total", "total_(tokens)", "total_token_count", "total")


def reconciled(rows: pl.DataFrame, given: pl.DataFrame) -> tuple[pl.DataFrame, list[Problem]]:
    """Make the counts that are in doubt unknown. `given` is the table that the rows were read from."""
    further = {named(column.name): column for column in given.iter_columns() if column.name not in OURS}
    problems: list[Problem] = []
    if (total := _total(rows, further)) is not None:
        rows = _without_cached(rows.with_columns(total=total))
    for name, column in further.items():
        # A column of zeros and ones is a flag.
        if reconcile.unread({name: 1}, ()) and ((counts := cells.count(column)) > 1).any():
            is_unread = (pl.lit(counts) > 0) & _PROMPT.is_not_null() & ~_repeats(name, pl.lit(counts))
            lines = rows.filter(is_unread)["line"].head(MAX_BAD_LINES + 1)
            problems += [reconcile.unread_count(name).at(line) for line in lines]
            rows = _unknown(rows, is_unread)
    if total is not None:
        added = _PROMPT + _OUTPUT.fill_null(0)
        is_wrong = (_TOTAL > 0) & pl.when(_OUTPUT.is_null()).then(added > _TOTAL).otherwise(added != _TOTAL)
        wrong = rows.filter(is_wrong).select("line", added, _TOTAL).head(MAX_BAD_LINES + 1)
        problems += [reconcile.wrong_total(*sums).at(line) for line, *sums in wrong.iter_rows()]
        rows = _unknown(rows, is_wrong).drop("total")
    return rows.with_columns(stated_zero=pl.when(_READ == 0).then(True)), problems


def _total(rows: pl.DataFrame, further: dict[str, pl.Series]) -> pl.Series | None:
    """Return the total of tokens. A column that is only called `total` may hold dollars, which are far fewer."""
    name = next((name for name in _TOKEN_TOTALS if name in further), None)
    if name is None:
        return None
    total = cells.count(further[name])
    is_like_tokens = (_TOTAL > 0) & ((_INPUT + _OUTPUT == _TOTAL) | (pl.max_horizontal(COUNTS) <= _TOTAL))
    mostly = is_like_tokens.sum() * 2 >= pl.max_horizontal(1, further[name].count() - (total == 0).sum())
    return total if name != "total" or rows.with_columns(total=total).select(mostly).item() else None


def _without_cached(rows: pl.DataFrame) -> pl.DataFrame:
    """Take the cached tokens out of an input that includes them, as its total shows.

    Where such an input is less than they are, the table's totals merely leave them out, and so show nothing.
    """
    for cached in (_READ + _WRITE, _READ):
        fits = _PROMPT + _OUTPUT - cached == _TOTAL
        if not rows.select((fits & (cached > _INPUT)).any()).item():
            rows = rows.with_columns(input=pl.when(fits).then(_INPUT - cached).otherwise(_INPUT))
        else:
            break
    return rows


def _repeats(name: str, count: pl.Expr) -> pl.Expr:
    """Whether a count only says again what was read."""
    match reconcile.meaning(name):
        case "part":
            return count <= pl.max_horizontal(_READ, _WRITE)
        case "uncached":
            known = [_INPUT, _INPUT + _WRITE]
        case "long_lived":
            known = [_LONG_WRITE]
        case "whole":
            known = [_READ, _WRITE, _READ + _WRITE]
    return pl.any_horizontal(count.eq_missing(each) for each in known)


def _unknown(rows: pl.DataFrame, in_doubt: pl.Expr) -> pl.DataFrame:
    is_sound = ~rows.select(in_doubt).to_series().fill_null(False)
    return rows.with_columns(pl.when(is_sound).then(pl.col(COUNTS)))
