"""Gemini's usage. An absent count is 0, since the API leaves zeros out."""

from cachelab.model.log import Count
from cachelab.read.wire.reconcile import Counted
from cachelab.read.wire.tokens import Tokens, total


class GeminiUsage(Counted, gc=False):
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
