"""One session, seen along one branch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl
from msgspec.structs import replace

from cachelab.errors import CachelabError
from cachelab.read.io.batch import as_entries
from cachelab.report import printed

if TYPE_CHECKING:
    import altair as alt

    from cachelab.history import History
    from cachelab.live.shown import Status


@dataclass(frozen=True)
class Totals:
    """A branch's totals, as in `history.sessions`. A sum is None where a part is unknown; `known_` gives the rest."""

    records: int
    known_records: int
    input: int | None
    cache_read: int | None
    cache_write: int | None
    prompt_tokens: int | None
    hit_rate: float | None
    known_hit_rate: float | None
    prompt_cost: float | None
    savings: float | None
    cost_source: str
    known_prompt_cost: float | None
    priced_records: int
    known_savings: float | None
    savings_records: int
    net_savings: float | None = None
    known_net_savings: float | None = None


class Session:
    """A session's active branch. Get one from `History.session`; displaying it shows the Cache view.

    >>> import cachelab
    >>> cachelab.demo().session().trend(last=3)["position"].to_list()
    [1, 2, 3]
    """

    def __init__(self, history: "History") -> None:
        self._history, self._active = history, history._selection.active

    @property
    def history(self) -> "History":
        """This branch alone as a `History`, for its `summary`, `what_if` and `problems`."""
        return self._history

    @property
    def _row(self) -> dict[str, Any]:
        return self._history.sessions.row(0, named=True)

    @property
    def session_id(self) -> str:
        """Its id in every frame."""
        return str(self._active.ancestry.tables.logs["session_id"].item())

    @property
    def unavailable(self) -> str | None:
        """Why the branch cannot be followed, and at which entry; None if it can."""
        reason: str | None = self._row["unavailable"]
        return reason

    @property
    def complete(self) -> bool:
        """Whether the branch is available and all its usage is readable."""
        return bool(self._row["complete"])

    @property
    def incomplete(self) -> str | None:
        """Why the branch is not complete; None if it is, or if it is unavailable."""
        reason: str | None = self._row["incomplete"]
        return reason

    @property
    def totals(self) -> Totals | None:
        """The totals of the whole branch; None if it is unavailable."""
        row = self._row
        return None if row["unavailable"] else Totals(**{field.name: row[field.name] for field in fields(Totals)})

    @property
    def records(self) -> pl.DataFrame:
        """The branch's usage rows, each response compared with the one before."""
        return self._history.records

    @property
    def misses(self) -> pl.DataFrame:
        """The part of `history.misses` that is on this branch."""
        return self._history.misses

    @property
    def off_branch_misses(self) -> pl.DataFrame:
        """The session's other misses: those on its other branches, or all of them if this one is unavailable.

        >>> import cachelab
        >>> cachelab.demo().session().off_branch_misses["on_branch"].to_list()
        [False]
        """
        return self._off_branch.misses.with_columns(on_branch=False)

    @property
    def _off_branch(self) -> "History":
        return self._history._of(self._history._selection.off_branch)

    @property
    def breaks(self) -> pl.DataFrame:
        """The part of `history.breaks` that is on this branch."""
        return self._history.breaks

    @property
    def findings(self) -> pl.DataFrame:
        """What to look at first on this branch, ranked by dollars."""
        return self._history.findings

    @property
    def pieces(self) -> pl.DataFrame:
        """Each thing that entered this branch's prompts, and what the branch paid for it."""
        return self._history.pieces

    @property
    def prompts(self) -> pl.DataFrame:
        """Each response's prompt tokens by source, with the largest piece that is new in it.

        >>> import cachelab
        >>> cachelab.demo().session().prompts["largest_source"][0]
        'first_prompt'
        """
        return self._history._selection.prompts.clone()

    def profile(self, by: str | pl.Expr | Sequence[str | pl.Expr] = ("source", "name")) -> pl.DataFrame:
        """Sum this branch's pieces, as `History.profile` does."""
        return self._history.profile(by)

    @property
    def prefix_changes(self) -> pl.DataFrame:
        """What changed in the tools or system prompt before which response; empty where neither is recorded."""
        return self._history.prefix_changes

    @property
    def leaves(self) -> pl.DataFrame:
        """The ends of all branches, each with its requests and their cost. Together they are the whole session."""
        return self._history._selection.leaves.clone()

    def at(self, leaf_id: str) -> "Session":
        """Return the session along the branch that ends at an entry."""
        if not isinstance(leaf_id, str) or leaf_id not in self._active.ancestry.tables.rows.entries["entry_id"]:
            raise CachelabError(f"Session {self.session_id} has no entry {leaf_id!r}. See session.leaves.")
        return self._history._branch(self.session_id, leaf_id)

    def trend(self, last: int | None = 32) -> pl.DataFrame:
        """Return the latest conversational responses with rate and band; `last=None` gives them all."""
        if last is not None and (type(last) is not int or last < 1):
            raise CachelabError(f"last must be a whole number from 1, or None for all, not {last!r}.")
        return self._history._selection.trend(last).clone()

    def event(self, entry_id: str) -> dict[str, Any]:
        """Return one record, with its `miss` (or None) and the `prefix_changes` before it."""
        records, misses, changes = (
            frame.filter(entry_id=str(entry_id)).to_dicts()
            for frame in (self.records, self.misses, self.prefix_changes)
        )
        if not records:
            raise CachelabError(f"This branch has no usage record {entry_id!r}. See session.records.")
        return records[0] | {"miss": misses[0] if misses else None, "prefix_changes": changes}

    def status(self) -> "Status":
        """Return the status line's figures; `str` of it is the line.

        >>> import cachelab
        >>> str(cachelab.demo().session().status())[0]
        '◆'
        """
        from cachelab.live.status import status_of

        tables = self._active.ancestry.tables
        return status_of(
            replace(tables.headers[0], entries=as_entries(tables.rows.wide())),
            self._history._selection.enrichment.prices.of_session(tables.headers[0].prices),
        )

    def chart(self, last: int | None = 32) -> "alt.TopLevelMixin":
        """Draw `trend(last)` as an Altair chart."""
        from cachelab.charts.trend import trend_chart

        simulated = self._history.simulated
        return trend_chart(self.trend(last), slots=last, simulated=simulated, unavailable=self.unavailable)

    def timeline(self, by: Literal["cache", "source"] = "cache") -> "alt.TopLevelMixin":
        """Draw the whole branch: tokens, hit rate, epochs, model switches and misses.

        Args:
            by: `cache` stacks each prompt's reads, writes and uncached input. `source` stacks what it consists of,
                as in `prompts`, and names the pieces that made it jump.
        """
        from cachelab.charts.timeline import timeline_chart

        if not isinstance(by, str) or by not in ("cache", "source"):
            raise CachelabError(f"Cannot stack a timeline by {by!r}. Choose from cache, source.")
        return timeline_chart(
            self.records,
            self.misses,
            prompts=self.prompts if by == "source" else None,
            by_cache=by == "cache",
            simulated=self._history.simulated,
            unavailable=self.unavailable,
            zone=self._history.scope.tz,
        )

    def save(self, path: str | os.PathLike[str], *, anonymous: bool = False) -> Path:
        """Write the Cache view as one offline page (`.html`), or the trend (`.svg`, `.png`).

        With `anonymous`, every name that is not public gets a pseudonym such as "Project A".
        """
        from cachelab.report.export import save
        from cachelab.report.session import page

        selection = self._history._selection
        shown = Session(self._history._of(selection.anonymous())) if anonymous else self
        return save(
            path, lambda: page(shown), shown.chart, cache=selection.enrichment.options.cache, anonymous=anonymous
        )

    def __repr__(self) -> str:
        return printed.of_session(self._history, self._off_branch)

    def _repr_html_(self) -> str:
        from cachelab.report.session import cell

        return cell(self)
