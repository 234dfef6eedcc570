"""`watch`, which shows the latest log as a `Session` whenever it grows."""

from cachelab.live.follow import Follower
from cachelab.live.watch import Watch
from cachelab.loading import from_logs
from cachelab.model.log import Log
from cachelab.providers.prices import Prices, PriceTable
from cachelab.read.sources import Source
from cachelab.report import render
from cachelab.report.session import cell
from cachelab.session import Session
from cachelab.text.labels import clean


def watch(source: Source = None, *, agent: str | None = None, prices: Prices = None) -> Watch:
    """Show the latest session's status and Cache view in a notebook cell, and keep them current.

    `source`, `agent` and `prices` are as for `load`. Where there is no log yet, it waits for one. Running the cell
    again stops the watcher that it started before.

    >>> handle = watch()  # doctest: +ELLIPSIS
    Waiting. No agent logs in ...
    >>> handle.stop()
    """

    def analyse(logs: list[tuple[str, Log]]) -> Session:
        return from_logs(logs, prices).session(clean(logs[0][1].session_id))

    return Watch(Follower(source, agent), PriceTable(prices), analyse, cell, render.script("keep.js"))
