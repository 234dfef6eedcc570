import json
import subprocess
import sys
from pathlib import Path

import pytest

from cachelab.read import registry
from tests.read import formats


@pytest.mark.parametrize("format", [*registry.LINES, *registry.DOCUMENTS, *registry.DATABASES], ids=lambda f: f.reader)
def test_each_format_names_a_reader_that_exists(format):
    assert callable(format.load())


def test_the_status_line_imports_only_claude_codes_reader():
    Path("log.jsonl").write_bytes(formats.text("claude"))
    code = "import sys; from cachelab.cli import main; main(['status', '--stdin']); print(*sys.modules)"
    passed = json.dumps({"transcript_path": "log.jsonl"}).encode()
    modules = set(
        subprocess.run([sys.executable, "-c", code], input=passed, capture_output=True).stdout.decode().split()
    )
    readers = {each.reader.split(":")[0] for each in (*registry.LINES, *registry.DOCUMENTS)}
    assert readers & modules == {"cachelab.read.agents.claude.reader"}
    assert not {"sqlite3", "polars"} & modules
