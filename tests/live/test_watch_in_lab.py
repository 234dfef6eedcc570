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
