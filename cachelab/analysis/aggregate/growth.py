"""Find the session from which a project's first prompt was lastingly larger."""

import polars as pl

MIN_SESSIONS, WINDOW = 5, 10  # On each side: the fewest, and the most that are compared.
MIN_TOKENS, MIN_SHARE = 2000, 0.1  # Of the step between the two medians.
APART = 0.9  # The share of each side's sessions that must lie on their side of the middle.
STAYS = 0.8  # The same for all later sessions.
LATEST = 3  # Sessions, whose median must lie above the middle too.
PLACE = ("label", "project", "base_model")  # Models count the same text differently.

_tokens, _before, _after = pl.col("tokens"), pl.col("before"), pl.col("after")
_middle = (_before + _after) / 2


def growths(starts: pl.DataFrame) -> pl.DataFrame:
    """Return the start at each project's largest step, with the medians `before` and `after` and the sessions in them.

    Where two people with different set-ups take turns, the sides overlap, and that is no step.
    """
    starts = starts.sort("time", "index").with_columns(number=pl.int_range(pl.len()).over(PLACE))
    window = _tokens.rolling_median(WINDOW, min_samples=MIN_SESSIONS)
    ahead = _tokens.reverse().rolling_median(WINDOW, min_samples=MIN_SESSIONS).reverse()
    steps = starts.with_columns(
        pl.col("tokens", "day", "version").shift().over(PLACE).name.prefix("last_"),
        before=window.shift().over(PLACE),
        after=ahead.over(PLACE),
    ).filter(
        _after - _before >= pl.max_horizontal(MIN_TOKENS, MIN_SHARE * _before),
        _tokens > _middle,
        pl.col("last_tokens") < _middle,
    )
    others = starts.select(*PLACE, other="number", size="tokens")
    distance, is_large = pl.col("other") - pl.col("number"), pl.col("size") > _middle
    earlier, later = distance.is_between(-WINDOW, -1), distance.is_between(0, WINDOW - 1)
    pairs = steps.select(*PLACE, "index", "number", "before", "after").join(others, PLACE, nulls_equal=True)
    verdicts = pairs.group_by("index").agg(
        earlier=earlier.sum(),
        later=later.sum(),
        holds=((~is_large).filter(earlier).mean() >= APART)
        & (is_large.filter(later).mean() >= APART)
        & (is_large.filter(distance >= 0).mean() >= STAYS)
        & (is_large.sort_by("other").tail(LATEST).mean() > 0.5),
    )
    clear = steps.join(verdicts.filter("holds"), "index").sort(_before - _after, "number", "index")
    return clear.unique(["label", "project"], keep="first", maintain_order=True)
