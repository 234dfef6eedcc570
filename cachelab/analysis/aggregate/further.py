"""How users' own columns are called beside ours, and what there is to say about those that were asked for."""

import polars as pl

from cachelab.analysis.aggregate.summary import KEYS
from cachelab.analysis.enrich.extras import OURS
from cachelab.model import schemas
from cachelab.model.keeping import Keep, how_to_keep
from cachelab.model.schemas import dtypes
from cachelab.text.cleaning import clean

_FILE = "(keep)"
_MAX_SENTENCES = 3


def names(extras: pl.DataFrame) -> dict[str, str]:
    """Map each column to its public name, which gets `your_` before it where a frame of requests or sums has it."""
    if extras.is_empty():
        return {}
    frames = (schemas.Requests, schemas.Misses, schemas.Summary, schemas.Spend, schemas.WhatIf)
    taken = {*KEYS, *(name for frame in frames for name in dtypes(frame))}
    public: dict[str, str] = {}
    for own in extras.columns:
        name = own
        while name in taken or name.startswith(("^", "*")) or (name != own and name in extras):
            name = f"your_{name}"
        taken.add(name)
        public[own] = name
    return {own: name for own, name in public.items() if own not in OURS}


def problems(extras: pl.DataFrame, keep: Keep) -> pl.DataFrame:
    """Report the names in `keep` that gave no column, or one of another name."""
    public, found = names(extras), []
    for name in keep:
        if name not in extras:
            found.append((f"No source has a further column or added key {name} to keep", "Went on without it"))
        elif public.get(name, name) != name:
            found.append((f"Your column {name} has a name that cachelab uses", f"Called it {public[name]}"))
    rows = [(_FILE, problem, action, "unused_column") for problem, action in found]
    return pl.DataFrame(rows, dict.fromkeys(("file", "problem", "action", "code"), pl.String), orient="row")


def hint(name: object, problems: pl.DataFrame) -> str:
    """Say, after the error for an unknown name, how a column comes through and which ones did not."""
    said = problems.filter(code="unused_column")["problem"].unique(maintain_order=True).head(_MAX_SENTENCES)
    how = f" Text of your own comes through only if you load with {how_to_keep(clean(str(name)))}."
    return how + "".join(f" {sentence}." for sentence in said)
