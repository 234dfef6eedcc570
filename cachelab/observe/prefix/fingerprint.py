"""Fingerprint instructions and tools as they were written, so that a change of form counts too.

The tap's files hold these digests, and a session's new runs are compared with its old ones. So they never change.
"""

from typing import NamedTuple

from cachelab.model.log import Section
from cachelab.model.vocabulary import Category
from cachelab.observe.prefix.content import BILLING_HEADER, Fields, as_json
from cachelab.observe.prefix.head import Places
from cachelab.observe.prefix.tags import tagged_blocks
from cachelab.text.cleaning import digest


class Fingerprint(NamedTuple):
    """One category."""

    whole: Section
    items: int  # Text blocks or tools.
    named: list[Section]  # Its tools or tagged blocks. The names are not yet safe to keep.


def fingerprint(category: Category, places: Places) -> Fingerprint:
    """Reduce a category to digests and lengths.

    >>> fingerprint("system", [[None, "Be brief."]]).whole.length
    9
    """
    return _tools(places) if category == "tools" else _text(category, places)


def _text(category: Category, places: Places) -> Fingerprint:
    chunks, texts = [], []
    for position, content in places:
        if type(content) is str:
            chunks += [f"string at {position}", content]
            texts.append(content)
            continue
        blocks = list(map(_unmarked, content))
        if position is None and blocks and blocks[0].get("text", "").startswith(BILLING_HEADER):
            del blocks[0]
        chunks.append(f"{len(blocks)} blocks at {position}")
        for block in blocks:
            text = block.pop("text", "")
            chunks += [as_json(sorted(block.items(), key=str)), text]
            texts.append(text)
    tagged = tagged_blocks("\n".join(texts))
    named = [Section(category, name, digest(block), len(block)) for name, block in tagged.items()]
    return Fingerprint(Section(category, None, _digest(chunks), sum(map(len, texts))), len(texts), named)


def _tools(places: Places) -> Fingerprint:
    chunks, named = [], []
    for position, tools in places:
        chunks.append(f"tools at {position}")
        for tool in map(_unmarked, tools):
            text = as_json(tool)
            described = tool["function"] if type(tool.get("function")) is dict else tool
            name = str(described.get("name") or tool.get("type") or "unnamed")
            named.append(Section("tools", name, digest(text), len(text)))
            chunks.append(named[-1].digest)
    return Fingerprint(Section("tools", None, _digest(chunks), sum(tool.length for tool in named)), len(named), named)


def _unmarked(block: Fields) -> Fields:
    return {name: field for name, field in block.items() if name != "cache_control"}


def _digest(chunks: list[str]) -> str:
    """Mix in each chunk's length, so that moving a boundary changes the digest."""
    return digest("".join(f"{len(chunk)}:{chunk}" for chunk in chunks))
