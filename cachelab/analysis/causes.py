"""Why a miss happened. A new cause is one more entry of `CAUSES`."""

from typing import NamedTuple

import polars as pl

from cachelab.analysis import prefixes
from cachelab.analysis.misses import of_baseline

_STATE = ("entry_id", "provider", "served", "thinking", "prompt_tokens", "min_tokens")


class Cause(NamedTuple):
    title: str
    happened: str  # What its misses did.
    cure: str
    basis: str
    holds: pl.Expr
    evidence: pl.Expr


def _count(name: str) -> pl.Expr:
    digits = pl.col(name).cast(pl.String).str.reverse()
    return digits.str.replace_all(r"(\d{3})", "${1},").str.strip_chars_end(",").str.reverse()


def _span(name: str) -> pl.Expr:
    """Word a duration, rounded up so that one just past a lifetime does not read as equal to it."""
    seconds = (pl.col(name).dt.total_milliseconds().abs() + 999) // 1000
    parts = ((seconds // 3600, "h"), (seconds // 60 % 60, "min"), (seconds % 60, "s"))
    words = (pl.when(size > 0).then(pl.format(f"{{}} {unit}", size)) for size, unit in parts)
    return (
        pl.when(seconds == 0)
        .then(pl.lit("0 s"))
        .when(seconds > 0)
        .then(pl.concat_str(words, separator=" ", ignore_nulls=True))
    )


def _differs(name: str) -> pl.Expr:
    return pl.col(name) != pl.col(f"baseline_{name}")  # An unknown side is no difference.


def _model(prefix: str) -> pl.Expr:
    return pl.concat_str(f"{prefix}provider", f"{prefix}served", separator="/", ignore_nulls=True)


_SEEN = pl.when(pl.col("source") == "tap").then(pl.lit("The tap")).otherwise(pl.lit("The log"))
_UNEXPLAINED = pl.concat_str(
    pl.lit("The log shows no cause"), pl.format(" (idle for {})", _span("idle")), ignore_nulls=True
)

# In order of precedence, after a cause that the provider named.
CAUSES = {
    "model_changed": Cause(
        "Model changed",
        "followed a switch of model or provider",
        "Each model has its own cache. Switch at the start of a session, or just after a compaction.",
        "recorded",
        _differs("provider") | _differs("served"),
        pl.format("The model went from {} to {}", _model("baseline_"), _model("")),
    ),
    "expired": Cause(
        "Cache expired",
        "came after a pause longer than the cache's lifetime",
        "Compact or start afresh before a long pause. Check the what-if table before paying for longer retention.",
        "inferred",
        pl.col("idle") > pl.col("baseline_lifetime"),
        pl.format("The cache sat idle for {}, past its lifetime of {}", _span("idle"), _span("baseline_lifetime")),
    ),
    "tools_changed": Cause(
        "Tools changed",
        "followed a change to the tools",
        "Load tools, MCP servers and extensions before the first request, and keep their order fixed.",
        "recorded",
        pl.col("tools").is_not_null(),
        pl.format("{} shows a change to the tools ({})", _SEEN, "tools"),
    ),
    "system_changed": Cause(
        "System prompt changed",
        "followed a change to the system prompt",
        "Keep dates, git status and other changing text out of the system prompt, and edit it between sessions.",
        "recorded",
        pl.col("system").is_not_null(),
        pl.format("{} shows a change to the system prompt ({})", _SEEN, "system"),
    ),
    "messages_changed": Cause(
        "Messages changed",
        "followed a change to earlier messages, by the provider's account",
        "Look for a hook, extension or proxy that rewrites earlier messages.",
        "reported",
        pl.lit(False),
        pl.lit(None, pl.String),
    ),
    "thinking_changed": Cause(
        "Thinking level changed",
        "followed a change of thinking level or effort",
        "Choose the level at the start of a session, or just after a compaction.",
        "recorded",
        _differs("thinking"),
        pl.format("The thinking level went from {} to {}", "baseline_thinking", "thinking"),
    ),
    "history_edited": Cause(
        "History edited",
        "followed an edit, prune or rollback of earlier messages",
        "Everything after an edit is paid for again, so prune seldom and in large steps.",
        "recorded",
        pl.col("edited"),
        pl.lit("Earlier messages were edited, pruned or rolled back"),
    ),
    "overlap": Cause(
        "Overlapping requests",
        "overlapped an earlier request",
        "Let one request finish before the next, and do not run two agents on one session.",
        "inferred",
        pl.col("idle") < pl.duration(milliseconds=0),
        pl.format("It started {} before the request that it follows", _span("idle")),
    ),
    "below_minimum": Cause(
        "Prompt too short",
        "followed a prompt too short for the model to cache",
        "Nothing to fix: caching starts once the prompt passes the model's minimum.",
        "inferred",
        pl.col("baseline_prompt_tokens") < pl.col("baseline_min_tokens"),
        pl.format(
            "The prompt before it had {} tokens, under the {} that the model caches",
            _count("baseline_prompt_tokens"),
            _count("baseline_min_tokens"),
        ),
    ),
    "unexplained": Cause(
        "Unexplained",
        "had no cause that the logs record",
        "Look for a pattern in when they happen. With Pi, `cachelab tap install` records what the logs lack.",
        "none",
        pl.lit(False),
        _UNEXPLAINED,
    ),
}


def with_causes(requests: pl.DataFrame, sections: pl.DataFrame) -> pl.DataFrame:
    """Give each miss its `suspects`, `cause`, `basis` and `evidence`, from the state at both requests."""
    state = (
        requests.with_row_index()
        .with_columns(served=pl.coalesce("served_model", "model"))
        .with_columns(*(of_baseline(name).alias(f"baseline_{name}") for name in _STATE), *prefixes.pair("baseline"))
    )
    misses = prefixes.with_changed_parts(state.filter("is_miss"), sections).cast({pl.Categorical: pl.String})

    reported = pl.col("reported_cause").cast(pl.String)
    names = [reported, *(pl.when(cause.holds).then(pl.lit(name)) for name, cause in CAUSES.items())]
    why = pl.coalesce(
        pl.format("The provider reported {}", reported),
        *(pl.when(cause.holds).then(cause.evidence) for cause in CAUSES.values()),
        _UNEXPLAINED,
    )
    bases = (pl.when(cause.holds).then(pl.lit(cause.basis)) for cause in CAUSES.values())
    unexplained = pl.when(pl.coalesce(names).is_null()).then(pl.lit("unexplained"))
    explained = misses.select(
        "index",
        "baseline_entry_id",
        suspects=pl.concat_list(*names, unexplained).list.drop_nulls().list.unique(maintain_order=True),
        cause=pl.coalesce(*names, unexplained),
        basis=pl.coalesce(pl.when(reported.is_not_null()).then(pl.lit("reported")), *bases, pl.lit("none")),
        evidence=pl.format(
            "{}; {} of {} reusable tokens were paid for again.", why, _count("missed_tokens"), _count("eligible_tokens")
        ),
    )
    return requests.with_row_index().join(explained, "index", how="left", maintain_order="left")
