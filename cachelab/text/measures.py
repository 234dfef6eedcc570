"""The figures of a row of `compare`, in words."""

from collections.abc import Mapping
from math import floor, log10
from typing import Any

from cachelab.text.wording import count, rate

_MAX_DECIMALS = 10
_Row = Mapping[str, Any]


def side(row: _Row, name: str) -> str:
    """Show the value `before` or `after`. Dollars get three significant digits, or as many as tell the two apart.

    >>> row = {"measure": "cost_per_request", "before": 0.015, "after": 0.012}
    >>> side(row, "before"), side(row, "after")
    ('$0.0150', '$0.0120')
    """
    value = row[name]
    if row["measure"].endswith("_rate"):
        return rate(value)
    if value is None:
        return "unknown"
    return f"${value:,.{_decimals(row)}f}" if "cost" in row["measure"] else count(round(value))


def change(row: _Row, amount: float) -> str:
    """Show a change or an end of its interval with its sign, as finely as the values. That of a rate is in points."""
    if row["measure"].endswith("_rate"):
        return f"{amount:+.2f}"
    if "cost" in row["measure"]:
        return f"{'-' if amount < 0 else '+'}${abs(amount):,.{_decimals(row)}f}"
    return f"{amount:+,.0f}"


def interval(row: _Row) -> str:
    """Show the interval of the change."""
    if row["change_low"] is None:
        return "unknown"
    unit = " points" if row["measure"].endswith("_rate") else ""
    return f"{change(row, row['change_low'])} to {change(row, row['change_high'])}{unit}"


def _decimals(row: _Row) -> int:
    values = [value for value in map(row.get, ("before", "after")) if value]
    values = values or [value for value in map(row.get, ("change", "change_low", "change_high")) if value]
    least = min(max([2, *(2 - floor(log10(abs(value))) for value in values)]), _MAX_DECIMALS)
    apart = (places for places in range(least, _MAX_DECIMALS) if len({round(value, places) for value in values}) > 1)
    return next(apart, least)
