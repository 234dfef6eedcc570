"""Why a miss happened. A new cause is one more entry of `CAUSES`, over the columns that `explain` provides."""

from datetime import timedelta
from typing import NamedTuple

import polars as pl

from cachelab.analysis.enrich.comparisons import has_break, shares_site
from cachelab.analysis.enrich.phrases import count, joined, share, span
from cachelab.analysis.enrich.reach import lost_prefix

_SERVED_WITHIN, _SERVED_SHORT_BY = 128, 512  # Tokens.


class Cause(NamedTuple):
    """One reason for a miss: its rule, and its words."""

    title: str
    basis: str
    holds: pl.Expr
    evidence: pl.Expr
    happened: str  # What its misses did.
    cure: str
    cure_in_code: str | None = None  # For those who write the requests themselves, where that differs.
    avoidable: bool = True  # By the agent's user.
    changes_work: bool = False  # Avoiding it changes what the model sees or does.
    of_prompt: bool = False  # Its rule looks for signs that the request changed, which a recording shows outright.

    @property
    def in_code(self) -> str:
        return self.cure_in_code or self.cure


def _differs(name: str) -> pl.Expr:
    return pl.col(name) != pl.col(f"baseline_{name}")  # An unknown side is no difference.


def _went(what: str, name: str) -> pl.Expr:
    return pl.format(f"{what} went from {{}} to {{}}", f"baseline_{name}", name)


def _model(side: str) -> pl.Expr:
    return pl.concat_str(f"{side}provider", f"{side}served", separator="/", ignore_nulls=True)


def _changed(part: str) -> pl.Expr:
    """Tell a change to the tools or system prompt, unless the agent appended it for a model that takes that."""
    appended = pl.col("appends_changes") & pl.col(f"takes_{part}")
    if part == "tools":  # The tap reads only the tools at the top of a request, so what it sees was not appended.
        appended &= pl.col("source") == "log"
    return pl.col(part).is_not_null() & ~appended


# An alias and the dated model that it names are one model. Two dates are two.
_other_model = _differs("base") | (pl.col("snapshot") != pl.col("baseline_snapshot"))
_thinking_switched = pl.any_horizontal(pl.col("thinking", "baseline_thinking").is_in(["off", "none"]))
_seen_by = pl.when(source="tap").then(pl.lit("The tap")).otherwise(pl.lit("The log"))

# What a pause was for, by `waited_for`.
WAITS = {
    "user": "the user",
    "tool": "a tool",
    "subagent": "a subagent",
    "background": "a teammate or a background task",
    "request": "a request that failed, hung or ran long",
    "limit": "a usage limit to pass",
    None: "something that the log does not show",
}
_awaited = (
    pl.when(pl.col("awaited_tool").is_not_null(), waited_for="tool")
    .then(pl.format("the tool {}", "awaited_tool"))
    .when(pl.col("awaited_tool").is_not_null(), waited_for="user")
    .then(pl.format("the user to answer {}", "awaited_tool"))
    .otherwise(pl.col("waited_for").replace(WAITS))
)
_idled = pl.format(
    "The cache sat idle for {}{}",
    span("pause"),
    pl.when("is_recorded").then(pl.lit("")).otherwise(pl.format(", waiting for {}", _awaited)),
)
_outlasted = pl.coalesce(
    pl.format(
        ", and {} of {} requests to this model lost their prefix after a similar pause",
        share("similar_lost"),
        count("similar"),
    ),
    joined(
        pl.format(", past its lifetime of {}", span("baseline_lifetime")),
        pl.when("baseline_hides_hour", pl.col("pause") < timedelta(hours=1)).then(
            pl.lit(" (the log does not show whether an hour was asked for)")
        ),
    ),
)

_shrinkage = pl.col("baseline_prompt_tokens") - pl.col("prompt_tokens")
_reasoning = pl.col("baseline_turn_reasoning")
# Without its reasoning, the prompt would still have grown by the last answer and the user's message.
_dropped_reasoning = (_reasoning - pl.col("baseline_output") - _shrinkage).is_between(-256, 256 + _reasoning / 4)

