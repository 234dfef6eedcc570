"""What reading hands to the analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import polars as pl

from cachelab.model.log import OF_EVERY_ENTRY, Log
from cachelab.model.profile import Profile

DEFAULTS = {"status": "recorded", "inherited": False}  # The fields that are never null.
# A recorded request's `recording.Comparison` and `Break`. A baseline that only shares its site is in another `log`.
COMPARISONS = {
    "log": pl.UInt32,
    "entry_id": pl.String,
    "baseline_entry_id": pl.String,
    "continues": pl.Boolean,
    **dict.fromkeys(("chars", "meant", "kept", "marked", "wanted", "common"), pl.Int64),
    **dict.fromkeys(("whole", "opaque"), pl.Boolean),
    **dict.fromkeys(("level", "part", "change", "name"), pl.String),
    **dict.fromkeys(("content_block", "offset"), pl.Int64),
    "varying": pl.String,
}
# All that a recorded request holds, in order, unless it only appends. A `piece` counts those of its log from 0.
PROMPTS = {"log": pl.UInt32, "entry_id": pl.String, "piece": pl.UInt32}


def filled(frame: pl.DataFrame) -> pl.DataFrame:
    """Leave out the columns that hold nothing."""
    return pl.DataFrame([column for column in frame.get_columns() if column.null_count() < frame.height])


def completed(frame: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """Put those back, as constants, which take no memory."""
    if frame.is_empty():
        return pl.DataFrame(schema=schema)
    present = set(frame.columns)
    return frame.with_columns(_nothing(*each) for each in schema.items() if each[0] not in present)[list(schema)]


@cache
def _nothing(name: str, dtype: pl.DataType) -> pl.Expr:
    return pl.lit(None, dtype).alias(name)


def repeated(frame: pl.DataFrame, value: pl.Expr) -> pl.Expr:
    """Do as `is_duplicated` does, in a fraction of its memory."""
    values = frame.select(value).to_series().sort()
    return value.is_in(values.filter(values == values.shift()).implode())


class Rows(NamedTuple):
    """`Entry` values in two frames, since most fields are empty unless an entry has a `kind`."""

    entries: pl.DataFrame
    usage: pl.DataFrame  # The other fields, for each entry with a kind, in order.

    @classmethod
    def split(cls, wide: pl.DataFrame) -> "Rows":
        of_all = [name for name in OF_EVERY_ENTRY if name in wide]
        return cls(wide.select(of_all), wide.drop(of_all).filter(wide["kind"].is_not_null()))

    def wide(self) -> pl.DataFrame:
        """Return one frame with every field."""
        usage = self.usage.select(pl.all().gather(pl.lit(self.usage_rows())))
        return self.entries.hstack(
            usage.with_columns(pl.col(name).fill_null(value) for name, value in DEFAULTS.items())
        )

    def gather(self, rows: pl.Series) -> "Rows":
        """Keep the given entries, in the given order."""
        usage = filled(self.usage)[self.usage_rows().gather(rows).drop_nulls()]
        return Rows(self.entries[rows], completed(usage, self.usage.schema))

    def usage_rows(self) -> pl.Series:
        """Return each entry's row in `usage`, or null."""
        has_usage = pl.col("kind").is_not_null()
        return self.entries.select(pl.when(has_usage).then(has_usage.cum_sum() - 1)).to_series()


@dataclass(frozen=True)
class Tables:
    """A `log` column numbers the sessions from the oldest, and gives the order of the rows."""

    logs: pl.DataFrame  # One row per session.
    rows: Rows  # Each session's in file order.
    events: pl.DataFrame
    files: pl.DataFrame  # The `file` of each entry that comes from another than its session's.
    prefixes: pl.DataFrame  # One row per `Section` of each prefix.
    problems: pl.DataFrame
    headers: list[Log]  # Each session's `Log`, without its entries.
    agents: Mapping[str, Profile]  # By name, for every session's agent.
    comparisons: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=COMPARISONS))
    prompts: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=PROMPTS))

    def only(self, *kept: int) -> "Tables":
        """Keep some sessions, given in rising order, and number them from 0."""
        if len(kept) == len(self.headers):
            return self
        is_kept, number = (
            pl.col("log").is_in(kept),
            pl.lit(pl.Series(kept, dtype=pl.UInt32)).search_sorted(pl.col("log")),
        )
        rows = self.rows.gather(self.rows.entries.select(is_kept.arg_true()).to_series())

        def of_kept(frame: pl.DataFrame) -> pl.DataFrame:
            return frame.filter(is_kept).with_columns(log=number)

        frames = {name: of_kept(frame) for name, frame in vars(self).items() if isinstance(frame, pl.DataFrame)}
        headers = [self.headers[log] for log in kept]
        return Tables(rows=Rows(of_kept(rows.entries), rows.usage), headers=headers, agents=self.agents, **frames)
