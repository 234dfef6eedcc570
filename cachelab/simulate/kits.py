"""What a simulated agent works with: tools, skills, commands and subagents. Sizes are ranges of tokens."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

Range = tuple[int, int]


@dataclass(frozen=True)
class Tool:
    """One use of a tool. A tool whose results are sometimes far larger than usual is two of these with one name.

    Attributes:
        size: What it adds to the prompt.
        weight: How often it is picked, against the others of its kind.
        output: What the model writes to call it, reasoning included.
    """

    name: str
    size: Range
    weight: float = 1
    output: Range = (60, 700)


@dataclass(frozen=True, kw_only=True)
class Subagent(Tool):
    """A type of subagent, whose `size` is that of its answer. It runs on the agent's other model unless it inherits."""

    inherits_model: bool = False
    tool_calls: Range = (3, 14)


@dataclass(frozen=True, kw_only=True)
class Command(Tool):
    """A slash command that sends a prompt, which can ask for subagents."""

    subagents: Sequence[Subagent] = ()


@dataclass(frozen=True, kw_only=True)
class Kit:
    """All that can fill a context. Only Claude Code's log tells skills, commands and subagents from other content.

    Attributes:
        searches: The tools whose definitions a tool search loads.
        listing: The tokens in the list of skills, which comes with the first message.
        hook: Those that a hook adds to each message.
        image: Those that an image adds to its message.
    """

    tools: Sequence[Tool]
    skills: Sequence[Tool] = ()
    searches: Sequence[Tool] = ()
    commands: Sequence[Command] = ()
    subagents: Sequence[Subagent] = ()
    listing: int = 0
    hook: int = 0
    image: int = 0


Picked = TypeVar("Picked", bound=Tool)


def pick(rng: random.Random, options: Sequence[Picked]) -> Picked:
    """Choose by weight. With one option, nothing is drawn."""
    return options[0] if len(options) == 1 else rng.choices(options, [option.weight for option in options])[0]


def plain(tool: str, result_tokens: int) -> Kit:
    """Return one thing of each kind, all alike in size."""
    size = (200, result_tokens)
    return Kit(
        tools=[Tool(tool, size)],
        skills=[Tool("style-guide", size)],
        searches=[Tool("WebFetch", size)],
        commands=[Command("review", (30, 400))],
        subagents=[Subagent("Explore", size)],
    )


_SHORT, _LONG = (60, 300), (400, 1_600)
_REVIEWER = Subagent("code-reviewer", (500, 1_500), output=(400, 900), inherits_model=True, tool_calls=(7, 13))

# The shell mostly answers in a few lines, but a test run comes close to the agent's cap on its output.
CLAUDE = Kit(
    tools=[
        Tool("Read", (300, 3_000), 26, _SHORT),
        Tool("Grep", (40, 700), 10, _SHORT),
        Tool("Edit", (30, 60), 16, _LONG),
        Tool("Bash", (20, 500), 22, _SHORT),
        Tool("Bash", (7_000, 9_900), 13, _SHORT),
    ],
    skills=[Tool("design-system", (16_000, 16_000), 3, _SHORT), Tool("migrations", (1_800, 1_800), 2, _SHORT)],
    searches=[Tool("WebFetch", (700, 700), output=_SHORT), Tool("NotebookEdit", (500, 500), output=_SHORT)],
    commands=[Command("review", (2_400, 2_400), 2, subagents=[_REVIEWER] * 3), Command("commit", (600, 600), 2)],
    subagents=[Subagent("Explore", (600, 2_000), output=(300, 700), tool_calls=(3, 9))],
    listing=3_200,
    hook=150,
    image=1_400,
)
CLAUDE_WITH_MCP = replace(
    CLAUDE,
    tools=[
        *CLAUDE.tools,
        Tool("mcp__tracker__search_issues", (2_000, 7_000), 4, _SHORT),
        Tool("mcp__tracker__get_issue", (500, 2_500), 5, _SHORT),
        Tool("mcp__tracker__add_comment", (40, 90), 2),
    ],
)
CODEX = Kit(
    tools=[
        Tool("exec_command", (50, 1_500), 45, _SHORT),
        Tool("exec_command", (6_000, 10_000), 14, _SHORT),
        Tool("apply_patch", (30, 60), 20, _LONG),
        Tool("update_plan", (20, 20), 5),
    ]
)
PI = Kit(
    tools=[
        Tool("read", (800, 7_000), 50, _SHORT),
        Tool("bash", (20, 1_200), 25, _SHORT),
        Tool("edit", (20, 40), 20, _LONG),
        Tool("write", (20, 40), 5, (1_000, 3_000)),
    ]
)
