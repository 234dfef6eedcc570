"""What Pi's usage means. Its `totalTokens` is the provider's own where that gives one, and so shows Pi's slips."""

from cachelab.model.log import Entry, Log
from cachelab.read.agents.pi.lines import Usage
from cachelab.read.counting import count
from cachelab.read.wire.reconcile import Stated, fitting
from cachelab.read.wire.tokens import Tokens, total


def fill(log: Log, entry: Entry, usage: Usage, api: str | None) -> None:
    """Give an entry its counts and costs. The cost of a count that we correct is left to the price table."""
    input, read, write, output, cost = usage.input, usage.cache_read, usage.cache_write, usage.output, usage.cost
    if cost and cost.total_from_provider:
        entry.total_cost = cost.total
    added = (input or 0) + (read or 0) + (write or 0) + (output or 0)
    if not usage.unread and (usage.total_tokens in (added, None) or output is None):  # As nearly always.
        entry.input, entry.cache_read, entry.cache_write, entry.output = input, read, write, output
    else:
        logged = Tokens(input, read, write, output)
        tokens, stated = _settled(logged, usage, api or "")
        count(log, entry, tokens, entry.line, Stated(stated, usage.unread))
        if entry.input is None:
            return
        if tokens != logged:
            log.correct(entry)
    entry.cache_write_1h = usage.cttl.ephemeral1h if usage.cttl else usage.cache_write_1h
    entry.reasoning = usage.reasoning
    if cost:
        entry.input_cost = cost.input if entry.input == input else None
        entry.output_cost = cost.output if entry.output == output else None
        entry.read_cost, entry.write_cost = cost.cache_read, cost.cache_write


def _settled(logged: Tokens, usage: Usage, api: str) -> tuple[Tokens, int | None]:
    """Return the counts, and the total that they must reach."""
    if api.startswith("bedrock") and usage.total_tokens == total(logged.input, logged.output):
        return logged, None  # Where Bedrock gives no total, Pi makes one without the cached tokens.
    readings = [logged, logged._replace(output=total(logged.output, usage.reasoning))]  # As xAI counts.
    if api.startswith("google"):  # Until March 2026, Pi left Google's cached tokens in the input.
        readings.append(Tokens.of_prompt(*logged))
    return fitting(usage.total_tokens, *readings), usage.total_tokens
