"""Read archive files of format 1. No release writes them any more, so the sentences here never change."""

import hashlib
from typing import TYPE_CHECKING, Any

import msgspec

from cachelab.model.log import Problem
from cachelab.model.vocabulary import Code

if TYPE_CHECKING:
    import polars as pl

ALTERED = Problem(
    None, "The archive file does not match its name", "Kept its values, which may be damaged", code="damaged_archive"
)

# Format 1 has no codes. These are the beginnings of its sentences; the first that fits counts.
_CODES: dict[Code, tuple[str, ...]] = {
    "damaged_tap": ("The tap's file",),
    "unreadable_value": ("Unreadable value",),
    "unreadable_usage": ("Usage lacks", "Tokens lack"),
    "no_usage": ("The log has responses but no usage",),
    "fork_without_parent": ("A fork whose parent",),
    "joined_link": ("An entry's parent",),
    "missing_id": ("A response has no id", "An entry has no id"),
    "missing_header": ("No session",),
    "extra_header": ("A session header",),
    "unknown_entry": ("An entry has no type", "A message", "A part", "Usage on an entry"),
    "over_limit": ("A line is longer", "More lines", "More unreadable lines", "Decompresses"),
    "unreadable_file": ("Cannot be read", "The compressed data", "SQLite reports"),
}


def upgraded(header: dict[str, Any]) -> dict[str, Any]:
    """Return a file's `Log`, as JSON gives it, in today's shape."""
    problems = [
        Problem(line, problem, action, code=_code(problem), unless_loaded=unless_loaded)
        for line, problem, action, unless_loaded in msgspec.convert(
            header["problems"], list[tuple[int | None, str, str, str | None]]
        )
    ]
    return header | {"problems": problems, "revision": 0}


def _code(problem: str) -> Code:
    return next((code for code, starts in _CODES.items() if problem.startswith(starts)), "unreadable_line")


def is_intact(file: str, header: str, rows: "pl.DataFrame") -> bool:
    """Tell whether a file still holds what it was named after: a digest of its header and its rows as CSV."""
    content = hashlib.blake2b((header + rows.write_csv()).encode(), digest_size=8).hexdigest()
    return file.endswith(f"-{content}.parquet")
