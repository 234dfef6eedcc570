"""The process that the tap starts, which also words the footer."""

from collections.abc import Callable

from cachelab.live.outlook import Announced
from cachelab.live.shown import Status
from cachelab.live.status import status_of
from cachelab.model.log import Log
from cachelab.observe.tap.process import Event, serve
from cachelab.providers.prices import PriceTable
from cachelab.read.agents import pi
from cachelab.store.index.listings import listing
from cachelab.store.index.tail import Tail


def follow(run: Event) -> Callable[[Event], Status]:
    """Return a function that gives the current status of a run's session, which Pi may not have saved."""
    tail, table = Tail(run["file"]) if run.get("file") else None, PriceTable(None, listing)

    def status(selected: Event) -> Status:
        if tail:
            tail.update()
        log = tail.logs[0] if tail and tail.logs else Log(pi.DESCRIPTOR.name, run["session"])
        announced = Announced(selected.get("provider"), selected.get("model"), selected.get("context_window"))
        return status_of(log, table, announced=announced)

    return status


if __name__ == "__main__":
    serve(follow)
