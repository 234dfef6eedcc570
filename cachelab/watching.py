"""`watch`, which shows the latest log as a `Session` whenever it grows."""

from cachelab.live.follow import Follower
from cachelab.live.watch import Bundle, Watch
from cachelab.loading import from_logs
from cachelab.model.log import Log
from cachelab.providers.prices import Prices, PriceTable
from cachelab.read.sources import Source


def watch(source: Source = None, *, agent: str | None = None, prices: Prices = None) -> Watch:
    """Show the latest session's status and Cache view in a notebook cell, and keep them current.

    `source`, `agent` and `prices` are as for `load`. Where there is no log yet, it waits for one.

    >>> handle = watch()  # doctest: +ELLIPSIS
    Waiting. No agent logs in ...
    >>> handle.stop()
    """

    def render(file: str, log: Log) -> Bundle:
        session = from_logs(file, [log], prices).session()
        return {"text/plain": repr(session), "text/html": session._repr_html_()}

    return Watch(Follower(source, agent), PriceTable(prices), render)
