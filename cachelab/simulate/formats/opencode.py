"""The document that `opencode export` writes, in version 1."""

from collections.abc import Iterator
from typing import Any

from cachelab.simulate.conversation import Conversation
from cachelab.simulate.formats.text import text
from cachelab.simulate.steps import Call, Part, Step, millis


def lines(conversation: Conversation) -> Iterator[dict[str, Any]]:
    """Yield the one object: the session with its user messages, responses and compactions."""
    info = {
        "id": conversation.id,
        "projectID": conversation.project,
        "directory": f"/simulated/{conversation.project}",
        "version": conversation.program.version,
        "time": {"created": millis(conversation.started)},
        "simulated": True,
    }
    results = {step.parts[0].call_id: step for step in conversation.steps if step.kind == "result"}
    messages = []
    for step in conversation.steps:
        if step.kind == "user":
            about = {"id": step.id, "role": "user", "time": {"created": millis(step.time)}}
            messages.append({"info": about, "parts": [_part(part, results) for part in step.parts]})
        elif step.kind in ("response", "compaction") and step.call:
            messages.append(_response(step, step.call, conversation.program.provider, results))
    yield {"info": info, "messages": messages}


def _part(part: Part, results: dict[str | None, Step]) -> dict[str, Any]:
    """A tool's result stands in the part that called it."""
    if part.source != "tool_call":
        return {"type": "reasoning" if part.source == "reasoning" else "text", "text": text(part)}
    output = "".join(map(text, results[part.call_id].parts))
    state = {"status": "completed", "input": {"text": text(part)}, "output": output}
    return {"type": "tool", "callID": f"call_{part.call_id}", "tool": part.name, "state": state}


def _response(step: Step, call: Call, provider: str, results: dict[str | None, Step]) -> dict[str, Any]:
    cache = {"read": call.read, "write": call.write}
    tokens = {"input": call.input, "output": call.output, "reasoning": 0, "cache": cache}
    info = {
        "id": step.id,
        "role": "assistant",
        "time": {"created": millis(call.start), "completed": millis(step.time)},
        "providerID": provider,
        "modelID": call.model,
        "variant": step.setup.thinking,
        "summary": step.kind == "compaction",
        "tokens": tokens,
    }
    parts = [_part(part, results) for part in step.parts]
    return {"info": info, "parts": [*parts, {"type": "step-finish", "tokens": tokens}]}
