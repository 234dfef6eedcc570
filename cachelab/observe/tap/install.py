"""Place and remove the tap's extension in Pi's folder."""

import json
import sys
from importlib.resources import files
from pathlib import Path

from cachelab.errors import CachelabError
from cachelab.read.agents import pi

_SIGNATURE = b"// cachelab tap for Pi."


def destination(folder: Path | None = None) -> Path:
    """Return the extension's path in `folder`, by default the one from which Pi loads extensions."""
    try:
        return (folder or pi.home() / "extensions").expanduser().absolute() / "cachelab.js"
    except RuntimeError:
        raise CachelabError("There is no home folder; set PI_CODING_AGENT_DIR or pass --folder") from None


def install(path: Path) -> bool:
    """Write the extension, tied to this Python, and tell whether that changed anything."""
    source = files("cachelab.observe.tap").joinpath("extension.js").read_text(encoding="utf-8")
    wanted = source.replace('PYTHON = "python"', f"PYTHON = {json.dumps(sys.executable)}").encode()
    try:
        if _installed(path) == wanted:
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")  # Pi must never load half a file.
        draft.write_bytes(wanted)
        draft.replace(path)
    except OSError as error:
        raise CachelabError(f"Cannot install the tap at {path}: {error.strerror}") from None
    return True


def uninstall(path: Path) -> bool:
    """Remove the extension, and tell whether it was there."""
    try:
        if _installed(path) is None:
            return False
        path.unlink()
    except OSError as error:
        raise CachelabError(f"Cannot remove the tap at {path}: {error.strerror}") from None
    return True


def _installed(path: Path) -> bytes | None:
    if not path.exists():
        return None
    content = path.read_bytes()
    if not content.startswith(_SIGNATURE):
        raise CachelabError(f"{path} is not cachelab's tap, so it was left alone; move it away first")
    return content
