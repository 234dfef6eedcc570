"""How long each model family keeps a prefix, and the smallest one that it caches."""

import re
from typing import NamedTuple


class Facts(NamedTuple):
    """Lifetimes are in seconds: the typical one, or the upper end of a range. None means that nothing is promised."""

    lifetime: float | None = None
    long_lifetime: float | None = None
    min_tokens: int | None = None
    source: str | None = None


class Traits(NamedTuple):
    """How a family's cache behaves, beyond its figures."""

    best_effort: bool = False  # It has no exact lifetime, caches in steps, and drops a finished turn's reasoning.
    # Changes that keep the cache if the agent appends them to the conversation.
    takes_effort: bool = False
    takes_tools: bool = False
    takes_system: bool = False


_ANTHROPIC = "Anthropic's prompt-caching guide"
_OPENAI = "OpenAI's prompt-caching guide"
_END = r"(?![.-]?\d(?!\d{7}))"  # No further version digit follows, though a date may.
_NEWEST_CLAUDE = r"opus-5|(fable|mythos)-5|(sonnet|haiku)-5[.-]5"
_FROM_GPT_5_6 = r"gpt-(5\.([6-9]|\d\d)|[6-9])"
_ANY_OPENAI = r"gpt-[4-9]|\bo[134]\b|\bcodex\b"

# The first pattern found in a model's name wins. Names alone decide, so that gateways are covered too.
FACTS = {
    rf"(opus-5([.-]5)?|(fable|mythos)-5([.-][12])?|(sonnet|haiku)-5[.-]5){_END}": Facts(300, 3600, 512, _ANTHROPIC),
    r"opus-4[.-]7|mythos-preview|haiku-3[.-]5|3[.-]5-haiku": Facts(300, 3600, 2048, _ANTHROPIC),
    r"opus-4[.-][56]|haiku-4[.-]5": Facts(300, 3600, 4096, _ANTHROPIC),
    rf"opus-4([.-][018])?{_END}|sonnet-4|sonnet-5{_END}": Facts(300, 3600, 1024, _ANTHROPIC),
    r"claude|\b(opus|sonnet|haiku)\b": Facts(300, 3600, None, _ANTHROPIC),
    _FROM_GPT_5_6: Facts(1800, 43_200, 1024, _OPENAI),
    r"gpt-5\.[1245]|gpt-(5|4\.1)(-codex|-\d{4}.*)?$": Facts(1800, None, None, _OPENAI),
    _ANY_OPENAI: Facts(600, None, None, _OPENAI),
    r"deepseek": Facts(source="DeepSeek's context-caching guide"),
    r"gemini": Facts(source="Gemini's caching guide"),
}
_TRAITS = {
    "best_effort": _ANY_OPENAI,
    "takes_effort": r"opus-5|(fable|mythos)-5[.-][1-9]\b|(sonnet|haiku)-5[.-]5|gpt-[6-9]",
    "takes_tools": rf"opus-4[.-]8|{_NEWEST_CLAUDE}|{_FROM_GPT_5_6}",
    "takes_system": rf"opus-4[.-]8|{_NEWEST_CLAUDE}|{_FROM_GPT_5_6}|gpt-5\.[45]",
}


def facts(model: str) -> Facts:
    """Look a model up by its family.

    >>> facts("claude-opus-4.5").min_tokens, facts("gpt-5.4").lifetime, facts("gemini-3-pro").lifetime
    (4096, 1800, None)
    """
    return next((found for pattern, found in FACTS.items() if re.search(pattern, model.lower())), Facts())


def traits(model: str) -> Traits:
    """Look up how a model's cache behaves.

    >>> traits("claude-opus-5").takes_tools, traits("claude-sonnet-5").takes_tools, traits("gpt-5.4").best_effort
    (True, False, True)
    """
    return Traits(**{name: bool(re.search(pattern, model.lower())) for name, pattern in _TRAITS.items()})
