"""See how well a coding agent's prompt cache works, where it broke, why, and what that cost.

PYTEST_DONT_REWRITE, or pytest would warn wherever this package is imported before its plugin is.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from cachelab.errors import CachelabError, NoLogsError

if TYPE_CHECKING:
    from cachelab.history import History
    from cachelab.loading import demo, load, watch
    from cachelab.observe.prefix.tracker import PrefixTracker
    from cachelab.recording import Recording, conversation, record
    from cachelab.report.export import save_chart
    from cachelab.report.frame import show
    from cachelab.session import Session

__all__ = [
    "CachelabError",
    "History",
    "NoLogsError",
    "PrefixTracker",
    "Recording",
    "Session",
    "conversation",
    "demo",
    "load",
    "record",
    "save_chart",
    "show",
    "watch",
]

# Names load on first use, so that reader processes and the command line start without Polars.
_MODULES = {
    "History": "history",
    "PrefixTracker": "observe.prefix.tracker",
    "Recording": "recording",
    "Session": "session",
    "conversation": "recording",
    "demo": "loading",
    "load": "loading",
    "record": "recording",
    "save_chart": "report.export",
    "show": "report.frame",
    "watch": "loading",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'cachelab' has no attribute {name!r}")
    return getattr(import_module(f"cachelab.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
