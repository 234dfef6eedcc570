"""Turn what a recording's requests show, which is in characters, into tokens by the provider's counts."""

import polars as pl

from cachelab.analysis.accounting import uses_cache
from cachelab.analysis.context.sizes import THINNEST
from cachelab.model.tables import completed
from cachelab.providers.facts import STEP

MOCKED = 8  # Characters in a token. Usage that implies more is not that of the request.
USUAL_MINIMUM = 1024  # Tokens. Where a model's own minimum is not known, less than this may never have been cached.
_PROSE = 4  # Characters in a token.
_MOST_PER_CHAR = 1.5  # Tokens in a character of any text.
_IN_ROWS = {
    "compared_with": pl.UInt32(),
    **dict.fromkeys(("continues", "can_miss"), pl.Boolean()),
    **dict.fromkeys(("part", "change"), pl.String()),
    **dict.fromkeys(("meant_chars", "meant_tokens", "least_tokens"), pl.Int64()),
    "unmarked_tokens": pl.Float64(),
}
_OF_BOTH = ("model", "prompt_tokens", "cache_read", "cache_write", "start", "known", "lifetime", "min_tokens", "caches")

has_break = pl.col("change").is_not_null()
shares_site = pl.col("continues").eq_missing(False)  # Its baseline is another conversation's call from the same site.

_prompt, _read, _write = pl.col("prompt_tokens"), pl.col("cache_read"), pl.col("cache_write")
_old_prompt, _old_cached = pl.col("old_prompt_tokens"), pl.col("old_cache_read") + pl.col("old_cache_write")
_chars, _meant, _kept = pl.col("chars"), pl.col("meant"), pl.col("kept")
_marked = pl.when("old_counts_writes").then("marked").otherwise(_meant)  # A server without writes needs no breakpoint.
# What a call had no way to read. A cache with breakpoints goes back to the last of them before a break.
_unread = pl.when(has_break, "old_counts_writes").then(_meant).otherwise(_meant - pl.min_horizontal(_kept, _marked))
_is_usable = pl.col("token_share").is_not_null()
_tokens, _least = pl.col("meant_tokens"), pl.col("least_tokens")


def sized(rows: pl.DataFrame, comparisons: pl.DataFrame, models: pl.DataFrame) -> pl.DataFrame:
    """Give each comparison the `index` of its request, the row that it is `compared_with`, and its sizes in tokens."""
    own = rows.filter("is_recorded")
    facts = models.select("lifetime", "long_lifetime", "min_tokens", "best_effort")[own["model_number"]]
    is_claude = pl.col("long_lifetime").dt.total_hours().eq_missing(1)  # The one family that offers an hour.
    own = own.with_columns(facts).with_columns(
        # Claude counts its writes even where there are none. Another server that goes by its name may not.
        counts_writes=(_write > 0) | (is_claude & pl.col("omits_writes").is_null()),
        seen_to_cache=uses_cache.any().over("label", "provider", "model"),
    )
    old = own.select(
        "label",
        pl.col(*_OF_BOTH, "counts_writes", "seen_to_cache").name.prefix("old_"),
        baseline_entry_id="entry_id",
        compared_with="index",
    )
    new = own.select("index", "log", "entry_id", "label", *_OF_BOTH, "best_effort", "seen_to_cache")
    pairs = new.join(comparisons, ["log", "entry_id"], maintain_order="left")
    pairs = pairs.join(old, ["label", "baseline_entry_id"], nulls_equal=True, maintain_order="left")
    # An image or a file takes tokens that no characters show, and so does what the provider itself adds.
    pairs = pairs.with_columns(pl.col("opaque") | (_old_prompt > _MOST_PER_CHAR * _chars))
    pairs = pairs.with_columns(token_share=_token_share(), same_model=pl.col("model").eq_missing(pl.col("old_model")))
    return _with_bounds(_with_tokens(pairs)).with_columns(
        can_miss=_can_miss(), lost_tokens=_lost(), unmarked_tokens=_share(_meant - _marked)
    )


def with_comparisons(rows: pl.DataFrame, pairs: pl.DataFrame | None) -> pl.DataFrame:
    """Add to each row what the rules for misses need of its comparison, if the history has any."""
    if pairs is None:
        return completed(rows, rows.schema | _IN_ROWS)
    added = pairs.rename({"meant": "meant_chars"}).select("index", *_IN_ROWS)
    return rows.join(added, "index", how="left", maintain_order="left")


