"""A request's usage, as Qwen Code's event gives it and as its message does."""

from typing import Any, NamedTuple

from msgspec import field

from cachelab.model.log import Count, Duration
from cachelab.read.wire.reconcile import Counted, Stated, fitting
from cachelab.read.wire.tokens import Tokens, total


class Counts(NamedTuple):
    """The counts that both forms have."""

    prompt: int | None
    read: int | None
    output: int | None
    thoughts: int | None
    tool: int | None
    total: int | None
    unread: dict[str, int] | None

    def identity(self) -> Tokens:
        """Return the counts by which a request is found again, with all of the total but the prompt as output."""
        prompt, whole = self.prompt, self.total
        output = whole - prompt if prompt is not None and whole is not None and whole >= prompt else None
        return Tokens.of_prompt(prompt, self.read, 0, output)

    def tokens(self) -> Tokens:
        """Thoughts are within the output or beside it, by provider. The prompt of Google's own tools is beside."""
        if self.output is None or not self.total:
            return self.identity()
        outputs = self.output, total(self.output, self.thoughts or 0)
        prompts = self.prompt, total(self.prompt, self.tool or 0)
        return fitting(self.total, *(Tokens.of_prompt(p, self.read, 0, o) for p in prompts for o in outputs))

    def stated(self) -> Stated:
        return Stated(self.total, self.unread)


class Event(Counted, gc=False):
    name: str | None = field(default=None, name="event.name")
    model: str | None = None
    auth_type: str | None = None
    prompt_id: str | None = None
    duration_ms: Duration | None = None
    input_token_count: Count | None = None
    cached_content_token_count: Count | None = 0
    output_token_count: Count | None = None
    thoughts_token_count: Count | None = None
    tool_token_count: Count | None = None
    total_token_count: Count | None = None
    subagent_id: str | None = None
    subagent_name: str | None = None
    subagent_type: str | None = None

    def counts(self) -> Counts:
        prompt = self.input_token_count, self.cached_content_token_count
        rest = self.output_token_count, self.thoughts_token_count, self.tool_token_count, self.total_token_count
        return Counts(*prompt, *rest, self.unread)


class Usage(Counted, rename="camel", gc=False):
    prompt_token_count: Count | None = None
    cached_content_token_count: Count | None = 0
    cache_tokens_details: Any = None  # The same tokens, by modality.
    candidates_token_count: Count | None = None
    thoughts_token_count: Count | None = None
    tool_use_prompt_token_count: Count | None = None
    total_token_count: Count | None = None
    traffic_type: str | None = None
    service_tier: str | None = None

    def counts(self) -> Counts:
        prompt = self.prompt_token_count, self.cached_content_token_count
        rest = self.candidates_token_count, self.thoughts_token_count, self.tool_use_prompt_token_count
        return Counts(*prompt, *rest, self.total_token_count, self.unread)
