"""Find the line of the user's own code that is behind a call."""

import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath
from types import FrameType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from cachelab.observe.recorder.patches import Method, Patch
from cachelab.text.cleaning import clean

# These run the user's code. A line beyond them only started the whole program, or the whole loop.
_RUNNERS = frozenset(
    {
        "asyncio.events",
        "trio._core._run",
        "runpy",
        "_pytest.runner",
        "unittest.case",
        "multiprocessing.process",
    }
)
MAIN = "__main__"
_POOL = "concurrent.futures.thread"
_NOT_OWN = (
    Path(sysconfig.get_path("stdlib")),
    Path(__file__).parents[2],
)
_LAUNCHERS = (
    Path(sysconfig.get_path("scripts")),
    Path(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))),
)
_INSTALLED = {"site-packages", "dist-packages"}
_TYPED = re.compile(r"<(string|stdin|console|i?python-input)")
_CELL = re.compile(r"<ipython-input-|.*[/\\](ipykernel|xpython)_\d+[/\\]")
_HOME = re.compile(r".*?/(home|Users)/[^/]+(?=/)")


class Place(NamedTuple):
    file: str
    line: int
    module: str
    function: str


# The packages that started a recording are the user's own, even if they are installed. `MAIN` is whichever one runs.
programs: list[str] = []
_origins: WeakKeyDictionary[Any, Place] = WeakKeyDictionary()  # Where each task, and each job of a pool, was made.


def place() -> Place | None:
    """Return the innermost line of the user's. A task or a job that has none takes the line that made it."""
    task = _current_task()
    root = getattr(task.get_coro(), "cr_frame", None) if task else None
    packages = {package_of(vars(sys.modules[MAIN])) if name == MAIN else name for name in programs} - {"", "cachelab"}
    installed = origin = None
    frame: FrameType | None = sys._getframe(1)
    while frame:
        file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        if _is_own(file, module):
            return Place(file, frame.f_lineno, module, frame.f_code.co_name)
        if packages and installed is None and package_of(frame.f_globals) in packages:
            installed = Place(file, frame.f_lineno, _full_name(frame.f_globals), frame.f_code.co_name)
        if frame is root or (module == _POOL and frame.f_code.co_qualname == "_WorkItem.run"):
            origin = _origins.get(task if frame is root else frame.f_locals["self"])
            break
        frame = None if module in _RUNNERS else frame.f_back
    return installed or origin


def _current_task() -> Any:
    try:
        return sys.modules["asyncio"].current_task()
    except (KeyError, AttributeError, RuntimeError):  # It is not imported yet, or no loop runs.
        return None


@lru_cache(maxsize=4096)
def _is_own(file: str, module: str) -> bool:
    if file.startswith("<"):  # Unless it was typed in, it is frozen or generated, as by `%%time`.
        return module == MAIN and bool(_TYPED.match(file))
    path = Path(file)
    is_installed = _INSTALLED.intersection(path.parts) or any(path.is_relative_to(each) for each in _NOT_OWN)
    return not is_installed and path.parent not in _LAUNCHERS


def package_of(namespace: dict[str, Any]) -> str:
    """Return the top package of the module that has these globals. A script has none."""
    return _full_name(namespace).partition(".")[0]


def _full_name(namespace: dict[str, Any]) -> str:
    return str(getattr(namespace.get("__spec__"), "name", ""))


def site(found: Place, folder: PurePath | None, digest: Callable[[str], str]) -> str:
    """Name a place as `file:line`. A notebook's cell goes by its source, which stays the same when it is run again."""
    if _CELL.match(found.file):
        cell = f"cell {digest(''.join(linecache.getlines(found.file)) or found.file)[:6]}"
        name = cell if found.function.startswith("<") else f"{found.function}() in {cell}"
    else:
        name = _file_name(found.file, found.module, folder)
    return f"{clean(name)}:{found.line}"


@lru_cache(maxsize=4096)
def _file_name(file: str, module: str, folder: PurePath | None) -> str:
    """A file outside the working folder, or an installed one, is named from its top package on."""
    path = PurePath(os.path.normpath(folder / file if folder else file))
    if folder and path.is_relative_to(folder) and not _INSTALLED.intersection(path.parts):
        start = len(folder.parts)
    else:
        start = len(path.parts) - module.count(".") - (2 if path.stem == "__init__" else 1)
    homes = [PurePath(found[0])] if (found := _HOME.match(path.as_posix())) else []
    with suppress(RuntimeError):
        homes.append(Path.home())
    private = [len(home.parts) for home in homes if path.is_relative_to(home)]
    return "/".join(path.parts[max(start, *private, int(path.is_absolute()), 0) :])


def _remember(made: Any) -> None:
    with suppress(Exception):  # Then its calls have no site.
        if found := place():
            _origins[made] = found


def _of_tasks(original: Method, _module: ModuleType) -> Method:
    def create_task(*arguments: Any, **options: Any) -> Any:
        task = original(*arguments, **options)
        _remember(task)
        return task

    return create_task


def _of_jobs(original: Method, _module: ModuleType) -> Method:
    def initialize(job: Any, /, *arguments: Any, **options: Any) -> None:
        original(job, *arguments, **options)
        _remember(job)

    return initialize


PATCHES = (
    Patch("asyncio.base_events", "BaseEventLoop", "create_task", _of_tasks),
    Patch(_POOL, "_WorkItem", "__init__", _of_jobs),
)
