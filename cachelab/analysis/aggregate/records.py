"""The usage rows of active branches: their comparisons, totals and trend."""

import polars as pl

from cachelab.analysis.accounting import BUCKETS, is_response, with_rates
from cachelab.analysis.aggregate import incomplete
from cachelab.analysis.enrich import costs
from cachelab.analysis.sums import narrowed, partial, percent, total, wide
from cachelab.model.schemas import Trend, shaped
from cachelab.text.wording import rate

# The columns from which `on_branches` makes what `totals` sums.
FOR_TOTALS = (
    *("log", "distance", "kind", "provider", "model", *BUCKETS, "prompt_tokens"),
    *("prompt_cost", "write_cost", "input_price", "read_price", "reported", "estimated"),
)
_PLACE = ("log", "epoch", "entry_id", "start")
_COMPARED = (*_PLACE, "provider", "model", "known", "hit_rate", "prompt_tokens", "cache_read")


def on_branches(usage: pl.DataFrame) -> pl.DataFrame:
    """Keep the rows on active branches, in branch order, with their rates."""
    placed = usage.select("log", "distance", "kind").with_row_index()
    on_branch = placed.filter(pl.col("distance").is_not_null(), pl.col("kind") != "tool")
    order = on_branch.sort("log", "distance", descending=[False, True])["index"]
    return with_rates(usage[order], true_zero=pl.lit(False))


def compared(rows: pl.DataFrame) -> pl.DataFrame:
    """Compare each response `on_branches` with the one before."""
    last_response = pl.when(is_response).then(pl.int_range(pl.len())).forward_fill().shift()
    rows = rows.with_columns(pl.col(_COMPARED).gather(last_response).name.prefix("previous_"))
    comparable = is_response & pl.col("known") & pl.col("previous_known") & _same("log") & _same("epoch")
    eligible = pl.min_horizontal("prompt_tokens", "previous_prompt_tokens")
    rebilled = (eligible - pl.col("cache_read")).clip(0)
    comparison = {
        "previous_entry_id": pl.col("previous_entry_id"),
        "hit_rate_change": _change("hit_rate"),
        "hit_rate_loss": (pl.col("previous_hit_rate") - pl.col("hit_rate")).clip(0),
        "prompt_change": _change("prompt_tokens"),
        "cache_read_change": _change("cache_read"),
        "eligible_tokens": eligible,
        "rebilled_tokens": rebilled,
        "miss_premium": costs.premium(rebilled),
        "model_changed": ~(_same("provider") & _same("model")),
        "start_gap": _change("start").clip(pl.duration(milliseconds=0)),
    }
    return rows.with_columns(pl.when(comparable).then(value).alias(name) for name, value in comparison.items())


def _same(name: str) -> pl.Expr:
    return pl.col(name).eq_missing(pl.col(f"previous_{name}"))


def _change(name: str) -> pl.Expr:
    return pl.col(name) - pl.col(f"previous_{name}")


def totals(rows: pl.DataFrame, logs: pl.DataFrame) -> pl.DataFrame:
    """Add the totals of its `rows` to each log whose branch is available."""
    read, prompt = wide("cache_read"), wide("prompt_tokens")
    known_hit_rate = percent(read.filter("known").sum(), prompt.filter("known").sum())
    cost, savings, priced = pl.col("prompt_cost"), pl.col("savings"), pl.col("prompt_cost").is_not_null()
    sums = {
        "model": pl.col("model").filter(is_response).last(),
        "records": pl.len(),
        "known_records": pl.col("known").sum(),
        **{name: total(wide(name)) for name in (*BUCKETS, "prompt_tokens")},
        "hit_rate": pl.when(pl.col("known").all()).then(known_hit_rate),
        "known_hit_rate": known_hit_rate,
        "prompt_cost": total(cost),
        "known_prompt_cost": partial(cost),
        "priced_records": cost.count(),
        "savings": total(savings),
        "known_savings": partial(savings),
        "savings_records": savings.count(),
        "net_savings": total(pl.col("net_savings")),
        "known_net_savings": partial(pl.col("net_savings")),
        "reported": (priced & pl.col("reported")).any(),
        "estimated": (priced & pl.col("estimated")).any(),
        "uncounted": prompt.null_count(),
    }
    of_nothing = logs.join(rows.select("log").unique(), "log", how="anti").select("log")
    summed = pl.concat([rows.group_by("log").agg(**sums), of_nothing.join(rows.clear().select(**sums), how="cross")])
    available = logs.filter(pl.col("unavailable").is_null()).select("log")
    source = costs.source(pl.col("known_prompt_cost").is_not_null(), pl.col("reported"), pl.col("estimated"))
    return logs.join(narrowed(summed).join(available, "log"), "log", how="left", maintain_order="left").with_columns(
        complete=(pl.col("uncounted") == 0).fill_null(False) & ~pl.col("gaps"),
        incomplete=pl.when(pl.col("unavailable").is_null()).then(incomplete.reasons(pl.col("uncounted"))),
        cost_source=pl.when(pl.col("unavailable").is_null()).then(source),
    )


def numbered(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the responses of one branch's records, each with the number by which pages and charts name it."""
    return rows.filter(is_response).with_columns(response=pl.int_range(1, pl.len() + 1))


def trend(rows: pl.DataFrame, last: int | None) -> pl.DataFrame:
    """Return the latest responses of one branch's records."""
    points = numbered(rows).tail(rows.height if last is None else min(last, rows.height))
    return shaped(
        Trend,
        points.with_columns(
            position=pl.int_range(1, pl.len() + 1),
            label=pl.Series(list(map(rate, points["hit_rate"])), dtype=pl.String),
            new_epoch=(pl.col("epoch") != pl.col("epoch").shift()).fill_null(False),
        ),
    )
