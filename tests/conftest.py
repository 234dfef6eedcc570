import os
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real logs in ../shared")
    return SHARED


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Fail in CI what would skip elsewhere."""
    report = yield
    if report.skipped and os.environ.get("CACHELAB_NO_SKIPS"):
        report.outcome = "failed"
    return report
