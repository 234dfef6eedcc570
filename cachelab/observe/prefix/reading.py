"""Collect a request's blocks, in the provider's order."""

from collections.abc import Callable

from cachelab.model.recording import Block
from cachelab.model.vocabulary import Level, Source
from cachelab.observe.prefix.content import (
    BILLING_HEADER,
    TEXT_TYPES,
    Fields,
    as_fields,
    as_json,
    as_list,
    has_breakpoint,
    is_media,
    read_fields,
    tool_name,
)
from cachelab.read.pieces import IMAGE_CHARS

Digest = Callable[[str], str]

_BARE_TEXT = frozenset({"type", "text"})


class Reading:
    """The blocks of one request and their texts. `at` says where the next ones belong."""

    def __init__(self, digest: Digest) -> None:
        self.blocks: list[Block] = []
        self.texts: list[str] = []
        self.calls: dict[int, str] = {}  # The id of each call of a program's tool, by its place in `blocks`.
        self.said: set[int] = set()  # The places of the text blocks in the model's replies.
        self.leading = 0  # The system blocks that came as items of `input`.
        self.cites = False  # A document has citations turned on.
        self._digest = digest
        self._names: dict[str, str | None] = {}  # Of tools, by the id of the call.
        self._system_blocks = 0
        self.at("tools", 0, "")

    def at(self, level: Level, index: int, role: str) -> None:
        """Go to a tool or a message. The blocks of the system prompt number themselves."""
        self._level, self._index, self._role = level, index, role

    def text(self, source: Source, text: str, marked: bool = False, beside: str = "") -> None:
        """Add a text block. `beside` is what else the provider reads of it."""
        if source == "reply":
            self.said.add(len(self.blocks))
        is_first_of_system = self._level == "system" and not self._system_blocks
        if not (is_first_of_system and text.startswith(BILLING_HEADER) and "\n" not in text.rstrip()):
            self._add(source, None, text, len(text), f"text{beside}", marked)

    def block(self, source: Source, block: object, name: str | None = None) -> None:
        """Add a block of any type. A string is a text block."""
        if type(block) is not dict:
            self.text(source, block if type(block) is str else as_json(block))
            return
        text = block.get("text")
        if type(text) is str and block.get("type", "text") in TEXT_TYPES:
            if _BARE_TEXT.issuperset(block):
                self.text(source, text)
            else:
                rest = read_fields(block | {"text": None, "type": None})
                self.text(source, text, has_breakpoint(block), as_json(rest) if rest else "")
            return
        media: list[Fields] = []
        fields, marked = self._nested(block, media)
        held = "content" if "content" in fields else "output"
        if source == "tool_result" and type(result := fields.get(held)) is str:  # An offset is then in its own text.
            self._add(source, name, result, len(result), as_json(fields | {held: None}), marked)
            return
        text = "" if media and is_media(block) else as_json(fields)
        self._add(source, name, text, len(text) + IMAGE_CHARS * len(media), as_json(media) if media else "", marked)

    def tool(self, index: int, tool: Fields) -> None:
        """Add a tool's definition."""
        self.at("tools", index, "")
        text = as_json(read_fields(tool))
        name = tool_name(tool.get("name") or tool.get("type"))
        self._add("tool_schemas", name, text, len(text), "", has_breakpoint(tool))

    def call(self, block: Fields, name: object, call_id: object, is_programs: bool = True) -> None:
        """Add a call of a tool, which the program runs or else the provider."""
        cleaned = tool_name(name)
        if type(call_id) is str:
            self._names[call_id] = cleaned
            if is_programs:
                self.calls[len(self.blocks)] = call_id
        self.block("tool_call", block, cleaned)

    def name_of(self, call_id: object) -> str | None:
        """Return the tool that an earlier block called."""
        return self._names.get(call_id) if type(call_id) is str else None

    def mark_last(self) -> None:
        """Put a breakpoint on the last block so far."""
        if self.blocks:
            last = self.blocks[-1]
            self.blocks[-1] = Block(last.level, last.index, last.source, last.name, last.chars, last.digest, True)

    def _nested(self, block: Fields, media: list[Fields]) -> tuple[Fields, bool]:
        """Read a block with those inside it. Media go to `media`, and leave only their type in the text."""
        fields, marked = read_fields(block), has_breakpoint(block)
        if "citations" in fields and as_fields(fields["citations"]).get("enabled"):
            self.cites = True
        if is_media(fields):
            media.append({name: read_fields(each) if type(each) is dict else each for name, each in fields.items()})
            return {"type": fields.get("type", "media")}, marked
        for name in ("content", "output", "parts", "source"):
            if name not in fields or type(fields[name]) is str:
                continue
            inner = []
            for each in as_list(fields[name]):
                is_block = type(each) is dict and ("type" in each or is_media(each))
                read, is_marked = self._nested(each, media) if is_block else (each, False)
                inner.append(read)
                marked |= is_marked
            only = as_fields(inner[0]) if len(inner) == 1 else {}
            is_text = only.keys() == _BARE_TEXT and only["type"] in TEXT_TYPES
            fields[name] = only["text"] if is_text else inner or ""
        return fields, marked

    def _add(self, source: Source, name: str | None, text: str, chars: int, beside: str, marked: bool) -> None:
        index = self._index
        if self._level == "system":
            index = self._system_blocks
            self._system_blocks += 1
        digest = self._digest(f"{self._role}\0{beside}\0{text}")
        self.blocks.append(Block(self._level, index, source, name, chars, digest, marked))
        self.texts.append(text)
