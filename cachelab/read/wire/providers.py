"""OpenAI's and Bedrock's usage. An absent or null cache count is 0, since they leave zeros out."""

from msgspec import Struct, field

from cachelab.model.log import Count, Dollars
from cachelab.read.wire import anthropic
from cachelab.read.wire.tokens import Tokens, total


class Details(anthropic.OutputDetails, gc=False):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_creation_tokens: Count | None = None
    cache_creation_token_details: anthropic.Lifetimes | None = None
    reasoning_tokens: Count | None = None


class Written(Struct, rename="camel", gc=False):
    ttl: str | None = None
    input_tokens: Count | None = None


class Usage(anthropic.Usage, gc=False):
    """The field `usage` of every provider but Google. No two use one name in different senses but `input_tokens`."""

    # OpenAI, and those who copy it
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    prompt_tokens_details: Details | None = None
    completion_tokens_details: Details | None = None
    input_tokens_details: Details | None = None
    output_tokens_details: Details | None = None
    prompt_cache_hit_tokens: Count | None = None
    cost: Dollars | None = None
    is_byok: bool | None = None  # Then the cost is only OpenRouter's fee.
    # Bedrock
    uncached: Count | None = field(default=None, name="inputTokens")
    read: Count | None = field(default=None, name="cacheReadInputTokens")
    write: Count | None = field(default=None, name="cacheWriteInputTokens")
    output: Count | None = field(default=None, name="outputTokens")
    written: list[Written] | None = field(default=None, name="cacheDetails")

    def of_openai(self) -> Tokens:
        details = self.prompt_tokens_details or self.input_tokens_details or Details()
        read = details.cached_tokens or self.prompt_cache_hit_tokens or self.cache_read_input_tokens or 0
        write = details.cache_write_tokens or details.cache_creation_tokens or self.cache_creation_input_tokens or 0
        if self.prompt_tokens is None:
            return Tokens.of_prompt(self.input_tokens, read, write, self.output_tokens)
        return Tokens.of_prompt(self.prompt_tokens, read, write, self.completion_tokens)

    def of_bedrock(self) -> Tokens:
        return Tokens(self.uncached, self.read or 0, self.write or 0, self.output)

    def one_hour_writes(self) -> int | None:
        """Return the writes that are kept for an hour, or None where no split is given."""
        if self.written:
            return total(*(part.input_tokens for part in self.written if part.ttl == "1h"))
        if self.cache_creation:
            return super().one_hour_writes()
        split = (self.prompt_tokens_details or Details()).cache_creation_token_details
        return split.ephemeral_1h_input_tokens if split else None

    def reasoning(self) -> int | None:
        return (self.completion_tokens_details or self.output_tokens_details or Details()).reasoning_tokens
