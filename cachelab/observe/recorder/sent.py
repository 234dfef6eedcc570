"""Tell which blocks of a recorded request are new pieces, and which it sends again."""

from collections import defaultdict, deque
from itertools import takewhile

from msgspec.structs import replace

from cachelab.model.log import MAX_COUNT, Entry, Piece
from cachelab.model.recording import Block, Outline
from cachelab.model.vocabulary import OWN_SOURCES
from cachelab.read.pieces import Sized

_CHARS_IN_A_TOKEN = 4  # For an answer that only the provider holds. Its count of output then gives its size.


class Sent:
    """The pieces in one prompt, in the provider's order. One that the prompt before it had is the same object."""

    def __init__(self, outline: Outline, entries: list[Entry], parent: "Sent | None") -> None:
        self.response = entries[-1]
        self.is_counted = any(entry.input or entry.cache_read or entry.cache_write for entry in entries)
        self.base: Sent | None = parent if parent is None or parent.is_counted else parent.base  # The last counted.
        self.heirs = 0
        if self.base and self.is_counted:
            self.base.heirs += 1
        last = outline.blocks[-1].index if outline.blocks else None
        ending = takewhile(lambda block: block.index == last, reversed(outline.blocks))
        self.answers_tool = any(block.source == "tool_result" for block in ending)
        # The provider adds something to it that no recorded call shows.
        self.is_partial: bool = outline.held and (parent is None or parent.is_partial)
        self.is_partial |= any(setting.name == "cachedContent" for setting in outline.settings)

        blocks = _with_one_system(outline.blocks)
        if outline.held and parent:
            own = _messages(blocks)
            blocks = [*blocks[: len(blocks) - len(own)], *_messages(parent.blocks), *_answer(parent, own), *own]
        earlier, pieces = (self.base.blocks, self.base.pieces) if self.base else ([], [])
        self.appends = self.base is not None and _digests(blocks[: len(earlier)]) == _digests(earlier)
        self.new: list[Piece] = []
        self.blocks: list[Block]
        self.pieces: list[Piece]
        if self.appends:
            self.blocks = earlier + blocks[len(earlier) :]
            self.pieces = pieces + list(map(self._added, blocks[len(earlier) :]))
            return
        known: dict[str, deque[tuple[Block, Piece]]] = defaultdict(deque)
        for block, piece in zip(earlier, pieces, strict=True):
            known[block.digest].append((block, piece))
        pairs = [
            known[each.digest].popleft() if known.get(each.digest) else (each, self._added(each)) for each in blocks
        ]
        self.blocks, self.pieces = [block for block, _ in pairs], [piece for _, piece in pairs]

    def _added(self, block: Block) -> Piece:
        self.new.append(Piece(block.source, block.name, block.chars, self.response.line))
        return self.new[-1]

    def said(self) -> list[Piece]:
        """Return the new pieces that are its base's answer. Where that has branches, each may have another."""
        if not (self.appends and self.base and self.base.heirs == 1):
            return []
        return list(takewhile(lambda piece: piece.source in OWN_SOURCES, self.new))


def _with_one_system(blocks: tuple[Block, ...]) -> list[Block]:
    """Make one block of the system prompt, since a conversation has one `first_prompt`."""
    head = list(takewhile(lambda block: block.level != "messages", blocks))
    system = [block for block in head if block.level == "system"]
    if len(system) < 2:
        return list(blocks)
    whole = replace(system[0], chars=sum(block.chars for block in system), digest="".join(_digests(system)))
    return [*(block for block in head if block.level == "tools"), whole, *blocks[len(head) :]]


def _digests(blocks: list[Block]) -> list[str]:
    return [block.digest for block in blocks]


def _messages(blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if block.level == "messages"]


def _answer(parent: Sent, following: list[Block]) -> list[Block]:
    """Stand in for an answer that the provider holds and adds to the prompt by itself."""
    response = parent.response
    thought = response.reasoning or 0
    tools = [block.name for block in following if block.source == "tool_result"]
    parts: list[Sized] = [
        ("reasoning", None, thought),
        ("tool_call" if tools else "reply", tools[0] if tools else None, (response.output or 0) - thought),
    ]
    return [
        Block("messages", 0, source, name, min(tokens * _CHARS_IN_A_TOKEN, MAX_COUNT), f"{response.entry_id} {source}")
        for source, name, tokens in parts
        if tokens > 0
    ]
