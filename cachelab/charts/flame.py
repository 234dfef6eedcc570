"""The whole bill as a flame graph."""

# mypy: warn-return-any=false
# Altair's `mark_*` and `resolve_*` methods have no return type.
import altair as alt
import polars as pl

from cachelab.charts import boxes, parts
from cachelab.charts.boxes import Box
from cachelab.charts.display import Layers
from cachelab.charts.looks import ON_COLOUR
from cachelab.text import wording

HEADING = "What fills the context"
_ROW, _MARGIN, _LETTER = 38, 4, 6.3  # Pixels. The last is the width of a digit.
_COLUMNS = {
    **dict.fromkeys(("source", "name", "path"), pl.String),
    "depth": pl.Int64,
    **dict.fromkeys(("start", "end", "share"), pl.Float64),
    "tokens": pl.Int64,
    "place": pl.String,
}


def flame_chart(pieces: pl.DataFrame, requests: pl.DataFrame, *, unpriced: int, is_least: bool) -> Layers:
    """Draw the bill of priced `requests` above its parts. `pieces` are what those requests paid for."""
    bill = float(requests["cost"].sum())
    sources = boxes.of_prompts(pieces, "cost")
    beside = boxes.beside_prompts(requests, sum(source.amount for source in sources))
    notes = [
        "Width is dollars: what each thing cost to send, and to send again with every later request.",
        *parts.estimates(unpriced, "request"),
    ]
    if is_least and not unpriced:
        notes.append("The bill is a lower bound, as some usage is not in these logs.")
    if (excess := -sum(min(box.amount, 0) for box in beside)) > bill * boxes.SMALLEST / 10:
        notes.append(f"The priced parts come to {wording.money(excess)} more than the logs' own totals.")
    children = sources + [box for box in beside if box.amount > bill * boxes.NOISE]
    rows = _rows(Box("The bill", "bill", bill, children=children)).with_columns(cost=pl.col("end") - pl.col("start"))
    least = pl.when(pl.lit(is_least), depth=0).then(pl.lit("at least ")).otherwise(pl.lit(""))
    return _drawn(rows.with_columns(amount=least + parts.worded("cost", wording.money)), "Cost", notes)


def token_flame_chart(pieces: pl.DataFrame) -> Layers:
    """Draw the pieces' sizes, for requests that have no cost."""
    sources = boxes.of_prompts(pieces, "tokens")
    if not sources:
        return parts.message(HEADING, "There is no cost and no prompt to divide.")
    tokens = int(pieces["tokens"].sum())
    rows = _rows(Box("All that entered prompts", "bill", tokens, tokens, children=sources))
    rows = rows.with_columns(amount=pl.format("{} tokens", parts.worded("tokens", wording.count)))
    return _drawn(rows, None, ["No request has a known cost above zero, so width is tokens, each counted once."])


def _rows(root: Box) -> pl.DataFrame:
    return pl.DataFrame(list(boxes.laid_out(root, root.amount)), _COLUMNS)


def _drawn(rows: pl.DataFrame, amount: str | None, notes: list[str]) -> Layers:
    rows = rows.with_columns(
        percent=parts.worded("share", wording.share),
        size=pl.when(pl.col("tokens").is_not_null()).then(parts.worded("tokens", wording.count)),
    )
    rows = rows.with_columns(pl.col("size", "place").fill_null("n/a"))
    right, levels = rows.select(pl.col("end").max(), pl.col("depth").max() + 1).row(0)
    colour = parts.by_source(rows["source"].unique(maintain_order=True).to_list(), "bottom", offset=8)
    titles = {"path": "Part", "amount": amount, "percent": "Share", "size": "Tokens", "place": "Top piece"}
    shared = (
        alt.X("start:Q", axis=None, scale=alt.Scale(domain=[0, right], nice=False)),
        alt.Y("depth:O", axis=None, scale=alt.Scale(paddingInner=0.05, paddingOuter=0)),
    )
    details = parts.tooltip(**{field: title for field, title in titles.items() if title})
    width = f"(datum.end - datum.start) / {right} * item.mark.group.width"
    gap = alt.expr(f"-min(1.5, {width} / 3)")
    rects = alt.Chart().mark_rect(x2Offset=gap).encode(colour, x2="end")
    layers = [layer.encode(*shared, tooltip=details) for layer in (rects, *_labels(f"({width} - {2 * _MARGIN})"))]
    return Layers(
        data=rows,
        layer=layers,
        width=parts.WIDTH,
        height=_ROW * levels,
        view=alt.ViewBackground(stroke=None),
        title=parts.title(HEADING, *notes),
    )


def _labels(room: str) -> list[alt.Chart]:
    """A name is cut short to fit, but a figure is shown whole or not at all."""

    def fitting(text: str, otherwise: str) -> str:
        return f"length({text}) * {_LETTER} <= {room} ? {text} : {otherwise}"

    def line(text: str, size: int, dy: int) -> alt.Chart:
        return alt.Chart().mark_text(
            text=alt.expr(text), limit=alt.expr(room), fontSize=size, dy=dy, dx=_MARGIN, align="left", color=ON_COLOUR
        )

    both = "(datum.depth ? datum.amount + ' · ' + datum.percent : datum.amount)"
    figures = fitting(both, fitting("datum.amount", "''"))
    return [line(f"{room} >= {4 * _LETTER} ? datum.name : ''", 12, -7), line(figures, 11, 8)]
