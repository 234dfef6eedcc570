"""Record each test that uses `prompt_cache`, and judge it as part of its call, so that a break is a failure."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from cachelab.testing.prompt_cache import PromptCache

_RECORDED = pytest.StashKey["PromptCache"]()
_JUDGED = pytest.StashKey["PromptCache"]()  # Another fixture can take our name, and then nothing is judged.
_MAX_NAMED = 5


@pytest.fixture
def prompt_cache(request: pytest.FixtureRequest) -> "PromptCache":
    """Fail this test if a call to a model breaks the prefix that the prompt cache could reuse, or if it makes none.

    `prompt_cache.allow(change=..., part=..., site=...)` allows a break, and `.show_text()` quotes the prompts.
    """
    judged = request.node.stash[_JUDGED] = _recorded(request.node)
    return judged


def _recorded(item: pytest.Item) -> "PromptCache":
    from cachelab.testing.prompt_cache import PromptCache

    def forget() -> None:
        item.stash[_RECORDED]._stop()
        for key in (_RECORDED, _JUDGED):
            if key in item.stash:
                del item.stash[key]

    if _RECORDED not in item.stash:
        item.stash[_RECORDED] = PromptCache()
        item.addfinalizer(forget)
    return item.stash[_RECORDED]


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef: Any, request: pytest.FixtureRequest) -> Generator[None, object, object]:
    """Start before the test's first fixture. Those of a wider scope are left out, as only one test would see them."""
    __tracebackhide__ = True
    if fixturedef.scope == "function" and "prompt_cache" in request.fixturenames:
        _recorded(request.node)
    return (yield)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    if _JUDGED in item.stash:
        item.stash[_JUDGED]._hook_again()
    yield
    if _JUDGED in item.stash and (failure := item.stash[_JUDGED]._failure()):
        pytest.fail(failure, pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """A report's attributes reach xdist's controller. A warning would fail the test under `-W error`."""
    report = yield
    if report.when == "call" and report.passed and _JUDGED in item.stash:
        report.prompt_cache_doubts = item.stash[_JUDGED]._doubts()  # type: ignore[attr-defined]
    return report


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Name the tests that passed without showing that their prefix holds."""
    tests: dict[str, list[str]] = {}
    for report in terminalreporter.stats.get("passed", ()):
        for doubt in getattr(report, "prompt_cache_doubts", ()):
            tests.setdefault(doubt, []).append(report.nodeid)
    if tests:
        terminalreporter.section("prompt_cache")
    for doubt, names in tests.items():
        shown = names if terminalreporter.verbosity > 0 else names[:_MAX_NAMED]
        rest = [f"and {len(names) - len(shown):,} more, which -v lists"] if shown != names else []
        terminalreporter.line("\n    ".join([f"{doubt} These tests passed even so:", *shown, *rest]))
