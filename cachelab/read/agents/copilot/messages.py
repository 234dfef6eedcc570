"""What Copilot sends of its events. It keeps a result's `detailedContent` and `contents` to itself."""

from typing import Any

from msgspec import Struct

from cachelab.model.vocabulary import Starter
from cachelab.read import names
from cachelab.read.content import listed, size
from cachelab.read.pieces import IMAGE_CHARS
from cachelab.read.transcript import Transcript

# By the first word of a message's `source`, after which an id can follow.
_SOURCES: dict[str, tuple[Starter | None, str | None]] = {
    "user": ("user", None),
    "agent": ("teammate", "teammate_message"),
    "command": ("command", "command"),
    "schedule": ("notification", "schedule"),
    "system": ("notification", "notification"),
}


class Content(Struct, rename="camel", gc=False):
    """The fields of an event's data that hold what was said. Other events use the same names in other ways."""

    content: Any = None
    transformed_content: Any = None
    source: Any = None
    delivery: Any = None
    is_autopilot_continuation: Any = None
    reasoning_text: Any = None
    reasoning_opaque: Any = None
    encrypted_content: Any = None
    tool_requests: Any = None
    tool_call_id: Any = None
    parent_tool_call_id: Any = None
    result: Any = None
    error: Any = None
    name: Any = None
    trigger: Any = None


class Messages:
    """Read the events of one conversation."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._idle = True
        self._skills: set[str | None] = set()  # Since the last response. A body can be in two events.

    def add(self, type: str | None, data: Content, line: int) -> None:
        """Add any event."""
        transcript = self._transcript
        if type == "user.message":
            self._add_prompt(data, line)
        elif type == "assistant.turn_start":
            transcript.await_usage()
        elif type == "assistant.turn_end":
            transcript.release()
        elif type == "assistant.message":
            self._add_output(data, line)
        elif type == "tool.execution_complete":
            transcript.result(data.tool_call_id, _size_of_result(data), line)
        elif type == "skill.invoked":
            if data.trigger == "user-invoked":
                transcript.announce(data.name)
            self._add_skill(data.name, size(data.content), line, in_force=data.trigger != "context-load")
        elif type == "system.notification":
            if self._idle:
                transcript.begin("notification")
            transcript.put("injected", "notification", size(data.content), line)
        elif type == "abort":
            self._idle = True

    def _add_prompt(self, data: Content, line: int) -> None:
        transcript, typed = self._transcript, size(data.content)
        sent = size(data.transformed_content) or typed
        source, _, name = (data.source if isinstance(data.source, str) else "user").partition("-")
        if source == "skill":
            return self._add_skill(name, sent, line, in_force=False)
        if data.is_autopilot_continuation is True:
            return transcript.put("injected", "continuation", sent, line)
        started_by, kind = _SOURCES.get(source, (None, "message"))
        if data.delivery != "steering":
            transcript.begin(started_by)
        self._idle = False
        if kind:
            return transcript.put("injected", kind, sent, line)
        transcript.put("user", None, min(typed, sent), line)
        if sent > typed:
            transcript.put("injected", "prompt_context", sent - typed, line)
        return None

    def _add_skill(self, name: Any, chars: int, line: int, *, in_force: bool) -> None:
        skill = names.title(name)
        if skill not in self._skills:
            self._skills.add(skill)
            self._transcript.put("skill", skill, chars, line)
        if in_force and skill:
            self._transcript.activity = skill

    def _add_output(self, data: Content, line: int) -> None:
        self._idle = not data.tool_requests
        self._skills.clear()
        if data.reasoning_text or data.reasoning_opaque or data.encrypted_content:
            self._transcript.say("reasoning", None, size(data.reasoning_text), line)
        if data.content:
            self._transcript.say("reply", None, size(data.content), line)
        for call in listed(data.tool_requests):
            if isinstance(call, dict):
                self._transcript.call(call.get("toolCallId"), call.get("name"), size(call.get("arguments")), line)


def _size_of_result(data: Content) -> int:
    if isinstance(data.result, dict):
        return size(data.result.get("content")) + IMAGE_CHARS * len(listed(data.result.get("binaryResultsForLlm")))
    return size(data.error.get("message")) if isinstance(data.error, dict) else 0
