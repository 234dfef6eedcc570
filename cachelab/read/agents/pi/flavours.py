"""Tell which of the programs that are built on Pi wrote a log."""

from pathlib import PurePath

from cachelab.read.agents.pi.lines import Line

_FOLDERS = {".omp": "oh-my-pi", ".openclaw": "openclaw"}


def of_file(file: str) -> str | None:
    """Tell the program from the folder that it keeps its logs in, or from the name that it gives an old one."""
    if ".jsonl.reset." in file or ".jsonl.deleted." in file:
        return "openclaw"
    return next((_FOLDERS[part] for part in PurePath(file).parts if part in _FOLDERS), None)


def of_line(record: Line) -> str | None:
    """Tell the program from a line that Pi never writes."""
    if record.type in ("title", "session_init") or (
        record.type == "model_change" and record.model and not record.model_id
    ):
        return "oh-my-pi"
    if record.type == "custom" and (record.custom_type or "").startswith(("model-snapshot", "openclaw")):
        return "openclaw"
    return None
