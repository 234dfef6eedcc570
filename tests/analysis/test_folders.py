"""Worktrees and sub-folders are grouped by what the logs show, and nothing else is."""

import polars as pl
import pytest

import cachelab
from cachelab.analysis.enrich.folders import grouped
from tests.logs import START


def groups(*projects):
    """Group projects that are written as `path` or `path@branch`."""
    given = {path: {branch} - {""} for path, _, branch in (project.partition("@") for project in projects)}
    return list(grouped(given).values())


@pytest.mark.parametrize(
    ("group", "projects"),
    [
        ("/c/shop", "/c/shop/.claude/worktrees/a /c/shop/.claude/worktrees/b/api"),
        ("/c/shop", "/c/shop /c/shop/.worktrees/a /c/shop/api"),
        ("/c/shop/.worktrees", "/c/shop/.worktrees/a /c/shop/.worktrees/fix/b"),
        ("/c/shop", "/c/shop /c/shop.worktrees/a /c/shop-worktrees/b"),
        ("/c/shop-worktrees", "/c/shop-worktrees/a /c/shop-worktrees/b/api"),
        ("/c/shop", "/c/shop@main /c/shop/api@main /c/shop/worktrees/a"),
        ("/c/shop", "/c/shop@main /c/shop-fix-login@fix/login /c/shop.b@b"),
        ("/c/shop", "/c/shop/main@main /c/shop/fix/login@fix/login /c/shop/notes"),
        ("/u/.codex/worktrees/*/shop", "/u/.codex/worktrees/ab12/shop@a /u/.codex/worktrees/cd34/shop/api"),
        ("/u/.cursor/worktrees/shop", "/u/.cursor/worktrees/shop/a /u/.cursor/worktrees/shop/b"),
        ("/home/u/.claude-worktrees/shop", "/home/u/.claude-worktrees/shop/a /home/u/.claude-worktrees/shop/b"),
        ("/u/conductor/workspaces/shop", "/u/conductor/workspaces/shop/oslo /u/conductor/workspaces/shop/rome"),
        ("/src/cli-<n>", "/src/cli-1@main /src/cli-1/api /src/cli-2 /src/cli-30"),
        ("/src/cli", "/src/cli /src/cli-2 /src/cli-3"),
        (r"C:\c\shop", r"C:\c\shop\.claude\worktrees\a c:/c/shop/.claude/worktrees/b"),
        (r"\\nas\c\shop", r"\\nas\c\shop@main \\nas\c\shop\api"),
    ],
)
def test_what_belongs_together(group, projects):
    others = ["/c/blog", "/c/shopping", "/c", "/home/u", "/u/.codex/worktrees/ef56/blog", "/src/cli-tools"]
    assert groups(*projects.split(), *others) == [group] * len(projects.split()) + others


@pytest.mark.parametrize(
    "projects",
    [
        "/home/u/code /home/u/code/shop@main /home/u/code/blog@main",
        "/home/u@main /home/u/shop@main /home/u/blog /home/u/.claude/worktrees/a",
        r"C:\Users\u@main C:\Users\u\shop C:\ /@main /srv",
        "/c/shop@main /c/blog@main /c/a@a /c/b@b",
        "/c/react@main /c/react-native@main",
        "/c /c/worktrees/shop/a /c/worktrees/blog/a",
        "/c/python-2 /c/python-3",
        "/home/u-1 /home/u-2 /home/u-3",
        "/c/shop/.claude/worktrees/alone",
    ],
)
def test_what_does_not(projects):
    assert groups(*projects.split()) == [project.partition("@")[0] for project in projects.split()]


def of_rows(*rows):
    frame = pl.DataFrame(rows, ["session_id", "project", "git_branch"], orient="row")
    counts = {"input": pl.int_range(1, pl.len() + 1), "cache_read": 0, "cache_write": 0}
    return cachelab.load(frame.with_columns(time=START, **counts), keep=["git_branch"])


@pytest.mark.parametrize(("branches", "expected"), [(["main"], 1), (["HEAD"], 2), ([None, "main"], 2)])
def test_only_a_branch_at_the_start_of_a_session_shows_a_repository(branches, expected):
    history = of_rows(*(("a", "/c", branch) for branch in branches), ("b", "/c/shop", "main"))
    assert history.summary("project_group").height == expected


def test_a_selection_keeps_its_group():
    history = of_rows(("a", "/c/shop", "main"), ("b", "/c/shop/api", "main"), ("c", None, None))
    assert history.summary("project_group").select("project_group", "requests").rows() == [("/c/shop", 2), (None, 1)]
    assert history.filter(session_id="b").requests["project_group"].to_list() == ["/c/shop"]
    assert history.filter(project_group="/c/shop").requests.height == 2
