"""Turn what a recording's requests show, which is in characters, into tokens by the provider's counts."""

import polars as pl

from cachelab.analysis.accounting import uses_cache
from cachelab.analysis.context.sizes import THINNEST
from cachelab.model.tables import completed
from cachelab.providers.facts import STEP

MOCKED = 8  # Characters in a token. Usage that implies more is not that of the request.
USUAL_MINIMUM = 1024  # Tokens. Where a model's own minimum is not known, less than this may never have been cached.
_PROSE, _DENSE = 4, 3  # Characters in a token of usual prose, and of dense.
_MOST_PER_CHAR = 2  # Tokens in a character of any text.
_IN_ROWS = (
    "compared_with",
    "continues",
    "part",
    "change",
    "meant_tokens",
    "least_tokens",
    "unmarked_tokens",
    "can_miss",
)
_OF_BOTH = ("model", "prompt_tokens", "cache_read", "cache_write", "start", "known", "lifetime", "min_tokens", "caches")

has_break = pl.col("change").is_not_null()
shares_site = pl.col("continues").eq_missing(False)  # Its baseline is another conversation's call from the same site.

_prompt, _read, _write = pl.col("prompt_tokens"), pl.col("cache_read"), pl.col("cache_write")
_old_prompt, _old_cached = pl.col("old_prompt_tokens"), pl.col("old_cache_read") + pl.col("old_cache_write")
_chars, _meant, _kept = pl.col("chars"), pl.col("meant"), pl.col("kept")
_is_usable = pl.col("token_share").is_not_null()
_tokens, _least = pl.col("meant_tokens"), pl.col("least_tokens")


def sized(rows: pl.DataFrame, comparisons: pl.DataFrame, models: pl.DataFrame) -> pl.DataFrame:
    """Give each comparison the `index` of its request, the row that it is `compared_with`, and its sizes in tokens."""
    own = rows.filter("is_recorded")
    facts = models.select("lifetime", "long_lifetime", "min_tokens", "best_effort")[own["model_number"]]
    own = own.with_columns(facts).with_columns(
        # Claude is the one family that offers an hour, and it counts its writes even where there are none.
        counts_writes=(_write > 0) | pl.col("long_lifetime").dt.total_hours().eq_missing(1),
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
    pairs = pairs.with_columns(token_share=_token_share(), same_model=pl.col("model").eq_missing(pl.col("old_model")))
    unmarked = pl.when("old_counts_writes").then(_share(_meant - pl.col("marked")))
    return _with_tokens(pairs).with_columns(can_miss=_can_miss(), lost_tokens=_lost(), unmarked_tokens=unmarked)


def with_comparisons(rows: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Add to each row what the rules for misses need of its comparison."""
    added = pairs.select("index", *_IN_ROWS)
    if added.is_empty():
        return completed(rows, rows.schema | added.schema)
    return rows.join(added, "index", how="left", maintain_order="left")


def _with_tokens(pairs: pl.DataFrame) -> pl.DataFrame:
    """Add the `meant_tokens` that were there to reuse. Where they are not `exact`, they are `least_tokens` at least."""
    counted = pl.col("old_counts_writes")
    exact = (pl.col("whole") & (counted | (_meant == _chars))) | (counted & (_old_cached == 0)) | (_meant == 0)
    # A shorter prefix cannot reuse more than it has. One that only lost a breakpoint is as long as before.
    own_size = pl.when(_write > 0, pl.col("change") != "breakpoint_removed").then(_read + _write).otherwise(_prompt)
    tokens = pl.min_horizontal(
        pl.when(pl.col("whole") & exact).then(_old_prompt).otherwise(_share(_meant)),
        pl.when(counted).then(_old_cached),
        own_size,
    )
    # The rest of the baseline may be far denser than what was meant, as another script is.
    beside_the_rest = pl.min_horizontal(_old_prompt - _MOST_PER_CHAR * (_chars - _meant), _meant / _DENSE)
    least = pl.max_horizontal(_meant / THINNEST, pl.when(has_break, ~pl.col("opaque")).then(beside_the_rest))
    return pairs.with_columns(
        exact=exact,
        meant_tokens=pl.when(_prompt > 0, _old_prompt > 0, exact | _is_usable).then(tokens.round().cast(pl.Int64)),
    ).with_columns(least_tokens=pl.when("exact").then(_tokens).otherwise(_tokens.clip(None, least.cast(pl.Int64))))


def _token_share() -> pl.Expr:
    """Divide the baseline's tokens by its characters. The tokens of an image or a file cannot be told apart so."""
    share = _old_prompt / _chars
    most = pl.when("opaque").then(1 / _PROSE).otherwise(1.0)
    return pl.when(share >= 1 / MOCKED, _chars > 0).then(share.clip(None, most))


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
    broken_part = pl.min_horizontal(_share(_meant - _kept), _prompt - _read)
    too_short = pl.when("exact", _tokens == 0).then(_share(_meant)).otherwise(_tokens) < pl.col("old_min_tokens")
    maybe_too_short = pl.col("old_caches") & pl.col("old_min_tokens").is_null() & (_tokens < USUAL_MINIMUM)
    lost = (
        pl.when(_tokens.is_null() | ~_is_usable)
        .then(None)
        .when(too_short, _old_cached == 0)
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
