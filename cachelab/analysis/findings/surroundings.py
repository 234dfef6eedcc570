"""What findings need to know of the requests around the selected ones, and of what filled their prompts."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from cachelab.analysis.aggregate import profile
from cachelab.analysis.context.carrying import Context, Runs
from cachelab.analysis.enrich.enrichment import Enrichment
from cachelab.text.wording import money


class Surroundings:
    """Everything loaded, for all agents. `rows` has every usage row, so that `index` is a position in it."""

    def __init__(self, enrichment: Enrichment, pieces: Callable[[], pl.DataFrame]) -> None:
        self._enrichment, self._selected_pieces = enrichment, pieces
        self._repriced: dict[str, pl.DataFrame] = {}
        self.rows = enrichment.rows

    @property
    def comparisons(self) -> pl.DataFrame:
        return self._enrichment.comparisons

    @property
    def breaks(self) -> pl.DataFrame:
        return self._enrichment.breaks

    @cached_property
    def pieces(self) -> pl.DataFrame:
        """The pieces that the selection pays for, each with the `index` of the request with which it entered."""
        pieces = self._selected_pieces()
        return pieces.with_columns(self._enrichment.context.steps["index"].gather(pieces["step"]))

    @cached_property
    def before(self) -> pl.Series:
        """For each response, the `index` of the one that its prompt goes on from."""
        steps = self._enrichment.context.steps
        return self._by_index(steps["index"].gather(steps["previous"]))

    @cached_property
    def calls(self) -> pl.DataFrame:
        """The `index` of a response and the tool's `name`, for each call that entered a prompt."""
        calls = self._enrichment.context.pieces.filter(source="tool_call").select("row", pl.col("name").cast(pl.String))
        return self._enrichment.ancestry.usage.select("row").with_row_index().join(calls, "row").drop("row")

    def repriced(self, model: str) -> pl.DataFrame:
        if model not in self._repriced:
            self._repriced[model] = self._enrichment.repriced(model)
        return self._repriced[model]

    def held(self, tokens: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """Follow so many tokens of each piece. Return how many of them are new in a request, and how many carried."""
        steps, pieces = self._enrichment.context
        pieces = pieces.with_columns(tokens=tokens).filter(pl.col("tokens") > 0)
        runs = Runs(Context(steps, pieces), pl.repeat(True, steps.height, eager=True))
        entering = pieces.group_by("step").agg(new=pl.col("tokens").sum())
        inherited = runs.inherited([]).group_by("run").agg(inherited=pl.col("tokens").sum())
        found = runs.steps.select("step", "run").join(entering, "step", "left", maintain_order="left")
        found = found.join(inherited, "run", "left", maintain_order="left").fill_null(0)
        carried = pl.col("inherited") + pl.col("new").cum_sum().shift(fill_value=0).over("run")
        new, old = (self._by_index(column).fill_null(0) for column in found.select("new", carried))
        return of_row(new), of_row(old)

    def costliest(self, pieces: pl.DataFrame) -> str:
        """Say where the costliest of some pieces stands."""
        one = pieces.sort("cost", "tokens", descending=True, nulls_last=True, maintain_order=True).head(1)
        piece = profile.placed(one, self._enrichment.ancestry).row(0, named=True)
        where = "it was first sent with the request on" if piece["source"] == "first_prompt" else "see"
        return (
            f"The costliest had {piece['tokens']:,} tokens and cost {money(piece['cost'])}: {where} "
            f"line {piece['line']} of {piece['file']}."
        )

    def _by_index(self, of_steps: pl.Series) -> pl.Series:
        return of_steps.clear(self.rows.height).scatter(self._enrichment.context.steps["index"], of_steps)


def of_row(values: pl.Series) -> pl.Expr:
    """Look each selected row up in a series that has a value for every usage row."""
    return pl.lit(values).gather(pl.col("index"))
