"""Which projects belong together, as far as their paths and logged branches show. The disk is never read.

Lying in one folder is no sign of that, since unrelated repositories do too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import polars as pl

MIN_NUMBERED = 3  # Folders beside each other whose names differ only in a last number.

_HOME = re.compile(r"|~|/root|[A-Z]:|(.*/)?(home|Users)(/[^/]+)?")
_OF_CODEX = re.compile(r"(.*/\.codex/worktrees)/[^/]+/([^/]+)")
_OF_CLAUDE = re.compile(r"(.*?)/\.claude/worktrees/")
_WORKTREES = re.compile(
    r"(?P<folder>(?P<owner>.*?)(?P<link>/\.|[-._/])(worktrees?|conductor/workspaces))/(?P<name>[^/]+)(?P<deeper>/)?"
)
_NUMBERED = re.compile(r"(.*[^/])([-_])\d+")


def groups(rows: pl.DataFrame) -> pl.Series:
    """Name the group of each row's project. A project that is alone in its group names it."""
    # A session can move on into a repository, so only its first branch is known to be its own folder's.
    starts = rows.select("log", pl.col("project", "git_branch").cast(pl.String)).unique(
        ["log", "project"], keep="first"
    )
    branches: dict[str, set[str]] = {}
    for project, branch in starts.drop("log").drop_nulls("project").unique().sort("project").iter_rows():
        branches.setdefault(project, set()).update({branch} - {None, "HEAD"})  # Also logged outside a repository.
    return rows["project"].cast(pl.String).replace(grouped(branches)).alias("project_group")


def grouped(branches: Mapping[str, set[str]]) -> dict[str, str]:
    """Map each project, given with the branches that were checked out in it, to its group.

    >>> grouped({"/code/shop": set(), "/code/shop/.worktrees/fix": set(), "/code/blog": set()})
    {'/code/shop': '/code/shop', '/code/shop/.worktrees/fix': '/code/shop', '/code/blog': '/code/blog'}
    """
    paths = {project: _path(project) for project in branches}
    folders: dict[str, set[str]] = defaultdict(set)
    for project, path in paths.items():
        folders[path] |= branches[project]
    repositories = _repositories(folders)
    tops = {path: _top(path, own, repositories) for path, own in folders.items()}
    series = _series(set(tops.values()))
    found = {project: series.get(tops[path], tops[path]) for project, path in paths.items()}
    sizes, spelled = Counter(found.values()), {path: project for project, path in paths.items()}
    for project, group in found.items():
        spelled.setdefault(group, group.replace("/", "\\") if "\\" in project else group)
    return {project: spelled[group] if sizes[group] > 1 else project for project, group in found.items()}


def _path(project: str) -> str:
    """Spell a folder in one way."""
    path = project.replace("\\", "/").rstrip("/")
    return path[0].upper() + path[1:] if path[1:2] == ":" else path


def _outer(path: str) -> Iterator[str]:
    """Yield the folders that hold a path, from the outermost."""
    return (path[: slash.start()] for slash in re.finditer("/", path))


def _before_branch(path: str, branches: set[str]) -> str:
    """Return what stands before the name of a branch at the end of a path, or nothing if it ends in none."""
    names = {name for branch in branches for name in (branch, branch.replace("/", "-")) if path.endswith(name)}
    return path.removesuffix(max(names, key=len)) if names else ""


def _repositories(branches: Mapping[str, set[str]]) -> set[str]:
    """Find the folders that are on a branch, that have worktrees, or in which every checkout has its branch's name."""
    found = {path for path in branches if branches[path]}
    are_named = defaultdict(list)
    for path in found:
        before = _before_branch(path, branches[path])
        is_named = before.endswith("/")
        are_named[before[:-1] if is_named else path.rpartition("/")[0]].append(is_named)
    found |= {folder for folder, each in are_named.items() if len(each) > 1 and all(each)}
    for path in branches:
        if inside := _OF_CLAUDE.match(path):
            found.add(inside[1])
        elif (held := _WORKTREES.match(path)) and held["owner"] in branches and held["link"] != "/":
            found.add(held["owner"])
    return {path for path in found if not _HOME.fullmatch(path)}


def _top(path: str, branches: set[str], repositories: set[str]) -> str:
    """Return the repository that a folder belongs to, or else the folder of worktrees that holds it, or else itself."""
    held, before = _WORKTREES.match(path), _before_branch(path, branches)
    if held and held["owner"] in repositories:
        path = held["owner"]
    elif before.endswith(("-", ".", "_")) and before[:-1] in repositories:
        path = before[:-1]
    if repository := next((folder for folder in _outer(path) if folder in repositories), None):
        return repository
    if by_id := _OF_CODEX.match(path):
        return f"{by_id[1]}/*/{by_id[2]}"
    if held := _WORKTREES.match(path):
        # A folder for the worktrees of any repository has one for each repository inside.
        is_shared = held["link"] == "/" or _HOME.fullmatch(held["owner"].partition("/.")[0])
        return f"{held['folder']}/{held['name']}" if is_shared and held["deeper"] else held["folder"]
    return path


def _series(folders: set[str]) -> dict[str, str]:
    """Put numbered folders under the project that they are named after, or else under their pattern."""
    alike = defaultdict(list)
    for folder in folders:
        if (found := _NUMBERED.fullmatch(folder)) and not _HOME.fullmatch(folder):
            alike[found.groups()].append(folder)
    return {
        folder: stem if stem in folders else f"{stem}{link}<n>"
        for (stem, link), numbered in alike.items()
        if len(numbered) + (stem in folders) >= MIN_NUMBERED
        for folder in numbered
    }
