"""Follow docs/programs.md from the program to its fix and its test."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs/programs.md").read_text(encoding="utf-8")


def fenced(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def run(command):
    return subprocess.run([sys.executable, "-m", *shlex.split(command)], capture_output=True, text=True)


def without_offset(text):
    return re.sub(r"offset \d+", "offset", text)


@pytest.mark.external
def test_the_steps_give_what_the_page_says():
    pytest.importorskip("anthropic")
    program, block, fix, test = fenced("py")
    before, after, compare = "".join(fenced("sh")).splitlines()
    Path("app.py").write_text(program)
    Path("block.py").write_text(f"{block}\nprint(history.breaks['part'].item())")
    Path("test_app.py").write_text(test)
    assert without_offset(run(before).stderr) == without_offset(fenced("text")[0])
    assert run("block").stdout == "system[0]\n"
    assert "app.py:13: system[0] changed" in run("pytest test_app.py").stdout

    Path("app.py").write_text(program.replace("if __name__", f"{fix}\n\nif __name__"))
    assert run(after).stderr.startswith("cachelab: No breaks in 20 calls")
    assert re.search(r"after .* 9\d(\.\d+)?%", run(compare).stdout)
    assert run("pytest test_app.py").returncode == 0
