"""Keep the hooks in place for as long as any block is open."""

from cachelab.observe.recorder import aiohttp_hooks, exchange, httpx_hooks, sites, unseen
from cachelab.observe.recorder.patches import Patches
from cachelab.observe.recorder.recorder import Recorder, lock

_patches = Patches([*httpx_hooks.PATCHES, *aiohttp_hooks.PATCHES, *unseen.PATCHES, *sites.PATCHES], exchange.miss)


def start(recorder: Recorder, package: str = sites.MAIN) -> None:
    """Open a block. The lines of `package` are sites even if it is installed."""
    with lock, exchange.guarded():
        _patches.check()
        exchange.listening.append(recorder)
        sites.programs.append(package)
        _patches.apply()


def stop(recorder: Recorder, package: str = sites.MAIN) -> None:
    with lock, exchange.guarded():
        _patches.check()
        exchange.listening.remove(recorder)
        sites.programs.remove(package)
        if not exchange.listening:
            _patches.undo()
        if recorder not in exchange.listening:
            exchange.leave(recorder)
