"""The many names of one model."""

import re
from difflib import SequenceMatcher

CLOUD_PREFIX = re.compile(r"^((us|us-gov|eu|apac|au|jp|ca|in|global)\.)?(anthropic|openai)\.")
_SUFFIX = re.compile(r"([-@](20\d{6}|20\d\d-\d\d-\d\d|latest)|-v\d+:\d+|(?<=\d)-v\d+(?=@)|\[1m\])")
VARIANT_SUFFIX = re.compile(
    r"[-:_@](ultra-?fast|fast|highspeed|priority|flex|batch|free|nitro|floor|online|extended|exacto|us|eu)(?![a-z\d])"
)
_VERSION_FIRST = re.compile(r"^claude-([4-9](?:-\d)?)-([a-z]+)")


def base_model(name: str) -> str:
    """Drop a gateway's prefix and a snapshot's date, and spell Claude's versions as Anthropic does.

    >>> base_model("us.anthropic.claude-opus-4-5-20251101-v1:0"), base_model("anthropic/claude-opus-4.5")
    ('claude-opus-4-5', 'claude-opus-4-5')
    """
    base = _SUFFIX.sub("", CLOUD_PREFIX.sub("", name.lower().rpartition("/")[2]))
    if base.startswith("claude-"):
        base = _VERSION_FIRST.sub(r"claude-\2-\1", base.replace(".", "-"))
        base = re.sub(r"-(0|v\d+)$", "", base) if base.count("-") > 2 else base
    return base or name


def variants_in(name: str) -> tuple[str, ...]:
    """Return the words in a name that tell how a model is served.

    >>> variants_in("claude-opus-5-fast:batch"), variants_in("breakfast-faster")
    (('fast', 'batch'), ())
    """
    return tuple(word.replace("-", "") for word in VARIANT_SUFFIX.findall(name.lower()))


def alike(one: str, other: str) -> bool:
    """Tell whether two names differ by no more than case, punctuation or a slip. Another number is no slip.

    >>> alike("cache_raed", "cacheRead"), alike("gpt-5.4", "gpt-5.5"), alike("gpt-5-codex", "gpt-5-codex-max")
    (True, False, False)
    """
    one, other = (re.sub(r"[\W_]", "", name.lower()) for name in (one, other))
    if re.sub(r"\D", "", one) != re.sub(r"\D", "", other) or abs(len(one) - len(other)) > 2:
        return False
    return SequenceMatcher(None, one, other).ratio() >= 0.75
