"""Real logs of Claude Code, Codex and OpenCode: what they say beyond their sums."""

from datetime import timedelta

import polars as pl
import pytest

import cachelab
from cachelab.read.files import read_file
from tests.read.samples import branch, requests


@pytest.fixture
def files(shared):
    found = [path for agent in ("claude", "codex", "opencode") for path in shared.glob(f"sessions/{agent}/**/*.json*")]
    assert len(found) > 20
    return found


def test_ordinary_use_leaves_every_request_on_the_branch_and_loses_nothing(files):
    for path in files:
        for log in read_file(str(path)).logs:
            assert [entry for entry in branch(log) if entry.kind] == requests(log), path
            assert not log.gaps or log.stand_in, path
            codes = {problem.code for problem in log.problems if not problem.unless_loaded}
            assert codes <= {"joined_link", "subagent_without_log"}, path


def test_estimated_starts_never_run_backwards(files):
    history = cachelab.load([path for path in files if "sanitised" not in path.name])  # Those have made-up times.
    assert history.records["start_gap"].min() > timedelta(0)
    assert "overlap" not in history.misses["cause"]
    assert history.requests["version"].null_count() == 0


def test_the_providers_reason_comes_through(shared):
    misses = cachelab.load(shared / "sessions/claude/miss-system-changed.jsonl").misses
    assert misses.filter(basis="reported")["cause"].to_list() == ["system_changed"]


def test_a_diagnostic_that_names_no_cause_is_not_a_reason(shared):
    misses = cachelab.load(shared / "sessions/claude/cache-miss-diagnostics.jsonl").misses
    assert misses.height
    assert "reported" not in misses["basis"]


@pytest.mark.parametrize(
    "name", ["claude/microcompact.jsonl", "codex/compacted-0.141.jsonl", "opencode/export-compaction.json"]
)
def test_a_log_with_one_full_compaction_has_two_epochs(shared, name):
    assert set(cachelab.load(shared / "sessions" / name).records["epoch"]) == {0, 1}


def test_subagents_are_tied_to_their_parent(shared):
    folder = shared / "sessions/claude"
    sessions = cachelab.load([folder / "with-subagents.jsonl", folder / "with-subagents"]).sessions
    (parent,) = sessions.filter(pl.col("parent_session").is_null())["session_id"]
    assert sessions["parent_session"].drop_nulls().to_list() == [parent, parent]
