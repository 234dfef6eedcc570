"""The ways to a `History`. Polars and pandera are imported late, while other processes already read."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import tzinfo
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cachelab.errors import CachelabError
from cachelab.merge import labels
from cachelab.model import period
from cachelab.model.command import Command
from cachelab.model.keeping import Keep, keep_of
from cachelab.model.log import Log
from cachelab.model.options import MAX_ANCESTRY, MISS_THRESHOLD, Options
from cachelab.model.scope import Scope
from cachelab.providers import listed
from cachelab.providers.prices import Prices, PriceTable
from cachelab.read import sources, subagents
from cachelab.read.files import read_file
from cachelab.read.io import workers
from cachelab.read.io.finding import absolute
from cachelab.read.io.results import FileResult, pack
from cachelab.read.usage import wrapped
from cachelab.store.archive import replaced
from cachelab.store.index import listings, shards
from cachelab.text.cleaning import clean

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History
    from cachelab.live.watch import Watch
    from cachelab.model.tables import Tables
    from cachelab.read.io.batch import Batch
    from cachelab.session import Session


def load(
    source: "sources.Source | pl.DataFrame | pl.LazyFrame | Sequence[Any] | Mapping[Any, Any]" = None,
    *,
    agent: str | None = None,
    since: period.Moment = None,
    until: period.Moment = None,
    tz: str | tzinfo | None = None,
    prices: Prices = None,
    miss_threshold: int = MISS_THRESHOLD,
    max_ancestry: int = MAX_ANCESTRY,
    cache: bool = True,
    executor: Any = None,
    keep: str | Iterable[str] | None = None,
) -> "History":
    """Read agent logs. What is wrong in them goes into `problems`, and the rest loads.

    Args:
        source: A file, folder, glob, URL or archive, or a list of them; a frame of usage rows, from Polars, pandas
            or any library that speaks Arrow; or a list of a provider's responses, as dicts or SDK objects.
            By default, every agent's own folder. A mapping gives each of its sources a label, such as
            `{"laptop": "logs/", "ci": "s3://team/ci/"}`; a session under two labels counts under the first.
        agent: Only one agent's logs, by its name in the column `agent`, such as `"claude"`.
        since: Only requests from then on: a span such as `"7d"`, a date or a datetime.
        until: Only requests before then. A date is included whole.
        tz: The time zone of days and dates. By default, the system's.
        prices: Prices and cache lifetimes that go before the list's: a file or mapping like Pi's `models.json`.
        miss_threshold: A request that pays again for more tokens than this is a miss.
        max_ancestry: A branch with more entries than this is unavailable.
        cache: Whether to use the index, with which only changed files are read again.
        executor: A Dask `Client` or a `concurrent.futures.Executor` to read on.
        keep: The further text columns of your own rows, and the keys that you added to responses, that come
            through, such as `["team"]`. Other text may be private, and is left out.

    Raises:
        NoLogsError: The sources hold no log.

    >>> import datetime, polars as pl
    >>> usage = {"input": 5, "cache_read": 95, "cache_write": 0}
    >>> rows = pl.DataFrame({"session_id": "a", "time": datetime.datetime(2026, 3, 1), **usage})
    >>> load(rows).session().totals.hit_rate
    95.0
    """
    options = Options(Scope.of(since, until, tz), miss_threshold, max_ancestry, cache, keep_of(keep))
    sources.check_agent(agent)
    table = PriceTable(prices, listings.listing if cache else listed.listing)

    named = labels.by_label(source)
    batch, places, meant = _read(named, agent, cache, executor, options.keep)
    tables = _merged(batch, places, meant, agent, [label for label in named if label])
    command = Command()
    if not isinstance(prices, Mapping) and not any(map(_is_in_memory, named.values())):
        prices_file = absolute(os.fspath(prices)) if prices else None
        command = Command.of(labels.as_arguments(named), options, agent, prices_file)
    with_subagents = lru_cache(partial(_with_subagents, meant, places, options, tables))
    return _history(tables, table, options, command, with_subagents)


def _read(
    named: Mapping[str | None, Any], agent: str | None, cache: bool, executor: Any, keep: Keep
) -> tuple["Batch", list[str], dict[str, bool]]:
    """Read the source of each label. Also return where we looked, and whether each file was meant as a log."""
    frames = {label: batch for label, source in named.items() if (batch := _read_in_memory(source, keep))}
    places = [result.file for batch in frames.values() for result in batch.results]
    searches = {}
    for label, source in named.items():
        if label not in frames:
            own = sources.places(source, agent)
            searches[label] = partial(sources.search, None if source is None else own, agent)
            places += own
    listed = {label: search() for label, search in searches.items()}
    meant: dict[str, bool] = {}
    for files in listed.values():
        meant |= {file: is_meant or meant.get(file, False) for file, is_meant in files.items()}
    read = shards.read(list(meant), cache=cache, executor=executor, meanwhile=lambda: _import_ahead(cache), keep=keep)

    from cachelab.read.io.batch import joined

    parts = {
        label: replaced.caught_up(read if len(listed) == 1 else read.take(files), searches[label])
        for label, files in listed.items()
    }
    return joined(labels.with_label(batch, label) for label, batch in (frames | parts).items()), places, meant


def _with_subagents(
    asked: Mapping[str, bool], places: list[str], options: Options, loaded: "Tables"
) -> "Tables | None":
    """Read sessions again with their subagents, if logs of those were not asked for."""
    from cachelab.merge.assemble import assemble

    files = subagents.with_missing(loaded.logs, asked, places)
    if not files:
        return None
    return assemble(
        shards.read(files, cache=options.cache, executor=None, meanwhile=lambda: None, keep=options.keep), {}
    )


def _is_frame(source: Any) -> bool:
    return hasattr(source, "__arrow_c_stream__") or type(source).__module__.startswith(("polars.", "pandas"))


def _is_in_memory(source: Any) -> bool:
    return _is_frame(source) or (isinstance(source, list | tuple) and any(map(wrapped.is_record, source)))


def _read_in_memory(source: Any, keep: Keep) -> "Batch | None":
    """Read a frame of usage rows, or a list of responses. Any other source gives None."""
    if _is_frame(source):
        from cachelab.read.usage import rows

        return rows.read(rows.as_polars(source), keep)
    if _is_in_memory(source):
        from cachelab.read.io.batch import unpacked

        return unpacked(*pack([FileResult(wrapped.LIST, wrapped.of_list(source, keep))]))
    return None


def _import_ahead(cache: bool) -> None:
    """Import what the analysis needs while other processes and Polars work, when it costs no time."""
    import_module("cachelab.model.schemas")
    if not (cache and listings.known()):
        import_module("genai_prices.data")


def demo(
    seed: int = 0,
    *,
    agent: str | None = None,
    since: period.Moment = None,
    until: period.Moment = None,
    tz: str | tzinfo | None = None,
    prices: Prices = None,
    miss_threshold: int = MISS_THRESHOLD,
    max_ancestry: int = MAX_ANCESTRY,
) -> "History":
    """Load simulated logs of 6 to 26 April 2026, through the real readers. The options are those of `load`.

    >>> history = demo(since="2026-04-20", until="2026-04-21", tz="UTC")
    >>> history.simulated, [str(day) for day in history.summary("day")["day"]]
    (True, ['2026-04-20', '2026-04-21'])
    """
    from cachelab import simulate

    options = Options(Scope.of(since, until, tz), miss_threshold, max_ancestry)
    sources.check_agent(agent)
    with tempfile.TemporaryDirectory() as folder:
        read = workers.read_batch(read_file, list(map(str, simulate.write(folder, seed))))
    for result in read.results:
        result.file = f"simulated/{Path(result.file).name}"
    agents = sorted({log.agent for result in read.results for log in result.logs})
    if agent not in (None, *agents):
        raise CachelabError(f"The demo has no logs of {agent!r}. Choose from {', '.join(agents)}.")
    return _history(_merged(read, [], {}, agent), PriceTable(prices), options, Command())


def watch(
    source: sources.Source = None,
    *,
    agent: str | None = None,
    prices: Prices = None,
    keep: str | Iterable[str] | None = None,
) -> "Watch":
    """Show the latest session's status and Cache view in a notebook cell, and keep them current.

    The arguments are as for `load`. Where there is no log yet, it waits for one. Running the cell again
    stops the watcher that it started before.

    >>> handle = watch()  # doctest: +ELLIPSIS
    Waiting. No agent logs in ...
    >>> handle.stop()
    """
    from cachelab.live.follow import Follower
    from cachelab.live.watch import Watch
    from cachelab.report import render
    from cachelab.report.session import cell

    names = keep_of(keep)

    def analyse(logs: list[tuple[str, Log]]) -> "Session":
        return from_logs(logs, prices, names).session(clean(logs[0][1].session_id))

    return Watch(Follower(source, agent, names), PriceTable(prices), analyse, cell, render.joined("keep.js"))


def from_logs(logs: list[tuple[str, Log]], prices: Prices = None, keep: Keep = ()) -> "History":
    """Analyse logs that are already read, each given with its file."""
    from cachelab.read.io.batch import unpacked

    batch = unpacked(*pack(FileResult(file, [log]) for file, log in logs))
    return _history(_merged(batch, [], {}), PriceTable(prices), Options(Scope(None, None, None), keep=keep), Command())


def _merged(
    batch: "Batch",
    places: list[str],
    meant: Mapping[str, bool],
    agent: str | None = None,
    label_order: Sequence[str] = (),
) -> "Tables":
    from cachelab.merge.assemble import assemble
    from cachelab.observe.recorder.join import recorded
    from cachelab.observe.tap.join import with_tap

    calls = recorded(with_tap(batch), label_order)
    tables = calls.added_to(assemble(calls.sessions.batch, meant, agent, label_order, calls.sessions))
    if not tables.headers:
        reasons = [
            f" {file}: {problem}." for file, problem in tables.problems.select("file", "problem").head(3).iter_rows()
        ]
        raise sources.nothing_in(places, "".join(reasons) + (f" Only {agent} logs were asked for." if agent else ""))
    return tables


def _history(
    tables: "Tables",
    prices: PriceTable,
    options: Options,
    command: Command,
    with_subagents: "Callable[[], Tables | None]" = lambda: None,
) -> "History":
    from cachelab.analysis.selection import Selection
    from cachelab.history import History

    return History(Selection.of(tables, prices, options, command), with_subagents)
