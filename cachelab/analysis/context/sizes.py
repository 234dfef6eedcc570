"""Divide each step's growth among its pieces. Tokens come from the provider's counts; characters only divide them."""

import polars as pl

from cachelab.model.vocabulary import OWN_SOURCES

FRAMING, RESULT_FRAMING = 100, 30  # Characters that stand for what a provider puts around a piece, or a result.
DENSEST, USUAL, THINNEST = 1.5, 3.5, 6.0  # Characters in a token.
DENSEST_SHOWN = 1.0  # The same in a recording, which hides so little that dense text is the likelier reason.
PROSE = 1.3  # A token of a skill or a listing holds so many times the characters of a token of a tool's result.
LEAST = 1e-6  # Tokens. A piece with no more is a rounding error.

_opens = pl.col("parent").is_null() & (pl.col("epoch") <= pl.col("epoch").first().over("log")) & ~pl.col("whole")
_weight = pl.col("chars") + pl.when(source="tool_result").then(RESULT_FRAMING).otherwise(FRAMING)
_is_reasoning, _is_schemas = pl.col("source") == "reasoning", pl.col("source") == "tool_schemas"
_COLUMNS = ("step", "piece", "row", "line", "source", "name", "chars", "tokens")


def entering(steps: pl.DataFrame, sized: pl.DataFrame) -> pl.DataFrame:
    """Add to the result `of_logged` what the log does not show, so that each step's pieces add up to its growth.

    Such a piece has no `piece` number, and stands at the request itself.
    """
    found = pl.concat([sized, _unseen(steps.with_columns(opens=_opens), sized)], how="diagonal_relaxed")
    return _with_prices(found.filter(pl.col("tokens") > LEAST).rechunk(), steps)


def of_logged(steps: pl.DataFrame, logged: pl.DataFrame) -> pl.DataFrame:
    """Return the `tokens` of each logged piece at each step with which it enters."""
    steps = steps.with_columns(
        opens=_opens,
        densest=pl.when(pl.col("whole").any().over("log")).then(DENSEST_SHOWN).otherwise(DENSEST),
    )
    of_steps = steps.select("log", "growth", "opens", "before", "parent", "whole", "densest")
    pieces = logged.with_columns(of_steps[logged["step"]])
    grown = _of_growth(pieces.filter(pl.col("parent").is_not_null(), pl.col("growth") > 0).set_sorted("step"), steps)
    density = _densities(grown)
    opening = pieces.filter("opens", ~_is_schemas).join(density, "log", "left")
    prose = pl.when(pl.col("source").is_in(["skill", "injected"])).then(PROSE).otherwise(1)
    usual = _weight / (pl.col("density") * prose).fill_null(USUAL)
    return pl.concat(
        [
            _with_schemas(grown, density).select(_COLUMNS),
            opening.with_columns(tokens=usual * (pl.col("growth") / _of_step(usual)).clip(0, 1)).select(_COLUMNS),
            _of_whole(pieces.filter("whole"), steps).select(*_COLUMNS, "again"),
        ],
        how="diagonal",
    )


def _of_step(values: pl.Expr) -> pl.Expr:
    return values.sum().over("step")


def _shared(budget: pl.Expr, among: pl.Expr) -> pl.Expr:
    return pl.when(among).then(budget * _weight / _of_step(_weight * among))


def _of_growth(pieces: pl.DataFrame, steps: pl.DataFrame) -> pl.DataFrame:
    """The earlier response's own pieces take its output count, if that is final and fits. The others share the rest."""
    earlier = steps.select("output", "reasoning", "early_output", own_row="row")[pieces["before"]]
    is_own = (pl.col("row") == pl.col("own_row")) & pl.col("source").is_in(OWN_SOURCES)
    thought = pl.col("reasoning").fill_null(0).clip(0, "output")
    # Reasoning is sent again only if it is logged, and not always then.
    keeps = (is_own & _is_reasoning).any().over("step") & (pl.col("output") <= pl.col("growth"))
    pieces = pieces.with_columns(earlier).with_columns(
        said=pl.col("output") - thought, kept=thought * keeps, thought=thought
    )
    is_counted = is_own & pl.col("early_output").ne_missing(True) & (pl.col("said") <= pl.col("growth"))
    pieces = pieces.with_columns(counted=is_counted.fill_null(False))
    counted, apart = pl.col("counted"), _is_reasoning & (pl.col("thought") > 0)
    most = _weight / pl.col("densest")
    said = _shared(pl.col("said"), counted & ~apart)
    own = pl.coalesce(_shared(pl.col("kept"), counted & apart), pl.when(_is_reasoning).then(said), said.clip(0, most))
    pieces = pieces.with_columns(tokens=own).with_columns(rest=pl.col("growth") - _of_step(pl.col("tokens")))
    return pieces.with_columns(pl.col("tokens").fill_null(_shared(pl.col("rest"), ~counted).clip(0, most)))


