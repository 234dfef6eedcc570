"""OpenAI's and Bedrock's usage, and what others add to those shapes."""

from msgspec import Struct, field

from cachelab.model.log import Count, Dollars, Entry
from cachelab.read.wire import anthropic
from cachelab.read.wire.readings import Given, Reading, filled_in, hides_thoughts
from cachelab.read.wire.tokens import total

_TICKS_IN_A_DOLLAR = 10**10


class Kept(Struct, gc=False):
    ttl_12h_tokens: Count | None = None


class Details(anthropic.OutputDetails, gc=False):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_write_tokens_details: Kept | None = None
    cache_creation_tokens: Count | None = None  # LiteLLM
    cache_creation_token_details: anthropic.Lifetimes | None = None
    cache_creation_input_tokens: Count | None = None  # Alibaba
    reasoning_tokens: Count | None = None

    def writes(self) -> int | None:
        return filled_in(self.cache_write_tokens, self.cache_creation_tokens, self.cache_creation_input_tokens)


class Written(Struct, rename="camel", gc=False):
    ttl: str | None = None
    input_tokens: Count | None = None


class Usage(anthropic.Usage, gc=False):
    """The field `usage` of every provider but Google. No two use one name in different senses but `input_tokens`."""

    # OpenAI, and those who copy it
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    total_tokens: Count | None = None
    prompt_tokens_details: Details | None = None
    completion_tokens_details: Details | None = None
    input_tokens_details: Details | None = None
    output_tokens_details: Details | None = None
    prompt_cache_hit_tokens: Count | None = None  # DeepSeek
    num_cached_tokens: Count | None = None  # Mistral
    cached_tokens: Count | None = None  # Kimi
    cost_in_usd_ticks: Count | None = None  # xAI
    cost: Dollars | None = None
    is_byok: bool | None = None  # Then the cost is only OpenRouter's fee.
    # Bedrock
    uncached: Count | None = field(default=None, name="inputTokens")
    read: Count | None = field(default=None, name="cacheReadInputTokens")
    write: Count | None = field(default=None, name="cacheWriteInputTokens")
    output: Count | None = field(default=None, name="outputTokens")
    total: Count | None = field(default=None, name="totalTokens")
    written: list[Written] | None = field(default=None, name="cacheDetails")

    def details(self) -> Details:
        return self.prompt_tokens_details or self.input_tokens_details or Details()

    def reads(self) -> dict[str, int | None]:
        return {
            "cached_tokens": filled_in(self.details().cached_tokens, self.cached_tokens),
            "prompt_cache_hit_tokens": self.prompt_cache_hit_tokens,
            "num_cached_tokens": self.num_cached_tokens,
            "cache_read_input_tokens": self.cache_read_input_tokens,
            "cacheReadInputTokens": self.read,
        }

    def writes(self) -> dict[str, int | None]:
        return {
            "cache_write_tokens": self.details().writes(),
            "cache_creation_input_tokens": self.cache_creation_input_tokens,
            "cacheWriteInputTokens": self.write,
        }

    def _given(self, input: int | None, output: int | None) -> Given:
        """Where a count stands under two names and they disagree, the second is one that we have not read."""
        reads, writes = self.reads(), self.writes()
        unread = {name: count for name, count in (reads | writes).items() if count} | (self.unread or {})
        is_damaged = any("cach" in name.lower() for name in self.unreadable or ())
        cached = filled_in(*reads.values()), filled_in(*writes.values())
        return Given(None if is_damaged else input, *cached, output, self.total_tokens or self.total, unread)

    def of_openai(self, model: str | None) -> Reading:
        """The prompt includes cached tokens, but LiteLLM once left writes out. xAI has reasoning beside the output."""
        given = self._given(self.input_tokens, self.output_tokens)
        if self.prompt_tokens is not None:
            given = self._given(self.prompt_tokens, self.completion_tokens)
        given = given._replace(other_output=total(given.output, self.reasoning()), hides_thoughts=hides_thoughts(model))
        return given.read_as("both", "reads") if self.may_leave_writes_out() else given.read_as("both")

    def may_leave_writes_out(self) -> bool:
        """Tell whether writes are given only under Anthropic's name, and not among the details of the prompt."""
        return bool(self.cache_creation_input_tokens) and not self.details().writes()

    def of_anthropic(self) -> list[Reading]:
        """Return the counts of each call behind it. A total would be that of only one."""
        own = self._given(self.input_tokens, self.output_tokens)
        if len(self.calls()) == 1:
            return [own.read_as("neither", certain=True)]
        given = (Given(*call.tokens(), unread=self.unread) for call in self.calls())
        return [each.read_as("neither") for each in given]

    def of_bedrock(self) -> Reading:
        return self._given(self.uncached, self.output).read_as("neither", certain=True)

    def one_hour_writes(self) -> int | None:
        """Return the writes that are kept for the longer time, or None where no split is given."""
        details = self.details()
        if self.written:
            return total(*(part.input_tokens for part in self.written if part.ttl == "1h"))
        if self.cache_creation:
            return super().one_hour_writes()
        if details.cache_write_tokens_details:
            return details.cache_write_tokens_details.ttl_12h_tokens
        return (details.cache_creation_token_details or anthropic.Lifetimes()).ephemeral_1h_input_tokens

    def reasoning(self) -> int | None:
        return (self.completion_tokens_details or self.output_tokens_details or Details()).reasoning_tokens

    def add_to(self, entry: Entry) -> None:
        """Give an entry all but its counts. What this usage does not say stays as it was."""
        entry.cache_write_1h = filled_in(entry.cache_write_1h, self.one_hour_writes())
        entry.reasoning = filled_in(entry.reasoning, self.reasoning())
        entry.speed, entry.tier = self.speed or entry.speed, self.service_tier or entry.tier
        entry.region = self.inference_geo or entry.region
        if self.server_tool_use:
            entry.web_searches = self.server_tool_use.web_search_requests
        if self.cost_in_usd_ticks:
            entry.total_cost = self.cost_in_usd_ticks / _TICKS_IN_A_DOLLAR
