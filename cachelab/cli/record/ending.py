"""What `cachelab record` says once the program has ended: the breaks of this run, and where its recording is."""

import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cachelab.cli import streams
from cachelab.cli.breaks import told
from cachelab.cli.record.run import Run
from cachelab.model.command import Command

_NO_CALL = (
    "No call was seen. Calls are recorded where the anthropic, openai or google-genai SDK sends them over HTTP, "
    "so not if a mock replaces the SDK's method, or if another environment's Python makes them."
)


def ending(run: Run, lacks: str) -> str:
    """Word the ending. `lacks` says why the recording is not whole."""
    file = Path(run.file)
    kinds = {(is_own, b'"request":' in line) for is_own, line in _lines(run)}
    own, others = (True, True) in kinds, (False, True) in kinds
    if not own:
        if not run.is_named and not others:
            file.unlink(missing_ok=True)
        return f"No call was recorded. {lacks}" if lacks else _NO_CALL
    answer = _of_own_lines(run) if others else _of(file)
    if not lacks and (True, False) in kinds:
        lacks = "The recording lacks calls of a process that the program started, which said why on its stderr."
    shown = str(file.relative_to(run.folder)) if file.is_relative_to(run.folder) else run.file
    is_ambiguous = shown.startswith(("-", "~")) or "=" in shown  # With an option, a home or a label.
    report = Command((run.file if is_ambiguous else shown,)).line("report")
    if others:
        place = f"The recording was added to {shown}, which holds other runs too. For the report on all: {report}"
    else:
        place = f"The recording is in {shown}. For its report: {report}"
    return ("\n\n" if "\n" in answer else "\n").join(filter(None, (answer, lacks, place)))


def _lines(run: Run) -> Iterator[tuple[bool, bytes]]:
    """Give each whole line of the file, and whether it is of this run."""
    if Path(run.file).exists():
        with Path(run.file).open("rb") as lines:
            yield from ((run.name.encode() in line, line) for line in lines if line.endswith(b"}\n"))


def _of_own_lines(run: Run) -> str:
    with tempfile.TemporaryDirectory(prefix="cachelab-") as folder:
        copy = Path(folder, "run.jsonl")
        with copy.open("wb") as stream:
            stream.writelines(line for is_own, line in _lines(run) if is_own)
        return _of(copy)


def _of(file: Path) -> str:
    from cachelab.loading import load

    return told(load(file, cache=False))


def main(run: Run, lacks: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    streams.guard()
    try:
        text = ending(run, lacks)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        text = f"The breaks could not be listed ({reason}). The recording is in {run.file}."
    print(f"cachelab: {text}", file=sys.stderr)


if __name__ == "__main__":
    main(Run.loads(sys.argv[1]), sys.argv[2])
