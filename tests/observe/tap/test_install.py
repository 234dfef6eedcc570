import json
import sys

import pytest

from cachelab import CachelabError
from cachelab.cli.live import install, uninstall
from cachelab.read.io.stamp import stamp


def test_installing_twice_changes_nothing_and_uninstalling_removes_it(home, capsys):
    path = home / ".pi" / "agent" / "extensions" / "cachelab.js"
    install()
    before = stamp(path)
    install()
    assert stamp(path) == before
    assert f"PYTHON = {json.dumps(sys.executable)};" in path.read_text(encoding="utf-8")
    uninstall()
    uninstall()
    assert list(path.parent.iterdir()) == []
    said = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert said == ["Installed", "Unchanged:", "Removed", "Not"]


def test_a_copy_for_another_python_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path))
    install()
    monkeypatch.setattr(sys, "executable", 'C:\\new "one"\\python.exe')
    install()
    assert rb'"C:\\new \"one\"\\python.exe"' in (tmp_path / "extensions" / "cachelab.js").read_bytes()


@pytest.mark.parametrize("command", [install, uninstall])
def test_someone_elses_file_or_a_folder_is_refused_loudly(tmp_path, command):
    path = tmp_path / "cachelab.js"
    path.write_bytes(b"mine")
    with pytest.raises(CachelabError, match="is not cachelab's tap"):
        command(folder=tmp_path)
    assert path.read_bytes() == b"mine"
    path.unlink()
    path.mkdir()
    with pytest.raises(CachelabError, match=r"Cannot \w+ the tap at"):
        command(folder=tmp_path)
