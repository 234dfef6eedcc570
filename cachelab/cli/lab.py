"""The `lab` command."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from cachelab.errors import CachelabError
from cachelab.text.wording import plural

_SOURCE = 'os.environ.get("CACHELAB_SOURCE"'


def lab(source: str | None = None, /, *, folder: Path = Path("cachelab-notebooks"), open: bool = True) -> int:
    """Copy the notebooks to a folder, never overwriting, and open JupyterLab there.

    Parameters
    ----------
    source
        The logs that the notebooks load. By default, every agent's own folder.
    folder
        Where the notebooks go.
    open
        Start JupyterLab. With --no-open, the source is written into the new notebooks instead.
    """
    import subprocess

    from cachelab.store import disk

    package = Path(__file__).parents[1]
    if source and "://" not in source:
        source = str(Path(os.path.expanduser(source)).absolute())  # noqa: PTH111 - pathlib raises for an unknown user
    shipped = package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
    kept = 0
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for notebook in sorted(shipped.glob("*.ipynb")):
            if os.path.lexists(copy := folder / notebook.name):
                kept += 1
            else:
                disk.replace(copy, _notebook(notebook, None if open else source), mode=0o666, durable=False)
    except OSError as error:
        raise CachelabError(f"Cannot copy the notebooks to {folder}: {error.strerror}.") from None
    print(f"The notebooks are in {folder}", flush=True)
    if not open:
        if source and kept:
            print(
                f"Left {plural(kept, 'existing notebook')} unchanged. To load the source in them, "
                "set SOURCE in the first cell, or run this command without --no-open."
            )
        return 0
    chosen = {"CACHELAB_SOURCE": source} if source else {}
    with subprocess.Popen([sys.executable, "-m", "jupyterlab"], cwd=folder, env=os.environ | chosen) as server:
        while server.returncode is None:
            with suppress(KeyboardInterrupt):  # JupyterLab gets Ctrl-C too, and asks before it stops.
                server.wait()
    return server.returncode


def _notebook(shipped: Path, source: str | None) -> bytes:
    """Return a notebook that loads `source` where the environment names none."""
    if source is None:
        return shipped.read_bytes()
    return shipped.read_bytes().replace(_escaped(f"{_SOURCE})"), _escaped(f"{_SOURCE}, {source!r})"))


def _escaped(code: str) -> bytes:
    """Write code as it stands inside a JSON string."""
    return json.dumps(code)[1:-1].encode()
