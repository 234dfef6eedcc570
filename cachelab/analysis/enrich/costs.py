"""What each usage row cost: as reported where that is above zero, else by the price table, else unknown."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import polars as pl
from msgspec.structs import asdict

from cachelab.analysis.enrich import families
from cachelab.model.schemas import Models, from_rows
from cachelab.model.schemas.columns import UNPRICED_REASONS
from cachelab.providers import unused
from cachelab.providers.names import base_model
from cachelab.providers.prices import Model, PriceTable
from cachelab.providers.variants import STANDARD
from cachelab.text.cleaning import printable

MODEL_KEY = ("provider", "model", "served_model")
_ASKED = ("book", *MODEL_KEY)
_OFFER_KEY = (*_ASKED, "speed", "tier", "region")
_OFFERS = {"model_number": pl.UInt32, "variant": pl.Categorical, "base_model": pl.Categorical, "listed": pl.Boolean}
_PER_TOKEN = {
    "table_input": "input",
    "table_read": "cache_read",
    "table_write": "cache_write",
    "table_write_1h": "cache_write_1h",
    "table_output": "output",
}
_TABLE = (*_PER_TOKEN, "table_search")
_WHEN = {"offer": pl.UInt32, "above": pl.Int64, "since": pl.Date, "opens": pl.Int64, "lasts": pl.Int64}
_RULES = _WHEN | dict.fromkeys((*_PER_TOKEN.values(), "web_search"), pl.Float64)
_PROMPT = {"input": "input_cost", "cache_read": "read_cost", "cache_write": "write_cost"}

one_hour_price = pl.coalesce("table_write_1h", 2 * pl.col("table_input"))


class LookedUp(NamedTuple):
    """What the price table says. An offer is one model, served in one way, under one session's archived prices."""

    models: pl.DataFrame
    offers: pl.DataFrame
    rules: pl.DataFrame  # In dollars per token and per search.
    offer_of_row: pl.Series


def look_up(usage: pl.DataFrame, table: PriceTable, archived: Sequence[bytes]) -> LookedUp:
    """Ask the table once for each offer in use. `archived` has each log's own prices."""
    books = {prices: number for number, prices in enumerate(dict.fromkeys(archived))}
    tables = [table.of_session(prices) for prices in books]
    book_of_log = pl.Series([books[prices] for prices in archived], dtype=pl.UInt32)
    keys = usage.with_columns(book=book_of_log.gather(usage["log"])).select(_OFFER_KEY)
    distinct = keys.unique().sort(pl.col(MODEL_KEY).cast(pl.String), "book").with_row_index("offer")

    asked = distinct.select(_ASKED).unique(maintain_order=True).with_row_index("model_number")
    names = asked.to_dicts()
    found = [tables[each["book"]].lookup(each["provider"], each["model"], each["served_model"]) for each in names]
    models = from_rows(
        Models, [each | _described(each["model"], model) for each, model in zip(names, found, strict=True)]
    )
    windows = pl.Series([model.own.context_window for model in found], dtype=pl.Int64)

    offers, rules = [], []
    for offer in distinct.join(asked, _ASKED, nulls_equal=True, maintain_order="left").to_dicts():
        number = offer["model_number"]
        variant = found[number].variant(offer["speed"], offer["tier"], offer["region"])
        offers.append(
            offer
            | {"variant": variant.name, "base_model": models["base_model"][number], "listed": bool(found[number].rules)}
        )
        rules += [asdict(rule) | {"offer": offer["offer"]} for rule in found[number].rules_for(variant)]
    prices = {name: pl.col(rate) / 1e6 for name, rate in _PER_TOKEN.items()}
    return LookedUp(
        models=models.with_columns(asked["model_number"], *families.by_name(models), stated_window=windows),
        offers=pl.DataFrame(offers, _OFFERS),
        rules=pl.DataFrame(rules, _RULES)
        .select(*_WHEN, **prices, table_search=pl.col("web_search") / 1e3)
        .with_row_index("rule"),
        offer_of_row=keys.join(distinct, _OFFER_KEY, how="left", nulls_equal=True, maintain_order="left")["offer"],
    )


def unused_prices(usage: pl.DataFrame, table: PriceTable) -> pl.DataFrame:
    """Return problems for what `prices=` says to no effect."""
    loaded = usage.select(MODEL_KEY).unique().cast(pl.String).sort(MODEL_KEY).rows() if table.given.overrides else []
    found = [asdict(each) | {"file": printable(table.given.where)} for each in unused.problems(table, loaded)]
    return pl.DataFrame(found, dict.fromkeys(("file", "problem", "action", "code"), pl.String))


def _described(name: str | None, model: Model) -> dict[str, Any]:
    facts = model.facts
    return {
        "priced_as": model.priced_as,
        "price_source": model.price_source,
        "context_window": model.context_window,
        "lifetime": timedelta(seconds=facts.lifetime) if facts.lifetime else None,
        "long_lifetime": timedelta(seconds=facts.long_lifetime) if facts.long_lifetime else None,
        "min_tokens": facts.min_tokens,
        "facts_source": facts.source,
        "base_model": None if name is None else base_model(name),
    }


