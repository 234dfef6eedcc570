"""The options of the commands that load."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from cachelab.cli import output
from cachelab.errors import CachelabError
from cachelab.merge.labels import from_arguments
from cachelab.model.options import MAX_ANCESTRY, MISS_THRESHOLD
from cachelab.model.recording import AGENT
from cachelab.model.vocabulary import PURPOSES
from cachelab.read.registry import DESCRIPTORS
from cachelab.text.wording import listed, plural

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History

Flag = Annotated[bool, Parameter(negative=())]
Agent = Annotated[str | None, Parameter(help=f"Read only this agent's logs: {', '.join(DESCRIPTORS)}.")]
Several = Annotated[list[str] | None, Parameter(negative=())]
Source = Annotated[
    str,
    Parameter(
        help="Logs, folders, globs, URLs or archives, each with LABEL= before it if you like. "
        "By default, every agent's own folder."
    ),
]
_MAX_OF_A_KIND = 5
# The problems that agents' own logs have in ordinary use, each with its noun and what was done.
_ROUTINE = {
    "joined_link": ("broken link", "(joined)"),
    "subagent_without_log": ("subagent", "without a log (counted in part)"),
    "fork_without_parent": ("fork", "without a parent (counted whole)"),
    "no_usage": ("session", "with unlogged usage (not counted)"),
    "only_totals": ("session", "with only totals (not counted)"),
}


@Parameter(name="*", group="Loading")
@dataclass(frozen=True, kw_only=True)
class Loading:
    """How to load.

    Parameters
    ----------
    since
        Only requests from then on: a span such as 7d or 12h, a date such as 2026-03-01, a month such as 2026-03,
        today, yesterday, "last week" or "last month".
    until
        Only requests before then. A date is included whole.
    tz
        The time zone of days and dates, such as Europe/Paris. By default, the system's.
    prices
        Prices and cache lifetimes, in the shape of Pi's models.json.
    miss_threshold
        A request that pays again for more tokens than this is a miss.
    max_ancestry
        A branch with more entries than this is unavailable.
    cache
        Keep an index, so that only changed files are read again.
    scheduler
        Read on the Dask cluster at this address.
    keep
        Let this further text column of your own rows, or this key that you added to responses, come through.
        Give several with commas.
    problems
        List every problem in the logs. By default, routine ones are summed up in one line.
    """

    agent: Agent = None
    since: str | None = None
    until: str | None = None
    tz: str | None = None
    prices: Path | None = None
    miss_threshold: int = MISS_THRESHOLD
    max_ancestry: int = MAX_ANCESTRY
    cache: bool = True
    scheduler: str | None = None
    keep: Several = None
    problems: Flag = False

    def load(self, sources: tuple[str, ...]) -> "History":
        """Load, and tell on stderr what was wrong in the logs."""
        from cachelab.loading import load

        with _client(self.scheduler) if self.scheduler else nullcontext() as executor:
            history = load(
                from_arguments(sources), cache=self.cache, executor=executor, keep=keys(self.keep), **self._analysis
            )
        _tell(history, every=self.problems)
        return history

    def demo(self) -> "History":
        """Load the simulated logs with the same options."""
        from cachelab.loading import demo

        return demo(**self._analysis)

    @property
    def _analysis(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in asdict(self).items()
            if name not in ("cache", "scheduler", "keep", "problems")
        }


def keys(by: list[str] | None) -> list[str]:
    """Split the values of --by or --keep at their commas."""
    return [key.strip() for given in by or () for key in given.split(",")]


def _tell(history: "History", *, every: bool) -> None:
    """List the problems, or else the first of each kind that is not routine, and sum up the rest."""
    problems, logs = history.problems, history._selection.enrichment.tables.logs
    recorded = logs.filter(agent=AGENT)["session_id"].implode()  # Its user can mend what an agent's cannot.
    routine = problems["code"].is_in(list(_ROUTINE)) & ~problems["session_id"].is_in(recorded).fill_null(False)
    shown = problems if every else problems.remove(routine).group_by("code", maintain_order=True).head(_MAX_OF_A_KIND)
    for file, line, problem, action in shown.select("file", "line", "problem", "action").iter_rows():
        place = f"{file}:{line}" if line else file
        print(f"{place}: {problem}. {action}.", file=sys.stderr)
    if shown.height < problems.height:
        counts = problems.filter(routine)["code"].value_counts().sort("count", "code", descending=True).rows()
        parts = []
        for code, count in counts:
            noun, outcome = _ROUTINE[code]
            parts.append(f"{plural(count, noun)} {outcome}")
        if more := problems.height - shown.height - routine.sum():
            parts.append(f"{plural(int(more), 'more problem')} like the above")
        print(f"The logs have {listed(parts, len(parts))}; --problems lists them.", file=sys.stderr)


@Parameter(name="*", group="Selecting")
@dataclass(frozen=True, kw_only=True)
class Selecting:
    """Which requests to cover. Giving a flag twice selects both values.

    Parameters
    ----------
    project
        Only this project, by its path or the last part of that.
    model
        Only this model, with or without its date or a gateway's prefix.
    label
        Only the sources that were given as LABEL=SOURCE with this label.
    session
        Only the session whose id starts like this.
    role
        Only main conversations, or only subagents.
    started_by
        Only the turns that this began: user, command, teammate or notification.
    activity
        Only the turns under this command or skill, such as /review, with the subagents that they started.
    subagent_type
        Only subagents of this type.
    git_branch
        Only the work on this branch.
    site
        Only the recorded calls from this line of your code, such as app.py:12.
    """

    project: Several = None
    model: Several = None
    label: Several = None
    session: str | None = None
    role: Literal["main", "subagent"] | None = None
    started_by: Several = None
    activity: Several = None
    subagent_type: Several = None
    git_branch: Several = None
    site: Several = None

    def of(self, history: "History") -> "History":
        """Filter a history. A name that no loaded request has is a mistake, and the error lists the near ones."""
        equal: dict[str, Any] = {}
        if self.model:
            by_base = set(self.model) <= set(history.models["base_model"])
            equal["base_model" if by_base else "model"] = self.model
        equal |= {name: values for name in ("project", "label", *PURPOSES, "site") if (values := getattr(self, name))}
        if equal and history._selection.enrichment.rows.height:
            history._selection.check_names(equal, DESCRIPTORS, strict=True)
        if self.session:
            equal["session_id"] = history.session(self.session).session_id
        if self.role:
            equal["role"] = self.role
        return history.filter(**equal) if equal else history


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options of every command that loads."""

    selecting: Selecting = field(default_factory=Selecting)
    loading: Loading = field(default_factory=Loading)

    def history(self, sources: tuple[str, ...]) -> "History":
        return self.selecting.of(self.loading.load(sources))


@dataclass(frozen=True, kw_only=True)
class Printing(Reading):
    """The options of every command that prints a frame."""

    json: Annotated[Flag, Parameter(help="Print a JSON list with every row and column.")] = False
    csv: Annotated[Flag, Parameter(help="Print CSV with every row and column.")] = False

    def history(self, sources: tuple[str, ...]) -> "History":
        if self.json and self.csv:
            raise CachelabError("Choose --json or --csv, not both.")
        return super().history(sources)

    def write(
        self, frame: "pl.DataFrame", history: "History", table: "Callable[[pl.DataFrame, History], None]"
    ) -> None:
        """Print a frame in the format that was chosen, or else as a `table` for people."""
        if self.json:
            output.print_json(frame, history)
        elif self.csv:
            output.print_csv(frame, history)
        else:
            table(frame, history)


READING, PRINTING = Reading(), Printing()


def _client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise CachelabError("--scheduler needs Dask: install cachelab[dask].") from None
    except (OSError, ValueError) as error:
        raise CachelabError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
