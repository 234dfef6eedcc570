"""The marks, axes and captions that the charts share. A layer has no data: it draws that of its chart."""

# mypy: warn-return-any=false
# Altair's `mark_*` and `resolve_*` methods have no return type.
from collections.abc import Callable
from typing import Any

import altair as alt
import polars as pl

from cachelab.analysis.enrich.causes import CAUSES
from cachelab.charts import container
from cachelab.charts.display import Layers
from cachelab.charts.looks import BANDS, OUTSIDE_PROMPTS, SOURCES, VIOLET
from cachelab.text import pieces, wording

WIDTH = container.WIDTH
PANEL = "item.mark.group.width"  # In a mark's expression. Charts side by side have no common `width`.
ESTIMATES = "Costs are list-price estimates."
NO_MISSES = "No misses were found."
DASHED = [5, 4]
LOSSES = {"known_miss_cost": "Miss cost", "missed_tokens": "Missed tokens"}
CAUSE = pl.col("cause").replace({name: cause.title for name, cause in CAUSES.items()})
# Axis labels, in Vega's expression language.
TOKENS = "format(datum.value, '~s')"
DOLLARS = "format(datum.value, datum.value % 1 && datum.value >= 0.1 ? '$,.2f' : '$,~r')"
_INK = alt.expr("luminance(background) < 0.2 ? 'white' : 'black'")  # Vega's dark theme leaves text marks black.


def worded(column: str, label: Callable[[Any], str]) -> pl.Expr:
    """Put a column into words, nulls included."""
    return pl.col(column).map_elements(label, return_dtype=pl.String, skip_nulls=False)


def partial(dollars: str, unpriced: str) -> pl.Expr:
    """Word a sum of money, with the number of requests that it leaves out."""
    money = worded(dollars, wording.money)
    is_partial = (pl.col(unpriced) > 0) & pl.col(dollars).is_not_null()
    return pl.when(is_partial).then(pl.format("{} (and {} unpriced)", money, unpriced)).otherwise(money)


def estimates(unpriced: int, noun: str) -> list[str]:
    """Say what kind of costs a chart shows, and what they leave out."""
    left_out = f"Partial sums: they leave out {wording.plural(unpriced, f'unpriced {noun}')}." if unpriced else ""
    return [ESTIMATES, left_out]


def loss(summary: pl.DataFrame) -> tuple[str, list[str]]:
    """Choose the column of what misses lost, in dollars or else in tokens, and say what that leaves out."""
    misses, unpriced = int(summary["misses"].sum()), int(summary["unpriced_misses"].sum())
    if unpriced < misses:
        return "known_miss_cost", estimates(unpriced, "miss")
    return "missed_tokens", ["No miss is priced, so the bars show tokens."] if misses else []


def title(text: str, *notes: str) -> alt.Title:
    return alt.Title(text, subtitle=[note for note in notes if note], anchor="start", offset=12)


def text(size: int = 12, **options: Any) -> alt.Chart:
    return alt.Chart().mark_text(color=_INK, fontSize=size, **options)


def symbol(**options: Any) -> alt.Chart:
    return alt.Chart().mark_point(filled=True, opacity=1, **options)


def tooltip(**titles: str) -> list[alt.Tooltip]:
    """List fields, each under its title."""
    return [alt.Tooltip(f"{field}:N", title=title) for field, title in titles.items()]


def with_counts(layer: alt.Chart, before: dict[str, str], counts: dict[str, str], **after: str) -> alt.Chart:
    """Give a layer a tooltip with `counts` between other fields. The browser words them, which keeps the data small."""
    for name in counts:
        count = f"isValid(datum.{name}) ? format(datum.{name}, ',') : 'unknown'"
        layer = layer.transform_calculate(f"{name}_label", count)
    labels = {f"{name}_label": title for name, title in counts.items()}
    return layer.encode(tooltip=tooltip(**before, **labels, **after))


def legend(orient: Any = "bottom", **options: Any) -> alt.Legend:
    return alt.Legend(title=None, orient=orient, labelLimit=0, labelFontSize=11, symbolOpacity=1, **options)


