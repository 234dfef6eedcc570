"""Tell which blocks of a recorded request are new pieces, and which it sends again."""

from collections import defaultdict, deque
from itertools import takewhile

from msgspec.structs import replace

from cachelab.model.log import MAX_COUNT, Entry, Piece
from cachelab.model.recording import Block, Outline
from cachelab.model.vocabulary import OWN_SOURCES, Source
from cachelab.observe.prefix.difference import head_of

_CHARS_IN_A_TOKEN = 4  # For an answer that only the provider holds.


class Sent:
    """The pieces in one prompt, in the provider's order. One that the prompt before it had is the same object."""

    def __init__(self, outline: Outline, entries: list[Entry], parent: "Sent | None") -> None:
        self.response = entries[-1]
        self.is_counted = any(entry.input or entry.cache_read or entry.cache_write for entry in entries)
        self.base: Sent | None = parent if parent is None or parent.is_counted else parent.base  # The last counted.
        self.heirs = 0
        self.blocks: list[Block] = []
        self.pieces: list[Piece] = []
        self.new: list[Piece] = []
        self.appends, self.is_held = False, outline.held
        # The provider adds something that the request does not show.
        self.is_partial = outline.held or any(setting.name == "cachedContent" for setting in outline.settings)
        if not self.is_counted:  # What it added enters with the next request that is.
            return
        blocks = _with_one_system(outline.blocks)
        if self.base is None:
            self.blocks, self.pieces = blocks, list(map(self._added, blocks))
            return
        self.base.heirs += 1
        if outline.held:
            self._add_to_held(blocks, self.base)
        else:
            self._compare(blocks, self.base)

    def _compare(self, blocks: list[Block], base: "Sent") -> None:
        start, rest = blocks[: len(base.blocks)], blocks[len(base.blocks) :]
        self.appends = not base.is_held and _digests(start) == _digests(base.blocks)
        if self.appends:
            self.blocks, self.pieces = base.blocks + rest, base.pieces + list(map(self._added, rest))
        else:
            self._match(blocks, base)

    def _match(self, blocks: list[Block], base: "Sent") -> None:
        known: dict[str, deque[tuple[Block, Piece]]] = defaultdict(deque)
        for block, piece in zip(base.blocks, base.pieces, strict=True):
            known[block.digest].append((block, piece))
        for each in blocks:
            block, piece = known[each.digest].popleft() if known.get(each.digest) else (each, self._added(each))
            self.blocks.append(block)
            self.pieces.append(piece)

    def _add_to_held(self, blocks: list[Block], base: "Sent") -> None:
        """The provider puts its last answer before the new messages. Only the count of its output tells its size."""
        messages = [block for block in blocks if block.level == "messages"]
        tools = [block.name for block in messages if block.source == "tool_result"]
        thought = base.response.reasoning or 0
        said = (base.response.output or 0) - thought
        self._held("reasoning", None, thought)
        self._held("tool_call" if tools else "reply", tools[0] if tools else None, said)
        self._match([block for block in blocks if block.level != "messages"], base)
        self.new += (Piece(block.source, block.name, block.chars, self.response.line) for block in messages)
        self.appends = True

    def _held(self, source: Source, name: str | None, tokens: int) -> None:
        if tokens > 0:
            self.new.append(Piece(source, name, min(tokens * _CHARS_IN_A_TOKEN, MAX_COUNT), self.response.line))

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
    head = head_of(blocks)
    system = [block for block in head if block.level == "system"]
    if len(system) < 2:
        return list(blocks)
    whole = replace(system[0], chars=sum(block.chars for block in system), digest="".join(_digests(system)))
    return [*(block for block in head if block.level == "tools"), whole, *blocks[len(head) :]]


def _digests(blocks: list[Block]) -> list[str]:
    return [block.digest for block in blocks]
