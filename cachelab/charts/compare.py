"""Two sets of requests side by side."""

from typing import Any

import altair as alt
import polars as pl

from cachelab.analysis.aggregate.compare import MIN_SESSIONS
from cachelab.charts import parts
from cachelab.charts.display import Layers
from cachelab.charts.looks import GRAY, GREEN, RED
from cachelab.text import wording
from cachelab.text.measures import interval, side

_HEADING = "Before and after"
_COLOURS = {"better": GREEN, "worse": RED, "no clear change": GRAY}


def compare_chart(measures: pl.DataFrame, before: str, after: str) -> Layers:
    """Draw each measure's change and interval. Each row has its own scale, on which no change is in the middle.

    `before` and `after` say which requests are on each side. A measure without an interval gets no mark.
    """
    sessions = measures.select(pl.col("sessions_before", "sessions_after").max()).row(0)
    notes = [
        f"{name}: {requests} ({wording.plural(number, 'session')})."
        for name, requests, number in zip(("Before", "After"), (before, after), sessions, strict=True)
    ]
    if measures["change"].count() == 0:
        return parts.message(_HEADING, "One of the two sides has no requests to measure.", *notes)
    if measures["change_low"].count():
        notes.append("A line is the 95% interval of the change, which is clear if that does not cross the middle mark.")
    else:
        notes.append(f"No verdict: each side needs {MIN_SESSIONS} sessions, so these differences may be chance.")
    notes.append(max(measures["note"].drop_nulls(), key=len, default=""))

    ends = pl.col("change", "change_low", "change_high")
    has_interval = pl.when(pl.col("change_low").is_not_null())
    scaled = has_interval.then((ends / pl.max_horizontal(ends.abs())).fill_nan(0))
    words = pl.DataFrame([{"words": _words(row), "interval": interval(row)} for row in measures.to_dicts()])
    rows = measures.select(scaled, "verdict", "sessions_before", "sessions_after", zero=has_interval.then(0)).hstack(
        words
    )
    details = parts.tooltip(
        words="Measure", interval="95% interval", sessions_before="Sessions before", sessions_after="Sessions after"
    )
    faint = alt.expr("isValid(datum.change) ? 1 : 0.65")
    labels = parts.text(align="left", x=0, dy=-10, opacity=faint, limit=alt.expr(parts.PANEL))
    layers = [labels.encode(text="words:N"), *(_marks() if rows["change"].count() else ())]
    layers = [layer.encode(tooltip=details) for layer in layers]
    return parts.listed(rows, layers, parts.title(_HEADING, *notes), step=48 if rows["change"].count() else 24)


def _words(row: dict[str, Any]) -> str:
    values = f"{row['title']}: {side(row, 'before')} → {side(row, 'after')} · {row['verdict']}"
    if row["change_low"] is None:
        return f"{values} ({row['sessions_before']:,} and {row['sessions_after']:,})"
    return f"{values} ({interval(row)})"


def _marks() -> list[alt.Chart]:
    colour = alt.Color("verdict:N", scale=alt.Scale(domain=list(_COLOURS), range=list(_COLOURS.values())), legend=None)
    middle = alt.Chart().mark_tick(color=GRAY, size=20, yOffset=9).encode(x=_x("zero"))
    line = alt.Chart().mark_rule(strokeWidth=3, yOffset=9).encode(colour, x=_x("change_low"), x2="change_high")
    point = parts.symbol(size=90, yOffset=9).encode(colour, x=_x("change"))
    return [middle, line, point]


def _x(field: str) -> alt.X:
    return alt.X(f"{field}:Q", axis=None, scale=alt.Scale(domain=[-1.05, 1.05]))
