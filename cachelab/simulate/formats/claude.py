"""Claude Code's transcript. It shows neither the usage of a compaction nor a change of tools or system prompt."""

from collections.abc import Iterator
from typing import Any

from cachelab.simulate.conversation import Conversation
from cachelab.simulate.steps import Call, Step

_TOOLS = {None: "Read", "skill": "Skill", "tool_search": "ToolSearch", "subagent": "Agent"}
_MESSAGES = {
    None: "A simulated message",
    "image": [{"type": "image"}, {"type": "text", "text": "A simulated message"}],
    "prompt_command": "<command-message>review</command-message>\n<command-name>/review</command-name>",
}


def lines(conversation: Conversation) -> Iterator[dict[str, Any]]:
    """Yield each step's lines, linked into a tree."""
    shared: dict[str, Any] = {
        "sessionId": conversation.parent or conversation.id,
        "isSidechain": conversation.parent is not None,
        "cwd": f"/simulated/{conversation.project}",
        "simulated": True,
    }
    if conversation.parent:
        shared["agentId"] = conversation.id
    tips: dict[str | None, str | None] = {None: None}  # The last line at or before each step.
    for step in conversation.steps:
        tip = tips[step.parent]
        for number, body in enumerate(_bodies(step, conversation.id)):
            uuid = f"{conversation.id}-{step.id}-{number}"
            line = {"parentUuid": tip, "uuid": uuid, "timestamp": step.time, "version": step.setup.version}
            if body.get("subtype") == "compact_boundary":
                line |= {"parentUuid": None, "logicalParentUuid": tip}
            yield line | shared | body
            tip = uuid
        tips[step.id] = tip


def _bodies(step: Step, session: str) -> Iterator[dict[str, Any]]:
    match step.kind, step.call:
        case "user", _:
            yield _user(_MESSAGES[step.event])
        case "response", Call() as call:
            yield _response(step, call, session)
        case "result", _:
            yield _user([{"type": "tool_result"}])
            if step.event == "skill":
                yield _user([{"type": "text", "text": "Base directory for this skill: /simulated"}]) | {"isMeta": True}
        case "compaction", _:
            yield {"type": "system", "subtype": "compact_boundary"}
            yield _user("A simulated summary") | {"isCompactSummary": True}
        case "edit", _:
            yield {"type": "system", "subtype": "microcompact_boundary"}
        case "restart", _:
            yield _user("<command-name>/exit</command-name>")


def _user(content: object) -> dict[str, Any]:
    return {"type": "user", "message": {"role": "user", "content": content}}


def _response(step: Step, call: Call, session: str) -> dict[str, Any]:
    one_hour = call.write if call.one_hour else 0
    usage = {
        "input_tokens": call.input,
        "cache_read_input_tokens": call.read,
        "cache_creation_input_tokens": call.write,
        "cache_creation": {"ephemeral_5m_input_tokens": call.write - one_hour, "ephemeral_1h_input_tokens": one_hour},
        "output_tokens": call.output,
        "speed": "fast" if step.setup.special_mode else "standard",
    }
    block = {"type": "tool_use", "name": _TOOLS[step.event]} if step.calls_tool else {"type": "text", "text": ""}
    message = {
        "id": f"msg_{session}{step.id}",
        "role": "assistant",
        "model": call.model,
        "content": [block],
        "stop_reason": "tool_use" if step.calls_tool else "end_turn",
        "usage": usage,
    }
    return {"type": "assistant", "effort": step.setup.thinking, "message": message}
