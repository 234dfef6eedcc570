"""Files that have been read, with their entries in one frame."""

import io
from collections.abc import Iterable
from typing import NamedTuple, get_args

import msgspec
import polars as pl

from cachelab import labels
from cachelab.read.files import FileResult, read_batch
from cachelab.read.log import MAX_ID, Entry, Kind, ReportedCause, Status, Type

TIME = pl.Datetime("ms", "UTC")
_IDS = ("entry_id", "parent_id", "request_key", "replay_key")
_LABELS = ("provider", "model", "served_model", "thinking", "prefix", "tap_prefix", "version")
_CHOICES = {"type": Type, "kind": Kind, "status": Status, "reported_cause": ReportedCause}
_SPECIAL: dict[str, pl.DataType] = {
    **dict.fromkeys(_IDS, pl.String()),
    **dict.fromkeys(_LABELS, pl.Categorical()),
    **{name: pl.Enum(get_args(choices)) for name, choices in _CHOICES.items()},
    **{name: pl.Float64() for name in Entry.__struct_fields__ if name.endswith("_cost")},
    **{"time": TIME, "start": TIME, "inherited": pl.Boolean()},
}
SCHEMA = {name: _SPECIAL.get(name, pl.Int64()) for name in Entry.__struct_fields__}
_AS_JSON = SCHEMA | dict.fromkeys((*_LABELS, *_CHOICES), pl.String()) | dict.fromkeys(("time", "start"), pl.Int64())


class Batch(NamedTuple):
    """The entries follow the order of the results, and of the logs in each."""

    results: list[FileResult]
    entries: pl.DataFrame

    def numbered(self) -> pl.DataFrame:
        """Return the entries with the `place` of their log among all the logs here."""
        ends = pl.Series([size for result in self.results for size in result.sizes], dtype=pl.Int64).cum_sum()
        rows = pl.int_range(self.entries.height, eager=True)
        return self.entries.with_columns(place=ends.search_sorted(rows, "right"))

    def take(self, files: Iterable[str]) -> "Batch":
        """Keep the given files, in the given order."""
        places, offset = {}, 0
        for result in self.results:
            places[result.file] = result, offset
            offset += sum(result.sizes)
        taken = [places[file] for file in files]
        if [result.file for result, _ in taken] == list(places):
            return self
        parts = [self.entries.slice(offset, sum(result.sizes)) for result, offset in taken]
        return Batch([result for result, _ in taken], pl.concat([self.entries.clear(), *parts], rechunk=True))


def joined(batches: Iterable[Batch]) -> Batch:
    """Put batches end to end."""
    batches = list(batches) or [Batch([], pl.DataFrame(schema=SCHEMA))]
    return Batch([result for batch in batches for result in batch.results], pl.concat(b.entries for b in batches))


def read(files: list[str]) -> Batch:
    """Read files into a frame; this is what a cluster's worker runs."""
    return unpacked(*read_batch(files))


def unpacked(results: list[FileResult], lines: bytes) -> Batch:
    """Parse what `files.pack` made."""
    return Batch(results, typed(pl.read_ndjson(io.BytesIO(lines), schema=_AS_JSON) if lines else pl.DataFrame()))


def typed(entries: pl.DataFrame) -> pl.DataFrame:
    """Give entries every column, in its type, with clean labels and ids."""
    absent = (
        pl.repeat(None, entries.height, dtype=_AS_JSON[name]).alias(name) for name in SCHEMA if name not in entries
    )
    entries = entries.with_columns(absent)
    return entries.with_columns(
        *(_cleaned(entries[name]) for name in _LABELS),
        *(_cleaned(entries[name], MAX_ID + 1) for name in _IDS),  # An id that is too long stays too long.
        pl.col("status").fill_null("recorded"),
        pl.col("inherited").fill_null(False),
    ).select(pl.col(name).cast(dtype) for name, dtype in SCHEMA.items())


def _cleaned(text: pl.Series, limit: int = labels.MAX_LABEL) -> pl.Series:
    """Apply `labels.clean` to the few values that need it."""
    dirty = text.filter(text.str.contains(f"{labels.CONTROLS}|{labels.KEYS}") | (text.str.len_bytes() > limit))
    return text.replace({value: labels.clean(value, limit) for value in dirty.unique()}) if len(dirty) else text


def as_entries(entries: pl.DataFrame) -> list[Entry]:
    """Turn a frame back into what a reader made."""
    rows = entries.with_columns(pl.col(pl.Datetime).dt.epoch("ms"))
    return msgspec.json.decode(rows.write_json(), type=list[Entry])
