"""The many names of one provider."""

import re
from collections.abc import Collection

# The Vercel AI SDK puts the API after the provider.
_API = re.compile(r"\.(chat|completions?|responses|messages|generative-ai|embeddings?)$")
# Spellings in letters and digits alone. A cloud that serves a maker's models is the seller.
_SPELLINGS = {
    "aws": r"(aws|amazon)?bedrock(converse|mantle|anthropic)?|amazon|anthropicbedrock",
    "azure": r"az(ure)?(ai)?(inference|openai|foundry|text)?(responses)?",
    "google": r"(gcp|google)?(vertex(ai)?(beta|anthropic)?|gemini(cli)?|genai|generativeai)|anthropicvertex",
    "mistral": r"(textcompletion)?codestral",
    "moonshotai": r"kimi(coding|forcoding)?|moonshot",
    "openai": r"openaicodex|chatgpt|textcompletionopenai",
    "zhipuai": r"zhipu",
}


def seller_of(provider: str, ids: Collection[str]) -> str | None:
    """Return the one of genai-prices' `ids` that a whole name spells.

    >>> ids = ["x-ai", "azure", "fireworks"]
    >>> [seller_of(name, ids) for name in ("x_ai", "azure.ai.openai", "fireworks_ai", "xai.chat", "xai.acme.com")]
    ['x-ai', 'azure', 'fireworks', 'x-ai', None]
    """
    name = _squashed(_API.sub("", provider.strip().lower()))
    spelled = (seller for seller, pattern in _SPELLINGS.items() if re.fullmatch(pattern, name))
    return next(
        (seller for seller in ids if name in (_squashed(seller), f"{_squashed(seller)}ai")), next(spelled, None)
    )


def _squashed(name: str) -> str:
    return re.sub(r"[-_. ]", "", name)
