"""Which names of models and providers are on a public list."""

import re
from functools import cache

from cachelab.providers import alibaba
from cachelab.providers.matching import spellings
from cachelab.providers.names import CLOUD_PREFIX, VARIANT_SUFFIX, base_model
from cachelab.providers.sellers import seller_of

# Providers, gateways and local servers for which genai-prices has no list.
_UNLISTED = {"ollama", "lmstudio", "vllm", "llama.cpp", "litellm", "opencode", "huggingface", "vercel-ai-gateway"}
_UNLISTED |= {"alibaba", "dashscope", "github"}
_SNAPSHOT = re.compile(r"([-@](20\d\d-?[01]\d-?[0-3]\d|latest)|-v\d(:\d)?|\[1m\])$")


def is_public_provider(name: str) -> bool:
    """Tell whether a whole name is a known provider's.

    >>> is_public_provider("amazon-bedrock"), is_public_provider("openai.acme.com")
    (True, False)
    """
    from genai_prices.data import providers

    return name in _UNLISTED or seller_of(name, [provider.id for provider in providers]) is not None


def is_public_model(name: str) -> bool:
    """Tell whether a name is a listed one, with no more than a provider before it and a date or variant after it.

    >>> is_public_model("anthropic/claude-opus-4-5-20251101"), is_public_model("acme/claude-opus-4-5")
    (True, False)
    """
    name = name.lower()
    if name in _models():
        return True
    prefix, slash, rest = name.partition("/")
    if slash and is_public_provider(prefix):
        return is_public_model(rest)
    shorter = (pattern.sub("", name) for pattern in (_SNAPSHOT, CLOUD_PREFIX, VARIANT_SUFFIX))
    return is_public_model(less) if (less := next((each for each in shorter if each != name), None)) else False


@cache
def _models() -> frozenset[str]:
    from genai_prices.data import providers

    models = [model for provider in providers for model in provider.models]
    names = {model.id.lower() for model in models}
    names |= {text for model in models for kind, text in spellings(model.match) if kind != "regex"}
    return frozenset(names | set(map(base_model, names)) | alibaba.PRICES.keys())
