"""Look from each usage row up its branch."""

import polars as pl

from cachelab.analysis import tree
from cachelab.model.tables import Rows


class Ancestors:
    """Find usage rows above other usage rows."""

    def __init__(self, rows: Rows, link: pl.Series, usage: pl.DataFrame) -> None:
        self._types, self._index, self._link, self._usage = rows.entries["type"], rows.usage_rows(), link, usage

    def nearest(self, wanted: pl.Expr, stop_at: list[str]) -> pl.Series:
        """Return each usage row's nearest wanted ancestor, or null if an entry of a `stop_at` type comes first."""
        chosen, above = self._search(wanted, stop_at)
        return self._index.gather(above).set(~chosen.gather(above).fill_null(False), None)

    def after(self, entry_type: str, before: pl.Expr) -> pl.Series:
        """Tell whether an entry of a type lies between each usage row and its nearest ancestor that is `before`."""
        _, above = self._search(before, [entry_type])
        return (self._types.gather(above) == entry_type).fill_null(False)

    def _search(self, wanted: pl.Expr, types: list[str]) -> tuple[pl.Series, pl.Series]:
        chosen = self._usage.select(wanted).to_series().gather(self._index).fill_null(False)
        return chosen, tree.nearest(self._link, chosen | self._types.is_in(types)).gather(self._usage["row"])
