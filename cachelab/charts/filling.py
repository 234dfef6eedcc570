"""The timeline's panel of each prompt's tokens by source."""

# mypy: warn-return-any=false
# Altair's `mark_*` and `resolve_*` methods have no return type.
import altair as alt
import polars as pl

from cachelab.charts import parts
from cachelab.charts.looks import GRAY, SOURCES
from cachelab.charts.window import Window, steps
from cachelab.text import pieces, wording

HEIGHT = 190
MAX_JUMPS = 200  # The largest are drawn however many responses are in view.
LEAST_JUMP = 1000  # Tokens.
_LABELS = 4  # At most one in each such part of the view.
_ABOVE = 13  # Pixels between the labels and the plot, which the lines of events reach into.


def columns(prompts: pl.DataFrame) -> pl.DataFrame:
    """Keep the sources that occur, and word the largest new piece. A large one has a short label as its `jump`."""
    source, size = pl.col("largest_source").replace(pieces.SOURCES), pl.col("largest_tokens")
    piece = pl.concat_str(source, "largest_name", separator=": ", ignore_nulls=True)
    tokens = parts.worded("largest_tokens", wording.count)
    is_jump = (
        (pl.col("growth") < pl.col("prompt_tokens"))
        & (size >= LEAST_JUMP)
        & (size.rank("ordinal", descending=True) <= MAX_JUMPS)
    )
    return prompts.select(
        "entry_id",
        *(name for name in SOURCES if prompts[name].sum()),
        "prompt_tokens",
        "growth",
        "largest_tokens",
        largest=pl.format("{}, {} tokens, line {}", piece, tokens, "largest_line").fill_null("none"),
        jump=pl.when(is_jump).then(pl.format("+{}k {}", (size + 500) // 1000, pl.coalesce("largest_name", source))),
    )


def stack(window: Window, responses: pl.DataFrame) -> alt.Chart:
    """Stack the sources, with the first prompt at the bottom."""
    sources = [name for name in SOURCES if name in responses]
    y = alt.Y("tokens:Q", title="Prompt tokens", axis=parts.axis(labelExpr=parts.TOKENS), stack="zero")
    colour = parts.by_source(sources, "top", offset=_ABOVE + 20)
    areas = steps().mark_area(clip=True).encode(window.x("Response"), y, colour, order="level:O")
    areas = areas.transform_fold(sources, as_=["source", "tokens"])
    return areas.transform_calculate(level=f"indexof({sources}, datum.source)", tokens="datum.tokens || 0")


def jumps(window: Window) -> list[alt.Chart]:
    """Name the largest jump in each part of the view. A label stays in its part, and a line leads down to the step."""
    along = f"(datum.edge - {window.ends}[0]) / span({window.ends})"
    largest = (
        alt.Chart()
        .transform_filter(f"{window.inside} && datum.jump")
        .transform_calculate(edge="datum.response - 0.5")
        .transform_calculate(part=f"floor({_LABELS} * max(0, {along}))", within=f"{_LABELS} * max(0, {along}) % 1")
        .transform_window(rank="row_number()", groupby=["part"], sort=[alt.SortField("largest_tokens", "descending")])
        .transform_filter("datum.rank == 1")
    )
    room = f"(item.mark.group.width / {_LABELS})"
    at, half = f"datum.within * {room}", f"min(length(datum.jump) * 3.2, {room} / 2)"
    shift = alt.expr(f"clamp({at}, {half}, {room} - {half}) - {at}")
    labels = parts.text(11, y=-_ABOVE, baseline="bottom", dx=shift, limit=alt.expr(f"{room} - 4"))
    lines = largest.mark_rule(color=GRAY, y2=2 - _ABOVE).encode(x="edge:Q", y="prompt_tokens:Q")
    return [lines, labels.encode(x="edge:Q", text="jump:N").properties(transform=largest.transform)]


def with_tooltip(layer: alt.Chart, responses: pl.DataFrame) -> alt.Chart:
    """Lead with what is new in a prompt, and then give its sources."""
    sources = {name: pieces.SOURCES[name] for name in reversed(SOURCES) if name in responses}
    counts = {"prompt_tokens": "Prompt tokens", "growth": "Growth", **sources}
    return parts.with_counts(layer, {"response": "Response", "time": "Time", "largest": "Largest new"}, counts)
