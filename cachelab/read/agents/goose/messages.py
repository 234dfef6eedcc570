"""What Goose sends of its messages. A response's message repeats its counts, which places it in the ledger."""

import re
import sqlite3
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from cachelab.model.vocabulary import Source, Starter
from cachelab.read import names
from cachelab.read.content import listed, parsed, size
from cachelab.read.io.database import columns
from cachelab.read.transcript import Transcript

Counts = tuple[int | None, int | None]  # Input and output tokens.

_SKILL = re.compile(r"# Loaded Skill: (.{1,100}?) \(")


class Part(NamedTuple):
    source: Source
    name: str | None
    chars: int
    call_id: str | None = None


@dataclass
class Message:
    """A message without its text."""

    line: int
    second: int
    is_output: bool
    counts: Counts | None = None
    started_by: Starter | None = None  # If it begins a turn.
    parts: list[Part] = field(default_factory=list)

    def add_to(self, transcript: Transcript) -> None:
        if self.started_by:
            transcript.begin(self.started_by)
        for source, name, chars, call_id in self.parts:
            if source == "tool_call":
                transcript.call(call_id, name, chars, self.line)
            elif self.is_output:
                transcript.say(source, name, chars, self.line)
            elif source == "tool_result":
                transcript.result(call_id, chars, self.line)
            elif source == "skill":
                transcript.skill(name, chars, self.line)
            else:
                transcript.put(source, name, chars, self.line)


class Messages:
    """The messages of one session that the ledger has not reached yet."""

    def __init__(self) -> None:
        self._waiting: deque[Message] = deque()
        self._responses: Counter[Counts | None] = Counter()

    def append(self, message: Message) -> None:
        self._waiting.append(message)
        self._responses[message.counts] += 1

    def add_before(self, transcript: Transcript, counts: Counts | None, second: int) -> list[Message]:
        """Add what came before a request, and return its output. Only time places one that no message repeats."""
        waiting, output = self._waiting, list[Message]()
        is_repeated = counts is not None and self._responses[counts] > 0
        while waiting and (is_repeated or (waiting[0].counts is None and waiting[0].second < second)):
            message = waiting.popleft()
            self._responses[message.counts] -= 1
            output.append(message)
            if is_repeated and message.counts == counts:
                break
            if not message.is_output:
                for each in output:
                    each.add_to(transcript)
                output.clear()
        return output


def of_sessions(connection: sqlite3.Connection, compacted: dict[str | None, int]) -> defaultdict[str | None, Messages]:
    """Read each session's messages. `compacted` has the second of its last compaction."""
    sessions: defaultdict[str | None, Messages] = defaultdict(Messages)
    present = columns(connection, "messages")
    if not {"session_id", "role", "content_json", "created_timestamp"} <= present:
        return sessions
    metadata = "metadata_json" if "metadata_json" in present else "NULL"
    query = f"""SELECT session_id, rowid, created_timestamp, role = 'assistant', CAST(content_json AS BLOB),
        CAST({metadata} AS BLOB) FROM messages WHERE typeof(created_timestamp) = 'integer' ORDER BY rowid"""
    typed: dict[str | None, tuple[str | None, int]] = {}
    loading: set[str | None] = set()  # The calls that load a skill.
    for session, rowid, second, is_output, content, about in connection.execute(query):
        blocks, about = listed(_parsed(content)), _parsed(about)
        about = about if isinstance(about, dict) else {}
        message = Message(rowid, second, bool(is_output), _counts(about))
        command, since = typed.pop(session, (None, second))
        is_hidden = about.get("agentVisible") is False
        if is_hidden and not is_output:  # What the user typed, if a prompt follows at once that only the model sees.
            typed[session] = names.command(_text(blocks)), second
        message.parts = [part for block in blocks if (part := _part(block, loading))]
        loading.update(part.call_id for part in message.parts if (part.name or "").endswith("load_skill"))
        # Goose also hides what it has summarised, which the model did see until then.
        if not (is_hidden and second > compacted.get(session, -1) and message.counts is None):
            _add_text(message, blocks, about, command if second - since <= 1 else None)
        sessions[session].append(message)
    return sessions


def _parsed(cell: bytes | None) -> Any:
    return parsed(msgspec.Raw(cell or b""))


def _counts(about: dict[str, Any]) -> Counts | None:
    match about:
        case {"usage": {"inputTokens": int(input), "outputTokens": int(output)}}:
            return input, output
    return None


def _part(block: Any, loading: set[str | None]) -> Part | None:
    """Size a block that is no text. Goose only shows those that are not named here."""
    match block:
        case {"type": "thinking" | "redactedThinking" | "reasoning"}:
            return Part("reasoning", None, size(block.get("thinking") or block.get("text")))
        case {"type": "toolRequest", "id": str(call_id), "toolCall": {"value": dict(call)}}:
            return Part("tool_call", names.plain(call.get("name")), size(call.get("arguments")), call_id)
        case {"type": "toolResponse", "id": str(call_id), "toolResult": dict(result)}:
            value = result.get("value")
            content = listed(value.get("content") if isinstance(value, dict) else value)
            sent = list(filter(_is_for_the_model, content))
            if call_id in loading and (skill := _SKILL.match(_text(sent))):
                return Part("skill", names.title(skill[1]), size(sent))
            return Part("tool_result", None, size(sent) + size(result.get("error")), call_id)
    return None


def _add_text(message: Message, blocks: list[Any], about: dict[str, Any], command: str | None) -> None:
    shown = [
        block for block in blocks if isinstance(block, dict) and block.get("type") in ("text", "image", "document")
    ]
    chars = size(list(filter(_is_for_the_model, shown)))
    if not chars:
        return
    if message.is_output:
        message.parts.append(Part("reply", None, chars))
    elif about.get("turnContext") is True:
        message.parts.append(Part("injected", "turn_context", chars))
    elif about.get("userVisible") is not False:
        message.parts.append(Part("user", None, chars))
        message.started_by = None if about.get("steer") is True else "user"
    elif command:
        message.parts.append(Part("skill", command, chars))
        message.started_by = "command"
    else:
        message.parts.append(Part("injected", "reminder", chars))


def _is_for_the_model(block: Any) -> bool:
    match block:
        case {"annotations": {"audience": list(audience)}}:
            return "assistant" in audience
    return True


def _text(blocks: list[Any]) -> str:
    match blocks:
        case [{"text": str(text)}, *_]:
            return text
    return ""