def _of_whole(pieces: pl.DataFrame, steps: pl.DataFrame) -> pl.DataFrame:
    """All pieces share the prompt. Those that the prompt before it had too enter `again`."""
    return pieces.with_columns(
        tokens=_shared(pl.col("growth"), pl.col("whole")).clip(0, _weight / DENSEST_SHOWN),
        again=pl.col("row") <= steps["row"].gather(pieces["before"]),
    )


def _with_prices(pieces: pl.DataFrame, steps: pl.DataFrame) -> pl.DataFrame:
    """A cache is read from the start of a prompt, so where the order is known, each piece has its `own_price`."""
    whole = pieces.select("step", "piece", "tokens").with_row_index().filter(steps["whole"].gather(pieces["step"]))
    whole = whole.with_columns(
        steps.select("growth", "cache_read", "read_price", "paid_price", "new_cost")[whole["step"]]
    )
    tokens, is_shown = pl.col("tokens"), pl.col("piece").is_not_null()
    start = pl.when(is_shown).then(pl.col("growth") - (tokens * is_shown).cum_sum(reverse=True).over("step"))
    read = ((pl.col("cache_read") - start.fill_null(0)) / tokens).clip(0, 1)
    price = read * pl.col("read_price").fill_null(0) + (1 - read) * pl.col("paid_price").fill_null(0)
    prices = whole.select(pl.when(pl.col("new_cost").is_not_null()).then(price)).to_series()
    return pieces.with_columns(own_price=prices.clear(pieces.height).scatter(whole["index"], prices))


def _densities(grown: pl.DataFrame) -> pl.DataFrame:
    """Measure the characters in a token for each session, on the steps whose growth its pieces explain."""
    pieces = grown.select("step", "log", "rest", _weight, shares=~pl.col("counted") & ~_is_schemas.any().over("step"))
    of_steps = pieces.filter("shares").group_by("step").agg(pl.col("chars").sum(), pl.col("log", "rest").first())
    of_steps = of_steps.filter((pl.col("chars") / pl.col("rest")).is_between(DENSEST, THINNEST))
    return of_steps.group_by("log").agg(density=pl.col("chars").sum() / pl.col("rest").sum())


def _with_schemas(grown: pl.DataFrame, density: pl.DataFrame) -> pl.DataFrame:
    """A reference to a tool is tiny and loads its whole definition, so it takes what its neighbours leave."""
    if not grown.select(_is_schemas.any()).item():
        return grown
    grown = grown.join(density, "log", "left", maintain_order="left")
    usual = pl.col("tokens").clip(0, _weight / pl.col("density").fill_null(USUAL))
    beside = _is_schemas.any().over("step") & ~pl.col("counted")
    grown = grown.with_columns(tokens=pl.when(_is_schemas).then(None).when(beside).then(usual).otherwise("tokens"))
    left = pl.col("growth") - _of_step(pl.col("tokens"))
    return grown.with_columns(pl.col("tokens").fill_null(_shared(left, _is_schemas)))


def _unseen(steps: pl.DataFrame, sized: pl.DataFrame) -> pl.DataFrame:
    """What is left of a first prompt is `first_prompt`, of a later epoch's `summary`, and of growth `unlogged`."""
    seen = sized.group_by("step").agg(seen=pl.col("tokens").sum())
    left = pl.col("growth") - pl.col("seen").fill_null(0)
    steps = steps.join(seen, "step", "left", maintain_order="left").with_columns(left=left.clip(0))
    is_root = pl.col("parent").is_null() & ~pl.col("whole")
    again = pl.min_horizontal("left", pl.col("left").first().over("log"))
    first = pl.when("opens").then("left").when(is_root).then(again).otherwise(0.0)
    other = pl.when(is_root).then(pl.lit("summary")).otherwise(pl.lit("unlogged"))
    source = sized["source"].dtype
    return pl.concat(
        [
            steps.select("step", "row", source=pl.lit("first_prompt", source), tokens=first),
            steps.select("step", "row", source=other.cast(source), tokens=pl.col("left") - first),
        ]
    )
