"""The usage objects of the providers' APIs. An absent or null cache count is 0, since they leave zeros out."""

from msgspec import Struct, field

from cachelab.model.log import Count, Dollars
from cachelab.read.chain import Tokens, total


class Lifetimes(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class Details(Struct, gc=False):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_creation_tokens: Count | None = None
    cache_creation_token_details: Lifetimes | None = None
    reasoning_tokens: Count | None = None


class Searches(Struct, gc=False):
    web_search_requests: Count | None = None


class Written(Struct, rename="camel", gc=False):
    ttl: str | None = None
    input_tokens: Count | None = None


class Usage(Struct, gc=False):
    """The field `usage` of every provider but Google. No two use one name in different senses but `input_tokens`."""

    input_tokens: Count | None = None
    output_tokens: Count | None = None
    # Anthropic
    type: str | None = None
    model: str | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: Lifetimes | None = None
    server_tool_use: Searches | None = None
    service_tier: str | None = None
    speed: str | None = None
    inference_geo: str | None = None
    iterations: "list[Usage] | None" = None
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

    def of_anthropic(self) -> Tokens:
        read, write = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        return Tokens(self.input_tokens, read, write, self.output_tokens)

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
        split = self.cache_creation or (self.prompt_tokens_details or Details()).cache_creation_token_details
        return split.ephemeral_1h_input_tokens if split else None

    def reasoning(self) -> int | None:
        return (self.completion_tokens_details or self.output_tokens_details or Details()).reasoning_tokens


class GeminiUsage(Struct, gc=False):
    """As the Python SDK dumps it."""

    prompt_token_count: Count | None = None
    tool_use_prompt_token_count: Count | None = None
    cached_content_token_count: Count | None = None
    candidates_token_count: Count | None = None
    thoughts_token_count: Count | None = None

    def tokens(self) -> Tokens:
        prompt = total(self.prompt_token_count, self.tool_use_prompt_token_count or 0)
        output = total(self.candidates_token_count or 0, self.thoughts_token_count or 0)
        return Tokens.of_prompt(prompt, self.cached_content_token_count or 0, 0, output)


class WireGeminiUsage(GeminiUsage, rename="camel", gc=False):
    """As the API sends it. Only a field that a class declares itself is renamed."""

    prompt_token_count: Count | None = None
    tool_use_prompt_token_count: Count | None = None
    cached_content_token_count: Count | None = None
    candidates_token_count: Count | None = None
    thoughts_token_count: Count | None = None
