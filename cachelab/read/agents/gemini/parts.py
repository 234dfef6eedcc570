"""What Gemini CLI sends of a message's parts. It keeps `resultDisplay` and the text of thoughts to itself."""

from typing import Any

from cachelab.read import names
from cachelab.read.content import listed, size
from cachelab.read.transcript import Transcript

_SKILL = '<activated_skill name="'
_REFERENCED = "--- Content from referenced files ---"
_KINDS = {
    "<hook_context>": "hook_context",
    "Here is the user's editor context": "editor_context",
    "Here is a summary of changes in the user's editor context": "editor_context",
    "System: Please continue.": "continuation",
}


def text_of(part: Any) -> str:
    """Return the text of a part, which may be a bare string."""
    match part:
        case str(text) | {"text": str(text)}:
            return text
    return ""


def size_of(part: Any) -> int:
    """Count what the model gets of any part."""
    match part:
        case str(text) | {"text": str(text)}:
            return len(text)
        case {"functionResponse": dict(result)}:
            return size(result.get("response")) + size(result.get("parts"))
    return size(part)


def add_prompt(transcript: Transcript, content: Any, typed: Any, line: int, is_new: bool) -> None:
    """Add a message in the user's name. One that only lists the history again begins no turn."""
    parts = listed(content)
    texts = [text_of(part).lstrip() for part in parts]
    if any(text.startswith("<session_context>") or "<state_snapshot>" in text for text in texts):
        return  # These are of the first prompt, and the summary.
    command = names.command("".join(map(text_of, listed(typed))))
    if command and names.command("".join(texts)) == command:
        command = None  # It was sent as it was typed.
    own, is_referenced = 0, False
    added: dict[str, int] = {}
    for part, text in zip(parts, texts, strict=True):
        is_referenced |= text.startswith(_REFERENCED)
        kind = next((kind for start, kind in _KINDS.items() if text.startswith(start)), None)
        if kind := kind or ("referenced_files" if is_referenced else None):
            added[kind] = added.get(kind, 0) + size_of(part)
        else:
            own += size_of(part)
    if own:
        transcript.put("skill" if command else "user", command, own, line)
    if own and is_new:
        transcript.begin("command" if command else "user", command)
    for kind, chars in added.items():
        transcript.put("injected", kind, chars, line)


def add_output(transcript: Transcript, content: Any, line: int, *, calls: bool) -> None:
    """Add a response's text, and with `calls` its calls."""
    for part in listed(content):
        match part:
            case {"functionCall": dict(call)} if calls:
                transcript.call(call.get("id"), call.get("name"), size(call.get("args")), line)
            case {"thought": True}:
                pass
            case _ if text_of(part):
                transcript.say("reply", None, size_of(part), line)


def add_result(transcript: Transcript, tool: Any, content: Any, line: int) -> None:
    """Add all the parts of one result."""
    parts = listed(content)
    chars = sum(map(size_of, parts))
    match tool, parts:
        case "activate_skill", [{"functionResponse": {"response": {"output": str(text)}}}, *_] if text.startswith(
            _SKILL
        ):
            transcript.skill(text.split('"', 2)[1], chars, line)
        case _:
            transcript.result(None, chars, line, tool)


def results(content: Any) -> list[tuple[dict[str, Any], list[Any]]]:
    """Return each function's response in a message, with its part and those that follow it, such as an image."""
    found: list[tuple[dict[str, Any], list[Any]]] = []
    for part in listed(content):
        match part:
            case {"functionResponse": dict(result)}:
                found.append((result, [part]))
            case _ if found:
                found[-1][1].append(part)
    return found


def add_results(transcript: Transcript, content: Any, line: int) -> None:
    """Add a message of results."""
    for result, parts in results(content):
        add_result(transcript, result.get("name"), parts, line)
