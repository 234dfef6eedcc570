"""The document that `opencode export` writes, in version 1."""

from collections.abc import Iterator
from typing import Any

from cachelab.simulate.conversation import Conversation
from cachelab.simulate.steps import Call, Step, millis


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
    messages = []
    for step in conversation.steps:
        if step.kind == "user":
            about = {"id": step.id, "role": "user", "time": {"created": millis(step.time)}}
            messages.append({"info": about, "parts": [{"type": "text"}]})
        elif step.kind in ("response", "compaction") and step.call:
            messages.append(_response(step, step.call, conversation.program.provider))
    yield {"info": info, "messages": messages}


def _response(step: Step, call: Call, provider: str) -> dict[str, Any]:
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
    return {"info": info, "parts": [{"type": "step-finish", "tokens": tokens}]}
