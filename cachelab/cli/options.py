"""The options of the commands that load."""

import sys
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from cachelab.errors import CachelabError
from cachelab.merge.labels import from_arguments
from cachelab.model.options import MAX_ANCESTRY, MISS_THRESHOLD
from cachelab.read.registry import DESCRIPTORS
from cachelab.text.cleaning import clean
from cachelab.text.wording import listed, plural

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History

Flag = Annotated[bool, Parameter(negative=())]
Agent = Annotated[str | None, Parameter(help=f"Read only this agent's logs: {', '.join(DESCRIPTORS)}.")]
Several = Annotated[list[str] | None, Parameter(negative=())]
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
    problems: Flag = False

    def load(self, sources: tuple[str, ...]) -> "History":
        """Load, and tell on stderr what was wrong in the logs."""
        from cachelab.loading import load

        options = asdict(self)
        every = options.pop("problems")
        with ExitStack() as stack:
            executor = stack.enter_context(_client(address)) if (address := options.pop("scheduler")) else None
            history = load(from_arguments(sources), executor=executor, **options)
        _tell(history.problems, every=every)
        return history

    def demo(self) -> "History":
        """Load the simulated logs with the same options."""
        from cachelab.loading import demo

        others = ("cache", "scheduler", "problems")
        return demo(**{name: value for name, value in asdict(self).items() if name not in others})


def keys(by: list[str] | None) -> list[str]:
    """Split the values of --by at their commas."""
    return [key.strip() for given in by or () for key in given.split(",")]


def _tell(problems: "pl.DataFrame", *, every: bool) -> None:
    """List the problems, or else the first of each kind that is not routine, and sum up the rest."""
    routine = problems["code"].is_in(list(_ROUTINE))
    shown = problems if every else problems.remove(routine).group_by("code", maintain_order=True).head(_MAX_OF_A_KIND)
    for file, line, problem, action in shown.select("file", "line", "problem", "action").iter_rows():
        print(f"{file}{f':{line}' if line else ''}: {problem}. {action}.", file=sys.stderr)
    if shown.height < problems.height:
        counts = problems.filter(routine)["code"].value_counts().sort("count", "code", descending=True).rows()
        parts = [f"{plural(count, _ROUTINE[code][0])} {_ROUTINE[code][1]}" for code, count in counts]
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
    """

    project: Several = None
    model: Several = None
    label: Several = None
    session: str | None = None
    role: Literal["main", "subagent"] | None = None

    def of(self, history: "History") -> "History":
        """Filter a history. A name that no request has is a mistake, and the error lists the near ones."""
        equal: dict[str, Any] = {}
        if self.model:
            by_base = set(self.model) <= set(history.models["base_model"])
            equal["base_model" if by_base else "model"] = self.model
        equal |= {name: values for name in ("project", "label") if (values := getattr(self, name))}
        for column, values in equal.items():
            for value in values:
                if history.filter(**{column: value}).requests.is_empty() and history.requests.height:
                    raise _unknown(column.removeprefix("base_"), value, history.requests[column])
        if self.session:
            equal["session_id"] = history.session(self.session).session_id
        if self.role:
            equal["role"] = self.role
        return history.filter(**equal) if equal else history


def _unknown(noun: str, name: str, column: "pl.Series") -> CachelabError:
    from cachelab.analysis.filters import near

    known = column.drop_nulls().value_counts(sort=True)[column.name].to_list()
    alike = near(name, known)
    hint = f"Did you mean {' or '.join(alike)}?" if alike else f"The most used are {', '.join(known[:8])}."
    return CachelabError(f"No request has the {noun} {clean(name)!r}. {hint if known else f'None has a {noun}.'}")


def _client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise CachelabError("--scheduler needs Dask: install cachelab[dask].") from None
    except (OSError, ValueError) as error:
        raise CachelabError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