def with_table(usage: pl.DataFrame, looked_up: LookedUp) -> pl.DataFrame:
    """Add each row's `model_number`, `variant` and `caches`, and the table's prices at its date and prompt size."""
    rules, offer = looked_up.rules, looked_up.offer_of_row
    second = pl.col("time").dt.epoch("s")
    holds = (  # Without a time, the model's base price holds.
        (pl.col("prompt_tokens") > pl.col("above"))
        & (pl.col("since").is_null() | (second >= pl.col("since").dt.epoch("s")))
        & (((second - pl.col("opens")) % 86_400).fill_null(86_399) < pl.col("lasts"))
    )
    chosen = (
        usage.select(offer, "time", "prompt_tokens")
        .with_row_index()
        .join(rules.drop(_TABLE), "offer")
        .filter(holds)
        .group_by("index")
        .agg(pl.col("rule").max())
        .sort("index")
    )
    rule = pl.repeat(None, usage.height, dtype=pl.UInt32, eager=True).scatter(chosen["index"], chosen["rule"])
    offers = looked_up.offers.with_columns(looked_up.models["caches"].gather(looked_up.offers["model_number"]))
    return usage.with_columns(*offers[offer], *(rules[name].gather(rule) for name in _TABLE))


def priced(tokens: pl.Expr, price: pl.Expr) -> pl.Expr:
    """Price tokens. Where there are none, the price need not be known."""
    return pl.when(tokens == 0).then(0.0).otherwise(tokens * price)


def _component(tokens: str, reported: str, estimate: pl.Expr) -> pl.Expr:
    known = pl.when(pl.col(tokens) == 0).then(0.0).when(pl.col(reported) > 0).then(reported).otherwise(estimate)
    return pl.when(pl.col(tokens).is_not_null()).then(known).alias(reported)


def unit_price(tokens: str, cost: str, table: str) -> pl.Expr:
    return pl.when(pl.col(tokens) > 0).then(pl.col(cost) / pl.col(tokens)).otherwise(table)


def with_costs(usage: pl.DataFrame) -> pl.DataFrame:
    """Add `prompt_cost`, `cost_source`, `cost`, and the unit prices that savings and premiums are made of."""
    one_hour = pl.col("cache_write_1h").fill_null(0)
    short = pl.col("cache_write") - one_hour
    write_estimate = priced(short, pl.col("table_write")) + priced(one_hour, one_hour_price)
    billed = [(pl.col(tokens) > 0, pl.col(cost).fill_null(0) > 0) for tokens, cost in _PROMPT.items()]
    prompt_cost = pl.sum_horizontal(*_PROMPT.values(), ignore_nulls=False)
    paid_tokens = pl.col("input") + pl.col("cache_write")
    searches = pl.col("web_searches")
    parts = prompt_cost + pl.col("output_cost") + pl.col("search_cost")
    costs = usage.with_columns(
        _component("input", "input_cost", pl.col("input") * pl.col("table_input")),
        _component("cache_read", "read_cost", pl.col("cache_read") * pl.col("table_read")),
        _component("cache_write", "write_cost", write_estimate),
        _component("output", "output_cost", pl.col("output") * pl.col("table_output")),
        search_cost=pl.when(searches > 0).then(searches * pl.col("table_search")).otherwise(0.0),
        reported=pl.any_horizontal(used & reported for used, reported in billed),
        estimated=pl.any_horizontal(used & ~reported for used, reported in billed),
    ).with_columns(
        prompt_cost=prompt_cost,
        cost_source=source(prompt_cost.is_not_null(), pl.col("reported"), pl.col("estimated")),
        cost=pl.when(pl.col("total_cost") > 0).then("total_cost").otherwise(parts),
        one_hour_price=one_hour_price,
        input_price=unit_price("input", "input_cost", "table_input"),
        read_price=unit_price("cache_read", "read_cost", "table_read"),
        paid_price=pl.when(paid_tokens > 0)
        .then((pl.col("input_cost") + pl.col("write_cost")) / paid_tokens)
        .otherwise("table_input"),
    )
    return costs.with_columns(unpriced_reason=_unpriced_reason())


def _unpriced_reason() -> pl.Expr:
    reason = (
        pl.when(pl.col("prompt_tokens").is_null() | pl.col("output").is_null())
        .then(pl.lit("counts"))
        .when((pl.col("prompt_cost") + pl.col("output_cost")).is_not_null())
        .then(pl.lit("searches"))
        .when(~pl.col("listed"))
        .then(pl.lit("model"))
        .when(pl.col("variant") != STANDARD, pl.col("table_input").is_null())
        .then(pl.lit("variant"))
        .otherwise(pl.lit("rate"))
    )
    return pl.when(pl.col("cost").is_null()).then(reason.cast(pl.Enum(UNPRICED_REASONS)))


def source(known: pl.Expr, reported: pl.Expr, estimated: pl.Expr) -> pl.Expr:
    """Name where a cost is from."""
    return (
        pl.when(~known)
        .then(pl.lit("unavailable"))
        .when(reported & estimated)
        .then(pl.lit("mixed"))
        .when(estimated)
        .then(pl.lit("model-estimate"))
        .otherwise(pl.lit("reported"))
    )


def premium(tokens: pl.Expr) -> pl.Expr:
    """Price tokens that were paid for in full, less what reading them would have cost."""
    return tokens * (pl.col("paid_price") - pl.col("read_price")).clip(0)
