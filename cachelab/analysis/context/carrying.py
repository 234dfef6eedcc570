"""Every later request on a piece's branches pays for it again. That is a sum, and never a row for each pair.

Steps that follow each other without a fork or a shrinking prompt make a **run**. Within a run the sums are
cumulative, and only between runs do they need the forest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from cachelab.analysis.tree import sums

# Where a prompt shrinks, reasoning goes first, then all else alike, and the first prompt last.
_LAYERS = ("reasoning", "other", "first_prompt")
_REASONING, _OTHER, _FIRST = (pl.lit(name, pl.Enum(_LAYERS)) for name in _LAYERS)
_layer = pl.when(source="reasoning").then(_REASONING).when(source="first_prompt").then(_FIRST).otherwise(_OTHER)
MEASURES = ("cost", "requests", "unpriced")


class Context(NamedTuple):
    """The steps, with the share of each layer that they keep, and the pieces that enter with them."""

    steps: pl.DataFrame
    pieces: pl.DataFrame


def context(steps: pl.DataFrame, entering: pl.DataFrame) -> Context:
    """Work out what each step keeps of its parent's prompt, and what it pays for a token of that."""
    pieces = entering.with_columns(layer=_layer)
    parent, prompt = steps["parent"], steps["prompt_tokens"].cast(pl.Float64)

    def new(layer: str) -> pl.Series:
        added = pieces.select("layer", "step", "tokens").filter(layer=layer).drop("layer").group_by("step").sum()
        return steps.select("step").join(added, "step", "left", maintain_order="left")["tokens"].fill_null(0)

    # A balance that cannot fall below zero is its running sum, less the lowest that this has been.
    balance = sums.from_root(parent, new("reasoning") + steps["growth"].clip(None, 0), pl.sum_horizontal)
    reasoning = balance - sums.from_root(parent, balance, pl.min_horizontal).clip(None, 0)
    first = sums.from_root(parent, new("first_prompt").zip_with(parent.is_null(), prompt), pl.min_horizontal)
    held = {"reasoning": reasoning, "other": prompt - first - reasoning, "first_prompt": first}
    shrinks, carried = pl.col("growth") < 0, pl.col("prompt_tokens") - pl.col("growth").clip(0)
    steps = steps.with_columns(
        *(
            pl.when(shrinks).then((size / size.gather(parent)).fill_nan(0).clip(0, 1)).otherwise(1.0).alias(layer)
            for layer, size in held.items()
        ),
        price=pl.when(carried > 0).then((pl.col("prompt_cost") - pl.col("new_cost")) / carried),
        new_price=pl.when(pl.col("growth") > 0).then(pl.col("new_cost") / pl.col("growth")),
    )
    return Context(steps, pieces)


class Runs:
    """The runs of a context, of which only the `chosen` steps pay. With `cuts`, a new run also starts at those."""

    def __init__(self, context: Context, chosen: pl.Series, cuts: pl.Series | None = None) -> None:
        parent = pl.col("parent")
        goes_on = (parent + 1 == pl.col("step")) & parent.is_unique() & (pl.col("growth") >= 0)
        starts = ~goes_on.fill_null(False) if cuts is None else ~goes_on.fill_null(False) | cuts
        self.steps = context.steps.with_columns(starts=starts, requests=chosen.cast(pl.Float64)).with_columns(
            run=pl.col("starts").cum_sum() - 1,
            cost=pl.col("price").fill_null(0) * pl.col("requests"),
            unpriced=pl.col("prompt_cost").is_null() * pl.col("requests"),
        )
        self._runs = self.steps.with_columns(above=pl.col("run").gather("parent")).filter("starts")
        self._totals = self.steps.group_by(row="run").agg(pl.col(MEASURES).sum())
        self._pieces = context.pieces

    def within(self) -> pl.DataFrame:
        """Return the pieces, with what each gets of the `MEASURES` in the run where it enters."""
        onward = pl.col(MEASURES).cum_sum(reverse=True).over("run")
        sums_from = self.steps.select("run", onward, "new_price", "price", pays="requests")[self._pieces["step"]]
        entry = (pl.coalesce("own_price", "new_price", 0) - pl.col("price").fill_null(0)) * pl.col("pays")
        cost = (pl.col("tokens") * (pl.col("cost") + entry)).clip(0)
        return self._pieces.with_columns(sums_from).with_columns(cost=cost).drop("new_price", "price", "pays")

    def whole(self) -> pl.DataFrame:
        """Do as `within`, for that run and all that go on from it."""
        later = pl.concat([self._later(layer) for layer in _LAYERS])
        pieces = self.within().join(later, ["run", "layer"], "left", suffix="_later", maintain_order="left")
        return pieces.with_columns(
            (pl.col(name) + pl.col(f"{name}_later").fill_null(0) * (pl.col("tokens") if name == "cost" else 1))
            for name in MEASURES
        )

    def _later(self, layer: str) -> pl.DataFrame:
        """Sum the measures over the runs below each run, for a token of one layer."""
        found = self._runs.select("run", layer=pl.lit(layer, pl.Enum(_LAYERS)))
        for name in MEASURES:
            factor = self._runs[layer] if name == "cost" else (self._runs[layer] > 0).cast(pl.Float64)
            own = self._totals.sort("row")[name] * factor
            held = pl.DataFrame({"row": self._runs["above"], "amount": own}).drop_nulls().group_by("row").sum()
            below = sums.passed_up(self._runs["above"], factor, held)
            found = found.join(below.rename({"row": "run", "amount": name}), "run", "left")
        return found

    def inherited(self, names: Sequence[str]) -> pl.DataFrame:
        """Return the `tokens` that each run takes over from earlier ones, by some of the pieces' columns."""
        pieces = self._pieces.with_columns(above=self.steps["run"].gather(self._pieces["step"]))
        added = pieces.group_by("above", "layer", *names).agg(pl.col("tokens").sum())
        layers = []
        for layer in _LAYERS:
            held = added.filter(layer=layer).join(self._runs.select("above", "run", factor=layer), "above")
            held = held.select(*names, row="run", amount=pl.col("tokens") * pl.col("factor"))
            layers.append(sums.passed_down(self._runs["above"], self._runs[layer], held))
        found = pl.concat(layers).filter(pl.col("amount") > 0).join(self._totals, "row")
        return found.rename({"row": "run", "amount": "tokens"}).with_columns(cost=pl.col("cost") * pl.col("tokens"))
