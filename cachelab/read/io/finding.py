"""Turn a path, a pattern or a URL into the files that may be logs."""

# pathlib raises where os.path answers (unknown users, denied folders), and is slower.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH207
import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from cachelab.errors import CachelabError

_LINES = r"\.jsonl(\.(reset|deleted)\.[^/\\]*)?(\.gz|\.zst)?$"
_FILE_URL = re.compile(r"file://(?:localhost(?=/))?(?:/(?=[A-Za-z]:))?(.+)", re.DOTALL)
_LOG_LINES = re.compile(_LINES, re.IGNORECASE)
_CANDIDATE = re.compile(
    rf"{_LINES}|\.(json(\.gz|\.zst)?|db|sqlite|parquet|(csv|tsv|ndjson)(\.gz|\.zst)?)$", re.IGNORECASE
)


def files_in(place: str, must_exist: bool) -> Iterator[tuple[str, bool]]:
    """Yield each file, and whether it was meant as a log. In a folder, only names that a log can have are taken."""
    place = _as_path(place)
    return _remote(place) if "://" in place else _local(place, must_exist)


def _as_path(place: str) -> str:
    """Take a `file://` URL for its path, so that the files beside it are read too."""
    if not (url := _FILE_URL.fullmatch(place)):
        return place
    decoded = unquote(url[1], errors="surrogateescape")
    return decoded if "\0" not in decoded and not matches(url[1]) and matches(decoded) else url[1]


def absolute(place: str) -> str:
    """Name a place so that it means the same in any folder, and holds no secret."""
    place = _as_path(place)
    return without_credentials(place) if "://" in place else os.path.realpath(os.path.expanduser(place))


def matches(place: str) -> list[str]:
    """Return the local files and folders that a path or a pattern names."""
    path = os.path.expanduser(place)
    return [path] if os.path.lexists(path) else _glob(path)


def _local(place: str, must_exist: bool) -> Iterator[tuple[str, bool]]:
    path = os.path.expanduser(place)
    found = matches(place) if must_exist or os.path.lexists(path) else []
    if must_exist and not found:
        yield str(Path(path).absolute()), True  # Reading it reports that it is missing.
    for match in map(os.path.realpath, found):
        if os.path.isdir(match):
            yield from _walk(match, set())
        else:
            yield match, True


def _glob(pattern: str) -> list[str]:
    """Expand a pattern, taking its leading folders literally where they exist, as `logs [old]` may."""
    root = next((parent for parent in Path(pattern).parents if os.path.lexists(parent)), Path())
    rest = str(Path(pattern).relative_to(root))
    return [str(root / match) for match in glob.glob(rest, root_dir=root, recursive=True, include_hidden=True)]


def _walk(folder: str, seen: set[str]) -> Iterator[tuple[str, bool]]:
    if folder in seen:
        return
    seen.add(folder)
    try:
        with os.scandir(folder) as listing:
            children = list(listing)
    except OSError:
        yield folder, True  # Reading it reports why.
        return
    for child in children:
        path = os.path.realpath(child) if child.is_symlink() else child.path
        if os.path.isdir(path):
            yield from _walk(path, seen)
        elif _CANDIDATE.search(child.name) and (os.path.isfile(path) or not os.path.exists(path)):  # Not a pipe.
            yield path, bool(_LOG_LINES.search(child.name))


def _remote(url: str) -> Iterator[tuple[str, bool]]:
    import fsspec

    try:
        filesystem, path = fsspec.url_to_fs(url)
        filesystem.invalidate_cache()
        paths = [path] if filesystem.exists(path) else filesystem.glob(path) or [path]
        for match in paths:
            if not filesystem.isdir(match):
                yield filesystem.unstrip_protocol(match), True
                continue
            for file in filter(_CANDIDATE.search, filesystem.find(match)):
                yield filesystem.unstrip_protocol(file), bool(_LOG_LINES.search(file))
    except Exception as error:  # Each backend has exceptions of its own.
        raise CachelabError(f"Cannot list {without_credentials(url)}: {without_credentials(str(error))}") from None


def without_credentials(text: str) -> str:
    """Drop the user, password and query from URLs.

    >>> without_credentials("https://me:secret@example.org/a.jsonl?token=1")
    'https://example.org/a.jsonl'
    """
    return re.sub(r"://(?:[^/@\s]*@)?([^?\s]*)\S*", r"://\1", text) if "://" in text else text
