"""Find the first difference between a request and its baseline, inside what was meant to be reused."""

from collections.abc import Callable, Sequence
from typing import get_args

from msgspec.structs import replace

from cachelab.model.recording import Block, Break, Comparison, Contrast, Outline, Request, Setting
from cachelab.model.vocabulary import Change, Level
from cachelab.observe.prefix.texts import varying_by
from cachelab.read.pieces import IMAGE_CHARS

# What the texts behind an old and a new digest show, or None where no process had both.
Contrasts = Callable[[str, str], Contrast | None]

_RANKS: dict[Level, int] = {level: rank for rank, level in enumerate(get_args(Level))}


def compare(baseline: Request, request: Request, contrasts: Contrasts, *, continues: bool) -> Comparison:
    """A conversation should reuse all of its baseline. Other calls should reuse its tools and its system prompt."""
    old, new = baseline.outline, request.outline
    before, after = _comparable(old, new)
    cached = min(_reach(old), len(before))
    wanted = len(before) if continues else _shared_start(before, after)
    meant = min(cached, wanted)
    # Of two that start at one block, a setting comes first.
    found = [_of_settings(old, new, before[:meant]), _of_blocks(old, before, after, meant, contrasts)]
    at, broken = min(filter(None, found), key=lambda each: each[0], default=None) or _of_breakpoints(old, new, meant)
    if broken and broken.change == "text_changed" and broken.level == "system" and broken.offset is None:
        varying = varying_by(baseline.sketch, request.sketch) if baseline.sketch and request.sketch else None
        broken = replace(broken, varying=varying)
    whole = meant == _reach(old) or (continues and (old.held or new.held))
    meant_chars = _chars(old.blocks[: _reach(old)] if whole else before[:meant])
    kept = min(_chars(before[:at]) + (broken.offset or 0), meant_chars) if broken else meant_chars
    is_stored = whole or (old.automatic and old.api != "messages")
    return Comparison(
        baseline=baseline.id,
        continues=continues,
        chars=_chars(old.blocks),
        meant=meant_chars,
        kept=kept,
        whole=whole,
        broken=broken,
        marked=meant_chars if is_stored else _chars(before[: _marked(before[:meant])]),
        wanted=_chars(before[:wanted]),
        common=_chars(before[: common_start(before, after)]),
        opaque=any(block.chars == IMAGE_CHARS for block in old.blocks[meant:]),
    )


def common_start(old: Sequence[Block], new: Sequence[Block]) -> int:
    """Count the leading blocks that are the same."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one.digest != other.digest), min(len(old), len(new)))


def head_of(blocks: Sequence[Block]) -> Sequence[Block]:
    """Return the tools and the system prompt."""
    return blocks[: next((at for at, block in enumerate(blocks) if block.level == "messages"), len(blocks))]


def _comparable(old: Outline, new: Outline) -> tuple[Sequence[Block], Sequence[Block]]:
    """Messages that the provider holds cannot change, and are not seen."""
    if old.held or new.held:
        before = head_of(old.blocks)
        carried = before[len(before) - old.leading :] if new.held else ()
        return before, (*head_of(new.blocks), *carried)
    return old.blocks, new.blocks


def _chars(blocks: Sequence[Block]) -> int:
    return sum(block.chars for block in blocks)


def _reach(outline: Outline) -> int:
    """Count the blocks that a request asks to have cached."""
    return len(outline.blocks) if outline.automatic else _marked(outline.blocks)


def _marked(blocks: Sequence[Block]) -> int:
    return next((at for at in range(len(blocks), 0, -1) if blocks[at - 1].breakpoint), 0)


def _shared_start(before: Sequence[Block], after: Sequence[Block]) -> int:
    """Count the tools and system blocks, and the messages that both begin with, such as examples or a document."""
    head = len(head_of(before))
    return head + common_start(before[head:], after[len(head_of(after)) :])


def _of_settings(old: Outline, new: Outline, meant: Sequence[Block]) -> tuple[int, Break] | None:
    for setting in sorted(set(old.settings) ^ set(new.settings), key=_by_level):
        lost = (at for at, block in enumerate(meant) if _RANKS[block.level] >= _RANKS[setting.level])
        if (at := next(lost, None)) is not None:
            return at, Break(setting.level, setting.name, "setting_changed")
    return None


def _by_level(setting: Setting) -> tuple[int, bool, str]:
    """Another model can bring other settings with it, so it is named first."""
    return _RANKS[setting.level], setting.name != "model", setting.name


def _of_blocks(
    old: Outline, before: Sequence[Block], after: Sequence[Block], meant: int, contrasts: Contrasts
) -> tuple[int, Break] | None:
    at = common_start(before[:meant], after)
    if at == meant:
        return None
    level = min((block.level for block in (before[at], *after[at : at + 1])), key=_RANKS.__getitem__)
    were, are = ([block for block in blocks[at:] if block.level == level] for blocks in (before, after))
    change = _change(were, are)
    blocks = after if change == "added" else before
    broken = _break_at(blocks, at, change)
    digests = (were[0].digest, are[0].digest) if change == "text_changed" else None
    seen = contrasts(*digests) if digests else None
    if seen is None or seen.offset == were[0].chars == are[0].chars:  # Then a role or a call's id differs.
        return at, broken
    # A cache that goes by tokens, and not by blocks, still has a text that only grew at its end.
    if at == meant - 1 and seen.offset == were[0].chars and old.automatic and old.api != "messages":
        return None
    change = "reordered" if seen.reordered else change
    return at, replace(broken, change=change, offset=seen.offset, varying=seen.varying, digests=digests)


def _break_at(blocks: Sequence[Block], at: int, change: Change) -> Break:
    block = blocks[at]
    of_part = [place for place, each in enumerate(blocks) if (each.level, each.index) == (block.level, block.index)]
    number = of_part.index(at) if block.level == "messages" and len(of_part) > 1 else None
    return Break(block.level, f"{block.level}[{block.index}]", change, block.name, content_block=number)


def _change(were: list[Block], are: list[Block]) -> Change:
    """Tell what happened to the first of a level's remaining blocks."""
    if not were or not are:
        return "removed" if were else "added"
    old, new = [block.digest for block in were], [block.digest for block in are]
    is_other_tool = were[0].level == "tools" and were[0].name != are[0].name
    if len(old) > 1 and old[1:] == new[1 : len(old)] and not is_other_tool:
        return "text_changed"
    moved_back, moved_up = old[0] in new, new[0] in old
    if moved_back and moved_up and were[0].level == "messages":  # An answer such as "Done." can come again later.
        moved_back = set(old[: old.index(new[0])]) <= set(new)
    if moved_back:
        return "reordered" if moved_up else "added"
    return "removed" if moved_up or is_other_tool else "text_changed"


def _of_breakpoints(old: Outline, new: Outline, meant: int) -> tuple[int, Break | None]:
    """A request reads nothing past its own last breakpoint."""
    needed = meant
    if meant < _reach(old):  # The messages that two calls happen to share need only a breakpoint that they had.
        needed = max(_marked(old.blocks[:meant]), min(meant, len(head_of(old.blocks))))
    if new.automatic or _reach(new) >= needed:
        return meant, None
    marked = (at for at in range(needed - 1, len(old.blocks)) if old.blocks[at].breakpoint)
    return _reach(new), _break_at(old.blocks, next(marked, len(old.blocks) - 1), "breakpoint_removed")
