"""What a user of OpenCode can change."""

from collections.abc import Sequence
from math import ceil

from cachelab.model.settings import Model, Place, Setting, Values

USED = 0.85  # Version 2 compacts at this share of a model's input limit.

_FILE = Place("~/.config/opencode/opencode.json", "json", in_project="opencode.json")


def _limits(models: Sequence[Model], size: int) -> Values:
    providers: Values = {}
    for model in models:
        if model.provider and model.largest_prompt > size:
            own = providers.setdefault(model.provider, {"models": {}})
            own["models"][model.name] = {"limit": {"input": ceil(size / USED)}}
    return {"providers": providers}


SETTINGS = (
    Setting(
        subject="retention_1h",
        place=_FILE,
        values={"providers": {"anthropic": {"settings": {"cache": {"ttl": "1h"}}}}},
        reaches=lambda model: model.provider == "anthropic",  # It is passed on as it is, and OpenAI has no "1h".
        since="2.2.5",
        major=2,
        note="OpenCode's log does not show one-hour writes, and its own costs are too low with them.",
    ),
    Setting(
        subject="keep_warm",
        place=_FILE,
        values={"warming": True},
        role="main",
        since="2.1.2",
        major=2,
        note="OpenCode does not log its pings, so later reports will leave their cost out.",
    ),
    Setting(
        subject="compact",
        place=_FILE,
        values=_limits,
        reaches=lambda model: bool(model.provider and model.name),
        since="2.2.5",
        major=2,
        note=f"OpenCode compacts at {USED:.0%} of the limit, unless you have set compaction.buffer.",
    ),
    Setting(subject="history_edited", place=_FILE, values={"compaction": {"prune": False}}, major=1),
)
