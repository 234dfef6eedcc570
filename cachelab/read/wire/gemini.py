"""Gemini's usage. An absent count is 0, since the API leaves zeros out."""

from cachelab.model.log import Count
from cachelab.read.wire.readings import Reading
from cachelab.read.wire.reconcile import Counted, Stated
from cachelab.read.wire.tokens import Tokens, total

_ORDINARY = ("unspecified", "on_demand", "standard")


class GeminiUsage(Counted, gc=False):
    """As the Python SDK dumps it."""

    prompt_token_count: Count | None = None
    tool_use_prompt_token_count: Count | None = None
    cached_content_token_count: Count | None = None
    candidates_token_count: Count | None = None
    thoughts_token_count: Count | None = None
    total_token_count: Count | None = None
    traffic_type: str | None = None
    service_tier: str | None = None

    def tokens(self) -> Tokens:
        prompt = total(self.prompt_token_count, self.tool_use_prompt_token_count or 0)
        output = total(self.candidates_token_count or 0, self.thoughts_token_count or 0)
        return Tokens.of_prompt(prompt, self.cached_content_token_count or 0, 0, output)

    def reading(self) -> Reading:
        stated = Stated(self.total_token_count, self.unread, reads=self.cached_content_token_count is not None)
        return Reading(Tokens(None, None, None, None) if self.unreadable else self.tokens(), stated)


class WireGeminiUsage(GeminiUsage, rename="camel", gc=False):
    """As the API sends it. Only a field that a class declares itself is renamed."""

    prompt_token_count: Count | None = None
    tool_use_prompt_token_count: Count | None = None
    cached_content_token_count: Count | None = None
    candidates_token_count: Count | None = None
    thoughts_token_count: Count | None = None
    total_token_count: Count | None = None
    traffic_type: str | None = None
    service_tier: str | None = None


def tier(traffic_type: str | None, service_tier: str | None) -> str | None:
    """Vertex names how it served a request in one field, and the Gemini API in the other."""
    return next((name for name in (traffic_type, service_tier) if name and not name.lower().endswith(_ORDINARY)), None)
