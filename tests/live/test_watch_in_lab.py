import re
import shutil
import time

import pytest

from tests.logs import RunningLog

pytestmark = pytest.mark.external


def test_watch_picks_up_an_appended_response_and_leaves_the_kernel_free(lab):
    log = RunningLog(lab.folder / "log.jsonl")
    log.respond(100, 900, 0)
    lab.write("live.ipynb", "import cachelab\nhandle = cachelab.watch('log.jsonl')", "print('free', 6 * 7)")
    lab.run("live.ipynb")
    lab.page.get_by_text("free 42").wait_for()
    outputs = lab.page.locator(".jp-OutputArea").first.locator(".jp-OutputArea-output")
    assert "◆ 90% ◇ 90%" in outputs.first.inner_text()

    log.respond(750, 250, 0)
    outputs.first.get_by_text("◇ 25%").wait_for()
    outputs.last.get_by_text("57.5%").first.wait_for()
    assert outputs.count() == 2
    assert "Live" in outputs.first.inner_text()


def test_open_details_and_the_focus_stay_while_the_log_grows_and_a_cell_has_one_watcher(lab):
    log = RunningLog(lab.folder / "log.jsonl")
    log.respond(100, 900, 0)
    count = "import threading\nprint('watchers', sum(t.name == 'cachelab.watch' for t in threading.enumerate()))"
    lab.write("live.ipynb", "import cachelab\nhandle = cachelab.watch('log.jsonl')", count)
    page = lab.page
    page.set_viewport_size({"width": 1280, "height": 2000})
    lab.run("live.ipynb")
    page.get_by_text("watchers 1").wait_for()
    lab.command("notebook:run-all-cells")
    page.locator(".jp-InputPrompt", has_text="[4]").wait_for()
    assert page.get_by_text("watchers 1").is_visible()

    page.get_by_text("◇ 90%").click()
    page.get_by_role("button", name="Response 1 of 1").click()
    log.respond(750, 250, 0)
    page.get_by_role("button", name="Response 2 of 2").wait_for()
    assert "response 1 of 2" in page.locator(".event:visible").inner_text()
    assert page.evaluate("document.activeElement.ariaLabel").startswith("Response 1 of 2")
    assert page.get_by_text("Whole session").is_visible()


def test_a_countdown_shows_only_while_updates_arrive(lab):
    log = RunningLog(lab.folder / "log.jsonl", start=round(time.time() * 1000))
    log.respond(100, 0, 9000, provider="anthropic", model="claude-sonnet-4-5")
    lab.write("live.ipynb", "import cachelab\nhandle = cachelab.watch('log.jsonl')", "handle.stop()")
    page, line = lab.page, lab.page.locator(".cachelab-status")

    def start():
        page.locator(".jp-InputPrompt").first.click()
        lab.command("notebook:run-cell-and-select-next")
        line.get_by_text(re.compile(r"◷ \d:\d\d")).wait_for()
        assert "Stopped" not in line.inner_text()

    def is_stopped():
        text = line.inner_text()
        return "Stopped" in text and "◆ 0%" in text and not re.search("◷|left of|Live", text)

    lab.open("live.ipynb")
    start()
    lab.command("docmanager:save")
    shutil.copy(lab.folder / "live.ipynb", lab.folder / "saved.ipynb")
    lab.open("live.ipynb")
    assert is_stopped()

    start()
    lab.command("notebook:run-cell")
    page.locator(".jp-InputPrompt", has_text="[3]").wait_for()
    line.get_by_text("Stopped").wait_for()
    assert is_stopped()

    start()
    line.get_by_text("◆ 0%").click()
    line.get_by_text("left of a lifetime").wait_for()
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    line.get_by_text("Stopped").wait_for()
    assert is_stopped()

    untrusted = (lab.folder / "saved.ipynb").read_text(encoding="utf-8").replace("handle.stop()", "pass")
    (lab.folder / "saved.ipynb").write_text(untrusted, encoding="utf-8")
    lab.open("saved.ipynb")
    assert is_stopped()