def _with_tokens(pairs: pl.DataFrame) -> pl.DataFrame:
    """Add the `meant_tokens` that were there to reuse, and whether the provider's counts give them `exact`."""
    counted = pl.col("old_counts_writes")
    is_told = pl.col("whole") & (counted | (_meant == _chars))
    exact = is_told | (counted & (_old_cached == 0)) | (_meant == 0)
    # A shorter prefix cannot reuse more than it has. One that only lost a breakpoint is as long as before.
    own_size = pl.when(_write > 0, pl.col("change") != "breakpoint_removed").then(_read + _write).otherwise(_prompt)
    old_size = pl.when(is_told).then(_old_prompt).when(_meant == 0).then(0).otherwise(_share(_meant))
    tokens = pl.min_horizontal(old_size, pl.when(counted).then(_old_cached), own_size)
    return pairs.with_columns(
        exact=exact, meant_tokens=pl.when(_prompt > 0, _old_prompt > 0, exact | _is_usable).then(tokens)
    )


def _with_bounds(pairs: pl.DataFrame) -> pl.DataFrame:
    """Add the `least_tokens` that an estimate can stand for, since the rest of a prompt may be far denser text.

    A call that read most of that has itself counted what it kept, which leaves only the part it lost to estimate.
    """
    beside_the_rest = _old_prompt - _MOST_PER_CHAR * (_chars - _meant)
    by_size = pl.max_horizontal(_meant / THINNEST, pl.when(has_break, ~pl.col("opaque")).then(beside_the_rest))
    least = _tokens.clip(None, by_size)
    has_read = (2 * _read >= least) & (_meant > 0)
    estimates = {
        "meant_tokens": _tokens.clip(None, pl.when(has_read).then(_read + _share(_unread))),
        "least_tokens": least.clip(None, pl.when(has_read).then(_read + least * _unread / _meant)),
    }
    return pairs.with_columns(
        pl.when("exact").then(_tokens).otherwise(value).round().cast(pl.Int64).alias(name)
        for name, value in estimates.items()
    )


def _token_share() -> pl.Expr:
    """Divide the baseline's tokens by its characters."""
    share = _old_prompt / _chars
    return pl.when(share >= 1 / MOCKED, _chars > 0).then(share.clip(None, pl.when("opaque").then(1 / _PROSE)))


def _share(chars: pl.Expr) -> pl.Expr:
    return chars * pl.col("token_share")


def _is_counted() -> pl.Expr:
    """Tell whether a count of no reads can be believed."""
    return pl.any_horizontal("known", "seen_to_cache", "old_seen_to_cache")


def _can_miss() -> pl.Expr:
    """On a model that was never seen to cache, only a break or a pause makes a loss: else see `never_cached`."""
    lapsed = pl.col("start") - pl.col("old_start") > pl.col("old_lifetime")
    could_read = pl.col("seen_to_cache") | pl.col("old_seen_to_cache") | (pl.col("known") & (has_break | lapsed))
    return (could_read & (_least >= pl.col("old_min_tokens").fill_null(1))).fill_null(False)


def _lost() -> pl.Expr:
    """Count the tokens that a break lost, for where that is too little to be a miss."""
    in_steps = pl.when("best_effort").then(_tokens // STEP * STEP).otherwise(_tokens)
    broken_part = pl.when("old_counts_writes").then(_tokens - _read).otherwise(_share(_unread).clip(0, _prompt - _read))
    too_short = pl.when("exact", _tokens == 0).then(_share(_meant)).otherwise(_tokens) < pl.col("old_min_tokens")
    maybe_too_short = pl.col("old_caches") & pl.col("old_min_tokens").is_null() & (_tokens < USUAL_MINIMUM)
    lost = (
        pl.when(_tokens.is_null() | ~_is_usable)
        .then(None)
        .when(too_short, (_old_cached == 0) | ~pl.col("exact"))
        .then(0)
        .when(~_is_counted() | (_tokens == 0) | (maybe_too_short & (_read == 0)))
        .then(None)
        .when(pl.col("exact") | (_read < _least))
        .then(in_steps - _read)
        .when(_read > 2 * _share(_kept))  # It read far past the break, so the provider had the new prefix too.
        .then(0)
        .otherwise(broken_part)
    )
    return pl.when(has_break).then(lost.clip(0).round().cast(pl.Int64))
