"""Pi's session file, version 3."""

from collections.abc import Iterator
from typing import Any

from cachelab.simulate.conversation import Conversation
from cachelab.simulate.formats.text import text
from cachelab.simulate.steps import Call, Part, Step, millis

_ROOT = "00000000"


def lines(conversation: Conversation) -> Iterator[dict[str, Any]]:
    """Yield the header, the system prompt and an entry for each step."""
    started, cwd = conversation.started, f"/simulated/{conversation.project}"
    yield {"type": "session", "version": 3, "id": conversation.id, "timestamp": started, "cwd": cwd, "simulated": True}
    system = _message("system", sections={"instructions": "first"}, toolsAdded=[{"name": "read"}])
    yield {**system, "id": _ROOT, "parentId": None, "timestamp": started}
    for step in conversation.steps:
        if step.kind != "rewind":
            entry = _entry(step, conversation.program.provider)
            yield {**entry, "id": step.id, "parentId": step.parent or _ROOT, "timestamp": step.time}


def _entry(step: Step, provider: str) -> dict[str, Any]:
    setup, content = step.setup, [_block(part) for part in step.parts]
    match step.kind, step.call:
        case "user", _:
            return _message("user", content=content)
        case "result", _:
            result = step.parts[0]
            return _message("toolResult", toolCallId=f"call_{result.call_id}", toolName=result.name, content=content)
        case "response" | "cancelled", Call() as call:
            about = {"provider": provider, "model": call.model, "thinkingLevel": setup.thinking, "content": content}
            return _message(
                "assistant", **about, timestamp=millis(call.start), usage=_usage(call), stopReason=_stop(step)
            )
        case "ping", Call() as call:
            about = {"provider": provider, "model": call.model}
            return {"type": "usage", "kind": "cache_warm", **about, "usage": _usage(call)}
        case "compaction", _:
            return {"type": "compaction", "summary": text(step.parts[0])}
        case "edit", _:
            return {"type": "context_edit"}
        case "model", _:
            return {"type": "model_change", "provider": provider, "modelId": setup.model}
        case "tools", _:
            return _message("system", toolsAdded=[{"name": f"tool_{setup.added_tools}"}])
        case "system", _:
            return _message("system", sections={"instructions": f"edit {setup.system_edits}"})
    return {"type": "custom"}


def _message(role: str, **message: Any) -> dict[str, Any]:
    return {"type": "message", "message": {"role": role, **message}}


def _block(part: Part) -> dict[str, Any]:
    if part.source == "reasoning":
        return {"type": "thinking", "thinking": text(part)}
    if part.source == "tool_call":
        return {"type": "toolCall", "id": f"call_{part.call_id}", "name": part.name, "arguments": {"text": text(part)}}
    return {"type": "text", "text": text(part)}


def _stop(step: Step) -> str:
    if step.kind == "cancelled":
        return "aborted"
    return "toolUse" if step.calls_tool else "stop"


def _usage(call: Call) -> dict[str, int]:
    usage = {"input": call.input, "output": call.output, "cacheRead": call.read, "cacheWrite": call.write}
    if call.one_hour:
        usage["cacheWrite1h"] = call.write
    return usage
