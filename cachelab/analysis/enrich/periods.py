"""The day, hour and five-hour block of each request."""

from bisect import bisect_left
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo

import polars as pl

from cachelab.model.scope import Scope

MIN_DAYS, MIN_ACTIVE_DAYS = 14, 5  # For a period to stand for a month.
_QUARTER_HOUR = 900  # Seconds. No zone's hour begins inside one.
_HOUR_MS = 3_600_000
_BLOCK_MS = 5 * _HOUR_MS
_TIME = pl.Datetime("us", "UTC")


def days(time: pl.Series, zone: tzinfo | None) -> pl.Series:
    """Return each time's date in a zone."""
    return _local(time, zone, datetime.date, pl.Date())


def hours(time: pl.Series, zone: tzinfo | None) -> pl.Series:
    """Return the start of each time's hour in a zone."""
    return _local(time, zone, lambda moment: moment.replace(minute=0).astimezone(UTC), _TIME)


def _local(time: pl.Series, zone: tzinfo | None, period: Callable[[datetime], date], dtype: pl.DataType) -> pl.Series:
    """A zone of None is the system's own, which may have no name that Polars knows."""
    quarters = time.dt.epoch("s") // _QUARTER_HOUR
    distinct = quarters.drop_nulls().unique()
    found = [period(datetime.fromtimestamp(quarter * _QUARTER_HOUR, UTC).astimezone(zone)) for quarter in distinct]
    return quarters.replace_strict(distinct, pl.Series(found, dtype=dtype), default=None, return_dtype=dtype)


def reported(rows: pl.DataFrame, scope: Scope) -> int | None:
    """Count the days of the period, or return None if it is too short to scale. An open end is that of the rows."""
    active = rows["day"].drop_nulls().unique().sort()
    if len(active) < MIN_ACTIVE_DAYS:
        return None
    first, after = (
        datetime(day.year, day.month, day.day, tzinfo=scope.tz).astimezone(UTC)
        for day in (active[0], active[-1] + timedelta(1))
    )
    length = round(((scope.until or after) - (scope.since or first)) / timedelta(1))
    return length if length >= MIN_DAYS else None


def blocks(rows: pl.DataFrame) -> pl.Series:
    """Return the start of each row's block. A block begins on the hour of an agent's first request after the last."""
    timed = rows.select("agent", "copied", at=pl.col("time").dt.epoch("ms")).with_row_index().drop_nulls("at")
    found = pl.repeat(None, rows.height, dtype=pl.Int64, eager=True)
    for _, own in timed.filter(~pl.col("copied")).group_by("agent"):
        times, firsts, place = own["at"].sort().to_list(), [], 0
        while place < len(times):
            firsts.append(times[place])
            place = bisect_left(times, times[place] // _HOUR_MS * _HOUR_MS + _BLOCK_MS)
        first = pl.Series(firsts)
        found.scatter(own["index"], first.gather(first.search_sorted(own["at"], "right") - 1) // _HOUR_MS * _HOUR_MS)
    return found.cast(pl.Datetime("ms", "UTC")).cast(_TIME)
