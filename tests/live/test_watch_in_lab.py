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
    assert "Last updated" in outputs.first.inner_text()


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
