import re
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import cachelab

FOLDER = Path(__file__).parents[1] / "notebooks"
# Each kernel would spend seconds on a grammar that jsonschema can do without. Those in JupyterLab still do.
NO_GRAMMAR = "--IPKernelApp.code_to_run=import sys; sys.modules['rfc3987_syntax'] = None"
each_notebook = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)


def outputs(path):
    if path.stem == "06_api":
        pytest.importorskip("anthropic", reason="needs Anthropic's SDK")
    notebook = NotebookClient(nbformat.read(path, 4), timeout=300, extra_arguments=[NO_GRAMMAR]).execute()
    found = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in found if output.output_type == "error" or "Warning" in output.get("text", "")] == []
    assert "cdn.jsdelivr.net" not in str(found)
    return str(found)


@each_notebook
def test_is_valid_and_stored_without_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.external
@each_notebook
def test_runs_on_the_demo_and_says_so_where_there_are_no_logs(path, monkeypatch):
    monkeypatch.delenv("CACHELAB_SOURCE", raising=False)
    assert "simulated" in outputs(path).lower()


@pytest.mark.external
@each_notebook
@pytest.mark.parametrize(
    ("log", "expected"), [("v1-many-misses", "claude-sonnet-4-5"), ("openai-dangling-parent", "gpt-|not in the log")]
)
def test_runs_on_a_real_log(path, log, expected, shared, monkeypatch):
    monkeypatch.setenv("CACHELAB_SOURCE", str(shared / f"sessions/pi/{log}.jsonl"))
    assert re.search("too few sessions" if path.stem == "05_compare" else expected, outputs(path))


def test_the_program_notebook_says_what_to_install_before_it_does_anything(monkeypatch):
    first = next(cell for cell in nbformat.read(FOLDER / "06_api.ipynb", 4).cells if cell.cell_type == "code")
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(ImportError, match=r"%pip install anthropic$"):
        exec(first.source, {})


@pytest.mark.external
@pytest.mark.parametrize("model", ["claude-opus-4-6", "unpriced"])
def test_the_context_notebook_says_what_a_table_of_usage_cannot_tell(model, monkeypatch):
    rows = (f"s,2026-03-01T10:0{n}:00Z,anthropic,{model},3,{9000 * n},9000,100" for n in range(3))
    header = "session_id,time,provider,model,input,cache_read,cache_write,output"
    Path("usage.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    monkeypatch.setenv("CACHELAB_SOURCE", str(Path("usage.csv").absolute()))
    shown = outputs(FOLDER / "07_context.ipynb")
    assert ("do not show what was sent" in shown, "has a value for git_branch" in shown) == (True, True)


@pytest.mark.external
def test_the_first_notebook_works_in_jupyterlab_with_no_network(lab):
    shutil.copy(FOLDER / "01_session.ipynb", lab.folder)
    lab.page.set_viewport_size({"width": 1280, "height": 6000})  # JupyterLab draws only the cells in view.
    lab.run("01_session.ipynb")
    view = lab.page.locator(".cachelab").first
    second = cachelab.demo().session().trend()["response"][1]
    view.get_by_role("button", name=re.compile(f"^Response {second} of")).click()
    assert f"Event details: response {second} of" in view.locator(".event:visible").inner_text()
    for key, number in (("Enter", second + 1), ("Space", second + 2)):
        lab.page.keyboard.press("Tab")
        lab.page.keyboard.press(key)
        assert f"response {number} of" in view.locator(".event:visible").inner_text()
    assert view.locator("mjx-container, img:visible").count() == 0
    lab.page.locator(".jp-RenderedVegaCommon5 canvas").nth(2).wait_for()

    for theme, paper in (("Dark", "rgb(21, 24, 29)"), ("Light", "rgb(255, 255, 255)")):
        lab.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        lab.page.locator(f"[data-jp-theme-name='JupyterLab {theme}']").wait_for(state="attached")
        assert view.evaluate("view => getComputedStyle(view).backgroundColor") == paper


@pytest.mark.external
def test_the_program_notebook_goes_from_a_break_to_its_test_in_jupyterlab(lab):
    pytest.importorskip("anthropic", reason="needs Anthropic's SDK")
    shutil.copy(FOLDER / "06_api.ipynb", lab.folder)
    lab.page.set_viewport_size({"width": 1280, "height": 9000})
    lab.run("06_api.ipynb")
    before, after = (lab.page.locator(".cachelab:has(header)").nth(n).inner_text() for n in range(2))
    assert re.search(r"(?s)Simulated data.*79 of 100 calls broke.*bot.py:10.*system\[0].*in a time.*bot.py:22", before)
    assert re.search(r"(?s)Simulated data.*No prefix broke in 100 calls", after)
    tested = lab.page.locator(".jp-OutputArea-output", has_text="test_bot.py::").inner_text()
    assert re.search(r"(?s)bot.py:10: system\[0] changed.*\[bot].*1 failed, 1 passed", tested)
    assert lab.page.locator(".cachelab mjx-container").count() == 0
