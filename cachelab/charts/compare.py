"""Two sets of requests side by side."""

import altair as alt
import polars as pl

from cachelab.charts import parts
from cachelab.charts.display import Layers
from cachelab.charts.looks import GRAY, GREEN, RED
from cachelab.text import wording

_COLOURS = {"better": GREEN, "worse": RED, "no clear change": GRAY, "too few sessions": GRAY}


def compare_chart(measures: pl.DataFrame) -> Layers:
    """Draw each measure's change and interval. Each row has its own scale, on which no change is in the middle."""
    heading = "Before and after"
    if measures["change"].count() == 0:
        return parts.message(heading, "One of the two sides has no requests.")
    ends = pl.col("change", "change_low", "change_high")
    words = [
        f"{row['title']}: {wording.measure(row['measure'], row['before'])} → "
        f"{wording.measure(row['measure'], row['after'])} · {row['verdict']}"
        for row in measures.to_dicts()
    ]
    scaled = (ends / pl.max_horizontal(ends.abs())).fill_nan(0)
    rows = measures.select(scaled, "verdict", "sessions_before", "sessions_after", words=pl.Series(words), zero=0)
    colour = alt.Color("verdict:N", scale=alt.Scale(domain=list(_COLOURS), range=list(_COLOURS.values())), legend=None)
    details = parts.tooltip(words="Measure", sessions_before="Sessions before", sessions_after="Sessions after")
    interval = alt.Chart().mark_rule(strokeWidth=3, yOffset=9).encode(x=_x("change_low"), x2="change_high")
    layers = [
        alt.Chart().mark_tick(color=GRAY, size=20, yOffset=9).encode(x=_x("zero")),
        interval.encode(color=colour, tooltip=details),
        parts.symbol(size=90, yOffset=9).encode(x=_x("change"), color=colour, tooltip=details),
        parts.text(align="left", x=0, dy=-10).encode(text="words:N"),
    ]
    note = "A line is the 95% interval of the change. The change is clear if the line does not cross the middle mark."
    return parts.listed(rows, layers, parts.title(heading, note, *measures["note"].drop_nulls().head(1)), step=48)


def _x(field: str) -> alt.X:
    return alt.X(f"{field}:Q", axis=None, scale=alt.Scale(domain=[-1.05, 1.05]))
