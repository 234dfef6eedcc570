"""Ancestry, for all sessions at once. Entries point at each other by row number, and pointers are doubled."""

import polars as pl

from cachelab.model.log import MAX_ID
from cachelab.model.tables import repeated

EPOCH_BOUNDARIES = ["compaction", "branch_summary"]
MISSING, CYCLE, TWICE, LONG = DEFECTS = ("missing_parent", "cycle", "duplicate_id", "long_id")  # Problem codes.

row = pl.int_range(pl.len(), dtype=pl.Int32)


def links(entries: pl.DataFrame) -> pl.DataFrame:
    """Give each entry its `defect`, its `parent` (null at a root or a defect) and its `link`.

    A link is the parent where that is sound, and else the previous line. Neither column has a cycle.
    """
    previous = pl.when(pl.col("log") == pl.col("log").shift()).then(row - 1)
    frame = entries.select("log", "entry_id", "parent_id", row=row, previous=previous)
    parents = _parents(frame)
    defect = (
        pl.when(pl.col("entry_id").str.len_chars() > MAX_ID)
        .then(pl.lit(LONG, pl.Enum(DEFECTS)))
        .when(repeated(frame, pl.col("entry_id").hash() ^ pl.col("log").hash(1)))
        .then(pl.lit(TWICE, pl.Enum(DEFECTS)))
        .when("missing")
        .then(pl.lit(MISSING, pl.Enum(DEFECTS)))
        .when("cyclic")
        .then(pl.lit(CYCLE, pl.Enum(DEFECTS)))
    )
    broken = pl.col("missing") | pl.col("cyclic")
    # Once file order stands in somewhere, a link to a later line could close a new cycle.
    unsafe = (pl.col("parent") >= pl.col("row")) & pl.col("log").is_in(pl.col("log").filter(broken).implode())
    return frame.with_columns(
        parent=parents,
        missing=pl.col("parent_id").is_not_null() & parents.is_null(),
        cyclic=pl.col("row").is_in(_on_cycles(parents).implode()),
    ).select(
        defect=defect,
        parent=pl.when(defect.is_null()).then("parent"),
        link=pl.when(broken | unsafe).then("previous").otherwise("parent"),
    )


def _parents(frame: pl.DataFrame) -> pl.Series:
    """Resolve `parent_id`. Nearly always it names the previous line, so only the rest are joined."""
    follows = pl.when(pl.col("parent_id") == pl.col("entry_id").shift()).then("previous")
    frame = frame.with_columns(parent=follows)
    jumps = frame.filter(pl.col("parent").is_null(), pl.col("parent_id").is_not_null())
    targets = frame.filter(pl.col("entry_id").is_in(jumps["parent_id"].implode()))
    targets = targets.group_by("log", parent_id="entry_id").agg(target=pl.col("row").min())
    found = jumps.join(targets, on=["log", "parent_id"]).sort("row")
    return frame["parent"].scatter(found["row"], found["target"])


def _on_cycles(parents: pl.Series) -> pl.Series:
    """After more steps than there are rows, a walk has either ended or is going round."""
    if not (parents >= pl.int_range(len(parents), eager=True)).any():
        return parents.clear()
    for _ in range(len(parents).bit_length()):
        parents = parents.gather(parents)
    return parents.drop_nulls().unique()


def without_cycles(parents: pl.Series) -> pl.Series:
    """Make a root of each row that is its own ancestor."""
    return parents.clone().scatter(_on_cycles(parents), None)


def paths(parent: pl.Series, leaves: pl.Series) -> pl.DataFrame:
    """Return each `row` between a leaf and its root, with the position of that `leaf` and the `distance` from it."""
    found, stride = leaves.to_frame("row").with_row_index("leaf").with_columns(distance=pl.lit(0, pl.Int64)), 1
    while (further := parent.gather(found["row"])).count():
        reached = found.with_columns(row=further.cast(leaves.dtype), distance=pl.col("distance") + stride)
        found = pl.concat([found, reached.drop_nulls("row")], rechunk=True)
        parent, stride = parent.gather(parent), 2 * stride
    return found


def nearest(link: pl.Series, wanted: pl.Series, of: pl.Series | None = None) -> pl.Series:
    """Return the row of the nearest wanted ancestor of each entry, or `of` some rows. It is null if there is none.

    A walk up lines that follow each other can only end, or jump, at a **stop**. So only stops point at each other.
    """
    is_stop = (pl.col("wanted") | pl.col("link").ne_missing(row - 1)).fill_null(False)
    frame = pl.DataFrame({"link": link, "wanted": wanted}).with_columns(row=row, is_stop=is_stop)
    frame = frame.with_columns(stop=pl.col("is_stop").cum_sum() - 1)
    stops = frame.filter("is_stop")
    jump = pl.lit(frame["stop"]).gather(pl.col("link"))
    pointer = stops.select(pl.when("wanted").then("stop").otherwise(jump)).to_series()
    while not (doubled := pointer.gather(pointer)).equals(pointer):
        pointer = doubled
    return stops["row"].gather(pointer).gather(frame["stop"].gather(link if of is None else link.gather(of)))


def epochs(entries: pl.DataFrame, link: pl.Series) -> pl.Series:
    """Count the epoch boundaries from the root down to each entry, itself included."""
    boundary = entries["type"].is_in(EPOCH_BOUNDARIES).rechunk()
    count, above = boundary.cast(pl.Int64), nearest(link, boundary)
    while above.count():
        count, above = count + count.gather(above).fill_null(0), above.gather(above)
    return count


def nearest_at_most(link: pl.Series, values: pl.Series, rows: pl.Series, limits: pl.Series) -> pl.DataFrame:
    """For each of `rows`, find the nearest ancestor whose value is within its limit: its `row` and `steps` up."""
    strides = []
    level = pl.DataFrame({"end": link, "least": values})  # Where a stride from each row ends, and its least value.
    while level["end"].count() and len(rows):
        strides.append(level)
        further = level[level["end"]]
        level = level.select(further["end"], pl.min_horizontal("least", further["least"]))
    found = pl.DataFrame({"row": link.gather(rows)}).with_columns(steps=pl.lit(1, pl.Int64))
    for power, stride in reversed(list(enumerate(strides))):
        ahead = stride[found["row"]]
        passes = pl.lit(ahead["least"] > limits)
        found = found.select(
            row=pl.when(passes).then(ahead["end"]).otherwise("row"),
            steps=pl.when(passes).then(pl.col("steps") + 2**power).otherwise("steps"),
        )
    return found
