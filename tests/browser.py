"""Fixtures for a real Chromium and a real JupyterLab."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlive the module."""
    api = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        no_dns = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[no_dns])


@pytest.fixture
def page(browser):
    """A tab with a touch screen. A request for anything but a file or loopback is stopped and fails the test."""
    outside = []

    def stop(route):
        outside.append(route.request.url)
        route.abort()

    with browser.new_context(has_touch=True, viewport={"width": 1280, "height": 800}) as context:
        context.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), stop)
        context.set_default_timeout(60_000)
        yield context.new_page()
    assert outside == []


@dataclass
class Lab:
    """A JupyterLab that serves `folder`, and the tab that shows it."""

    page: object
    folder: Path
    url: str
    token: str

    def write(self, name, *cells):
        """Write a notebook of code cells."""
        import nbformat.v4 as v4

        notebook = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        (self.folder / name).write_text(v4.writes(notebook), encoding="utf-8")

    def open(self, name):
        """Open a notebook and wait for its kernel. In a used workspace, the notebook before it would show first."""
        self.page.goto(f"{self.url}lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={self.token}")
        self.page.get_by_text("(ipykernel) | Idle").wait_for()

    def command(self, name, **arguments):
        """Run a JupyterLab command to its end, such as `apputils:change-theme`."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def run(self, name):
        """Open a notebook and run all its cells."""
        self.open(name)
        self.command("notebook:run-all-cells")


@pytest.fixture
def lab(page, home, tmp_path):
    """Start JupyterLab on loopback. Its kernels inherit this test's environment."""
    folder, runtime, token = tmp_path / "lab", tmp_path / "runtime", secrets.token_hex()
    folder.mkdir()
    no_news = home / ".jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    no_news.parent.mkdir(parents=True)
    no_news.write_text('{"fetchNews": "false"}', encoding="utf-8")
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *("--expose-app-in-browser", "--LabApp.extension_manager=readonly"),
    ]
    environment = os.environ | {"JUPYTER_RUNTIME_DIR": str(runtime), "JUPYTER_TOKEN": token}
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        try:
            deadline = time.monotonic() + 90
            while not list(runtime.glob("jpserver-*-open.html")):  # Written after the file with the address.
                assert server.poll() is None, "JupyterLab stopped"
                assert time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            address = json.loads(next(runtime.glob("jpserver-*.json")).read_text(encoding="utf-8"))
            yield Lab(page, folder, address["url"], token)
            page.close()
        finally:
            server.terminate()
