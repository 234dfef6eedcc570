"""How long each model family keeps a prefix, and the smallest one that it caches."""

import re
from typing import NamedTuple


class Facts(NamedTuple):
    """Lifetimes are in seconds, at the upper end of a published range. None means that nothing is promised."""

    lifetime: float | None = None
    long_lifetime: float | None = None
    min_tokens: int | None = None
    source: str | None = None


_ANTHROPIC = "Anthropic's prompt-caching guide"
_OPENAI = "OpenAI's prompt-caching guide"
_END = r"(?![.-]?\d(?!\d{7}))"  # No further version digit follows, though a date may.

# The first pattern found in a model's name wins. Names alone decide, so that gateways are covered too.
FACTS = {
    rf"opus-5{_END}": Facts(300, 3600, 512, _ANTHROPIC),
    r"opus-4[.-]7": Facts(300, 3600, 2048, _ANTHROPIC),
    r"opus-4[.-][56]|haiku-4[.-]5": Facts(300, 3600, 4096, _ANTHROPIC),
    rf"opus-4([.-][018])?{_END}|sonnet-4|sonnet-5{_END}": Facts(300, 3600, 1024, _ANTHROPIC),
    r"claude|\b(opus|sonnet|haiku)\b": Facts(300, 3600, None, _ANTHROPIC),
    r"gpt-(5\.([6-9]|\d\d)|[6-9])": Facts(1800, None, 1024, _OPENAI),
    r"gpt-[45]|\bo[134]\b|\bcodex\b": Facts(600, None, 1024, f"{_OPENAI}, as quoted by others"),
    r"deepseek": Facts(source="DeepSeek's context-caching guide"),
    r"gemini": Facts(source="Gemini's caching guide"),
}


def facts(model: str) -> Facts:
    """Look a model up by its family.

    >>> facts("claude-opus-4.5").min_tokens, facts("gpt-5.4").lifetime, facts("gemini-3-pro").lifetime
    (4096, 600, None)
    """
    return next((found for pattern, found in FACTS.items() if re.search(pattern, model.lower())), Facts())
