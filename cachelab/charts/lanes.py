"""What began on each day, above the daily chart. Each agent's versions and each regression have their own lane."""

import altair as alt
import polars as pl

from cachelab.charts import parts
from cachelab.charts.calendar import Calendar
from cachelab.charts.looks import BLUE, RED
from cachelab.text import wording

MAX_NAMED = 4
_VERSIONS, _RISE, _TICK, _GUTTER = 13, 42, 3, 60  # Pixels: two kinds of lane, the room of a tick, and of a name.


def columns(days: pl.DataFrame) -> list[pl.Series]:
    """List each day's `rises` and `versions`, each with its `lane`. A page links a rise by its `finding`."""
    above = pl.format("{} · {} above the earlier rate", "agent_title", parts.worded("dollars", wording.money))
    rises = _each(days, "findings").filter(topic="regression")
    rises = rises.select(
        "day",
        "title",
        finding="number",
        agent=pl.when(pl.col("dollars").is_null()).then("agent_title").otherwise(above),
        lane=pl.col("number").rank("ordinal"),
    )
    versions = _each(days, "versions").select(
        "day", "version", agent="agent_title", lane=pl.col("agent_title").rank("dense")
    )
    listed = days.select("day")
    for name, frame in {"rises": rises, "versions": versions}.items():
        lists = frame.group_by("day").agg(pl.struct(pl.exclude("day")).alias(name))
        listed = listed.join(lists, "day", "left", maintain_order="left")
    return listed.drop("day").get_columns()


def _each(days: pl.DataFrame, column: str) -> pl.DataFrame:
    return days.select("day", column).drop_nulls().explode(column).unnest(column)


def layers(rows: pl.DataFrame, x: alt.X, calendar: Calendar) -> list[alt.Chart]:
    """Draw the lanes that have a mark."""
    agents = _each(rows, "versions")["agent"].n_unique()
    rises = _rises(x, calendar, 8 + _VERSIONS * agents) if rows["rises"].count() else []
    return [*(_versions(x, calendar) if agents else ()), *rises]


def _flat(layer: alt.Chart, column: str, *fields: str) -> alt.Chart:
    flat: alt.Chart = layer.transform_filter(f"datum.{column}").transform_flatten([column])
    return flat.transform_calculate(**{field: f"datum.{column}.{field}" for field in fields})


def _versions(x: alt.X, calendar: Calendar) -> list[alt.Chart]:
    """Days that are too close for a tick each share one."""
    middle = f"-1 - {_VERSIONS} * datum.lane"
    days = f"ceil({_TICK * calendar.span} / (width || {parts.WIDTH}))"
    tick = alt.Chart().mark_rule(color=BLUE, strokeWidth=2, y=alt.expr(f"{middle} - 4"), y2=alt.expr(f"{middle} + 4"))
    ticks = (
        _flat(tick, "versions", "lane", "agent", "version")
        .transform_window(order="row_number()")
        .transform_calculate(at=f"floor(datum.at / {days}) * {days} + ({days} - 1) / 2")
        .transform_aggregate(
            first="argmin(order)", last="argmax(order)", new="count()", groupby=["lane", "agent", "at"]
        )
        .transform_calculate(
            when="datum.first.day + (datum.first.day == datum.last.day ? '' : ' to ' + datum.last.day)",
            which="datum.first.version + (datum.new > 2 ? ', … ' : datum.new > 1 ? ', ' : '')"
            " + (datum.new > 1 ? datum.last.version : '')",
        )
        .encode(x, tooltip=parts.tooltip(agent="Agent", which="New version", when="Day"))
    )
    name = parts.text(10, align="right", x=-4, y=alt.expr(middle), limit=_GUTTER)
    names = _flat(name, "versions", "lane", "agent").transform_aggregate(new="count()", groupby=["lane", "agent"])
    return [ticks, names.encode(text="agent:N", tooltip=parts.tooltip(agent="Agent", new="New versions"))]


def _rises(x: alt.X, calendar: Calendar, above: int) -> list[alt.Chart]:
    foot = f"-{above} - {_RISE} * (datum.lane - 1)"

    def words(field: str, dy: int) -> alt.Chart:
        shift = calendar.centred("5.8 * max(length(datum.agent), length(datum.title))")
        text = parts.text(11, align="left", y=alt.expr(f"{foot} - {dy}"), dx=shift, limit=alt.expr(parts.PANEL))
        return text.encode(text=f"{field}:N")

    def of_rises(layer: alt.Chart) -> alt.Chart:
        details = parts.tooltip(title="Finding", agent="Agent", finding="Row of findings")
        return _flat(layer, "rises", "lane", "agent", "title", "finding").encode(x, tooltip=details)

    line = alt.Chart().mark_rule(color=RED, strokeDash=parts.DASHED)
    pin = parts.symbol(shape="triangle-down", size=110, color=RED, y=alt.expr(f"{foot} - 5"))
    named = (of_rises(layer) for layer in (pin, words("agent", 30), words("title", 17)))
    return [of_rises(line), *(layer.transform_filter(f"datum.lane <= {MAX_NAMED}") for layer in named)]
