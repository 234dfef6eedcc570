"""What `cachelab record` says once the program has ended: the breaks of this run, and where its recording is."""

import os
import signal
import sys
import tempfile
from pathlib import Path

from cachelab.cli import streams
from cachelab.cli.breaks import told
from cachelab.cli.record.run import Run
from cachelab.model.command import Command

_NO_CALL = (
    "No call was seen. Calls are recorded where the anthropic, openai or google-genai SDK sends them over HTTP, "
    "so not if a mock replaces the SDK's method, or if another environment's Python makes them."
)


def ending(run: Run, is_whole: bool) -> str:
    """Word the ending. A recording that is not whole has said why already."""
    file = Path(run.file)
    with tempfile.TemporaryDirectory(prefix="cachelab-") as folder:
        own = Path(folder, "run.jsonl")
        calls, others = _copy(run, own) if file.exists() else (0, 0)
        if not calls:
            if not run.is_named and not others:
                file.unlink(missing_ok=True)
            return _NO_CALL if is_whole else "No call was recorded."
        from cachelab.loading import load

        answer = told(load(own, cache=False))
    lacks = "" if is_whole else " It lacks calls, as said above."
    shown = str(file.relative_to(run.folder)) if file.is_relative_to(run.folder) else run.file
    report = Command((shown if shown[0].isalnum() and "=" not in shown else os.path.join(".", shown),)).line("report")  # noqa: PTH118
    place = f"was added to {shown}, which holds other runs too" if others else f"is in {shown}"
    gap = "\n" * (1 + ("\n" in answer))
    return f"{answer}{gap}The recording {place}.{lacks} For {'the report on all' if others else 'its report'}: {report}"


def _copy(run: Run, to: Path) -> tuple[int, int]:
    """Copy the run's lines. Count them, and those of other runs."""
    calls = others = 0
    with Path(run.file).open("rb") as lines, to.open("wb") as copy:
        for line in lines:
            if run.name.encode() in line:
                copy.write(line)
                calls += 1
            else:
                others += line.endswith(b"}\n")
    return calls, others


def main(run: Run, is_whole: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    streams.guard()
    try:
        text = ending(run, is_whole)
    except Exception as error:
        text = f"The breaks could not be listed ({type(error).__name__}: {error}). The recording is in {run.file}."
    print(f"cachelab: {text}", file=sys.stderr)


if __name__ == "__main__":
    main(Run.loads(sys.argv[1]), bool(sys.argv[2]))
