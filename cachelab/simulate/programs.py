"""What each simulated agent sends, to whom, and the policies that it can run under."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Program:
    """A coding agent with its provider and models. Sizes are in tokens."""

    name: str  # It also names the log format.
    version: str = "1.0.0"
    provider: str = "anthropic"  # Only this one and `openai` have a cache.
    models: tuple[str, str] = ("claude-sonnet-4-6", "claude-opus-4-6")  # The usual one, and the one switched to.
    minutes: tuple[float, float] = (5, 5)  # Each request's lifetime is drawn from this range.
    minimum: int = 1024
    read_tool: str = "read"
    tools: int
    system: int
    compact_at: int = 180_000
    harmless: tuple[str, ...] = ()  # The changes that leave its prompt as it was, by their names in the truth.
    dates_prompt: bool = False
    drops_reasoning: bool = False  # At each user message, that of the turn before is taken out.


CLAUDE = Program(
    name="claude",
    version="2.1.92",
    models=("claude-opus-4-6", "claude-sonnet-4-6"),
    minimum=4096,
    read_tool="Read",
    tools=14_000,
    system=6_500,
    compact_at=600_000,
)
CODEX = Program(
    name="codex",
    version="0.118.0",
    provider="openai",
    models=("gpt-5.4", "gpt-5.2"),
    minutes=(20, 50),
    read_tool="exec_command",
    tools=6_000,
    system=5_000,
    compact_at=240_000,
)
OPENCODE = Program(name="opencode", version="1.4.0", tools=8_000, system=3_000, dates_prompt=True)
PI = Program(name="pi", tools=5_200, system=2_400)
LOCAL = replace(PI, provider="ollama", models=("local-coder", "local-coder"))


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Settings that change what the cache keeps, and nothing of what the user does."""

    one_hour: tuple[str, ...] = ()  # The roles whose writes last an hour: `main`, `subagent` or both.
    keep_warm: bool = False
    compact_at: int | None = None  # A prompt size, if not the program's own.
