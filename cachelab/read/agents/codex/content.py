"""What Codex sends: its `response_item`s. Events repeat them, and tell only which messages are the user's own."""

import re
from typing import Any, Literal

from msgspec import Raw

from cachelab.model.log import MAX_COUNT, Piece
from cachelab.model.vocabulary import Source, Starter
from cachelab.read import names
from cachelab.read.agents.codex.lines import Payload
from cachelab.read.content import listed, parsed, size
from cachelab.read.pieces import IMAGE_CHARS
from cachelab.read.transcript import Transcript

_NOTICES = (
    "agent_message_board_notification",
    "codex_internal_context",
    "goal_context",
    "heartbeat",
    "subagent_notification",
)
_CONTEXTS = (
    "apps_instructions",
    "collaboration_mode",
    "context_window_reminder",
    "current_time_reminder",
    "environment_context",
    "model_switch",
    "multi_agent_mode",
    "multi_agent_role",
    "personality_spec",
    "plugins_instructions",
    "recommended_plugins",
    "skill",
    "user_action",
)
# The kinds of text that Codex adds, by the tag that each starts with. Any other tag may be the user's.
_KINDS = {
    "skills_instructions": "skill_listing",
    "permissions instructions": "permissions",
    "user_instructions": "instructions",
    "user_shell_command": "shell_output",
    "turn_aborted": "interruption",
    "hook_prompt": "hook_feedback",
    "tools": "tool_listing",
    **{tag: tag for tag in (*_NOTICES, *_CONTEXTS)},
}
_TAG = re.compile(rf"\s*<({'|'.join(_KINDS)})[ >]")
# Codex logs a result whole, and sends it cut to a fifth more than its limit, at four bytes to a token.
_SLACK, _BYTES = 1.2, {"bytes": 1, "tokens": 4}
_SKILL = re.compile(r"\s*<skill>\s*<name>([^<]*)</name>")


