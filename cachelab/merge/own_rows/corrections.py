"""A file takes the place of what was archived from its path, within its span of time."""

from collections.abc import Sequence

import polars as pl

from cachelab.merge.own_rows.parts import COUNTS, DETAILS, PROMPT
from cachelab.model.log import Log

# What a corrected row may still share with its former self, surest first.
_WAYS = (("time", *COUNTS), ("key", "time"), ("key", *COUNTS), ("key", "time", "line"), ("time",))
_SPANS = {"path": pl.String, "given": pl.String, "first": pl.Int64, "last": pl.Int64}

_mark = pl.col("mark")


def with_corrections(rows: pl.DataFrame, logs: Sequence[Log]) -> pl.DataFrame:
    """Tell which archived rows are `outdated` by their file, and which of those it has `corrected` or deleted.

    A corrected row gets the mark of its successor, which thereby inherits its label and further columns.
    """
    if rows["new"].all() or not rows["new"].any():
        return rows.with_columns(outdated=False, corrected=False)
    narrow = rows.select("index", "log", "new", "mark", "key", "label", "line", "time", "moment", "source", *COUNTS)
    narrow = narrow.with_columns(lone=~_among(rows.filter("new")) | ~_among(rows.filter(~pl.col("new"))))
    new, old = (_by_path(narrow.filter(new=is_new)) for is_new in (True, False))
    again = _read_again(old, new, logs)
    stale = again.filter("lone", pl.col("moment").dt.epoch("ms").is_between("first", "last"))
    pairs = pl.concat([_successors(stale, new.filter("lone")), _edited_in_place(old, new)])
    pairs = pairs.unique("mark", keep="first", maintain_order=True)
    # A row that another path has held since then may merely have moved there.
    gone = _among(pairs) | _among(stale.filter("latest"))
    renewed = pl.col("index").is_in(again.filter("shared")["index"].implode())
    details = pl.struct(DETAILS).hash()
    current = pl.struct(_mark, details=details).hash()
    revised = renewed & ~current.is_in(current.filter("new").implode())
    rows = rows.with_columns(outdated=gone | renewed, corrected=gone | revised)
    return rows.with_columns(_mark.replace(pairs["mark"], pairs["successor"]))


def _among(rows: pl.DataFrame) -> pl.Expr:
    return _mark.is_in(rows["mark"].implode())


def _by_path(rows: pl.DataFrame) -> pl.DataFrame:
    """Repeat a row for each path that held it."""
    paths = rows.select(pl.col("source").unique()).with_columns(path=pl.col("source").cast(pl.String).str.split(" "))
    paths = paths.explode("path", empty_as_null=True).with_columns(latest=pl.col("source").is_first_distinct())
    return rows.join(paths, "source", nulls_equal=True, maintain_order="left")


def _read_again(old: pl.DataFrame, new: pl.DataFrame, logs: Sequence[Log]) -> pl.DataFrame:
    """Keep the archived rows of the files at hand. Under another label, a path may be one of another machine."""
    spans = {(path, log.label, *span) for log in logs if log.revision is None for path, span in log.spans.items()}
    held = pl.struct("mark", "path").hash()
    old = old.join(pl.DataFrame(list(spans), _SPANS, orient="row"), "path", maintain_order="left")
    old = old.with_columns(shared=held.is_in(new.select(held).to_series().implode()))
    label, given = pl.col("label"), pl.col("given")
    only_one = (label.is_null() | given.is_null()) & (label.n_unique().over("path") == 1)
    return old.filter(label.eq_missing(given) | only_one | pl.col("shared").any().over("path", "label"))


def _successors(stale: pl.DataFrame, fresh: pl.DataFrame) -> pl.DataFrame:
    """Pair the rows that a file lost with those that it gained, where only one fits."""
    stale, fresh = (each.unique(["path", "mark"], maintain_order=True) for each in (stale, fresh))
    found = []
    for way in _WAYS:
        alike = ["path", *way]
        before, after = (each.unique(alike, keep="none").select("mark", *alike) for each in (stale, fresh))
        pairs = before.join(after.rename({"mark": "successor"}), alike, nulls_equal=True).select("mark", "successor")
        found.append(pairs.sort("mark", "successor"))
        stale, fresh = stale.filter(~_among(pairs)), fresh.filter(~_mark.is_in(pairs["successor"].implode()))
    return pl.concat(found)


def _edited_in_place(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Pair rows that have no path or no time by their line, where the rows around them show that the table is the same.

    Frames have no path, nor have the rows that earlier releases archived.
    """
    old = old.filter(pl.col("path").is_null() | pl.col("moment").is_null())
    old, new = (each.filter(pl.col("lone").any().over("log")) for each in (old, new))

    def fits(name: str) -> pl.Expr:
        return pl.col(name).is_null() | pl.col(name).eq_missing(pl.col(f"{name}_right"))

    lines = old.join(new, ["key", "line"], nulls_equal=True, maintain_order="left_right")
    lines = lines.filter(fits("path"), fits("time"), fits("label") | pl.col("label_right").is_null())
    alike = pl.all_horizontal(pl.col(name).eq_missing(pl.col(f"{name}_right")) for name in PROMPT)
    is_same_table = (alike & pl.col("time").is_not_null()).any() | (alike.mean() > 1 / 2)
    edited = lines.filter("lone", "lone_right", is_same_table.over("log", "log_right", "path_right"))
    return edited.select("mark", successor="mark_right")
