"""Record from within one of the program's processes, before its first line runs."""

import atexit
import os
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from cachelab.cli.record.run import VARIABLE, Run
from cachelab.model.recording import Lack
from cachelab.observe.recorder import hooks
from cachelab.observe.recorder.recorder import Recorder


class _OfProgram(Recorder):
    """Where the program has taken over `sys.stderr`, as pytest does, the ending says why calls are lacking."""

    def __init__(self, run: Run) -> None:
        self.run, self.unsaid = run, list[str]()
        super().__init__(run.file, run=run.name)
        self.folder = Path(run.folder)

    def miss(self, reason: str, lacks: Lack = "passed_by") -> None:
        self.is_quiet = os.getpid() == self.run.pid and sys.stderr is not sys.__stderr__
        if self.is_quiet and reason not in self.missed:
            self.unsaid.append(reason)
        super().miss(reason, lacks)

    def lacks(self) -> str:
        if self.calls and not Path(self.run.file).exists():
            return "The recording was removed while the program ran."
        return " ".join(self.unsaid) or ("The recording lacks calls, as said above." if self.missed else "")


def start(before: set[str]) -> None:
    """Start recording. `before` names the modules that Python had loaded without us."""
    run = Run.loads(os.environ[VARIABLE])
    try:
        recorder = _OfProgram(run)
        hooks.start(recorder)
        atexit.register(_finish, recorder, dict(os.environ))  # The first to register runs last.
    finally:
        _give_way(sys.modules.keys() - before, run.modules)


def _give_way(ours: set[str], folder: str) -> None:
    """Let the program import its own `secrets.py` or `random.py`, though we have loaded modules of those names."""
    for top in {name for name in ours if "." not in name}:
        loaded, own = getattr(sys.modules[top], "__spec__", None), PathFinder.find_spec(top, [folder])
        if loaded and loaded.has_location and own and own.origin not in (None, loaded.origin):
            for name in ours:
                if name.partition(".")[0] == top:
                    del sys.modules[name]


def _finish(recorder: _OfProgram, environment: dict[str, str]) -> None:
    hooks.stop(recorder)
    if os.getpid() == recorder.run.pid:
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        recorder.run.end(environment, recorder.lacks())
