"""The line of the user's code behind a call."""

import asyncio
import importlib
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePath

import pytest

import cachelab
from cachelab.observe.recorder import sites
from tests.observe.recorder.calls import body_of, run, written
from tests.programs import Provider

SDK = f"""
import asyncio
from cachelab.observe.recorder import endpoints, exchange

def call():
    exchange.begin(endpoints.endpoint("", "/chat/completions"), {json.dumps(body_of()).encode()}).end("left")

async def later():
    await asyncio.sleep(0)
    call()

async def in_a_task():
    await asyncio.create_task(later())
"""


@pytest.fixture
def sdk(monkeypatch):
    folder = Path("env/site-packages").absolute()
    folder.mkdir(parents=True)
    (folder / "an_sdk.py").write_text(SDK)
    monkeypatch.syspath_prepend(folder)
    yield importlib.import_module("an_sdk")
    del sys.modules["an_sdk"]


def here():
    """The working folder is elsewhere, so this file is named from its package on."""
    return f"tests/observe/recorder/test_sites.py:{sys._getframe(1).f_lineno}"


def sites_of(recording):
    return [call.request.site for call in written(recording)]


def test_tasks_and_jobs_take_the_line_that_made_them(sdk):
    expected = []

    async def main():
        await sdk.later(), expected.append(here())
        await asyncio.gather(sdk.later(), sdk.in_a_task()), expected.extend([here()] * 2)
        await asyncio.to_thread(sdk.call), expected.append(here())

    with ThreadPoolExecutor(1) as pool, cachelab.record() as recording:
        sdk.call(), expected.append(here())
        asyncio.run(main())
        pool.submit(sdk.call).result(), expected.append(here())
        list(pool.map(lambda _: sdk.call(), [1])), expected.append(here())
        pool.submit(sdk.call).result(), expected.append(here())
    assert sites_of(recording) == expected


def test_a_call_that_no_line_is_known_for_has_no_site(sdk):
    async def main():
        early = asyncio.create_task(sdk.later())
        with cachelab.record() as recording:
            asyncio.get_running_loop().call_soon(sdk.call)
            await early
            thread = threading.Thread(target=sdk.call)
            thread.start()
            thread.join()
        return recording

    assert sites_of(asyncio.run(main())) == [None] * 3


@pytest.mark.parametrize(
    ("file", "module", "folder", "expected"),
    [
        ("/home/ann/app/src/bot/ask.py", "bot.ask", "/home/ann/app", "src/bot/ask.py"),
        ("/home/ann/app/src/bot/ask.py", "bot.ask", "/tmp", "bot/ask.py"),
        ("/home/ann/app/bot/__init__.py", "bot", None, "bot/__init__.py"),
        ("/home/ann/app/main.py", "__main__", "/", "app/main.py"),
        ("/mnt/c/Users/ann/main.py", "Users.ann.main", "/tmp", "main.py"),
        ("/app/.venv/lib/site-packages/bot/ask.py", "bot.ask", "/app", "bot/ask.py"),
        ("/main.py", "a.b.c", "/tmp", "main.py"),
        ("tests/../src/main.py", "__main__", "/app", "src/main.py"),
        ("../../home/ann/main.py", "__main__", "/app", "main.py"),
        ("<string>", "__main__", "/app", "<string>"),
    ],
)
def test_a_files_name(file, module, folder, expected):
    assert sites.site(sites.Place(file, 3, module, "ask"), folder and PurePath(folder), str) == f"{expected}:3"


def test_a_home_folder_of_any_name_is_left_out(home):
    assert sites.site(sites.Place(str(home / "main.py"), 3, "__main__", "ask"), home.parent, str) == "main.py:3"


@pytest.mark.usefixtures("sdk")
def test_an_installed_program_that_records_itself_has_sites():
    Path("env/site-packages/bot").mkdir()
    Path("env/site-packages/bot/__main__.py").write_text(
        "import an_sdk, cachelab\nwith cachelab.record('calls.jsonl'):\n    an_sdk.call()\n"
    )
    program = (
        "import runpy; sys.path.append(os.path.abspath('env/site-packages')); runpy.run_module('bot', {}, '__main__')"
    )
    assert run(program) == (0, "", "")
    assert sites_of(Path("calls.jsonl")) == ["bot/__main__.py:3"]


@pytest.mark.usefixtures("sdk")
def test_a_cell_keeps_its_name_when_it_is_run_again():
    code, _, errors = run("""
        import warnings; warnings.simplefilter("ignore")
        from IPython.core.interactiveshell import InteractiveShell
        sys.path.append(os.path.abspath("env/site-packages"))
        cells = ["import an_sdk\\ndef ask():\\n    an_sdk.call()", "1\\nan_sdk.call()", "ask()", "1\\nan_sdk.call()"]
        shell = InteractiveShell()
        with cachelab.record("calls.jsonl"):
            for cell in [*cells, "2\\nan_sdk.call()", "%%time\\nan_sdk.call()"]:
                shell.run_cell(cell, store_history=True)
    """)
    first, function, again, other, timed = sites_of(Path("calls.jsonl"))
    assert (code, errors) == (0, "")
    assert (first[:5], first[11:], function[:14], function[20:]) == ("cell ", ":2", "ask() in cell ", ":3")
    assert first == again != other
    assert (timed[:5], timed[11:]) == ("cell ", ":1")


@pytest.mark.external
def test_sites_through_pydantic_ai():
    pydantic_ai = pytest.importorskip("pydantic_ai")
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = Provider({"name": "look", "input": {}}).openai(asynchronous=True)
    agent = pydantic_ai.Agent(OpenAIChatModel("mock", provider=OpenAIProvider(openai_client=client)))
    agent.tool_plain(name="look")(lambda: "Nothing.")
    expected = []

    async def main():
        await agent.run("Hello"), expected.append(here())
        await asyncio.gather(agent.run("One"), agent.run("Two")), expected.extend([here()] * 2)
        async with expected.append(here()) or agent.run_stream("Hello") as streamed:
            await streamed.get_output()

    with cachelab.record() as recording, asyncio.Runner() as runner:
        runner.get_loop()
        agent.run_sync("Hello"), expected.extend([here()] * 2)
        runner.run(main())
    assert sites_of(recording) == expected
