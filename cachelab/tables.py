"""What reading hands to the analysis."""

from dataclasses import dataclass

import polars as pl

from cachelab.read.log import Log


@dataclass(frozen=True)
class Tables:
    """Each frame has a `log` column, which numbers the sessions from the oldest."""

    logs: pl.DataFrame  # One row per session, in order.
    entries: pl.DataFrame  # The fields of `Entry`. A session's rows are together and in file order.
    prefixes: pl.DataFrame  # One row per `Section` of each prefix.
    problems: pl.DataFrame
    headers: list[Log]  # Each session's `Log`, without its entries.

    def only(self, log: int) -> "Tables":
        """Keep one session, as number 0."""
        logs, entries, prefixes, problems = (
            frame.filter(log=log).with_columns(log=pl.lit(0, pl.UInt32))
            for frame in (self.logs, self.entries, self.prefixes, self.problems)
        )
        return Tables(logs, entries, prefixes, problems, [self.headers[log]])
