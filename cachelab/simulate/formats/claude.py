"""Claude Code's transcript. It shows neither the usage of a compaction nor a change of tools or system prompt."""

from collections.abc import Iterator
from typing import Any

from cachelab.simulate.conversation import Conversation
from cachelab.simulate.formats.text import text
from cachelab.simulate.steps import Call, Part, Step

_SUBJECTS: dict[str | None, str] = {"Skill": "skill", "ToolSearch": "query", "Agent": "subagent_type"}
_IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": ""}}
_IDLE = (
    '<teammate-message teammate_id="tester" color="blue">\n'
    '{"type":"idle_notification","from":"tester","idleReason":"available"}\n</teammate-message>'
)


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
            yield line | shared | {"gitBranch": step.setup.git_branch} | body
            tip = uuid
        tips[step.id] = tip


def _bodies(step: Step, session: str) -> Iterator[dict[str, Any]]:
    match step.kind, step.call:
        case "user", _:
            yield from _message(step)
        case "response", Call() as call:
            yield from _response(step, call, session)
        case "result", _:
            yield from _result(step)
        case "compaction", _:
            yield {"type": "system", "subtype": "compact_boundary"}
            yield _user(text(step.parts[0])) | {"isCompactSummary": True}
        case "edit", _:
            yield {"type": "system", "subtype": "microcompact_boundary"}
        case "restart", _:
            yield _user("<command-name>/exit</command-name>")


def _user(content: object) -> dict[str, Any]:
    return {"type": "user", "message": {"role": "user", "content": content}}


def _body(content: str) -> dict[str, Any]:
    """A skill's or a command's body stands in a line that the user does not see."""
    return _user([{"type": "text", "text": content}]) | {"isMeta": True}


def _message(step: Step) -> Iterator[dict[str, Any]]:
    match step.event:
        case "prompt_command":
            body = step.parts[1]
            yield _user(f"<command-message>{body.name}</command-message>\n<command-name>/{body.name}</command-name>")
            yield _body(text(body))
        case "teammate_message":
            yield _user(_IDLE)
        case "image":
            yield _user([_IMAGE, {"type": "text", "text": "A simulated picture"}])
        case _:
            yield _user(text(step.parts[0]))
    for part in step.parts[1:]:
        if part.name == "skill_listing":
            yield {"type": "attachment", "attachment": {"type": part.name, "content": text(part), "isInitial": True}}
        elif part.name == "hook_additional_context":
            hook = dict.fromkeys(("hookName", "hookEvent"), "UserPromptSubmit")
            yield {"type": "attachment", "attachment": {"type": part.name, "content": [text(part)], **hook}}


def _result(step: Step) -> Iterator[dict[str, Any]]:
    result, *skills = step.parts
    content = [{"type": "tool_reference", "tool_name": result.subject}] if result.subject else text(result)
    line = _user([{"type": "tool_result", "tool_use_id": f"toolu_{result.call_id}", "content": content}])
    if step.subagent:
        line["toolUseResult"] = {"status": "completed", "agentId": step.subagent}
    yield line
    for skill in skills:
        yield _body(f"Base directory for this skill: /simulated/skills/{skill.name}\n\n{text(skill)}")


def _block(part: Part) -> dict[str, Any]:
    if part.source == "reasoning":
        return {"type": "thinking", "thinking": text(part)}
    if part.source == "reply":
        return {"type": "text", "text": text(part)}
    arguments = {"text": text(part)} | ({_SUBJECTS[part.name]: part.subject} if part.subject else {})
    return {"type": "tool_use", "id": f"toolu_{part.call_id}", "name": part.name, "input": arguments}


def _response(step: Step, call: Call, session: str) -> Iterator[dict[str, Any]]:
    """Each block has a line of its own, which repeats the usage."""
    one_hour = call.write if call.one_hour else 0
    usage = {
        "input_tokens": call.input,
        "cache_read_input_tokens": call.read,
        "cache_creation_input_tokens": call.write,
        "cache_creation": {"ephemeral_5m_input_tokens": call.write - one_hour, "ephemeral_1h_input_tokens": one_hour},
        "output_tokens": call.output,
        "speed": "fast" if step.setup.special_mode else "standard",
    }
    message = {
        "id": f"msg_{session}{step.id}",
        "role": "assistant",
        "model": call.model,
        "stop_reason": "tool_use" if step.calls_tool else "end_turn",
        "usage": usage,
    }
    for part in step.parts:
        yield {"type": "assistant", "effort": step.setup.thinking, "message": message | {"content": [_block(part)]}}
