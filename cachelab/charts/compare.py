"""Two sets of requests side by side."""

import polars as pl

from cachelab.charts import parts
from cachelab.charts.parts import Spec
from cachelab.text import wording

_COLOURS = {"better": parts.GREEN, "worse": parts.RED, "no clear change": parts.GRAY, "too few sessions": parts.GRAY}


def compare_chart(measures: pl.DataFrame, *, simulated: bool) -> Spec:
    """Draw each measure's change and interval. Each row has its own scale, on which no change is in the middle."""
    heading = "Before and after"
    if measures["change"].null_count() == measures.height:
        return parts.message(heading, "One of the two sides has no requests.", simulated=simulated)
    ends = pl.col("change", "change_low", "change_high")
    words = [
        f"{row['title']}: {wording.measure(row['measure'], row['before'])} → "
        f"{wording.measure(row['measure'], row['after'])} · {row['verdict']}"
        for row in measures.to_dicts()
    ]
    scaled = (ends / pl.max_horizontal(ends.abs())).fill_nan(0)
    rows = measures.select(
        scaled, "verdict", "sessions_before", "sessions_after", words=pl.Series(words), zero=pl.lit(0)
    )
    x = {"field": "change", "type": "quantitative", "axis": None, "scale": {"domain": [-1.05, 1.05]}}
    y = {"field": "words", "type": "nominal", "sort": None, "axis": None}
    scale = {"domain": list(_COLOURS), "range": list(_COLOURS.values())}
    details = parts.tooltip(words="Measure", sessions_before="Sessions before", sessions_after="Sessions after")
    row = {"y": y, "color": {"field": "verdict", "type": "nominal", "scale": scale, "legend": None}, "tooltip": details}
    interval = {"x": x | {"field": "change_low"}, "x2": {"field": "change_high"}}
    layers = [
        parts.layer(
            {"type": "tick", "color": parts.GRAY, "size": 20, "yOffset": 9}, {"x": x | {"field": "zero"}, "y": y}
        ),
        parts.layer({"type": "rule", "strokeWidth": 3, "yOffset": 9}, row | interval),
        parts.layer({"type": "point", "filled": True, "size": 90, "opacity": 1, "yOffset": 9}, row | {"x": x}),
        parts.layer(parts.TEXT | {"align": "left", "x": 0, "dy": -10}, {"y": y, "text": {"field": "words"}}),
    ]
    note = "A line is the 95% interval of the change. The change is clear if the line does not cross the middle mark."
    title = parts.title(heading, note, *measures["note"].drop_nulls().head(1), simulated=simulated)
    size = {"width": parts.WIDTH, "height": 48 * rows.height, "view": {"stroke": None}}
    return {"data": parts.data(rows), "layer": layers, "title": title, **size}
