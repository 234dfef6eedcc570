"""What the Vercel AI SDK keeps only in the JSON of a span's provider metadata."""

from msgspec import Struct

from cachelab.model.log import Count
from cachelab.read.usage.otel.attributes import Counts
from cachelab.read.wire.gemini import WireGeminiUsage, tier
from cachelab.read.wire.providers import Usage
from cachelab.read.wire.readings import filled_in
from cachelab.read.wire.reconcile import Counted

METADATA = "ai.response.providerMetadata"


class Provider(Struct, rename="camel", gc=False):
    usage: Usage | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cached_prompt_tokens: Count | None = None
    prompt_cache_hit_tokens: Count | None = None
    usage_metadata: WireGeminiUsage | None = None
    service_tier: str | None = None


class Metadata(Counted, gc=False):
    anthropic: Provider | None = None
    bedrock: Provider | None = None
    openai: Provider | None = None
    deepseek: Provider | None = None
    google: Provider | None = None


def complete(counts: Counts, metadata: Metadata) -> None:
    """Add the provider's own counts. Before version 6, the SDK gives Anthropic's and Bedrock's input as they do."""
    exclusive = metadata.anthropic or metadata.bedrock
    own = exclusive or metadata.openai or metadata.deepseek or metadata.google or Provider()
    usage, gemini = own.usage or Usage(), own.usage_metadata or WireGeminiUsage()
    reads = (own.cache_read_input_tokens, own.cached_prompt_tokens, own.prompt_cache_hit_tokens)
    counts.cache_read = filled_in(counts.cache_read, *reads, *usage.reads().values(), gemini.cached_content_token_count)
    counts.cache_write = filled_in(counts.cache_write, own.cache_creation_input_tokens, *usage.writes().values())
    counts.cache_write_1h, counts.tier = (
        usage.one_hour_writes(),
        own.service_tier or usage.service_tier or tier(gemini.traffic_type, gemini.service_tier),
    )
    counts.speed, counts.region, counts.unread = usage.speed, usage.inference_geo, metadata.unread
    counts.excludes_cached = bool(exclusive) and counts.uncached is None and usage.input_tokens in (None, counts.input)
