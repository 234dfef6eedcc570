"""The fixture `prompt_cache`, in a user's own pytest run."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from cachelab.text.breaks import cure
from tests.cli.calling import SITE, write

SUITE = """
import asyncio, shutil, unittest
import pytest
from calling import broken, send, whole

def test_whole(prompt_cache):
    whole()
def test_one_call(prompt_cache):
    send()
def test_no_breakpoint(prompt_cache):
    send(cached=False), send(cached=False)
def test_broken(prompt_cache):
    broken(), broken()
def test_no_call(prompt_cache):
    pass
def test_stopped(prompt_cache):
    send()
    shutil.rmtree(prompt_cache._recording.path.parent)
    send()
def test_own_failure(prompt_cache):
    broken()
    assert 1 == 2
def test_skip(prompt_cache):
    pytest.skip()
@pytest.mark.xfail(strict=True)
def test_xfail(prompt_cache):
    broken()
def test_asked_for_late(request):
    request.getfixturevalue("prompt_cache")
    broken()
def test_without_the_fixture():
    broken()

@pytest.fixture
def earlier():
    send("It is 09:00:00.")
def test_a_fixtures_call(earlier, prompt_cache):
    send("It is 09:00:01.")
@pytest.fixture(scope="module")
def wider():
    broken()
def test_a_wider_fixture(wider, prompt_cache):
    whole()
class TestOwnFixture:
    @pytest.fixture
    def prompt_cache(self):
        return {}
    def test_own_fixture(self, prompt_cache):
        broken()

@pytest.mark.usefixtures("prompt_cache")
class TestUnit(unittest.IsolatedAsyncioTestCase):
    async def test_unit_broken(self):
        await asyncio.to_thread(broken)
    def test_unit_whole(self):
        whole()
    def test_unit_failure(self):
        self.assertEqual(1, 2)
    def test_unit_skip(self):
        self.skipTest("Not now")

@pytest.mark.parametrize("given", ALLOWED + NOT_ALLOWED + MISTYPED, ids=str)
def test_allow(prompt_cache, given):
    broken()
    prompt_cache.allow(**given)
def test_allow_a_setting(prompt_cache):
    prompt_cache.allow(part="model")
    send(), send(model="other")
def test_inside_a_block(prompt_cache):
    with prompt_cache.allow():
        broken()
def test_after_a_block(prompt_cache):
    with prompt_cache.allow():
        broken()
    broken()
def test_text(prompt_cache):
    send("It is 10:00:01. SHOWN"), send("It is 10:00:02. SHOWN")
    prompt_cache.show_text()
def test_frames(prompt_cache):
    prompt_cache.allow()
    broken()
    assert (prompt_cache.breaks["offset"].to_list(), prompt_cache.history.requests.height) == ([13], 2)
"""
ALLOWED = [{}, {"part": "system"}, {"part": "system[0]", "change": "text_changed"}, {"site": "calling.py"}]
ALLOWED += [{"site": SITE}]
NOT_ALLOWED = [{"part": "system[1]"}, {"part": "system", "change": "added"}, {"site": "ling.py"}, {"site": SITE[:-1]}]
MISTYPED = [{"part": "sytem"}, {"part": "system[a]"}, {"change": "changed"}, {"site": 12}, {"site": "app"}]


def run_pytest(*options):
    words = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-W", "error", *options]
    return subprocess.run(words, capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Run the suite once, and give each test's outcome and message, the terminal's text, and the folder."""
    folder = tmp_path_factory.mktemp("suite")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("CACHELAB_DATA_DIR", str(folder / "data"))
        patch.setenv("CACHELAB_CACHE_DIR", str(folder / "cache"))
        write({"test_app.py": f"{ALLOWED = }\n{NOT_ALLOWED = }\n{MISTYPED = }\n{SUITE}"})
        done = run_pytest("--junit-xml=out.xml", "--showlocals")
    results = {
        case.get("name").removeprefix("test_"): ([each.tag for each in case], "".join(case.itertext()))
        for case in ElementTree.parse(folder / "out.xml").iter("testcase")
    }
    return results, done.stdout, folder


