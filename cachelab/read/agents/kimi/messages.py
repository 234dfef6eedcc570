"""What Kimi Code and Kimi CLI send of their messages. They keep a call's and a result's `display` to themselves."""

from typing import Any

from cachelab.model.vocabulary import Starter
from cachelab.read import names
from cachelab.read.content import listed, size
from cachelab.read.transcript import Transcript

_STARTERS: dict[str | None, Starter] = {
    "user": "user",
    **dict.fromkeys(("skill_activation", "plugin_command"), "command"),
    **dict.fromkeys(("task", "background_task", "cron_job", "cron_missed", "system_trigger"), "notification"),
}


def size_of(value: Any, *fields: str) -> int:
    """Count the characters in some fields of an object."""
    return sum(size(value.get(field)) for field in fields) if isinstance(value, dict) else 0


def add_part(transcript: Transcript, part: Any, line: int) -> None:
    """Add a part of the model's output."""
    match part:
        case {"think": str(text)}:
            transcript.say("reasoning", None, len(text), line)
        case {"text": str(text)} if text:
            transcript.say("reply", None, len(text), line)


def add_typed(transcript: Transcript, content: Any, line: int) -> None:
    """Begin a turn of Kimi CLI. In place of a command it sends a prompt that it does not log."""
    match listed(content):
        case [str(text) | {"text": str(text)}, *_] if command := names.command(text):
            transcript.begin("command", command.removeprefix("/skill:"))
        case [str(text)] if text.startswith("<system-reminder>"):
            transcript.begin("notification")
            transcript.put("injected", "notification", len(text), line)
        case _:
            transcript.begin("user")
            transcript.put("user", None, size(content), line)


def begin(transcript: Transcript, origin: Any) -> None:
    """Begin a turn of Kimi Code. One that it only tries again goes on."""
    kind, name = _origin(origin)
    if kind != "retry":
        started_by = _STARTERS.get(kind)
        transcript.begin(started_by, name if started_by == "command" else None)


def add_appended(transcript: Transcript, message: Any, line: int) -> None:
    """Add a message that Kimi Code has put into its context."""
    if not isinstance(message, dict):
        return
    (kind, name), parts = _origin(message.get("origin")), listed(message.get("content"))
    if message.get("tools"):
        transcript.put("tool_schemas", None, size(message["tools"]), line)
    elif message.get("role") == "tool":
        transcript.result(message.get("toolCallId"), size(parts), line)
    elif kind in ("skill_activation", "plugin_command"):
        transcript.skill(name, size(parts), line)
    elif kind not in (None, "user"):
        transcript.put("injected", name or kind, size(parts), line)
    elif message.get("role") == "assistant":
        transcript.put("reply", None, size(parts), line)
    else:
        skills = listed(message["origin"].get("skillActivations")) if kind else []
        for skill, part in zip(skills, parts, strict=False):  # Their bodies come first.
            transcript.skill(skill.get("skillName") if isinstance(skill, dict) else None, size(part), line)
        transcript.put("user", None, size(parts[len(skills) :]), line)


def _origin(origin: Any) -> tuple[str | None, str | None]:
    """Return the kind of a message's origin, and the name of its skill, command or reminder."""
    match origin:
        case {"kind": "system_trigger", "name": "subagent"}:
            return "user", None
        case {"kind": "skill_activation", "skillName": name}:
            return "skill_activation", names.title(name)
        case {"kind": "plugin_command", "commandName": str(name)}:
            return "plugin_command", names.plain(f"/{name}")
        case {"kind": kind}:
            return names.plain(kind), names.plain(origin.get("variant") or origin.get("name"))
    return None, None
