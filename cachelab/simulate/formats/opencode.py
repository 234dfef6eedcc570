"""The document that `opencode export` writes, in version 1."""

from collections.abc import Iterator
from typing import Any

from cachelab.simulate.conversation import Conversation
from cachelab.simulate.steps import Call, Record, millis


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
    for record in conversation.records:
        if record.kind == "user":
            about = {"id": record.id, "role": "user", "time": {"created": millis(record.time)}}
            messages.append({"info": about, "parts": [{"type": "text"}]})
        elif record.kind in ("response", "compaction") and record.call:
            messages.append(_response(record, record.call, conversation.program.provider))
    yield {"info": info, "messages": messages}


def _response(record: Record, call: Call, provider: str) -> dict[str, Any]:
    cache = {"read": call.read, "write": call.write}
    tokens = {"input": call.input, "output": call.output, "reasoning": 0, "cache": cache}
    info = {
        "id": record.id,
        "role": "assistant",
        "time": {"created": millis(call.start), "completed": millis(record.time)},
        "providerID": provider,
        "modelID": call.model,
        "variant": record.setup.thinking,
        "summary": record.kind == "compaction",
        "tokens": tokens,
    }
    return {"info": info, "parts": [{"type": "step-finish", "tokens": tokens}]}