def axis(ticks: int = 4, **options: Any) -> alt.Axis:
    """Make an axis with no line, and about so many labels."""
    plain: dict[str, Any] = {"labelPadding": 6, "labelOverlap": "greedy", "labelSeparation": 6, "labelFlush": False}
    plain |= options
    return alt.Axis(domain=False, ticks=False, tickCount=ticks, titleFontWeight="normal", labelFontSize=11, **plain)


def named_axis(names: dict[int, str], **options: Any) -> alt.Axis:
    """Make an axis with a label at each of these values."""
    return axis(len(names), values=list(names), labelExpr=f"{names}[datum.value]", **options)


def percent(field: str, title: str | None) -> alt.Y:
    """Encode a rate on the fixed axis, with lines at the edges of the bands."""
    edges = {edge: f"{edge}%" for edge in (0, wording.MODERATE_FROM, wording.HIGH_FROM, 100)}
    lines = named_axis(edges, labelOverlap=False)
    return alt.Y(f"{field}:Q", title=title, axis=lines, scale=alt.Scale(domain=[0, 100]))


def by_band(offset: int = 12) -> tuple[alt.Color, alt.Shape]:
    """Encode `band` as colour and shape, under a legend that gives the ranges."""
    ranges = {name: band.legend for name, band in BANDS.items()}
    words = f"replace({ranges}[datum.label], 'under ', width && width < 400 ? '<' : 'under ')"
    key = legend(labelExpr=words, offset=offset)
    return (
        alt.Color(
            "band:N", legend=key, scale=alt.Scale(domain=list(BANDS), range=[band.colour for band in BANDS.values()])
        ),
        alt.Shape(
            "band:N", legend=key, scale=alt.Scale(domain=list(BANDS), range=[band.shape for band in BANDS.values()])
        ),
    )


def by_source(sources: list[str], orient: str, offset: int) -> alt.Color:
    """Encode `source` as colour, under a legend in this order. What is no source of a prompt shares one entry."""
    outside = [name for name in sources if name not in (*SOURCES, "bill")]
    listed = [name for name in sources if name in SOURCES] + outside[:1]
    columns = alt.expr(f"max(2, floor((width || {WIDTH}) / 104))")  # Charts side by side have no common width.
    words = f"{pieces.SOURCES}[datum.value] || 'Output and rest'"
    key = legend(orient, values=listed, labelExpr=words, symbolType="square", columns=columns, offset=offset)
    scale = alt.Scale(domain=sources, range=[SOURCES.get(name, OUTSIDE_PROMPTS) for name in sources])
    return alt.Color("source:N", legend=key, scale=scale)


def message(heading: str, reason: str, *notes: str) -> Layers:
    """Say why there is nothing to draw, in place of an empty axis."""
    rows, words = pl.DataFrame({"text": [reason]}), text().encode(text="text:N")
    return Layers(data=rows, layer=[words], width=WIDTH, height=48, description=reason, title=title(heading, *notes))


def listed(rows: pl.DataFrame, layers: list[alt.Chart], heading: alt.Title, *, step: int) -> Layers:
    """Give each row a line that is `step` high, named by its `words`, in the order of the rows."""
    lines = [layer.encode(y=alt.Y("words:N", sort=None, axis=None)) for layer in layers]
    frameless = alt.ViewBackground(stroke=None)
    return Layers(data=rows, layer=lines, width=WIDTH, height=step * rows.height, view=frameless, title=heading)


def bars(rows: pl.DataFrame, amount: alt.X, details: list[alt.Tooltip], heading: alt.Title) -> Layers:
    """Draw a bar under each row's `words`."""
    bar = alt.Chart().mark_bar(color=VIOLET, size=7, yOffset=8).encode(amount)
    words = text(align="left", x=0, dy=-3, limit=alt.expr(PANEL)).encode(text="words:N")
    return listed(rows, [layer.encode(tooltip=details) for layer in (bar, words)], heading, step=27)
