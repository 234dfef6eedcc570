"""Tell whether two requests belong together although they differ."""

from collections.abc import Iterator
from itertools import accumulate, groupby
from operator import attrgetter

from cachelab.model.recording import Request
from cachelab.model.vocabulary import OWN_SOURCES
from cachelab.observe.prefix.difference import Contrasts, head_of
from cachelab.observe.prefix.texts import LEAST_SHARED, shared_by

SAME_PROMPT = 0.9  # The part of their text that two system prompts must share.
_TELLING = 10  # Characters. A shorter answer, such as "ok", can be in any conversation.
_RETYPED = 16  # Characters.

_digest = attrgetter("digest")


class Seen:
    """A request, in the forms by which it is matched."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.head = head_of(request.outline.blocks)
        self.messages = request.outline.blocks[len(self.head) :]
        self.settings = {setting.name: setting.digest for setting in request.outline.settings}
        self.setup = hash((*map(_digest, self.head), request.outline.settings))  # All but the messages.
        self.system = system_of(request)
        self.steady = request.sketch.steady if request.sketch else self.system  # Without times, dates and ids.
        self.whole = sum(self._placed())
        # A turn is all that one side sends before the other does.
        sides = groupby(self.messages, lambda block: block.source in OWN_SOURCES)
        turns = [(is_own, hash(tuple(map(_digest, blocks)))) for is_own, blocks in sides]
        self.turns = [turn for _, turn in turns]
        self.answers = [turn for is_own, turn in turns if is_own]

    def starts(self) -> list[int]:
        """Return what `whole` would be for the first block of the messages, for the first two, and so on."""
        return list(accumulate(self._placed()))

    def _placed(self) -> Iterator[int]:
        return (hash(f"{at} {block.digest}") for at, block in enumerate(self.messages))


def system_of(request: Request) -> str:
    """Name the whole of a system prompt."""
    return "+".join(block.digest for block in head_of(request.outline.blocks) if block.level == "system")


def is_edited(old: Seen, new: Seen, contrasts: Contrasts) -> bool:
    """Tell whether a request goes on from another, although their messages do not begin alike.

    Calls that share examples, a document or a closing instruction do not: each asks its own last question.
    """
    if not old.turns or not new.turns:
        return False
    shared = set(old.turns) & set(new.turns)
    same_site = old.request.site == new.request.site
    if old.turns[-1] in new.turns[:-1] and (len(shared) > 1 or old.turns[-1] == new.turns[0]):
        return True  # The last question is now answered.
    got_reply = old.request.reply is not None and old.request.reply == new.request.outline.answer
    if got_reply and old.answers and old.answers[-1] in new.answers[:-1] and _shares_answer(old, new):
        return True  # The last question was rewritten, and it stands between the same two answers.
    if len(new.answers) == len(old.answers) + 1 and (same_site or shared):
        return got_reply or _is_alike(old, new, contrasts)
    return old.turns[-1] == new.turns[-1] and _shares_answer(old, new) and _shares_most(old, new, contrasts)


def _shares_answer(old: Seen, new: Seen) -> bool:
    digests = {block.digest for block in new.messages}
    return any(b.source in OWN_SOURCES and b.chars >= _TELLING and b.digest in digests for b in old.messages)


def _is_alike(old: Seen, new: Seen, contrasts: Contrasts) -> bool:
    """Tell whether what stands in the place of the last question is much the same text."""
    last = len(old.messages) - 1
    if last >= len(new.messages):
        return False
    digests = old.messages[last].digest, new.messages[last].digest
    if digests[0] == digests[1]:
        return _shares_most(old, new, contrasts)
    seen = contrasts(*digests)
    shorter, longer = sorted((old.messages[last].chars, new.messages[last].chars))
    if seen is None or (shared := round(seen.shared * longer)) < max(LEAST_SHARED * shorter, _TELLING):
        return False
    # After another answer than the one that came, it may be another conversation that fills in the same template.
    return old.request.reply is None or shorter - shared <= _RETYPED or seen.varying in ("time", "date")


def _shares_most(old: Seen, new: Seen, contrasts: Contrasts) -> bool:
    digests = {block.digest for block in new.messages}
    shared = float(sum(block.chars for block in old.messages if block.digest in digests))
    replaced = (pair for pair in zip(old.messages, new.messages, strict=False) if pair[0].digest not in digests)
    if (pair := next(replaced, None)) and (seen := contrasts(pair[0].digest, pair[1].digest)):
        shared += seen.shared * pair[0].chars
    return shared >= LEAST_SHARED * sum(block.chars for block in old.messages)


def has_same_prompt(old: Seen, new: Seen, contrasts: Contrasts, *, is_last: bool) -> bool:
    """Tell whether two system prompts are nine tenths the same. Only the likeliest are compared letter by letter."""
    before, after = old.request.sketch, new.request.sketch
    if before is None or after is None:
        return old.system == new.system and shares_block(old, new)
    if before.steady == after.steady:
        return True
    estimate = shared_by(before, after)
    if old.request.process != new.request.process or estimate == 1:  # The latter for sections in another order.
        return estimate >= SAME_PROMPT
    seen = contrasts(old.system, new.system) if is_last or estimate >= LEAST_SHARED else None
    return seen is not None and seen.shared >= SAME_PROMPT


def shares_block(old: Seen, new: Seen) -> bool:
    """Tell whether they share a tool or a system block, or, where neither has any, their first message."""
    before, after = (old.head, new.head) if old.head or new.head else (old.messages[:1], new.messages[:1])
    return not {block.digest for block in before}.isdisjoint(block.digest for block in after)
