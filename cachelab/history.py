"""Everything that was loaded."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from cachelab.analysis.aggregate import keys
from cachelab.analysis.aggregate.compare import around_version
from cachelab.analysis.selection import Selection
from cachelab.errors import CachelabError
from cachelab.model import period, schemas
from cachelab.model.scope import Scope
from cachelab.model.tables import Tables
from cachelab.read.registry import DESCRIPTORS
from cachelab.report import printed
from cachelab.session import Session

if TYPE_CHECKING:
    import altair as alt

    from cachelab.store.archive.update import Archived

Kind = Literal["daily", "causes", "reuse", "spend", "context", "compare", "profile"]
Keys = str | pl.Expr | Sequence[str | pl.Expr]
FindingLike = pl.DataFrame | Mapping[str, Any] | tuple[Any, ...] | str


class History:
    """Sessions and their requests, as checked Polars frames that are derived on first use.

    Get one from `cachelab.load` or `cachelab.demo`. Null means unknown.

    >>> import cachelab
    >>> cachelab.demo().summary(by="agent")["agent"].to_list()
    ['claude', 'codex', 'pi']
    """

    def __init__(self, selection: Selection, with_subagents: Callable[[], Tables | None] = lambda: None) -> None:
        self._selection = selection
        self._with_subagents = with_subagents  # Reads the subagents' logs that were not asked for, on first use.

    def _of(self, selection: Selection) -> "History":
        return History(selection, self._with_subagents)

    @property
    def sessions(self) -> pl.DataFrame:
        """One row per session, with its active branch's totals, its whole cost, and what that leaves out.

        >>> import cachelab
        >>> sorted(set(cachelab.demo().sessions["agent_title"]))
        ['Claude Code', 'Codex', 'Pi']
        """
        return self._selection.sessions(self._with_subagents()).clone()

    @property
    def entries(self) -> pl.DataFrame:
        """One row per log entry: ids, links, branch and epoch, and never any text."""
        return self._selection.entries.clone()

    @property
    def records(self) -> pl.DataFrame:
        """The usage rows of every active branch."""
        return self._selection.records.clone()

    @property
    def requests(self) -> pl.DataFrame:
        """Every billed request once, on any branch.

        >>> import cachelab
        >>> sorted(set(cachelab.demo().requests["role"]))
        ['main', 'subagent']
        """
        return self._selection.requests.clone()

    @property
    def misses(self) -> pl.DataFrame:
        """The requests that paid again for their prefix, with cause and cost."""
        return self._selection.misses.clone()

    @property
    def breaks(self) -> pl.DataFrame:
        """Where a recorded program changed a prefix that it meant to reuse, with the cost and the cure.

        A break is found in the requests alone, so it needs no usage. Only recordings have any.
        """
        return self._selection.breaks.clone()

    @property
    def pieces(self) -> pl.DataFrame:
        """Each thing that entered a prompt: its kind, name, size and place, and what carrying it cost."""
        return self._selection.pieces.clone()

    @property
    def prefix_changes(self) -> pl.DataFrame:
        """What changed in the tools or system prompt before which response of an active branch.

        >>> import cachelab
        >>> sorted(set(cachelab.demo().prefix_changes["category"]))
        ['system', 'tools']
        """
        return self._selection.prefix_changes.clone()

    @property
    def triggers(self) -> pl.DataFrame:
        """The events that misses without a cause follow, as learned from everything that was loaded."""
        return self._selection.triggers.clone()

    @property
    def findings(self) -> pl.DataFrame:
        """What to change first, with the setting and its worth, ranked by the dollars that can be recovered.

        >>> import cachelab
        >>> cachelab.demo().findings["setting_file"][0]
        '~/.claude/settings.json'
        """
        return self._selection.findings.clone()

    @property
    def plan(self) -> pl.DataFrame:
        """The advised settings as one snippet for each agent and file, with what they would have saved together.

        >>> import cachelab
        >>> print(cachelab.demo(agent="codex").plan["snippet"][0])
        tool_output_token_limit = 2500
        """
        return self._selection.plan.clone()

    @property
    def models(self) -> pl.DataFrame:
        """The price entry, lifetimes and minimum size that were used for each model.

        >>> import cachelab
        >>> cachelab.demo().models.filter(model="claude-opus-4-6")["min_tokens"][0]
        4096
        """
        return self._selection.models.clone()

    @property
    def unpriced(self) -> pl.DataFrame:
        """The requests whose cost is unknown, counted by model and reason, the most first."""
        return self._selection.unpriced.clone()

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
        """Whether the simulator wrote all of the sessions. The column `sessions.simulated` tells each apart."""
        logs = self._selection.logs if self._selection.logs.height else self._selection.active.ancestry.logs
        return bool(logs["simulated"].all())

    def filter(self, *predicates: pl.Expr, **equal: Any) -> "History":
        """Keep the requests that pass, as Polars' own `filter` does on the columns of `requests`.

        A list stands for any of its values, a project can be given by the last part of its path, and dates, spans and
        numbers can be text. `week`, `month`, `hour` and `session` work as columns too. No request's own figures
        change. `sessions`, `entries` and `records` keep the whole of each session with such a request.

        A word outside a fixed vocabulary raises `CachelabError`. So does a name that nothing loaded has, if it looks
        like a slip for one that is there. A predicate's values are never checked.

        >>> import cachelab
        >>> cachelab.demo().filter(pl.col("prompt_tokens") > 50_000, role="main").scope.filters
        ('prompt_tokens > 50000', 'role = main')
        """
        return self._of(self._selection.filter(predicates, equal, DESCRIPTORS))

    def summary(self, by: Keys = "day") -> pl.DataFrame:
        """Sum the requests by group. Costs are list-price estimates.

        Args:
            by: One or more columns of `requests`, such as day, project, model or thinking; week, month, hour or
                session; Polars expressions on these; or `[]` for one grand total. By cause, break_at and trigger,
                only misses are counted. A key with the name of a sum gets `by_` before it, as in `by_cost`.

        A sum is null where a part of it is unknown; the `known_` columns then give the rest.

        >>> import cachelab
        >>> cachelab.demo().summary(by="turn")["turn"].to_list()
        ['tool', 'user']
        """
        return self._selection.summary(keys.listed(by), self._with_subagents()).clone()

    def spend(self, by: Keys = ()) -> pl.DataFrame:
        """Split the cost into parts that add up to it, for everything or by the keys of `summary`.

        Unpriced requests are left out and counted. Where nothing is priced, the cost is null.

        >>> import cachelab
        >>> cachelab.demo().spend()["part"].to_list()
        ['side_calls', 'output', 'cold_starts', 'misses', 'context', 'new_input', 'other']
        """
        return self._selection.spend(keys.listed(by)).clone()

    def profile(self, by: Keys = ("source", "name")) -> pl.DataFrame:
        """Tell what fills the context and what each thing costs, the costliest first.

        Args:
            by: `source` and `name`, which are a piece's own, and any keys of `summary`, which are those of the request
                that paid.

        The costs add up to the responses' `prompt_cost`. Where none of a group's requests is priced, its cost is null.
        """
        return self._selection.profile(keys.listed(by)).clone()

    def what_if(self, by: Keys = ()) -> pl.DataFrame:
        """Price the recorded prompts and gaps under other policies, for everything or by the keys of `summary`.

        `change` is the best estimate, and a saving is negative. It is null where nothing is priced.
        """
        return self._selection.what_if(keys.listed(by)).clone()

    def reprice(self, model: str, by: Keys = ()) -> pl.DataFrame:
        """Price the same tokens at another model's prices. This predicts neither its quality nor its token counts.

        Args:
            model: A name as the logs have it, with `provider/` before it for a seller other than the maker.
            by: Any keys of `summary`.

        >>> import cachelab
        >>> cachelab.demo().filter(role="subagent").reprice("claude-haiku-4-5")["priced_as"][0]
        'anthropic/claude-haiku-4-5'
        """
        return self._selection.reprice(model, keys.listed(by)).clone()

    def compare(
        self,
        before: pl.Expr | None = None,
        after: pl.Expr | None = None,
        *,
        at: period.Moment = None,
        at_version: str | None = None,
    ) -> pl.DataFrame:
        """Tell whether a change helped, with one row for each measure.

        Args:
            before: A predicate on the columns of `requests`, given together with `after`.
            after: The predicate for the other side.
            at: Instead, a date or time: the requests before it against those from then on.
            at_version: Instead, an agent's version: the earlier ones against it and the later ones.

        The interval is null with fewer than five sessions on a side.

        >>> import cachelab
        >>> cachelab.demo().compare(at="2100-01-01")["verdict"][0]
        'too few sessions'
        """
        arguments = {"before": before, "after": after, "at": at, "at_version": at_version}
        given = {name for name, value in arguments.items() if value is not None}
        if given == {"at"}:
            moment = period.moment("at", at, self.scope.tz)
            before, after = pl.col("time") < moment, pl.col("time") >= moment
        elif given == {"at_version"}:
            before, after = around_version(self._selection.rows, str(at_version))
        elif given != {"before", "after"}:
            raise CachelabError("compare takes one of these: at=, at_version=, or two predicates.")
        return self._selection.compare(before, after).clone()

    def misses_of(self, finding: FindingLike) -> pl.DataFrame:
        """Return the misses behind a finding, the costliest first. Some findings, such as on compaction, have none.

        Args:
            finding: A row of `findings` as a frame, a dict or a tuple, or its `id`. It can be from a history that
                this one was narrowed from, and then gives those of its misses that are selected here. An id means
                this history's own finding if there is one.
        """
        return self._selection.behind(_as_row(finding), misses=True)

    def requests_of(self, finding: FindingLike) -> pl.DataFrame:
        """Return the requests that a finding is about, the costliest first. It takes what `misses_of` takes."""
        return self._selection.behind(_as_row(finding), misses=False)

    def session(self, session_id: str | None = None) -> Session:
        """Return the session whose id starts with `session_id`, or else the latest that is no subagent."""
        return self._branch(self._selection.choose(session_id))

    def _branch(self, session_id: str, leaf_id: str | None = None) -> Session:
        return Session(self._of(self._selection.branch(session_id, leaf_id)))

    def chart(self, kind: Kind = "daily", **compared: Any) -> "alt.TopLevelMixin":
        """Draw the requests as an Altair chart.

        Args:
            kind: `daily` shows hit rate and miss cost by day, `causes` miss cost by cause, `reuse` the share reused
                against idle time, `spend` the parts of the cost, `context` cost against prompt size, `profile`
                the whole bill as a flame graph of what fills the context, and `compare` the result of `compare`.
            compared: For `compare`, the arguments of that method.

        >>> import cachelab
        >>> cachelab.demo().chart("compare", at="2026-04-16").to_dict()["title"]["text"]
        'Before and after (simulated)'
        """
        from cachelab.report.figures import standalone

        return standalone(self, kind, **compared)

    def save(self, path: str | os.PathLike[str], *, anonymous: bool = False) -> Path:
        """Write one offline page (`.html`), or the daily chart (`.svg`, `.png`).

        With `anonymous`, every name that is not public gets a pseudonym such as "Project A".
        """
        from cachelab.report.export import save
        from cachelab.report.history import page

        shown = self._of(self._selection.anonymous()) if anonymous else self
        return save(
            path, lambda: page(shown), shown.chart, cache=self._selection.enrichment.options.cache, anonymous=anonymous
        )

    def archive(self, folder: str | os.PathLike[str]) -> "Archived":
        """Keep sessions as Parquet that `load` opens, and return how many were new or had changed.

        Each session in `sessions` is kept whole, whichever of its requests are selected. A file of your own rows
        replaces those archived from its path within its span of time; the number's `replaced` says how many.
        """
        from cachelab.store.archive.update import archive

        tables = self._selection.active.ancestry.tables
        logs = self._selection.of_sessions(tables.logs)["log"].to_list()
        return archive(tables, logs, self._selection.enrichment.prices, folder)

    def __repr__(self) -> str:
        return printed.of_history(self)

    def _repr_html_(self) -> str:
        from cachelab.report.history import cell

        return cell(self)


def _as_row(finding: FindingLike) -> Mapping[str, Any]:
    columns = schemas.dtypes(schemas.Findings)
    if isinstance(finding, pl.DataFrame) and finding.height == 1:
        finding = finding.row(0, named=True)
    elif isinstance(finding, tuple) and len(finding) == len(columns):
        finding = dict(zip(columns, finding, strict=True))
    row = finding if isinstance(finding, Mapping) else {"id": finding}
    if not isinstance(row.get("id"), str):
        raise CachelabError("Give one row of history.findings, such as history.findings[0], or its id.")
    return row
