"""The options of the commands that load."""

import sys
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from cachelab.errors import CachelabError
from cachelab.read.agents import AGENTS
from cachelab.read.labelled import from_arguments

if TYPE_CHECKING:
    from cachelab.history import History

Flag = Annotated[bool, Parameter(negative=())]
Agent = Annotated[str | None, Parameter(help=f"Read only this agent's logs: {', '.join(AGENTS)}.")]
_MAX_PROBLEMS_SHOWN = 20


@Parameter(name="*", group="Loading")
@dataclass(frozen=True, kw_only=True)
class Loading:
    """How to load.

    Parameters
    ----------
    since
        Only requests from then on: a span such as 7d, 12h or 2w, or a date such as 2026-03-01.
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
    """

    agent: Agent = None
    since: str | None = None
    until: str | None = None
    tz: str | None = None
    prices: Path | None = None
    miss_threshold: int = 1024
    max_ancestry: int = 1_000_000
    cache: bool = True
    scheduler: str | None = None

    def load(self, sources: tuple[str, ...]) -> "History":
        """Load, and tell on stderr what was wrong in the logs."""
        from cachelab.loading import load

        options = asdict(self)
        with ExitStack() as stack:
            executor = stack.enter_context(_client(address)) if (address := options.pop("scheduler")) else None
            history = load(from_arguments(sources), executor=executor, **options)
        problems = history.problems
        shown = problems.head(_MAX_PROBLEMS_SHOWN).select("file", "line", "problem", "action")
        for file, line, problem, action in shown.iter_rows():
            print(f"{file}{f':{line}' if line else ''}: {problem}. {action}.", file=sys.stderr)
        if (more := problems.height - _MAX_PROBLEMS_SHOWN) > 0:
            print(f"And {more:,} more; cachelab.load().problems has them all.", file=sys.stderr)
        return history


def _client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise CachelabError("--scheduler needs Dask: install cachelab[dask].") from None
    except (OSError, ValueError) as error:
        raise CachelabError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
