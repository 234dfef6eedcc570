"""The bill as a tree of boxes: its sources, their names or servers, and each server's tools."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from cachelab.analysis.accounting import is_response
from cachelab.model.vocabulary import TOOL_SOURCES
from cachelab.text import pieces as words
from cachelab.text import wording

SMALLEST = 0.005  # Names below this share of the whole are folded into one box, which bounds their number.
NOISE = 1e-9  # Sums of floats may differ by this share.


@dataclass
class Box:
    """One amount, in dollars or in tokens. `costliest` is the amount and the place of its largest piece."""

    name: str
    source: str
    amount: float
    tokens: int | None = None
    costliest: tuple[float, str] | None = None
    children: list["Box"] = field(default_factory=list)


def of_prompts(pieces: pl.DataFrame, measure: str) -> list[Box]:
    """Make a box for each source, as wide as the sum of its pieces' `measure`."""
    place = pl.col("file", "line").get(pl.col("amount").arg_max())
    names = (
        pieces.with_columns(amount=pl.col(measure).fill_null(0))
        .group_by("source", "name", maintain_order=True)
        .agg(pl.col("amount", "tokens").sum(), place, most=pl.col("amount").max())
        .with_columns(place=pl.format("{}, line {}", "file", "line"))
        .filter(pl.col("amount") > 0)
    )
    sources = []
    for (source,), rows in names.group_by("source", maintain_order=True):
        named = [
            Box(row["name"] or "Unnamed", source, row["amount"], row["tokens"], (row["most"], row["place"]))
            for row in rows.to_dicts()
        ]
        children = _by_server(named) if source in TOOL_SOURCES else named
        sources.append(_sum(words.SOURCES[source], named, children if rows["name"].count() else []))
    return _largest_first(sources)


def beside_prompts(requests: pl.DataFrame, prompts: float) -> list[Box]:
    """Split what priced requests cost beyond their `prompts`. `other` is negative if the logs' own totals are lower."""
    requests = requests.select("kind", "output", "cost", "prompt_cost", "output_cost")
    responses = requests.filter(is_response)
    output, cost = responses["output_cost"].fill_null(0), responses["cost"]
    other = float((cost - output - responses["prompt_cost"]).sum())
    unsplit = float((cost - output).sum()) - other - prompts
    output_tokens = int(responses.filter(output > 0)["output"].cast(pl.Float64).sum())
    return _largest_first(
        [
            Box("Output", "output", float(output.sum()), output_tokens),
            Box("Side calls", "side_calls", float(requests.remove(is_response)["cost"].sum())),
            Box("Other", "other", other + min(unsplit, 0)),
            Box("Not split", "not_split", max(unsplit, 0)),
        ]
    )


def laid_out(box: Box, whole: float, start: float = 0, above: tuple[str, ...] = ()) -> Iterator[dict[str, Any]]:
    """Give a row for a box and for each below it, with its `depth` and its edges."""
    path = (*above, box.name)
    yield {
        "source": box.source,
        "name": box.name,
        "path": " / ".join(path[1:] or path),
        "depth": len(above),
        "start": start,
        "end": start + box.amount,
        "share": 100 * box.amount / whole,
        "tokens": box.tokens,
        "place": box.costliest and box.costliest[1],
    }
    for child in _folded(box.children, SMALLEST * whole) if above else box.children:
        yield from laid_out(child, whole, start, path)
        start += child.amount


def _by_server(tools: list[Box]) -> list[Box]:
    alone: list[Box] = []
    servers: dict[str, list[Box]] = {}
    for tool in tools:
        if parts := words.served(tool.name):
            prefix, server, tool.name = parts
            servers.setdefault(f"{server} (MCP)" if prefix else server, []).append(tool)
        else:
            alone.append(tool)
    return alone + [_sum(name, own, own) for name, own in servers.items()]


def _folded(boxes: list[Box], least: float) -> list[Box]:
    large, small = [box for box in boxes if box.amount >= least], [box for box in boxes if box.amount < least]
    if len(small) > 1:
        small = [_sum(f"{wording.count(len(small))} smaller", small, [])]
    return _largest_first(large) + small


def _sum(name: str, parts: list[Box], children: list[Box]) -> Box:
    amount, tokens = sum(part.amount for part in parts), sum(part.tokens or 0 for part in parts)
    return Box(name, parts[0].source, amount, tokens, max(part.costliest for part in parts if part.costliest), children)


def _largest_first(boxes: list[Box]) -> list[Box]:
    return sorted(boxes, key=lambda box: (-box.amount, box.name))