class Items:
    """Size the items of a rollout, and place them in its transcript.

    A message is logged before the event that makes it an entry, so it waits for that. A response's usage stands
    before or after the results of its calls, and in old versions before the response itself.
    """

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._messages: list[Piece] = []
        self._prompt: Piece | None = None  # The last item, if it may be the user's.
        self._prompt_due = False  # An event has told of a message that is not logged yet.
        self._has_events = self._has_turns = False
        self._is_new_turn = True  # No request has been made in it.
        self._response: Literal["none", "uncounted", "counted"] = "none"
        self._counts_follow = False  # A response has been seen to stand before its usage.
        self._longest: int | None = None  # Of a result, in characters.

    def start_turn(self) -> None:
        """Take in the event that starts a turn, which old versions lack."""
        self._transcript.begin(None)
        self._has_turns = self._is_new_turn = True
        self.await_response()

    def take_context(self, context: Payload) -> None:
        """Take in a `turn_context`."""
        match context.truncation_policy:
            case {"mode": "bytes" | "tokens" as mode, "limit": int(limit)} if 0 < limit <= MAX_COUNT:
                self._longest = round(limit * _BYTES[mode] * _SLACK)
            case _:
                self._longest = None
        self.await_response()

    def await_response(self) -> None:
        """Note that further output belongs to another response."""
        self._response = "none"

    def prompted(self) -> None:
        """Take in the event of a user's message, whose entry is the leaf by now."""
        last = self._messages[-1].name if self._messages and not self._prompt else None
        if self._is_new_turn or not self._has_turns:
            self._transcript.begin("notification" if last == "heartbeat" else "user")
        if self._prompt:
            self._prompt.source, self._prompt.name = "user", None
        self._has_events, self._prompt_due = True, self._prompt is None
        if self._response == "counted":
            self.await_response()
        self._place_messages()

    def counted(self) -> None:
        """Note that a request's entry is about to be made."""
        self._place_messages()
        self._counts_follow |= self._response == "uncounted"
        self._response, self._is_new_turn = "none" if self._counts_follow else "counted", False

    def add(self, item: Payload, metadata: Raw, line: int) -> None:
        """Take in a `response_item`."""
        self._prompt = None
        if item.type == "agent_message":
            self._hold("injected", "teammate_message", _size(parsed(item.content)), line, "teammate")
        elif item.type in ("tool_search_output", "additional_tools"):
            if self._transcript.response or item.type == "tool_search_output":
                self._transcript.put("tool_schemas", None, size(parsed(item.tools)), line)
        elif (item.type or "").endswith("_output"):
            self._add_result(item, metadata, line)
        elif item.role not in (None, "assistant"):
            self._add_message(item, line)
        elif item.type in ("message", "reasoning") or (item.type or "").endswith("_call"):
            self._add_output(item, line)

    def _hold(self, source: Source, name: str | None, chars: int, line: int, starter: Starter | None = None) -> None:
        self._messages.append(Piece(source, name, chars, line))
        if starter and self._is_new_turn and self._transcript.started_by is None:
            self._transcript.begin(starter)

    def _place_messages(self) -> None:
        if self._transcript.leaf:
            for piece in self._messages:
                self._transcript.put(piece.source, piece.name, piece.chars, piece.line)
        self._messages, self._prompt = [], None

    def _add_result(self, item: Payload, metadata: Raw, line: int) -> None:
        longest = self._longest
        match parsed(metadata):
            case {"fallback_token_limit_override": int(tokens)} if tokens > 0:  # With the slack.
                longest = tokens * _BYTES["tokens"]
        self._transcript.result(item.call_id, _size(parsed(item.output), longest), line, _tool(item))

    def _add_message(self, item: Payload, line: int) -> None:
        blocks = listed(parsed(item.content))
        kinds = [_kind(_text(block)) for block in blocks]
        if item.role == "user" and not any(kinds):
            is_users = self._prompt_due or not self._has_events
            self._hold("user" if is_users else "injected", None if is_users else "context", _size(blocks), line)
            self._prompt, self._prompt_due = None if self._prompt_due else self._messages[-1], False
            return
        for block, kind in zip(blocks, kinds, strict=True):
            if kind == "skill":
                name = names.title(found[1]) if (found := _SKILL.match(_text(block))) else None
                self._hold("skill", name, _size(block), line)
                self._transcript.activity = name or self._transcript.activity
            elif self._transcript.response or kind not in (None, "instructions"):  # Else it is the first prompt.
                self._hold(
                    "injected", kind or "instructions", _size(block), line, "notification" if kind in _NOTICES else None
                )

    def _add_output(self, item: Payload, line: int) -> None:
        transcript = self._transcript
        self._place_messages()
        self._prompt_due = False
        if self._response == "none":
            transcript.await_usage()
            self._response = "uncounted"
        if item.type == "message":
            transcript.say("reply", None, _size(parsed(item.content)), line)
        elif item.type == "reasoning":  # Its summary is only for the screen.
            transcript.say(
                "reasoning", None, max(_size(parsed(item.content)), len(item.encrypted_content) * 3 // 4), line
            )
        else:
            tool = _tool(item) or (item.type or "").removesuffix("_call")
            transcript.call(item.call_id, tool, size([parsed(item.arguments), parsed(item.input), item.action]), line)
            if item.type == "image_generation_call":
                transcript.put("tool_result", tool, IMAGE_CHARS, line)


def _text(block: Any) -> str:
    text = block.get("text") or block.get("encrypted_content") if isinstance(block, dict) else block
    return text if isinstance(text, str) else ""


def _size(content: Any, longest: int | None = None) -> int:
    chars = images = 0
    for block in listed(content):
        chars += len(_text(block))
        images += isinstance(block, dict) and block.get("type") == "input_image"
    return min(chars, longest or chars) + images * IMAGE_CHARS


def _kind(text: str) -> str | None:
    if text.startswith("# AGENTS.md instructions"):
        return "instructions"
    return _KINDS[tag[1]] if (tag := _TAG.match(text)) else None


def _tool(item: Payload) -> str | None:
    """Name an MCP server's tool in full, as Codex did before it logged the server apart."""
    server, name = item.namespace, item.name
    if not (name and isinstance(server, str) and server.startswith("mcp__")):
        return name
    return server + name if server.endswith("_") or name.startswith("_") else f"{server}__{name}"
