"""What Qwen Code sends of a message, whose parts are Gemini's. It keeps `toolCallResult` to itself."""

from typing import Any

from cachelab.model.vocabulary import Starter
from cachelab.read import names
from cachelab.read.agents.gemini.parts import results, size_of, text_of
from cachelab.read.content import listed, size
from cachelab.read.transcript import Transcript

_KINDS = {"<qwen:user-prompt-submit-context>": "hook_context", "<system-reminder>": "system_reminder"}
_STARTERS: dict[str | None, Starter] = {
    "teammate_message": "teammate",
    "notification": "notification",
    "cron": "notification",
    "goal_runtime": "notification",
}


class Parts:
    """Read the messages of one conversation."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._command: str | None = None  # The one whose body is the next message.
        self._skills: dict[str, str | None] = {}  # What each call of the `skill` tool asked for.

    def expect_command(self, typed: Any) -> None:
        """Note a command that makes a prompt."""
        if command := names.command(typed):
            self._command = command
            self._transcript.announce(command)

    def add(self, type: str | None, subtype: str | None, message: Any, line: int) -> None:
        """Add the message of any line."""
        parts = listed(message.get("parts")) if isinstance(message, dict) else []
        if type == "user":
            self._add_prompt(subtype, parts, line)
        elif type == "assistant":
            self._add_output(parts, line)
        elif type == "tool_result":
            self._add_results(parts, line)

    def _add_prompt(self, subtype: str | None, parts: list[Any], line: int) -> None:
        transcript, command, self._command = self._transcript, self._command, None
        if subtype == "notification" and any(text_of(part).startswith("<teammate_message") for part in parts):
            subtype = "teammate_message"
        if subtype in _STARTERS:
            transcript.begin(_STARTERS[subtype])
            transcript.put("injected", subtype, sum(map(size_of, parts)), line)
            return
        if subtype != "mid_turn_user_message":
            transcript.begin("user")
        for part in parts:
            if kind := next((kind for start, kind in _KINDS.items() if text_of(part).startswith(start)), None):
                transcript.put("injected", kind, size_of(part), line)
            else:
                transcript.put("skill" if command else "user", command, size_of(part), line)

    def _add_output(self, parts: list[Any], line: int) -> None:
        self._command = None
        for part in parts:
            match part:
                case {"functionCall": dict(call)}:
                    self._transcript.call(call.get("id"), call.get("name"), size(call.get("args")), line)
                    self._note_skill(call)
                case {"thought": True}:
                    self._transcript.say("reasoning", None, len(text_of(part)), line)
                case _ if text_of(part):
                    self._transcript.say("reply", None, size_of(part), line)

    def _note_skill(self, call: dict[str, Any]) -> None:
        match call:
            case {"id": str(call_id), "name": "skill", "args": {"skill": name}}:
                self._skills[call_id] = names.title(name)

    def _add_results(self, content: list[Any], line: int) -> None:
        for result, parts in results(content):
            chars = sum(map(size_of, parts))
            match result:
                case {"id": str(call_id), "response": {"output": str(text)}} if (
                    call_id in self._skills and text.startswith("Base directory for this skill")
                ):
                    self._transcript.skill(self._skills.pop(call_id), chars, line)
                case _:
                    self._transcript.result(result.get("id"), chars, line, result.get("name"))
