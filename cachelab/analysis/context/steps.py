"""The responses that sent a prompt, each with the one that it goes on from and the pieces logged between the two."""

import polars as pl

from cachelab.analysis.accounting import BUCKETS, is_response
from cachelab.analysis.tree import pointers
from cachelab.analysis.tree.ancestry import Ancestry

_is_step = (is_response & (pl.col("prompt_tokens") > 0)).fill_null(False)
_OF_A_REQUEST = ("index", "log", "row", "conversation", "prompt_tokens", "output", "reasoning", "early_output")
_OF_ITS_PRICE = ("prompt_cost", "cache_read", "read_price", "paid_price")
_FOR_ITS_NEW_COST = ("input", "cache_write", "input_cost", "write_cost", "is_miss", "missed_tokens")


def steps(rows: pl.DataFrame, ancestry: Ancestry, originals: pl.Series) -> pl.DataFrame:
    """Number the steps, and give each its `parent`, its `growth`, and the `new_cost` that its new pieces bear.

    A fork goes on from the original of the request that it copied, so that what they share is there once.
    A prompt that is listed `whole` says itself what it keeps, so it has no parent but only a `previous` step.
    """
    above = pl.when("conversation").then(ancestry.ancestors.nearest(_is_step, pointers.EPOCH_BOUNDARIES))
    number = pl.when(_is_step).then(_is_step.cum_sum() - 1)
    whole = pl.col("row").is_in(_listed(ancestry)["request"].implode())
    found = rows.select(
        *(*_OF_A_REQUEST, *_OF_ITS_PRICE, *_FOR_ITS_NEW_COST, "kind", ancestry.placed["epoch"]),
        original=originals,
        before=number.gather(above),
        whole=whole,
    )
    found = found.filter(_is_step).with_row_index("step")
    previous = pointers.without_cycles(_uncopied(found).gather(found["before"]))
    growth = pl.col("prompt_tokens") - pl.col("prompt_tokens").gather("parent").fill_null(0)
    found = found.with_columns(previous=previous, parent=previous.set(found["whole"], None)).with_columns(growth=growth)
    return found.select(
        "step",
        "parent",
        "previous",
        "before",
        "whole",
        "epoch",
        "growth",
        *_OF_ITS_PRICE,
        *_OF_A_REQUEST,
        new_cost=_new_cost(),
    )


def _listed(ancestry: Ancestry) -> pl.DataFrame:
    """Return each piece of the prompts that are listed whole, with the row of its `request`."""
    rows = ancestry.usage.select("log", "entry_id", request="row")
    return ancestry.tables.prompts.join(rows, ["log", "entry_id"], maintain_order="left")


def _uncopied(found: pl.DataFrame) -> pl.Series:
    """Return each step's own number, or its original's."""
    alike = ["original", *BUCKETS]
    copies = found.select("step", *alike).drop_nulls("original")
    is_own = pl.col("original").is_null() & pl.col("log").is_in(copies["original"].unique().implode())
    own = found.filter(is_own).select(*BUCKETS, original="log", instead="step").unique(alike, keep="first")
    joined = copies.join(own, alike, maintain_order="left")
    return found["step"].clone().scatter(joined["step"], joined["instead"])


def _new_cost() -> pl.Expr:
    """Take `cold_starts` and `new_input`. Where no miss can be told, only the growth is new."""
    paid = pl.col("input_cost") + pl.col("write_cost")
    sent_again = pl.col("missed_tokens").fill_null(0) * pl.col("paid_price").fill_null(0)
    grown = pl.when(pl.col("is_miss").is_null()).then(pl.col("growth") * pl.col("paid_price"))
    return (
        pl.when(pl.col("parent").is_null() | pl.col("prompt_cost").is_null())
        .then("prompt_cost")
        .when(pl.col("growth") > 0)
        .then(pl.min_horizontal(paid - sent_again, grown).clip(0))
        .otherwise(0.0)
    )


def logged(found: pl.DataFrame, ancestry: Ancestry) -> pl.DataFrame:
    """Return a row for each `step` and each logged `piece` that enters with it. The entry of a piece is its `row`.

    With a `whole` step, all of its pieces enter, in the order of its prompt.
    """
    entries = ancestry.entries
    holds = entries["pieces"].is_not_null()
    ends = entries["type"].is_in(pointers.EPOCH_BOUNDARIES).scatter(found["row"], True)
    above = pointers.nearest(ancestry.links["link"], holds | ends)
    appending = found.select("step", "row", "conversation", "whole").filter("conversation", ~pl.col("whole"))
    starts = appending.select("step", row=above.gather(appending["row"])).drop_nulls()
    passed = pointers.paths(above.set(ends, None), starts["row"])
    pieces = entries.select("pieces", row=pointers.row).drop_nulls().explode("pieces", empty_as_null=False)
    pieces = pieces.unnest("pieces").with_row_index("piece")
    added = passed.select("row", step=starts["step"].gather(passed["leaf"])).join(pieces, "row").sort("step", "piece")
    listed = _listed(ancestry).join(found.select("step", request="row"), "request", maintain_order="left")
    first = entries["log"].gather(pieces["row"]).search_sorted(listed["log"])
    return pl.concat([added, pieces[first + listed["piece"]].with_columns(listed["step"])], how="diagonal")
