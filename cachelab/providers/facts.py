"""How long each model family keeps a prefix, and the smallest one that it caches."""

import re
from typing import NamedTuple

from cachelab.providers.names import VARIANT_SUFFIX


class Facts(NamedTuple):
    """Lifetimes are in seconds: the typical one, or the upper end of a range. None means that nothing is promised."""

    lifetime: float | None = None
    long_lifetime: float | None = None
    min_tokens: int | None = None
    source: str | None = None


class Traits(NamedTuple):
    """How a family's cache behaves, beyond its figures."""

    caches: bool = False  # It is known to cache prompts.
    best_effort: bool = False  # It has no exact lifetime, caches in steps, and drops a finished turn's reasoning.
    # Changes that keep the cache if the agent appends them to the conversation.
    takes_effort: bool = False
    takes_tools: bool = False
    takes_system: bool = False


STEP = 128  # Tokens. A provider that reports no writes caches a prompt in whole steps.

_ANTHROPIC = "Anthropic's prompt-caching guide"
_OPENAI = "OpenAI's prompt-caching guide"
_END = r"(?![.-]?\d(?!\d{7}))"  # No further version digit follows, though a date may.
_ANY_CLAUDE = r"claude|\b(opus|sonnet|haiku)\b"
_NEWEST_CLAUDE = r"opus-5|(sonnet|haiku)-5[.-][5-9]\b|(opus|sonnet|haiku|fable|mythos)-[6-9]\b"
_FROM_GPT_5_6 = r"gpt-(5\.([6-9]|\d\d)|[6-9])"
_ANY_OPENAI = r"gpt-[4-9]|\bo[134]\b|\bcodex\b"

# The first pattern found in a model's name wins. Names alone decide, so that gateways are covered too.
FACTS = {
    rf"(opus-5([.-]5)?|(fable|mythos)-5([.-][12])?|(sonnet|haiku)-5[.-]5){_END}": Facts(300, 3600, 512, _ANTHROPIC),
    r"opus-4[.-]7|mythos-preview|haiku-3[.-]5|3[.-]5-haiku": Facts(300, 3600, 2048, _ANTHROPIC),
    r"opus-4[.-][56]|haiku-4[.-]5": Facts(300, 3600, 4096, _ANTHROPIC),
    rf"opus-4([.-][018])?{_END}|sonnet-4|sonnet-5{_END}": Facts(300, 3600, 1024, _ANTHROPIC),
    _ANY_CLAUDE: Facts(300, 3600, None, _ANTHROPIC),
    _FROM_GPT_5_6: Facts(1800, 43_200, 1024, _OPENAI),
    r"gpt-5\.[1245]|gpt-(5|4\.1)(-codex|-\d{4}.*)?$": Facts(1800, None, None, _OPENAI),
    _ANY_OPENAI: Facts(600, None, None, _OPENAI),
    r"deepseek": Facts(source="DeepSeek's context-caching guide"),
    r"gemini": Facts(source="Gemini's caching guide"),
}
_TRAITS = {
    "caches": r"claude(?![-.]?(v?[12]\b|instant|3-sonnet))|\b(opus|sonnet|haiku)(-[4-9]|$)"
    r"|\bgpt-(4o(?!-2024-05-13)|4\.[15]|[5-9])|\bo[134]\b|\bcodex\b|gemini-(2\.5|[3-9])|deepseek-(chat|reasoner|v[3-9])",
    "best_effort": _ANY_OPENAI,
    "takes_effort": rf"{_NEWEST_CLAUDE}|(fable|mythos)-5[.-][1-9]\b|gpt-[6-9]",
    "takes_tools": rf"opus-4[.-]8|{_NEWEST_CLAUDE}|(fable|mythos)-5|{_FROM_GPT_5_6}",
    "takes_system": rf"opus-4[.-]8|{_NEWEST_CLAUDE}|(fable|mythos)-5|{_FROM_GPT_5_6}|gpt-5\.[45]",
}


def facts(model: str) -> Facts:
    """Look a model up by its family.

    >>> facts("claude-opus-4.5").min_tokens, facts("gpt-5.4").lifetime, facts("gemini-3-pro").lifetime
    (4096, 1800, None)
    """
    return next((found for pattern, found in FACTS.items() if re.search(pattern, _spelled(model))), Facts())


def traits(model: str) -> Traits:
    """Look up how a model's cache behaves.

    >>> traits("claude-opus-5").takes_tools, traits("claude-sonnet-5").takes_tools, traits("gpt-5.4").best_effort
    (True, False, True)
    >>> traits("gpt-4o-mini").caches, traits("gpt-4-turbo").caches
    (True, False)
    """
    return Traits(**{name: bool(re.search(pattern, _spelled(model))) for name, pattern in _TRAITS.items()})


def _spelled(model: str) -> str:
    """Drop variants, and put the version after Claude's family, where some gateways have it before."""
    return re.sub(r"claude-([4-9](?:[.-]\d)?)-([a-z]+)", r"claude-\2-\1", VARIANT_SUFFIX.sub("", model.lower()))
