"""What OpenCode sends of each message, and what each turn is for. A tool's `metadata` is only for the screen."""

from collections.abc import Iterator
from typing import Any

from msgspec import Raw

from cachelab.model.log import Entry, Piece
from cachelab.model.vocabulary import Starter
from cachelab.read import names, pieces
from cachelab.read.agents.opencode.records import Content, Part, Row, State
from cachelab.read.content import listed, parsed, size
from cachelab.read.pieces import IMAGE_CHARS, Sized

# The texts that OpenCode sends in the user's name, by how they start.
_KINDS = {
    "<system-reminder>": "system_reminder",
    "<task ": "task_notification",
    "<subagent ": "task_notification",
    "<shell ": "task_notification",
    "The following tool was executed by the user": "shell_output",
}


class Conversation:
    """Take in a session's messages in order, each with the entries that it has made."""

    def __init__(self) -> None:
        self._leaf: Entry | None = None
        self._early: list[Piece] = []  # What came before the first entry.
        self._started_by: Starter | None = None
        self._activity: str | None = None
        self._idle = True  # The model has ended its turn.
        self._announced = False  # The user has loaded a skill, and may still add a message.
        self._user_ran = False  # The next message holds a shell command of the user's, as if the model had called it.

    def add(self, row: Row, entries: list[Entry]) -> None:
        """Give the entries their pieces and purposes. A message without an entry adds to the one before it."""
        if entries:
            self._leaf = entries[0]
            self._leaf.pieces, self._early = self._early or None, []
            if self._leaf.kind:
                self._label(self._leaf)
        if (row.message.role or row.message.type) == "assistant":
            self._add_response(row, entries)
        else:
            self._add_input(row, is_prompt=bool(entries) and entries[0].type == "user")

    def _put(self, row: Row, sized: Sized) -> None:
        if self._leaf:
            pieces.add(self._leaf, *sized, row.line)
        else:
            self._early.append(Piece(*sized, row.line))

    def _label(self, entry: Entry) -> None:
        entry.started_by, entry.activity = self._started_by, self._activity

    def _add_input(self, row: Row, *, is_prompt: bool) -> None:
        sent = [*_of_user_parts(row.parts), *_of_input(row)]
        for sized in sent:
            self._put(row, sized)
        kinds = [name for source, name, _ in sent if source == "injected"]
        skills = [name for source, name, _ in sent if source == "skill"]
        commands = [names.plain(part.command) for part in row.parts if part.type == "subtask" and part.command]
        self._user_ran = row.message.role == "user" and "shell_output" in kinds
        if commands:
            self._begin("command", commands[0] and f"/{commands[0]}")
        elif row.message.type == "skill":
            self._begin("command", skills[0])
            self._announced = True
        elif is_prompt and not self._announced:
            self._begin("user", skills[-1] if skills else None)
        elif self._idle and ("task_notification" in kinds or row.message.type == "synthetic"):
            self._begin("notification", None)

    def _begin(self, started_by: Starter, activity: str | None) -> None:
        self._started_by, self._activity, self._idle = started_by, activity, False

    def _add_response(self, row: Row, entries: list[Entry]) -> None:
        message, requests = row.message, iter(entries[1:])
        failed = bool(entries) and entries[-1].status == "error"
        is_sent = message.summary is not True and not (failed and message.role)  # Version 2 sends a failed one.
        if entries and message.summary is not True:
            self._announced, self._idle = False, message.finish != "tool-calls" and not failed
        blocks: list[Part | Content] = [*row.parts, *(message.content if isinstance(message.content, list) else ())]
        for block in blocks:
            if block.type == "step-finish" and (following := next(requests, None)):
                self._leaf = following
                self._label(following)
            if not is_sent or (block.type == "reasoning" and message.error and message.type):
                continue
            for source, name, chars in _of_output(block):
                if self._user_ran and not entries:
                    self._put(row, ("injected", "shell_output", chars))
                else:
                    self._put(row, (source, name, chars))
                if source == "skill":
                    self._activity = name or self._activity
        self._user_ran = False


def _kind(text: str) -> str | None:
    return next((kind for start, kind in _KINDS.items() if text.startswith(start)), None)


def _text(raw: Raw) -> str:
    return text if isinstance(text := parsed(raw), str) else ""


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _is_media(mime: object) -> bool:
    return isinstance(mime, str) and mime.startswith(("image/", "audio/", "video/", "application/pdf"))


def _of_user_parts(parts: list[Part]) -> Iterator[Sized]:
    """Size a message of version 1. A text file is sent as the synthetic parts that it was read into."""
    unmarked = "attached_file" if any(part.type == "file" for part in parts) else "synthetic"
    for part in parts:
        if part.type == "file" and _is_media(part.mime):
            yield "user", None, IMAGE_CHARS
        elif part.type == "text" and not part.ignored and (text := _text(part.text)):
            yield ("injected", _kind(text) or unmarked, len(text)) if part.synthetic else ("user", None, len(text))


def _of_input(row: Row) -> Iterator[Sized]:
    """Size a message of version 2 that the model did not write."""
    message = row.message
    text = _text(message.text)
    match message.type:
        case "user":
            for skill in listed(parsed(message.skills)):
                if body := _field(skill, "text"):
                    yield "skill", names.title(_field(skill, "name")), size(body)
            yield "user", None, len(text)
            yield from map(_of_file, listed(parsed(message.files)))
        case "skill":
            yield "skill", names.title(message.name), len(text)
        case "synthetic":
            yield "injected", _kind(text) or "synthetic", len(text)
        case "system":
            yield "injected", "system_message", len(text)
        case "shell" if _field(parsed(message.metadata), "background") is not True:
            yield "injected", "shell_output", size([parsed(message.command), _field(parsed(message.output), "output")])


def _of_file(file: Any) -> Sized:
    if _is_media(_field(file, "mime")):
        return "user", None, IMAGE_CHARS
    return "injected", "attached_file", size(_field(file, "data")) * 3 // 4  # From base64.


def _of_output(block: Part | Content) -> Iterator[Sized]:
    """Size a part of a response. Encrypted reasoning is among what the provider gets back with it."""
    if block.type == "text" and (text := _text(block.text)):
        yield "reply", None, len(text)
    elif block.type == "reasoning":
        encrypted = block.metadata if isinstance(block, Part) else block.native
        yield "reasoning", None, max(len(_text(block.text)), len(encrypted) * 3 // 4)
    elif block.type == "tool" and block.state:
        yield from _of_tool(names.plain(block.tool if isinstance(block, Part) else block.name), block.state)


def _of_tool(tool: str | None, state: State) -> Iterator[Sized]:
    """A pruned result keeps its text in the log, and was sent until it was pruned."""
    given = parsed(state.input)
    yield "tool_call", tool, size(given)
    content = listed(parsed(state.content))
    files = len(listed(parsed(state.attachments))) + sum(_field(each, "type") == "file" for each in content)
    chars = size([parsed(state.output), *(_field(each, "text") for each in content)]) + files * IMAGE_CHARS
    if state.status == "error":
        details = parsed(state.metadata)
        partial = _field(details, "output") if _field(details, "interrupted") is True else None
        chars += size(parsed(state.error) if partial is None else partial)
    if tool == "skill" and state.status == "completed":
        yield "skill", names.title(_field(given, "name") or _field(given, "id")), chars
    else:
        yield "tool_result", tool, chars
