"""Read the command line of `cachelab record`, and launch the program."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cachelab.cli.record.run import VARIABLE, Run
from cachelab.errors import CachelabError


@dataclass(frozen=True)
class Program:
    """A program that is ready to be recorded."""

    words: tuple[str, ...]  # What Python is given before the program's arguments.
    modules: Path
    output: str | None

    def run(self, arguments: list[str], *, replace: bool) -> int:
        """Run it. Where it can `replace` this process, signals and exit codes need no passing on."""
        file = _file(self.output)
        is_named = self.output is not None and file == Path(self.output).expanduser().absolute()
        run = Run(os.urandom(8).hex(), str(file), is_named, str(Path.cwd()), str(self.modules), os.getpid())
        path = os.pathsep.join(filter(None, (str(Path(__file__).with_name("boot")), os.environ.get("PYTHONPATH"))))
        environment = {**os.environ, "PYTHONPATH": path, VARIABLE: run.dumps(), f"{VARIABLE}_PREFIX": sys.prefix}
        command = [sys.executable, *self.words, *arguments]
        if replace and os.name == "posix":
            os.execve(sys.executable, command, environment)
        with subprocess.Popen(command, env=environment) as process:
            while process.returncode is None:
                with suppress(KeyboardInterrupt):  # The terminal sends it to the program too, which decides.
                    process.wait()
        run.end(dict(os.environ))
        return process.returncode


def record(
    program: str,
    /,
    *,
    module: Annotated[bool, Parameter(name="-m", negative=(), show_default=False)] = False,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
) -> Program:
    """Run a Python program, record its calls to models, and say where their prefix broke.

    Options go first, since all that follows the program is its own: `cachelab record -o run.jsonl app.py --verbose`.
    Its output and exit code stay as they are, and the breaks follow on stderr.

    Parameters
    ----------
    program
        A script, or a folder with a `__main__.py`.
    module
        The program is a module, as with `python -m`.
    output
        A file to write or add to, or a folder that gets a new file. By default, a new file in cachelab's data folder.
    """
    if module:
        return Program(("-m", program), Path.cwd(), output)
    if not os.path.exists(program):  # noqa: PTH110
        raise CachelabError(
            f"There is no file {program!r}. Use `cachelab record app.py` for a script, "
            "and `cachelab record -m pytest` for a module."
        )
    path = Path(program).resolve()
    return Program(("--", program) if program[0] == "-" else (program,), path if path.is_dir() else path.parent, output)


def split(words: list[str]) -> tuple[list[str], list[str]]:
    """Part our words, which end with the program, from its arguments.

    >>> split(["record", "-o", "run.jsonl", "-m", "app", "-o", "--help"])
    (['record', '-o', 'run.jsonl', '-m', 'app'], ['-o', '--help'])
    """
    at = 1
    while at < len(words) and words[at].startswith("-") and words[at] != "--":
        at += 2 if words[at] in ("-o", "--output") else 1
    at += 2 if words[at : at + 1] == ["--"] else 1
    return words[:at], words[at:]


def _file(output: str | None) -> Path:
    from cachelab.observe.folder import data_folder
    from cachelab.observe.recorder.file import chosen

    if output is None:
        with suppress(CachelabError, OSError, RuntimeError):  # A container may have no home to write in.
            return chosen(f"{data_folder() / 'recordings'}{os.sep}")
    try:
        return chosen(tempfile.gettempdir() if output is None else output)
    except OSError as error:
        raise CachelabError(f"Cannot record: {error.strerror}. Choose another place with -o.") from None
