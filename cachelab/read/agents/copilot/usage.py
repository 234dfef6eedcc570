"""A request's usage, as Copilot's log and its store both give it."""

from collections import Counter
from typing import Annotated, Any

from msgspec import Meta, Struct

from cachelab.model.log import Count, Duration, Entry
from cachelab.read.chain import Chain
from cachelab.read.wire.reconcile import Counted, Stated, unread
from cachelab.read.wire.tokens import Tokens, total

NanoAiu = Annotated[float, Meta(ge=0, le=1e20)]
_NANO_AIU_PER_DOLLAR = 1e11
_PROMPT = ("input", "cache_read", "cache_write")


class Item(Struct, rename="camel", gc=False):
    token_type: str | None = None
    token_count: Count | None = None


class Bill(Struct, rename="camel", gc=False):
    """What GitHub charged. It has the writes of a compaction call, which the counts beside it lack."""

    token_details: list[Item] | None = None
    total_nano_aiu: NanoAiu | None = None

    def counts(self) -> Counter[str]:
        """Sum the tokens by type. With an item that cannot be read, there are no sums."""
        counts = Counter[str]()
        for item in self.token_details or ():
            if item.token_type is None or item.token_count is None:
                return Counter()
            counts[item.token_type] += item.token_count
        return counts


class Usage(Counted, rename="camel", gc=False):
    model: str | None = None
    model_provider: str | None = None
    input_tokens: Count | None = None
    cache_read_tokens: Count | None = 0
    cache_write_tokens: Count | None = 0
    cache_details_reported: bool | None = None
    output_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    duration: Duration | None = None
    reasoning_effort: str | None = None
    max_prompt_tokens: Count | None = None
    copilot_usage: Bill | None = None
    # These can say cache, and count no tokens.
    tool_counts: Any = None
    cache_expires_at: Any = None

    def tokens(self) -> Tokens:
        return Tokens.of_prompt(self.input_tokens, self.cache_read_tokens, self.cache_write_tokens, self.output_tokens)


def add_request(chain: Chain, line: int, time: int | None, usage: Usage, entry_id: str | None = None) -> Entry:
    """Append a request, under a key that is the same in the log and in the store."""
    duration = None if usage.duration is None else round(usage.duration)
    bill = usage.copilot_usage or Bill()
    tokens, billed = usage.tokens(), bill.counts()
    if any(billed[name] for name in _PROMPT):
        uncached, read, write = (total(billed[name]) for name in _PROMPT)
        tokens = Tokens(uncached, read, write, usage.output_tokens)
    stated = Stated(
        total(usage.input_tokens, usage.output_tokens),
        (usage.unread or {}) | unread(billed, _PROMPT),
        bool(usage.cache_details_reported) or "cache_read" in billed,
    )
    entry = chain.add_request(line, time, tokens, entry_id, duration, stated)
    if tokens != usage.tokens():
        chain.log.correct(entry)
    entry.provider, entry.model, entry.thinking = usage.model_provider, usage.model, usage.reasoning_effort
    entry.reasoning, entry.context_window = usage.reasoning_tokens, usage.max_prompt_tokens
    entry.total_cost = (bill.total_nano_aiu or 0) / _NANO_AIU_PER_DOLLAR or None
    entry.request_key = f"{usage.tokens().key()}:{chain.log.session_id if duration is None else duration}"
    return entry
