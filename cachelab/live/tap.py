"""The tap's footer. Installed extensions start this module by its name, so it must stay here."""

from collections.abc import Callable

from cachelab.live.shown import Status
from cachelab.live.status import status_of
from cachelab.live.tail import Tail
from cachelab.model.log import Log
from cachelab.providers.prices import PriceTable
from cachelab.read.agents import pi
from cachelab.store.listings import listing
from cachelab.tap.process import Event, serve


def follow(run: Event) -> Callable[[], Status]:
    """Return a function that gives the current status of a run's session, which Pi may not have saved."""
    tail, table = Tail(run["file"]) if run.get("file") else None, PriceTable(None, listing)

    def status() -> Status:
        if tail:
            tail.update()
        return status_of(tail.logs[0] if tail and tail.logs else Log(pi.DESCRIPTOR.name, run["session"]), table)

    return status


if __name__ == "__main__":
    serve(follow)
