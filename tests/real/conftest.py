import shutil
import threading

import pytest

from tests.real import llama
from tests.real.stand_in import Provider


@pytest.fixture
def provider():
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def server(shared, tmp_path_factory):
    """llama.cpp's server."""
    if not shutil.which("llama-server"):
        pytest.skip("needs llama-server on the path, from conda-forge's llama.cpp")
    for name in ("gguf", "anthropic", "openai"):
        pytest.importorskip(name)
    with llama.serve(shared, tmp_path_factory.mktemp("llama")) as running:
        yield running
