"""What the processes of one `cachelab record` tell each other, through the environment."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

VARIABLE = "CACHELAB_RECORD"


class Run(NamedTuple):
    name: str  # Each of its calls has this, so the ending finds them in a file that others share.
    file: str
    is_named: bool  # The user chose the file's name.
    folder: str  # The working folder at the start.
    modules: str  # The folder of the program's own modules.
    pid: int  # Of the process that gives the ending.

    def dumps(self) -> str:
        return json.dumps(self)

    @classmethod
    def loads(cls, text: str) -> "Run":
        return cls(*json.loads(text))

    def end(self, environment: dict[str, str], lacks: str = "") -> None:
        """Print the ending from a fresh Python, which nothing that the program did can upset.

        `lacks` says why the recording is not whole.
        """
        command = [sys.executable, "-P", "-m", "cachelab.cli.record.ending", self.dumps(), lacks]
        plain = {name: value for name, value in environment.items() if not name.startswith(VARIABLE)}
        folder = self.folder if os.path.isdir(self.folder) else None  # noqa: PTH112
        with suppress(Exception, KeyboardInterrupt):
            subprocess.run(command, env=plain, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
