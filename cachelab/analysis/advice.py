"""The words of the findings: what each pattern and policy means, and what to try."""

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
