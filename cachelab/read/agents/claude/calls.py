"""The calls of tools, as far as later lines need them."""

from dataclasses import dataclass
from typing import Any

import msgspec

from cachelab.read.agents.claude.lines import Block
from cachelab.read.agents.claude.turns import skill_name
from cachelab.read.io.decode import REFUSALS

_START_OTHERS = ("Skill", "Task", "Agent")


class Named(msgspec.Struct, gc=False):
    """The names in a call's input, or in Claude Code's own record of its result."""

    skill: Any = None
    command: Any = None  # The skill, in old versions.
    subagent_type: Any = None


_decode = msgspec.json.Decoder(Named).decode


@dataclass(slots=True, frozen=True)
class Call:
    """A call, with the skill or the type of subagent that it asks for."""

    tool: str | None = None
    skill: str | None = None
    subagent_type: str | None = None


def call(block: Block) -> Call:
    """Read a block that calls a tool."""
    if block.name not in _START_OTHERS:
        return Call(block.name)
    named = _named(block.input)
    if block.name == "Skill":
        return Call(block.name, skill=skill_name(named.skill or named.command))
    return Call(block.name, subagent_type=skill_name(named.subagent_type))


def _named(raw: msgspec.Raw) -> Named:
    try:
        return _decode(raw)
    except REFUSALS:
        return Named()