_later_read = pl.col("^later_read_.*$")
_served_later = pl.any_horizontal(
    ((_later_read - pl.col("baseline_prompt_tokens")).abs() <= _SERVED_WITHIN)
    & (_later_read <= pl.col("prompt_tokens") - _SERVED_SHORT_BY)
)
_in_parallel = pl.col("is_recorded") & (pl.col("start") < pl.col("baseline_time"))
_NEVER, _NO_WORDS = pl.lit(False), pl.lit(None, pl.String)

# In order of precedence, after a recording's break and a cause that the provider named.
CAUSES = {
    "never_written": Cause(
        "Never written",
        "recorded",
        (pl.col("break_at") == "tail") & ~has_break,
        pl.format("The request before it sent {} tokens outside the cache", count("baseline_input")),
        "paid again for tokens that had been sent outside the cache",
        "Nothing on your side prevents this: the agent places the cache breakpoints, and has no setting for them.",
        "Put the last cache breakpoint on the last message.",
        avoidable=False,
    ),
    "breakpoint_misplaced": Cause(
        "Breakpoint misplaced",
        "recorded",
        2 * pl.col("unmarked_tokens") > pl.col("missed_tokens"),
        pl.lit(
            "The call before it had no breakpoint at the end of what the two share, so that was not stored by itself"
        ),
        "had no cache breakpoint at the end of what the calls share",
        "Put `cache_control` on the last block that the calls share, such as the end of the system prompt.",
    ),
    "model_changed": Cause(
        "Model changed",
        "recorded",
        _differs("provider") | _other_model,
        pl.format("The model went from {} to {}", _model("baseline_"), _model("")),
        "followed a switch of model or provider",
        "Each model has its own cache. Stay on the stronger one, or switch at the start of a session.",
        "Each model has its own cache, so keep a conversation on the stronger one.",
        changes_work=True,
    ),
    "expired": Cause(
        "Cache expired",
        "inferred",
        pl.col("lapsed") & lost_prefix,
        joined(_idled, _outlasted),
        "came after a pause longer than the cache's lifetime",
        "Before a long break, compact the session while its cache is warm, or start a new one when you return.",
        "Send the calls that share a prefix closer together, or ask for longer retention where the provider offers it.",
    ),
    "tools_changed": Cause(
        "Tools changed",
        "recorded",
        _changed("tools"),
        pl.format("{} shows a change to the tools ({})", _seen_by, "tools"),
        "followed a change to the tools",
        "Load tools, MCP servers and extensions before the first request, and keep their order fixed.",
        "Send the same tools, in the same order, with every call.",
        of_prompt=True,
    ),
    "system_changed": Cause(
        "System prompt changed",
        "recorded",
        _changed("system"),
        pl.format("{} shows a change to the system prompt ({})", _seen_by, "system"),
        "followed a change to the system prompt",
        "Keep dates, git status and other changing text out of the system prompt, and edit it between sessions.",
        "Keep times, ids and other changing text out of the system prompt.",
        of_prompt=True,
    ),
    "messages_changed": Cause(
        "Messages changed",
        "reported",
        _NEVER,
        _NO_WORDS,
        "followed a change to earlier messages",
        "Look for a hook, extension or proxy that rewrites earlier messages.",
        "Only append to the messages, and send the earlier ones exactly as before.",
    ),
    "thinking_changed": Cause(
        "Thinking level changed",
        "recorded",
        _differs("thinking") & (_thinking_switched | ~pl.col("takes_effort")),
        _went("The thinking level", "thinking"),
        "followed a change of thinking level or effort",
        "Choose the level at the start of a session, or just after a compaction.",
        "Keep one level throughout a conversation.",
        changes_work=True,
        of_prompt=True,
    ),
    "mode_changed": Cause(
        "Mode changed",
        "recorded",
        _differs("mode"),
        _went("The mode", "mode"),
        "followed a switch of fast mode or collaboration mode",
        "Choose the mode at the start of a session, or just after a compaction.",
        "Keep one mode throughout a conversation.",
        changes_work=True,
        of_prompt=True,
    ),
    "setting_changed": Cause(
        "Setting changed",
        "recorded",
        _NEVER,
        _NO_WORDS,
        "followed a change to a setting that the cache depends on",
        "Send the same settings with every call that shares a prefix.",
        changes_work=True,
    ),
    "breakpoint_removed": Cause(
        "Breakpoint removed",
        "recorded",
        _NEVER,
        _NO_WORDS,
        "came when a cache breakpoint had been taken away",
        "Keep each cache breakpoint, or move it to a later block.",
    ),
    "history_edited": Cause(
        "History edited",
        "recorded",
        pl.col("edited") | pl.col("rewound"),
        pl.when("edited")
        .then(pl.lit("Earlier messages were edited, pruned or rolled back"))
        .otherwise(pl.lit("The conversation was rewound to an earlier point")),
        "followed an edit, prune or rewind of earlier messages",
        "Everything after an edit is paid for again, so rewind and prune seldom, and in large steps.",
        changes_work=True,
        of_prompt=True,
    ),
    "version_changed": Cause(
        "Agent version changed",
        "recorded",
        _differs("version"),
        _went("The agent's version", "version"),
        "followed an update of the agent in mid-session",
        "A new version sends a new prefix. Finish a long session before you update, or start a new one afterwards.",
        "A new version may send a new prefix, so let running conversations finish on the old one.",
    ),
    "restarted": Cause(
        "Agent restarted",
        "recorded",
        pl.col("events").list.contains("restart"),
        pl.lit("The agent was quit and resumed"),
        "followed a restart of the agent",
        "A resumed session rebuilds its prompt. Leave the agent running while you mean to go on with it.",
    ),
    "overlap": Cause(
        "Overlapping requests",
        "inferred",
        (pl.col("idle") < timedelta(0)) | _in_parallel,
        pl.when(_in_parallel)
        .then(pl.lit("It was sent while the call that it follows was still running"))
        .otherwise(pl.format("It started {} before the request that it follows", span("idle"))),
        "overlapped an earlier request",
        "Let one request finish before the next, and do not run two agents on one session.",
        "Let the first call of a conversation begin its answer before you send others that share its prefix.",
    ),
    "prompt_shrank": Cause(
        "Prompt shrank",
        "inferred",
        _shrinkage > 0,
        joined(
            pl.format(
                "The prompt was {} tokens smaller than the one before, so something was taken out", count(_shrinkage)
            ),
            pl.when("best_effort", _dropped_reasoning, turn="user").then(
                pl.format(", and the last turn's {} reasoning tokens agree with that", count(_reasoning))
            ),
        ),
        "came when something had been taken out of the prompt",
        "Nothing on your side prevents this, unless a hook or proxy of yours trims the history. Agents clear old "
        "content, and OpenAI's models drop a finished turn's reasoning, which also makes later requests cheaper.",
        "If your code trims the history, do that seldom and in large steps. OpenAI's models also drop a finished "
        "turn's reasoning, which nothing prevents.",
        avoidable=False,
        of_prompt=True,
    ),
    "date_changed": Cause(
        "Date changed",
        "inferred",
        pl.col("dates_prompt") & (pl.col("start_day") != pl.col("baseline_day")),
        pl.format("The date in the system prompt went from {} to {}", "baseline_day", "start_day"),
        "came when the date in the system prompt changed",
        "No setting takes the date out. Start a new session for a new day.",
    ),
    "below_minimum": Cause(
        "Prompt too short",
        "inferred",
        pl.col("baseline_prompt_tokens") < pl.col("baseline_min_tokens"),
        pl.format(
            "The prompt before it had {} tokens, under the {} that the model caches",
            count("baseline_prompt_tokens"),
            count("baseline_min_tokens"),
        ),
        "followed a prompt too short for the model to cache",
        "Nothing on your side needs fixing: caching starts once the prompt passes the model's minimum.",
        avoidable=False,
    ),
    "not_served": Cause(
        "Not served",
        "inferred",
        _served_later & ~shares_site,
        pl.format(
            "A later request read the {} tokens that came before this one, so the provider had them and did not serve "
            "them",
            count("baseline_prompt_tokens"),
        ),
        "did not get a prefix that the provider still had",
        "Nothing on your side can help, unless a gateway of yours spreads one session over several accounts or "
        "regions.",
        avoidable=False,
    ),
    "unexplained": Cause(
        "Unexplained",
        "none",
        _NEVER,
        joined(pl.lit("The log shows no cause"), pl.format(" (idle for {})", span("idle"))),
        "had no cause that the logs record",
        "The logs hold no lead. Each miss names its file and line, and where in the prompt the cache broke.",
        avoidable=False,
    ),
}
