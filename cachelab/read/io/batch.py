"""Files that have been read, with their entries in one frame."""

import io
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple, get_args

import msgspec
import polars as pl
from msgspec.structs import replace

from cachelab.model.log import MAX_ID, OF_EVERY_ENTRY, OF_USAGE, Entry, Log
from cachelab.model.tables import DEFAULTS, Rows, completed, filled
from cachelab.model.vocabulary import Kind, ReportedCause, Source, Starter, Status, Type, Wait
from cachelab.read.io.results import FileResult, pack
from cachelab.text import cleaning

TIME = pl.Datetime("ms", "UTC")
_IDS = ("entry_id", "parent_id", "request_key", "replay_key", "request_id")
_NAMES: tuple[str, ...] = ("provider", "model", "served_model", "thinking", "prefix", "tap_prefix", "version")
_NAMES += ("mode", "speed", "tier", "region", "reported_reason", "awaited_tool", "source", "activity", "git_branch")
_NAMES += ("site",)
_CHOICES = {"type": Type, "kind": Kind, "status": Status, "reported_cause": ReportedCause, "waited_for": Wait}
_CHOICES["started_by"] = Starter
_PIECE = {"source": pl.Enum(get_args(Source)), "name": pl.Categorical(), "chars": pl.Int64(), "line": pl.Int64()}
_PIECE_AS_JSON = _PIECE | dict.fromkeys(("source", "name"), pl.String())
_SPECIAL: dict[str, pl.DataType] = {
    **dict.fromkeys(_IDS, pl.String()),
    **dict.fromkeys(_NAMES, pl.Categorical()),
    **{name: pl.Enum(get_args(choices)) for name, choices in _CHOICES.items()},
    **{name: pl.Float64() for name in Entry.__struct_fields__ if name.endswith("_cost")},
    **{
        "time": TIME,
        "start": TIME,
        "inherited": pl.Boolean(),
        "early_output": pl.Boolean(),
        "stated_zero": pl.Boolean(),
        "omits_writes": pl.Boolean(),
        "limit_used": pl.Float64(),
        "extras": pl.String(),
        "pieces": pl.List(pl.Struct(_PIECE)),
        "span_family": pl.String(),
        "recorded": pl.String(),
    },
}
_TYPES = {name: _SPECIAL.get(name, pl.Int64()) for name in Entry.__struct_fields__}
_AS_JSON = _TYPES | dict.fromkeys((*_NAMES, *_CHOICES), pl.String()) | dict.fromkeys(("time", "start"), pl.Int64())
_AS_JSON["pieces"] = pl.List(pl.Struct(_PIECE_AS_JSON))
_OF_ENTRIES, _OF_USAGE = ({name: _TYPES[name] for name in names} for names in (OF_EVERY_ENTRY, OF_USAGE))
_LIMITS = dict.fromkeys(_NAMES, cleaning.MAX_NAME) | dict.fromkeys(_IDS, MAX_ID + 1)  # Too long stays too long.
_LIMITS["site"] = MAX_ID
_MAY_BE_DIRTY = f"{cleaning.CONTROLS}|{cleaning.KEYS}|{cleaning.MAY_HOLD_ADDRESS}"


class Batch(NamedTuple):
    """The rows follow the order of the results, and of the logs in each. A log's `place` is its position here."""

    results: list[FileResult]
    rows: Rows

    def of_logs(self, places: list[int]) -> Rows:
        """Return the rows of the given logs, with a `log` column that counts those in the given order."""
        sizes = pl.DataFrame({"size": [size for result in self.results for size in result.sizes]}, {"size": pl.Int64})
        end = pl.col("size").cum_sum()
        ranges = sizes.select(row=pl.int_ranges(end - pl.col("size"), end, dtype=pl.UInt32))
        chosen = ranges[pl.Series(places, dtype=pl.UInt32)].with_row_index("log").explode("row", empty_as_null=False)
        entries, usage = self.rows.gather(chosen["row"])
        return Rows(entries.with_columns(chosen["log"]), usage)

    def logs(self, places: list[int]) -> list[Log]:
        """Return the given logs with their entries, as a reader made them."""
        logs = [log for result in self.results for log in result.logs]
        entries = self.of_logs(places).wide().partition_by("log", as_dict=True)
        return [
            replace(logs[place], entries=as_entries(entries[number,]) if (number,) in entries else [])
            for number, place in enumerate(places)
        ]

    def take(self, files: Iterable[str]) -> "Batch":
        """Keep the given files, in the given order."""
        starts = accumulate((len(result.logs) for result in self.results), initial=0)
        found = {result.file: (result, start) for result, start in zip(self.results, starts, strict=False)}
        taken = [found[file] for file in files]
        if [result.file for result, _ in taken] == list(found):
            return self
        entries, usage = self.of_logs([start + n for result, start in taken for n in range(len(result.logs))])
        return Batch([result for result, _ in taken], Rows(entries.drop("log"), usage))


