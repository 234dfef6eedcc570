"""The words of the findings: what each cause, pattern and policy means, and what to try."""

# What the misses did, and what to try.
CAUSES = {
    "model_changed": (
        "followed a switch of model or provider",
        "Each model has its own cache. Switch at the start of a session, or just after a compaction.",
    ),
    "expired": (
        "came after a pause longer than the cache's lifetime",
        "Compact or start afresh before a long pause. Check the what-if table before paying for longer retention.",
    ),
    "tools_changed": (
        "followed a change to the tools",
        "Load tools, MCP servers and extensions before the first request, and keep their order fixed.",
    ),
    "system_changed": (
        "followed a change to the system prompt",
        "Keep dates, git status and other changing text out of the system prompt, and edit it between sessions.",
    ),
    "messages_changed": (
        "followed a change to earlier messages, by the provider's account",
        "Look for a hook, extension or proxy that rewrites earlier messages.",
    ),
    "thinking_changed": (
        "followed a change of thinking level or effort",
        "Choose the level at the start of a session, or just after a compaction.",
    ),
    "history_edited": (
        "followed an edit, prune or rollback of earlier messages",
        "Everything after an edit is paid for again, so prune seldom and in large steps.",
    ),
    "overlap": (
        "overlapped an earlier request",
        "Let one request finish before the next, and do not run two agents on one session.",
    ),
    "below_minimum": (
        "followed a prompt too short for the model to cache",
        "Nothing to fix: caching starts once the prompt passes the model's minimum.",
    ),
    "unexplained": (
        "had no cause that the logs record",
        "Look for a pattern in when they happen. With Pi, `cachelab tap install` records what the logs lack.",
    ),
}

PATTERNS = {
    "user": "Something may rebuild the prompt between turns: check restarts, resumes and per-turn hooks.",
    "tool": "Check for hooks that rewrite tool results, and for a gateway that spreads requests over servers.",
    "nothing_read": "The prompt's very start changed, or the provider dropped the cache: check the tools and routing.",
    "stuck_reads": "Only the prompt's start is reused: look for changing text at about that many tokens in.",
}

# Its name in a sentence, what to try if it saves, and what to do if it is common advice that would lose.
POLICIES = {
    "retention_1h": (
        "One-hour retention",
        "Turn on long cache retention in the agent.",
        "Do not turn on one-hour retention: dearer writes outweigh the misses that it prevents.",
    ),
    "keep_warm": (
        "Keeping the cache warm",
        "Turn on cache warming in the agent.",
        "Do not keep the cache warm: the pings outweigh the misses that they prevent.",
    ),
    "retention_5m": ("Five-minute retention", "Turn off long cache retention in the agent.", None),
    "no_cache": ("Not caching at all", "Writes cost more than reads save: fix the misses, or turn caching off.", None),
}

REGRESSION = "Compare the agent's version, extensions and instruction files on either side of that day."
