"""Look from each usage row up its branch."""

import polars as pl

from cachelab.analysis.tree import pointers
from cachelab.model.tables import Rows


class Ancestors:
    """Find usage rows above other usage rows."""

    def __init__(self, rows: Rows, link: pl.Series, usage: pl.DataFrame) -> None:
        self._types, self._index, self._link, self._usage = rows.entries["type"], rows.usage_rows(), link, usage

    def nearest(self, wanted: pl.Expr, stop_at: list[str]) -> pl.Series:
        """Return each usage row's nearest wanted ancestor, or null if an entry of a `stop_at` type comes first."""
        chosen = self._chosen(wanted)
        above = pointers.nearest(self._link, chosen | self._types.is_in(stop_at), self._usage["row"])
        return pl.select(pl.when(chosen.gather(above)).then(self._index.gather(above))).to_series()

    def between(self, marked: pl.Series, before: pl.Expr) -> pl.Series:
        """Return the nearest marked entry above each usage row, up to and including its nearest `before` ancestor."""
        above = pointers.nearest(self._link, self._chosen(before) | marked, self._usage["row"])
        return pl.select(pl.when(marked.gather(above)).then(above)).to_series()

    def chains(self, marked: pl.Series, before: pl.Expr) -> tuple[pl.Series, pl.Series]:
        """Number the marked entries from 0. Return `between` by those numbers, and each marked entry's next one up."""
        ends, number = self._chosen(before), (marked.cast(pl.Int32).cum_sum() - 1).set(~marked, None)
        above = number.gather(pointers.nearest(self._link, ends | marked))
        return above.gather(self._usage["row"]), above.set(ends, None).filter(marked)

    def after(self, entry_type: str, before: pl.Expr) -> pl.Series:
        """Tell whether an entry of a type lies between each usage row and its nearest ancestor that is `before`."""
        return self.between(self._types == entry_type, before).is_not_null()

    def _chosen(self, wanted: pl.Expr) -> pl.Series:
        rows = self._usage.select(pl.col("row").filter(wanted)).to_series()
        return pl.repeat(False, len(self._link), eager=True).scatter(rows, True)