def joined(batches: Iterable[Batch]) -> Batch:
    """Put batches end to end."""
    results, rows = zip(*(list(batches) or [unpacked(*pack([]))]), strict=True)
    if len(rows) == 1:
        return Batch(results[0], rows[0])
    return Batch(list(chain(*results)), whole([list(map(filled, each)) for each in rows]))


def whole(parts: Iterable[Sequence[pl.DataFrame]]) -> Rows:
    """Put pairs of entries and usage end to end, and give them every column that they lack."""
    entries, usage = (pl.concat(frames, how="diagonal") for frames in zip(*parts, strict=True))
    entries = entries.rechunk()  # Gathering lists from several chunks would take many times their memory.
    return Rows(completed(entries, _OF_ENTRIES), completed(usage, _OF_USAGE))


def unpacked(results: list[FileResult], columns: bytes) -> Batch:
    """Read what `results.pack` made."""
    *parts, pieces = msgspec.msgpack.decode(columns)
    entries, usage = (
        pl.DataFrame([_typed(pl.Series(name, values, _AS_JSON[name])) for name, values in part.items()])
        for part in parts
    )
    packed = Batch(
        [result for result in results if result.table is None], whole([[_with_pieces(entries, pieces), usage]])
    )
    tables = (Batch([replace(result, table=None)], result.table) for result in results if result.table is not None)
    return joined([packed, *tables])


def _with_pieces(entries: pl.DataFrame, columns: dict[str, list[Any]]) -> pl.DataFrame:
    """Gather flat columns into a list for each entry, which is many times quicker than building it from objects."""
    if not columns["row"]:
        return entries
    flat = pl.DataFrame(columns, _PIECE_AS_JSON | {"row": pl.UInt32()})
    flat = flat.with_columns(cleaned(flat["name"], cleaning.MAX_NAME)).cast(pl.Schema(_PIECE))
    lists = flat.group_by("row").agg(pieces=pl.struct(*_PIECE))
    return entries.with_row_index("row").join(lists, "row", "left", maintain_order="left").drop("row")


def typed(entries: pl.DataFrame) -> Rows:
    """Give entries every column, in its type, with clean names and ids."""
    entries = entries.with_columns(pl.lit(value).alias(name) for name, value in DEFAULTS.items())
    frame = pl.DataFrame([_typed(column) for column in entries.get_columns() if column.name in _TYPES])
    return whole([Rows.split(frame)])


def _typed(column: pl.Series) -> pl.Series:
    if column.name in _LIMITS:
        column = cleaned(column, _LIMITS[column.name])
    if column.name == "extras":  # Earlier releases archived addresses there.
        held = column.filter(column.str.contains(cleaning.MAY_HOLD_ADDRESS)).unique()
        column = column.replace({each: cleaning.without_addresses(each) for each in held}) if len(held) else column
    if column.name in DEFAULTS and column.has_nulls():
        column = column.fill_null(DEFAULTS[column.name])
    return column.cast(_TYPES[column.name])


def cleaned(text: pl.Series, limit: int) -> pl.Series:
    """Apply `cleaning.clean` to the few values that need it."""
    column = pl.col("text")
    dirty = text.to_frame("text").filter(column.str.contains(_MAY_BE_DIRTY) | (column.str.len_bytes() > limit))["text"]
    return text.replace({value: cleaning.clean(value, limit) for value in dirty.unique()}) if len(dirty) else text


def as_entries(entries: pl.DataFrame) -> list[Entry]:
    """Turn a frame back into what a reader made."""
    plain = pl.col(_TYPES["pieces"]).cast(_AS_JSON["pieces"])  # Polars 1.37 panics on categories inside a list.
    rows = entries.with_columns(pl.col(pl.Datetime).dt.epoch("ms"), plain)
    return msgspec.json.decode(rows.write_json(), type=list[Entry])


def as_frame(entries: list[Entry]) -> pl.DataFrame:
    """Turn entries into one frame with a column for every field, and with names as plain text."""
    frame = pl.read_ndjson(io.BytesIO(msgspec.json.Encoder().encode_lines(entries)), schema=_AS_JSON)
    return frame.with_columns(
        pl.col("time", "start").cast(TIME), *(pl.col(name).fill_null(value) for name, value in DEFAULTS.items())
    )
