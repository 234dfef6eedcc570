"""Give each row a label: the one that its source was given, or else the one that it was archived with."""

import polars as pl

_label = pl.col("label")
_FILE = ("log", "origin")


def with_labels(rows: pl.DataFrame) -> pl.DataFrame:
    """Give copies the first of their labels. A row without any takes that of its file, or else of its session."""
    if rows["label"].null_count() == rows.height:
        return rows
    rows = _shared(_followed(rows))
    for kin, applies in (
        (_FILE, pl.lit(True)),
        (("key", "origin"), pl.col("new")),
        (("origin",), pl.col("new")),
        (("key",), pl.col("key").is_not_null()),
    ):
        only = pl.when(_label.min() == _label.max()).then(_label.min()).over(kin)
        rows = rows.with_columns(_label.fill_null(pl.when(applies).then(only)))
    return _shared(rows)


def _shared(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(_label.first(ignore_nulls=True).over("mark"))


def _followed(rows: pl.DataFrame) -> pl.DataFrame:
    """Where a row counts under another label, so do its file's others in that conversation or from that path."""
    labelled = rows.drop_nulls("label").select(*_FILE, "label", "mark", "key")
    met = labelled.join(labelled.unique("mark", keep="first"), "mark").filter(
        pl.col("log") != pl.col("log_right"), pl.col("key").is_not_null() | (pl.col("origin") == pl.col("origin_right"))
    )
    leaders = met.select(*_FILE, "log_right", "origin_right", "label_right").unique()
    labels: dict[tuple[int, str], str] = {}
    for log, origin, leader, its_origin, label in sorted(leaders.rows()):
        labels.setdefault((log, origin), labels.get((leader, its_origin), label))
    schema = rows.select(*_FILE, "label").schema
    moved = pl.DataFrame([(*file, label) for file, label in labels.items()], schema, orient="row")
    rows = rows.join(moved, _FILE, how="left", maintain_order="left")
    return rows.with_columns(label=pl.coalesce("label_right", "label")).drop("label_right")
