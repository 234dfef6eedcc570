"""Make names from logs safe to keep and to show."""

import hashlib
import re

MAX_NAME = 128

# Both patterns are also run by Polars, so they keep to the syntax that Python and Rust share.
CONTROLS = (
    r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"
    r"|[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]"
)
KEYS = (
    r"\b[spr]k[-_][A-Za-z0-9_-]{16,}|sk-(?:ant|proj|or)-[A-Za-z0-9_-]{8,}|sk-[A-Za-z0-9]{20,}"
    r"|(?:gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AIza)[A-Za-z0-9_-]{16,}|(?:gsk_|hf_|npm_|xai-)[A-Za-z0-9]{20,}"
    r"|A[KS]IA[A-Z0-9]{16}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]{8,}|[Bb]earer +[A-Za-z0-9._~+/=-]{8,}"
)
KEYS_IN_PYTHON = rf"(?=[ABbeghnprsx])(?:{KEYS})"  # Naming their first letters makes a search three times as fast.
_CONTROLS, _KEYS = re.compile(CONTROLS), re.compile(KEYS_IN_PYTHON)

MAY_HOLD_ADDRESS = r"(?:@|%40)[\w-]+\."  # For Polars, which cannot run the pattern below.
_ADDRESS = re.compile(
    r"(?<![\w.%+'@-])(?<!://)(?!git@)[\w.%+'@-]+"  # The user of a URL or of a Git remote is no mailbox,
    r"(?:@|%40)(?!v?\d+\.\d)(?:[\w-]+\.)+"  # a version is no domain,
    r"(?!(?:(?:nd)?jsonl?|[ct]sv|parquet|db|sqlite|gz|zstd?|html|txt|log)\b)[^\W\d_]{2,}",  # and nor is a file's name.
    re.IGNORECASE,
)


def clean(text: str, limit: int = MAX_NAME) -> str:
    """Strip terminal controls, redact keys and e-mail addresses, and cut to `limit` characters.

    A name that had to change has a digest of the original, so different values stay different.

    >>> clean("gpt-5.4"), clean("\\x1b[31mred")
    ('gpt-5.4', 'red~8bcf50')
    """
    # Addresses go last, so that a name that an earlier release archived with one comes out as its original does.
    name = plain(text, limit)
    redacted = without_addresses(name)
    return name if redacted == name else plain(redacted, limit)


def plain(text: str, limit: int = MAX_NAME) -> str:
    """Do as `clean` does, but leave addresses."""
    cleaned = _without_keys(text[: 4 * limit])
    if cleaned == text and len(text) <= limit:
        return text
    return f"{cleaned[: limit - 7]}~{digest(text)[:6]}"


def printable(text: str) -> str:
    """Strip terminal controls and half characters, and redact keys and e-mail addresses."""
    return without_addresses(_without_keys(text))


def without_addresses(text: str) -> str:
    """Redact e-mail addresses, each with a digest that is long enough to tell millions apart.

    >>> without_addresses("/home/ann@example.com/app")[:17], without_addresses("git@example.com:app@1.2.3")
    ('/home/[redacted]~', 'git@example.com:app@1.2.3')
    """
    if "@" not in text and "%40" not in text:
        return text
    return _ADDRESS.sub(lambda address: f"[redacted]~{digest(address[0])}", text)


def _without_keys(text: str) -> str:
    return _KEYS.sub("[redacted]", _CONTROLS.sub("", text.encode(errors="replace").decode()))


def digest(text: str) -> str:
    """Fingerprint text in 16 hex digits."""
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
