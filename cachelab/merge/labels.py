"""Labels, which name the person or machine that a source comes from."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from cachelab.errors import CachelabError
from cachelab.read import sources
from cachelab.read.io import finding
from cachelab.text.cleaning import MAX_NAME, clean, plain, printable

if TYPE_CHECKING:
    from cachelab.read.io.batch import Batch

# What comes before the sign has nothing that a path, a pattern or a URL would have there.
_ARGUMENT = re.compile(r"(?P<label>[^=/\\:*?\[]+)=(?P<source>.*)", re.DOTALL)


def by_label(source: Any) -> dict[str | None, Any]:
    """Return the source for each label. Under None are those that get no label, and so keep an archived one."""
    if not isinstance(source, Mapping):
        return {None: source}
    if not source:
        raise CachelabError('The mapping names no source. Give one for each label, as in {"laptop": "logs/"}.')
    for label in source:
        if label is not None and not (isinstance(label, str) and label.strip() and plain(label) == label):
            shown = clean(repr(label))
            raise CachelabError(f"A label must be plain text of 1 to {MAX_NAME} characters, not {shown}.")
    return dict(source)


def from_arguments(arguments: Iterable[str]) -> dict[str | None, list[str] | None] | None:
    """Read `SOURCE` and `LABEL=SOURCE` from a command line. `LABEL=` alone stands for every agent's own folder.

    >>> from_arguments(["ci=s3://team/ci/", "logs/day=1", "ci=more"])
    {'ci': ['s3://team/ci/', 'more'], None: ['logs/day=1']}
    """
    named: dict[str | None, list[str]] = {}
    for argument in arguments:
        parts = _ARGUMENT.fullmatch(argument)
        if parts and not finding.matches(argument):
            named.setdefault(parts["label"], []).append(parts["source"])
        else:
            named.setdefault(None, []).append(argument)
    return {label: None if label and places == [""] else places for label, places in named.items()} or None


def as_arguments(named: Mapping[str | None, Any]) -> tuple[str, ...] | None:
    """Do the reverse, with absolute paths. None means that a command line cannot name these sources.

    >>> as_arguments({"ci": ["s3://team/ci/"], "me": None}), as_arguments({"a/b": "s3://team/"})
    (('ci=s3://team/ci/', 'me='), None)
    """
    arguments = []
    for label, source in named.items():
        is_spent = isinstance(source, Iterator)
        if (
            is_spent
            or (label and not _ARGUMENT.fullmatch(f"{label}="))
            or (not label and source is None and len(named) > 1)
        ):
            return None
        places = [""] if source is None else map(finding.absolute, sources.places(source))
        arguments += [f"{label}={place}" if label else place for place in places]
    return tuple(filter(None, arguments)) if all(printable(each) == each for each in arguments) else None


def with_label(batch: "Batch", label: str | None) -> "Batch":
    """Give every log a label, in place of the one that it was archived with."""
    if label is None:
        return batch
    results = [
        replace(result, logs=[replace(log, label=clean(label)) for log in result.logs]) for result in batch.results
    ]
    return batch._replace(results=results)
