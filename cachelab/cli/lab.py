"""The `lab` command."""

import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from cachelab.errors import CachelabError
from cachelab.text.cleaning import printable
from cachelab.text.wording import plural

_SOURCE = 'os.environ.get("CACHELAB_SOURCE"'
_OURS = ("--folder", "--open", "--no-open", "--help", "-h", "--version")  # These need no slow import of Jupyter.
_TRAIT = re.compile(r"--[A-Z]\w*(\.\w+)+")


def lab(source: str | None = None, /, *, folder: Path = Path("cachelab-notebooks"), open: bool = True) -> "Lab":
    """Copy the notebooks to a folder, never overwriting, and open JupyterLab there.

    JupyterLab's own options are passed on to it, such as --port 8899, --no-browser or --ServerApp.ip=127.0.0.1.

    Parameters
    ----------
    source
        The logs that the notebooks load. By default, every agent's own folder.
    folder
        Where the notebooks go.
    open
        Start JupyterLab. With --no-open, the source is written into the new notebooks instead.
    """
    return Lab(source and _checked(source), folder, open)


@dataclass(frozen=True)
class Lab:
    """What `lab` was asked for. It runs once the parser is done, with the words that are Jupyter's."""

    source: str | None
    folder: Path
    opens: bool

    def run(self, arguments: list[str]) -> int:
        """Return JupyterLab's exit code, or for a signal the one that a shell would give."""
        import subprocess

        if arguments and not self.opens:
            raise CachelabError(f"{arguments[0]} is for JupyterLab, which --no-open does not start.")
        self._copy()
        if not self.opens:
            return 0
        environment = os.environ | ({"CACHELAB_SOURCE": self.source} if self.source else {})
        command = [sys.executable, "-m", "jupyterlab", *arguments]
        with subprocess.Popen(command, cwd=self.folder, env=environment) as server:
            while server.returncode is None:
                with suppress(KeyboardInterrupt):  # JupyterLab gets Ctrl-C too, and asks before it stops.
                    server.wait()
        return server.returncode if server.returncode >= 0 else 128 - server.returncode

    def _copy(self) -> None:
        from cachelab.store import disk

        package, written, kept = Path(__file__).parents[1], None if self.opens else self.source, 0
        shipped = package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            for notebook in sorted(shipped.glob("*.ipynb")):
                if os.path.lexists(copy := self.folder / notebook.name):
                    kept += 1
                else:
                    disk.replace(copy, _notebook(notebook, written), mode=0o666, durable=False)
        except OSError as error:
            raise CachelabError(f"Cannot copy the notebooks to {self.folder}: {error.strerror}.") from None
        print(f"The notebooks are in {self.folder}", flush=True)
        if written and kept:
            print(
                f"Left {plural(kept, 'existing notebook')} unchanged. To load the source in them, "
                "set SOURCE in the first cell, or run this command without --no-open."
            )


def split(words: list[str]) -> tuple[list[str], list[str]]:
    """Part our words from Jupyter's options. What Jupyter does not know stays ours, since it would only warn.

    >>> split(["lab", "--port", "8899", "logs", "--no-browser", "--foldr", "x"])
    (['lab', 'logs', '--foldr', 'x'], ['--port', '8899', '--no-browser'])
    """
    ours: list[str] = []
    theirs: list[str] = []
    rest = iter(words)
    for word in rest:
        name, has_value, _ = word.partition("=")
        if word == "--":
            ours += [word, *rest]
        elif not word.startswith("-") or name in _OURS or (values := _values(name)) is None:
            ours.append(word)
        else:
            theirs += [word, *islice(rest, 0 if has_value else values)]
    return ours, theirs


def _values(option: str) -> int | None:
    """Count the values that an option of Jupyter's takes. Any other gives None."""
    if _TRAIT.fullmatch(option):
        return 1
    from jupyter_server.serverapp import ServerApp
    from jupyterlab.labapp import LabApp

    name, apps = option.lstrip("-"), (ServerApp(), LabApp())
    if any(name in app.flags for app in apps):
        return 0
    return 1 if any(name in app.aliases for app in apps) else None


def _checked(source: str) -> str:
    """Name a source so that it holds in the notebooks' folder. A remote one is first opened there."""
    from cachelab.read.io.finding import absolute, matches

    place = absolute(source)
    if "://" in place:
        return source
    if not matches(place):
        raise CachelabError(f"No file or folder matches {printable(source)}.")
    return place


def _notebook(shipped: Path, source: str | None) -> bytes:
    """Return a notebook that loads `source` where the environment names none."""
    if source is None:
        return shipped.read_bytes()
    return shipped.read_bytes().replace(_escaped(f"{_SOURCE})"), _escaped(f"{_SOURCE}, {source!r})"))


def _escaped(code: str) -> bytes:
    """Write code as it stands inside a JSON string."""
    return json.dumps(code)[1:-1].encode()
