"""OpenCode."""

import os
import re
from collections.abc import Sequence
from datetime import timedelta
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from cachelab.model.settings import Cap, Model, Place, Setting, Values
from cachelab.read.descriptor import Descriptor, Format, folder

if TYPE_CHECKING:
    from sqlite3 import Connection


USED = 0.85  # Version 2 compacts at this share of a model's input limit.

# It does not reach `read`. An MCP tool's name is its server's and its own, with a `_` between them.
_OUTPUT = Cap("shell and MCP output", "chars", 10_000, {"bash|shell|execute|.+_.+": 10_000})
_FILE = Place("~/.config/opencode/opencode.json", "json", in_project="opencode.json")
_EXPORT = rb'\W*(Exporting session: \w+\W*)?(info|messages)"\s*:'  # The notice can be captured with it.


def locations() -> list[Path]:
    """Return OpenCode's databases: one per release channel, and the one that `OPENCODE_DB` names."""
    data = folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
    return [data / (os.environ.get("OPENCODE_DB") or "opencode.db"), *sorted(data.glob("opencode-*.db"))]


def _is_export(head: bytes) -> bool:
    return bool(re.match(_EXPORT, head) and re.search(rb'"(projectID|sessionID|parts)"\s*:', head))


def has_messages(_: "Connection", tables: set[str]) -> bool:
    """Tell whether a database has OpenCode's tables."""
    return {"message", "part"} <= tables or "session_message" in tables


def _limits(models: Sequence[Model], size: int) -> Values:
    providers: Values = {}
    for model in models:
        if model.provider and model.largest_prompt > size:
            own = providers.setdefault(model.provider, {"models": {}})
            own["models"][model.name] = {"limit": {"input": ceil(size / USED)}}
    return {"providers": providers}


_SETTINGS = (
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
    *(
        Setting(
            subject="cap",
            place=_FILE,
            values={"tool_output": {"max_bytes": _OUTPUT.size}},
            cap=_OUTPUT,
            since=since,
            major=major,
            note="Longer output goes to a file, and the model gets its path and a part of it.",
        )
        for major, since in ((2, "2.2.5"), (1, "1.19.5"))
    ),
    *(
        Setting(
            subject="type_model",
            place=_FILE,
            values={key: {"{type}": {"model": "{provider}/{model}"}}},
            reaches=lambda model: model.provider in ("anthropic", "openai"),  # Others have names of their own.
            types=("general", "explore"),  # The model in a Markdown definition wins over this.
            since=since,
            major=major,
        )
        for major, since, key in ((2, "2.2.5", "agents"), (1, "1.19.5", "agent"))
    ),
    Setting(subject="history_edited", place=_FILE, values={"compaction": {"prune": False}}, major=1),
)


DESCRIPTOR = Descriptor(
    name="opencode",
    title="OpenCode",
    locations=locations,
    documents=(Format(_is_export, f"{__name__}.reader:read_export"),),
    databases=(Format(has_messages, f"{__name__}.reader:read_database"),),
    always=("start", "cost", "writes", "final_output", "side_calls", "thinking", "failures", "version"),
    sometimes=("edits",),
    dates_prompt=True,
    caches_compaction_from=2,
    ping_every=timedelta(minutes=4),
    settings=_SETTINGS,
)
