"""The timeline's panel of each prompt's tokens by source."""

# mypy: warn-return-any=false
# Altair's `mark_*` and `resolve_*` methods have no return type.
import altair as alt
import polars as pl

from cachelab.charts import parts
from cachelab.charts.looks import SOURCES
from cachelab.charts.window import Window, steps
from cachelab.text import pieces, wording

HEIGHT = 220
MAX_JUMPS = 200  # The largest are drawn however many responses are in view.
LEAST_JUMP = 0.05  # Of the largest prompt. That is a line's height, so that neighbouring labels clear each other.
_LABELS = 4  # At most one in each such part of the view.


def columns(prompts: pl.DataFrame) -> pl.DataFrame:
    """Keep the sources that occur, and word the largest new piece. A large one has a short label as its `jump`."""
    source, size = pl.col("largest_source").replace(pieces.SOURCES), pl.col("largest_tokens")
    piece = pl.concat_str(source, "largest_name", separator=": ", ignore_nulls=True)
    tokens = parts.worded("largest_tokens", wording.count)
    is_jump = (
        (pl.col("growth") < pl.col("prompt_tokens"))
        & (size >= LEAST_JUMP * pl.col("prompt_tokens").max())
        & (size.rank("ordinal", descending=True) <= MAX_JUMPS)
    )
    return prompts.select(
        "entry_id",
        *(name for name in SOURCES if prompts[name].sum()),
        "prompt_tokens",
        "growth",
        "largest_tokens",
        largest=pl.format("{}, {} tokens, line {}", piece, tokens, "largest_line").fill_null("none"),
        jump=pl.when(is_jump).then(pl.format("{} +{}", pl.coalesce("largest_name", source), tokens)),
    )


def stack(window: Window, responses: pl.DataFrame) -> alt.Chart:
    """Stack the sources, with the first prompt at the bottom."""
    colours = {name: colour for name, colour in SOURCES.items() if name in responses}
    y = alt.Y("tokens:Q", title="Prompt tokens", axis=parts.axis(labelExpr=parts.TOKENS), stack="zero")
    colour = parts.by_source(colours, list(colours), "top")
    areas = steps().mark_area(clip=True).encode(window.x("Response"), y, colour, order="level:O")
    areas = areas.transform_fold(list(colours), as_=["source", "tokens"])
    return areas.transform_calculate(level=f"indexof({list(colours)}, datum.source)", tokens="datum.tokens || 0")


def jumps(window: Window) -> alt.Chart:
    """Name the largest jumps in view, each at the top of its step, on the side that has room."""
    along = f"(datum.response - {window.ends}[0]) / span({window.ends})"
    side, room = (
        "datum.along < 0.2 ? 'left' : 'right'",
        "(datum.along < 0.2 ? 0.4 : datum.along) * item.mark.group.width",
    )
    labels = parts.text(11, align=alt.expr(side), baseline="bottom", dy=-1, limit=alt.expr(room))
    return (
        labels.encode(x="edge:Q", y="prompt_tokens:Q", text="jump:N")
        .transform_filter(f"{window.inside} && datum.jump")
        .transform_calculate(along=along, part=f"floor({_LABELS} * {along})", edge="datum.response - 0.5")
        .transform_window(rank="row_number()", groupby=["part"], sort=[alt.SortField("largest_tokens", "descending")])
        .transform_filter("datum.rank == 1")
    )


def with_tooltip(layer: alt.Chart, responses: pl.DataFrame) -> alt.Chart:
    """Lead with what is new in a prompt, and then give its sources."""
    sources = {name: pieces.SOURCES[name] for name in reversed(SOURCES) if name in responses}
    counts = {"prompt_tokens": "Prompt tokens", "growth": "Growth", **sources}
    return parts.with_counts(layer, {"response": "Response", "time": "Time", "largest": "Largest new"}, counts)
