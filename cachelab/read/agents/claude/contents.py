"""Follow what a transcript's lines hold: its pieces, its turns, and the types of its subagents."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cachelab.model.log import Entry, Piece
from cachelab.model.vocabulary import Source
from cachelab.read import names, pieces
from cachelab.read.agents.claude import attachments, sizes
from cachelab.read.agents.claude.lines import Block, Line, Named
from cachelab.read.agents.claude.markers import ORIGINS, kind_of
from cachelab.read.agents.claude.responses import Response
from cachelab.read.agents.claude.steps import Step
from cachelab.read.agents.claude.turns import Turn
from cachelab.read.io.decode import REFUSALS
from cachelab.text.cleaning import digest

_SPAWNING = ("Task", "Agent")
_BESIDE_A_MESSAGE = ("system_reminder", "opened_file_in_ide", "selected_lines_in_ide")
_decode_named = msgspec.json.Decoder(Named).decode


class Call(Struct, frozen=True, gc=False):
    """A call of a tool, with the skill or the type of subagent that it asks for."""

    tool: str | None = None
    skill: str | None = None
    subagent_type: str | None = None


class Contents:
    """The state that takes more than one line. It holds names, and of a subagent's task only a digest."""

    def __init__(self) -> None:
        self.subagent_types: dict[str, str] = {}  # By the subagent's session id.
        self._calls: dict[str | None, Call] = {}  # By their ids.
        self._unnamed: dict[str | None, list[Piece]] = {}  # Results that were logged before their calls.
        self._tasks: dict[str, str | None] = {}  # The type of subagent that got each task.
        self._rendering: set[str | None] = set()  # The versions that log what they send for an attachment.
        self._answered: set[str | None] = set()  # The subagents that have had a response. None is the main one.

    def call(self, id: str | None) -> Call:
        """Return a call, of which nothing is known if it has not been logged."""
        return self._calls.get(id) or Call()

    def start(self, step: Step, record: Line, entry: Entry) -> None:
        """Tell a request what it was for."""
        turn = step.turn.with_skill(_skill(record.attribution_skill))
        step.turn = Turn(turn.started_by, turn.activity)
        entry.started_by, entry.activity = turn.started_by, turn.activity
        entry.git_branch = names.branch(record.git_branch)
        self._answered.add(step.subagent)
        if step.subagent and (stated := names.title(record.attribution_agent)):
            step.log.subagent_type = stated

    def add_output(self, step: Step, response: Response, blocks: list[Block], line: int) -> None:
        """Take in a line of a response. Where the provider ran a tool, it holds the result too."""
        for block in blocks:
            if block.id:
                self._add_call(block)
            if block.type == "tool_use" and not step.turn.running:
                step.turn = replace(step.turn, running=True)
            if block.tool_use_id:
                tool = self.call(block.tool_use_id).tool
                pieces.add(response.writer(), "tool_result", tool, len(block.content), line)
                response.tools_run += 1
            elif sized := sizes.of_response(block):
                pieces.add(response.writer(), *sized, line)

    def _add_call(self, block: Block) -> None:
        call = Call(names.plain(block.name))
        if block.name == "Skill":
            named = _named(block.input)
            call = Call(call.tool, skill=_skill(named.skill or named.command))
        elif block.name in _SPAWNING:
            named = _named(block.input)
            call = Call(call.tool, subagent_type=names.title(named.subagent_type))
            self._tasks[digest(str(named.prompt))] = call.subagent_type
        self._calls[block.id] = call
        for piece in self._unnamed.pop(block.id, ()):
            piece.name = call.tool

    def add_result(self, step: Step, record: Line, result: Block, line: int) -> None:
        """Take in a tool's result."""
        call = self.call(result.tool_use_id)
        step.hold(found := _at(line, sizes.of_result(result.content, call.tool)))
        if result.tool_use_id and result.tool_use_id not in self._calls:
            self._unnamed[result.tool_use_id] = [piece for piece in found if piece.source == "tool_result"]
        if call.skill and not result.is_error:
            step.turn = replace(step.turn.with_skill(call.skill), due=call.skill)
        if call.tool in _SPAWNING:
            named = _named(record.tool_use_result)
            self.spawned(record, names.plain(named.agent_id), names.title(named.agent_type) or call.subagent_type)

    def spawned(self, record: Line, subagent: str | None, type: str | None) -> None:
        """Note a subagent's type. A call that resumes it does not change that."""
        if subagent and type:
            self.subagent_types.setdefault(f"{subagent}@{record.session_id}", type)

    def add_message(self, step: Step, record: Line, blocks: list[Block], line: int, *, with_results: bool) -> None:
        """Take in the texts and images of a user line."""
        if record.is_compact_summary:
            step.hold(_at(line, [("summary", None, sum(len(block.text or "") for block in blocks))]))
            return
        texts = [block.text for block in blocks if block.text]
        text = next((text for text in texts if kind_of(text) not in _BESIDE_A_MESSAGE), texts[0] if texts else "")
        kind = kind_of(text) or (ORIGINS.get(record.origin.kind or "") if record.origin else None)
        if step.subagent and step.subagent not in self._answered and self._tasks:  # Old versions give it no id.
            self.spawned(record, step.subagent, self._tasks.get(digest(text)))
        if not with_results:
            step.turn = step.turn.after(text, kind, added=bool(record.is_meta))
        step.hold(_at(line, sizes.of_prompt(blocks, *self._author(step, record, text, kind))))

    def _author(self, step: Step, record: Line, text: str, kind: str | None) -> tuple[Source, str | None]:
        """Tell whose text a user line holds. A command's body shows that it is a prompt, and so an activity."""
        if kind in ORIGINS.values():
            return "injected", kind
        if not record.is_meta:
            return "user", None
        due, skill = step.turn.due, self.call(record.source_tool_use_id).skill
        if kind or not (skill or due or text.startswith("Base directory for this skill:")):
            return "injected", "other"
        step.turn = Turn(step.turn.started_by, step.turn.activity or due, running=True)
        return "skill", skill or _skill(due)

    def add_other(self, step: Step, record: Line, line: int) -> None:
        """Take in an attachment or a system line, of which only those of local commands are sent."""
        if record.attachment:
            if record.rendered:
                self._rendering.add(record.version)
            sized = attachments.sent(record.attachment, record.rendered, renders=record.version in self._rendering)
            if sized and (step.subagent in self._answered or sized[1] not in attachments.OF_THE_FIRST_PROMPT):
                step.hold(_at(line, [sized]))
        elif record.subtype == "local_command" and isinstance(record.content, str):
            step.hold(_at(line, [("injected", "local_command", len(record.content))]))
            step.turn = replace(step.turn, due=None)


def _at(line: int, found: Iterable[pieces.Sized]) -> list[Piece]:
    return [Piece(source, name, chars, line) for source, name, chars in found]


def _skill(value: object) -> str | None:
    name = names.title(value)
    return name.removeprefix("/") if name else None


def _named(raw: msgspec.Raw) -> Named:
    try:
        return _decode_named(raw)
    except REFUSALS:
        return Named()
