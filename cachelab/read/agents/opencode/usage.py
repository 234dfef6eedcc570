"""What OpenCode's tokens mean. It charges for `output` and for `reasoning`, also where the one holds the other."""

import re

from msgspec import Struct

from cachelab.model.log import MAX_COUNT, Count, Entry, Log
from cachelab.read.counting import count
from cachelab.read.wire.reconcile import Counted, Stated
from cachelab.read.wire.tokens import Tokens, total

_BEFORE_TOTALS = re.compile(r"0\.[1-9]|1\.[01]\.")
_OF_OPENAI = re.compile(r"(.*/)?(gpt-|o[134]\b|codex-)")
_BILLED_IN_KILO = ("kilo", "openrouter")  # Kilo logs these providers' own bills.


class Cache(Struct, gc=False):
    read: Count | None = None
    write: Count | None = None


class Usage(Counted, gc=False):
    input: Count | None = None
    output: Count | None = None
    reasoning: Count | None = 0
    total: Count | None = None  # The provider's.
    cache: Cache | None = None

    def tokens(self) -> Tokens:
        """Return the counts that OpenCode charged for."""
        cache = self.cache or Cache()
        if None in (self.input, cache.read, cache.write):
            return Tokens(None, None, None, None)
        output = None if self.output is None or self.reasoning is None else min(self.output + self.reasoning, MAX_COUNT)
        return Tokens(self.input, cache.read, cache.write, output)

    def rest(self) -> int | None:
        """Return what the total leaves for the output."""
        prompt = total(*self.tokens()[:3])
        return None if self.total is None or prompt is None else self.total - prompt

    def key(self) -> str:
        """Return the counts as part of a request key. Archives hold these, so the text never changes."""
        tokens = self.tokens()
        is_within = tokens.output is not None and self.rest() == self.output
        return str((*tokens[:3], self.output if is_within else tokens.output))


def fill(log: Log, entry: Entry, usage: Usage) -> None:
    """Give an entry its counts. Where OpenCode charged for other ones, take its cost away."""
    charged = usage.tokens()
    output = _whole_output(usage, entry)
    tokens = charged if output is None else charged._replace(output=output)
    count(log, entry, tokens, entry.line, Stated(usage.total, usage.unread))
    entry.reasoning = None if entry.output is None else usage.reasoning
    if tokens != charged:
        log.correct(entry)
    if entry.entry_id in log.corrected and not (log.agent == "kilo" and entry.provider in _BILLED_IN_KILO):
        entry.total_cost = None


def _whole_output(usage: Usage, entry: Entry) -> int | None:
    """Return the output with its reasoning, where that is not the sum of the two."""
    output, reasoning, rest = usage.output, usage.reasoning, usage.rest()
    if output is None or not reasoning:
        return None
    if not usage.total or rest is None:
        is_within = _BEFORE_TOTALS.match(entry.version or "") and _OF_OPENAI.match(entry.model or "")
        return output if is_within and output >= reasoning else None
    # Older versions leave reasoning in the output. Newer ones take it out, down to 0, also where it never was in.
    is_known = rest in (output, output + 2 * reasoning) or (output == 0 and 0 < rest < 2 * reasoning)
    return rest if is_known else None
