"""Everything that was loaded."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from cachelab.analysis.selection import Selection
from cachelab.errors import CachelabError
from cachelab.model.scope import Scope
from cachelab.session import Session
from cachelab.text import headline

if TYPE_CHECKING:
    import altair as alt


class History:
    """Sessions and their requests, as checked Polars frames that are derived on first use.

    Get one from `cachelab.load` or `cachelab.demo`. Null means unknown.

    >>> import cachelab
    >>> cachelab.demo().summary(by="agent")["agent"].to_list()
    ['pi']
    """

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    @property
    def sessions(self) -> pl.DataFrame:
        """One row per session, with its active branch's totals."""
        return self._selection.active.sessions.clone()

    @property
    def entries(self) -> pl.DataFrame:
        """One row per log entry: ids, links, branch and epoch, and never any text."""
        return self._selection.active.entries.clone()

    @property
    def records(self) -> pl.DataFrame:
        """The usage rows of every active branch."""
        return self._selection.active.records.clone()

    @property
    def requests(self) -> pl.DataFrame:
        """Every billed request once, on any branch."""
        return self._selection.requests.clone()

    @property
    def misses(self) -> pl.DataFrame:
        """The requests that paid again for their prefix, with cause and cost."""
        return self._selection.misses.clone()

    @property
    def prefix_changes(self) -> pl.DataFrame:
        """What changed in the tools or system prompt before which response of an active branch."""
        return self._selection.active.prefix_changes.clone()

    @property
    def findings(self) -> pl.DataFrame:
        """What to look at first: a sentence, its evidence and advice, ranked by dollars."""
        return self._selection.findings.clone()

    @property
    def models(self) -> pl.DataFrame:
        """The price entry, lifetimes and minimum size that were used for each model."""
        return self._selection.enrichment.models.clone()

    @property
    def problems(self) -> pl.DataFrame:
        """What was wrong in the logs, with file and line, and what was done about it."""
        return self._selection.problems.clone()

    @property
    def scope(self) -> Scope:
        """The `since`, `until`, `tz` and `filters` in force."""
        return self._selection.scope

    @property
    def simulated(self) -> bool:
        """Whether the simulator wrote any of the sessions."""
        return bool(self._selection.active.layout.tables.logs["simulated"].any())

    def summary(self, by: str | Sequence[str] = "day") -> pl.DataFrame:
        """Sum the requests by group. Costs are list-price estimates.

        Args:
            by: One or more of day, week, month, session, project, model, provider, agent, version, turn,
                kind and cause; or `[]` for one grand total. By cause, only misses are counted.

        A sum is null where a part of it is unknown; the `known_` columns then give the rest.
        """
        return self._selection.summary([by] if isinstance(by, str) or not isinstance(by, Sequence) else list(by))

    def what_if(self) -> pl.DataFrame:
        """Price the recorded prompts and gaps under other retention and warming policies, as ranges."""
        return self._selection.what_if.clone()

    def session(self, session_id: str | None = None) -> Session:
        """Return the session whose id starts with `session_id`, or else the latest that is no subagent."""
        return self._branch(self._selection.choose(session_id))

    def _branch(self, session_id: str, leaf_id: str | None = None) -> Session:
        return Session(History(self._selection.branch(session_id, leaf_id)))

    def chart(self, kind: Literal["daily", "causes", "reuse"] = "daily") -> "alt.TopLevelMixin":
        """Draw hit rate and miss cost by day, miss cost by cause, or the share reused against idle time."""
        from cachelab.charts import history as charts

        drawings: dict[str, Any] = {
            "daily": lambda: charts.daily_chart(self.summary("day"), simulated=self.simulated),
            "causes": lambda: charts.cause_chart(self.summary("cause"), simulated=self.simulated),
            "reuse": lambda: charts.reuse_chart(self.requests, simulated=self.simulated),
        }
        if kind not in list(drawings):
            raise CachelabError(f"Unknown chart {kind!r}. Choose from {', '.join(drawings)}.")
        chart: alt.TopLevelMixin = drawings[kind]()
        return chart

    def save(self, path: str | os.PathLike[str], *, anonymous: bool = False) -> Path:
        """Write one offline page (`.html`), or the daily chart (`.svg`, `.png`).

        With `anonymous`, project names and paths are left out.
        """
        from cachelab.report.export import save_history

        return save_history(self, path, anonymous=anonymous)

    def archive(self, folder: str | os.PathLike[str]) -> int:
        """Keep every loaded session as Parquet that `load` opens, and return how many were new or had grown."""
        from cachelab.store.archive import archive

        return archive(self._selection.active.layout.tables, self._selection.enrichment.options.table, folder)

    def __repr__(self) -> str:
        sessions = self._selection.active.layout.tables.logs.height
        return headline.of_history(sessions, self.simulated, self.summary([]).row(0, named=True), self.problems.height)

    def _repr_html_(self) -> str:
        from cachelab.report.history import cell

        return cell(self)
