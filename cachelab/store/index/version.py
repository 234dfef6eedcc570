"""Tell what other code stored, so that no one has to remember to bump a version."""

import zlib
from functools import cache
from pathlib import Path

from cachelab.text.cleaning import digest


@cache
def code_version() -> str:
    """Return the fingerprint of the running package."""
    return fingerprint(Path(__file__).parents[2])


def fingerprint(package: Path) -> str:
    """Digest all code that shapes an entry."""
    code = sorted(path for folder in ("model", "read", "store", "text") for path in (package / folder).rglob("*.py"))
    return digest(" ".join(str(zlib.crc32(path.read_bytes())) for path in code))
