"""Alibaba's international prices for Qwen, which genai-prices lacks, as LiteLLM 1.115.1 records them."""

import re

# From each size of prompt on: dollars per million tokens of input, reads, writes and output. None is not recorded.
Tiers = dict[int, tuple[float, float | None, float | None, float]]
PRICES: dict[str, Tiers] = {
    "qwen3-coder-plus": {
        0: (1, 0.1, None, 5),
        32_000: (1.8, 0.18, None, 9),
        128_000: (3, 0.3, None, 15),
        256_000: (6, 0.6, None, 60),
    },
    "qwen3-coder-flash": {
        0: (0.3, 0.06, 0.375, 1.5),
        32_000: (0.5, 0.1, 0.625, 2.5),
        128_000: (0.8, 0.16, 1, 4),
        256_000: (1.6, 0.32, 2, 9.6),
    },
    "qwen-flash": {0: (0.05, 0.01, 0.0625, 0.4), 256_000: (0.25, 0.05, 0.3125, 2)},
    "qwen-plus": {0: (0.4, 0.08, 0.5, 1.2), 256_000: (1.2, 0.24, 1.5, 3.6)},
    "qwen3-max": {0: (1.2, None, None, 6), 32_000: (2.4, None, None, 12), 128_000: (3, None, None, 15)},
    "qwen3.5-plus": {0: (0.4, None, 0.5, 2.4), 256_000: (0.5, None, 0.625, 3)},
    "qwen3.6-plus": {0: (0.5, None, 0.625, 3), 256_000: (2, None, 2.5, 6)},
    "qwen3.7-flash": {0: (0.03, 0.006, 0.0375, 0.13), 32_000: (0.1, 0.02, 0.125, 0.4), 256_000: (0.2, 0.04, 0.25, 0.8)},
    "qwen3.7-plus": {0: (0.4, 0.08, 0.5, 1.6), 256_000: (1.2, 0.24, 1.5, 4.8)},
    "qwen3.7-max": {0: (2.5, 0.5, 3.125, 7.5)},
    "qwen3.8-flash": {0: (0.15, 0.016, 0.2, 0.47)},
    "qwen3.8-max": {0: (2, 0.25, None, 6)},
    "qwen4-max": {0: (1.5, 0.075, 1.875, 4.5)},
}


def entry(provider: str | None, model: str) -> str | None:
    """Return the key of a model's prices, if Alibaba served it.

    >>> entry("dashscope", "dashscope/qwen-plus"), entry("alibaba", "qwen-plus-fast"), entry("ollama", "qwen-plus")
    ('qwen-plus', None, None)
    """
    name = re.sub(r"^dashscope/|-(latest|20\d\d-\d\d-\d\d)$", "", model.lower())
    return name if name in PRICES and provider in ("alibaba", "dashscope", "qwen") else None
