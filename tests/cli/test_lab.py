import json
from pathlib import Path

import pytest

from cachelab.cli import main

STAND_IN = "import json, os, sys; json.dump([os.environ.get('CACHELAB_SOURCE'), sys.argv[1:]], open('got', 'w'))"


@pytest.fixture(autouse=True)
def jupyter():
    """Stand in for JupyterLab, which Python seeks in the notebooks' folder first."""
    Path("logs").mkdir()
    Path("mine").mkdir()
    Path("mine/jupyterlab.py").write_text(f"{STAND_IN}; sys.exit(7)", encoding="utf-8")


@pytest.mark.parametrize(
    "options", ["--port 8899", "--port=8899", "--no-browser", "--ServerApp.x=y", "--ServerApp.x y -y --ip 127.0.0.1"]
)
def test_jupyters_options_are_passed_on_and_its_exit_code_comes_back(options):
    assert main(f"lab {options} logs --folder mine".split()) == 7
    assert json.loads(Path("mine/got").read_bytes()) == [str(Path("logs").resolve()), options.split()]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("/no/such", "/no/such"),
        ("logs/*.jsonl --no-open", "logs/*.jsonl"),
        ("file:///no/such", "/no/such"),
        ("logs --foldr x", "--foldr"),
        ("--no-opn", "--no-opn"),
        ("--prot=8899", "--prot"),
        ("--no-open --port 8899", "--port"),
    ],
)
def test_a_mistake_is_named_before_anything_is_copied_or_started(words, named, capsys):
    assert main(f"lab {words} --folder mine".split()) == 2
    assert named in capsys.readouterr().err
    assert [path.name for path in Path("mine").iterdir()] == ["jupyterlab.py"]


@pytest.mark.parametrize("source", ["lo*", "memory://logs"])
def test_a_pattern_that_matches_and_a_url_are_taken(source):
    assert main(["lab", source, "--folder", "mine"]) == 7
    assert json.loads(Path("mine/got").read_bytes())[0].endswith(source)
