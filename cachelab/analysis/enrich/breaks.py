"""The breaks in a recording: what each lost, which cause it is, and its words."""

import polars as pl

from cachelab.analysis.enrich import costs
from cachelab.analysis.enrich.comparisons import has_break
from cachelab.text import breaks as words

_WORDED = ("part", "change", "name", "content_block", "offset", "varying")
_OF_SETTINGS = {
    "model": "model_changed",
    **dict.fromkeys(("thinking", "output_config.effort", "reasoning_effort", "reasoning.effort"), "thinking_changed"),
    "speed": "mode_changed",
}
_cause = (
    pl.when(change="setting_changed")
    .then(pl.col("part").replace_strict(_OF_SETTINGS, default="setting_changed"))
    .when(change="breakpoint_removed")
    .then("change")
    .when(level="messages", change="removed")
    .then(pl.lit("history_edited"))
    .otherwise(pl.col("level") + "_changed")
)


def described(pairs: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Return the comparisons that have a break. One that is a miss has that miss's `tokens` and `cost`."""
    found = pairs.filter(has_break).select("index", "level", *_WORDED, "lost_tokens", "exact", "continues")
    found = found.cast(dict.fromkeys(("level", "part", "change", "name", "varying"), pl.String))
    kinds = found.select(_WORDED).unique()
    said = [
        (words.happened(**kind), words.cure(kind["part"], kind["change"], varying=kind["varying"]))
        for kind in kinds.to_dicts()
    ]
    kinds = kinds.hstack(pl.DataFrame(said, {"happened": pl.String, "cure": pl.String}, orient="row"))
    own = rows.select("is_miss", "missed_tokens", "paid_price", "read_price")[found["index"]]
    tokens = pl.coalesce("missed_tokens", "lost_tokens")
    return (
        found.hstack(own)
        .join(kinds, _WORDED, how="left", nulls_equal=True, maintain_order="left")
        .select(
            *("index", "level", *_WORDED, "continues", "happened", "cure"),
            cause=_cause,
            tokens=tokens,
            cost=pl.when(tokens == 0).then(0.0).otherwise(costs.premium(tokens)),
            is_miss=pl.when(tokens.is_not_null()).then(pl.col("is_miss").fill_null(False)),
            estimated=pl.when(tokens.is_not_null()).then(~pl.col("exact")),
        )
    )


def of_requests(breaks: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the breaks of some enriched rows, and say where each stands."""
    where = ("session_id", "entry_id", "time", "site", "baseline_session_id", "baseline_entry_id", "model", "label")
    return rows.select("index", *where, "file", "line").join(breaks, "index").sort("time", "index")