PASSING = (
    "whole one_call no_breakpoint without_the_fixture a_wider_fixture own_fixture unit_whole inside_a_block frames"
)


@pytest.mark.parametrize("name", [*PASSING.split(), "allow_a_setting", *(f"allow[{given}]" for given in ALLOWED)])
def test_these_pass(suite, name):
    assert suite[0][name] == ([], "")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_call", "a mock has replaced the SDK's method"),
        ("stopped", "The recording stopped because its file cannot be written"),
        ("asked_for_late", "1 break in 2 calls."),
        ("a_fixtures_call", "1 break in 2 calls."),
        ("unit_broken", "1 break in 2 calls."),
        ("after_a_block", "2 breaks in 4 calls, besides 1 allowed."),
        ("text", "was: 'It is 10:00:01. SHOWN Be kind."),
        *((f"allow[{given}]", "matched no break.") for given in NOT_ALLOWED),
        *((f"allow[{given}]", "CachelabError: Unknown") for given in MISTYPED),
    ],
)
def test_these_fail_and_say_why(suite, name, message):
    outcomes, text = suite[0][name]
    assert (outcomes, message in text) == (["failure"], True)


def test_a_failure_names_the_line_the_change_and_the_cure_once(suite):
    assert suite[0]["broken"][1].splitlines()[:4] == [
        "prompt_cache: 3 breaks in 4 calls.",
        "",
        f"{SITE}: system[0] changed at offset 13, in a time.",
        f"    {cure('system[0]', 'text_changed', varying='time')}",
    ]
    assert suite[0]["broken"][1].count(SITE) == 1


def test_a_tests_own_outcome_stands(suite):
    results = suite[0]
    assert [results[name][0] for name in ("skip", "xfail", "unit_skip")] == [["skipped"]] * 3
    assert [results[name][0] for name in ("own_failure", "unit_failure")] == [["failure"]] * 2
    assert ("assert 1 == 2" in results["own_failure"][1], "1 != 2" in results["unit_failure"][1]) == (True, True)


def test_the_summary_names_the_tests_that_compared_nothing(suite):
    section = suite[1].partition("= prompt_cache =")[2].partition("\n=")[0]
    assert [line.strip() for line in section.splitlines() if "::" in line] == [
        "test_app.py::test_one_call",
        "test_app.py::test_no_breakpoint",
    ]


def test_no_text_and_no_secret_is_written(suite):
    _, shown, folder = suite
    assert "PRIVATE" not in shown + (folder / "out.xml").read_text(encoding="utf-8")
    assert not (folder / "data").exists()


def test_only_a_test_that_uses_it_imports_anything_and_a_full_trace_shows_no_text():
    tests = """
import sys
def test_light():
    ours = {name for name in sys.modules if name.partition(".")[0] in ("cachelab", "msgspec")}
    assert ours == {"cachelab", "cachelab.errors", "cachelab.testing", "cachelab.testing.plugin"}
def test_broken(prompt_cache):
    import calling
    calling.broken()
def test_no_polars():
    assert "polars" not in sys.modules
"""
    write({"test_app.py": tests})
    shown = run_pytest("--full-trace", "--showlocals", "-vv").stdout
    assert ("1 failed, 2 passed" in shown, SITE in shown, "PRIVATE" in shown) == (True, True, False)


@pytest.mark.external
def test_it_sees_calls_that_a_fixture_answers_in_the_place_of_our_hook():
    pytest.importorskip("httpx2")
    tests = """
import httpx2, pytest
@pytest.fixture(autouse=True)
def cassette(monkeypatch):
    replay = lambda client, request: httpx2.Response(200, json={}, request=request)
    monkeypatch.setattr(httpx2.Client, "_send_single_request", replay)
def test_it(prompt_cache):
    with httpx2.Client(transport=httpx2.MockTransport(None)) as client:
        client.post("http://mock/v1/messages", json={"model": "m", "messages": [{"role": "user", "content": "Hi"}]})
"""
    write({"test_app.py": tests})
    assert "1 passed" in run_pytest().stdout
