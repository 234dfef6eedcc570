"""A seeded user at an agent. No draw depends on the policy or on what the cache did."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from cachelab.simulate import formats, kits, programs
from cachelab.simulate.conversation import Conversation
from cachelab.simulate.kits import Kit, Subagent, Tool
from cachelab.simulate.programs import Policy, Program
from cachelab.simulate.steps import Part, Setup

START = datetime(2026, 4, 6, 9, tzinfo=UTC)
_MESSAGE_EVENTS = ("image", "prompt_command")
_TOOL_EVENTS = ("skill", "tool_search")
_LOADERS = {"skill": "Skill", "tool_search": "ToolSearch", "subagent": "Agent"}  # The tool behind each event.
_STUB = 15  # The tokens in a command's own line, and in the result of a call that only loads a skill.


@dataclass(frozen=True, kw_only=True)
class Habits:
    """How a user works.

    Attributes:
        acts: The chance of each method of `Agent` before a turn, in the order in which they come.
        chances: That of `image` and `prompt_command` in a user message; of `skill`, `tool_search`, `subagent`,
            `parallel`, `slow_tool`, `no_breakpoint` and `rebuild_prompt` at a tool call; and that a request goes
            `astray`.
        triggers: How often each event breaks the cache. The other events are harmless.
        tool_calls: The most in one turn.
        kit: The tools, skills, commands and subagents. By default, there is one of each.
        result_tokens: The most that those of the default kit return.
        pause_minutes: The longest `pause`.
    """

    acts: Mapping[str, float] = field(default_factory=dict)
    chances: Mapping[str, float] = field(default_factory=dict)
    triggers: Mapping[str, float] = field(default_factory=dict)
    tool_calls: int = 4
    kit: Kit | None = None
    result_tokens: int = 3_000
    pause_minutes: int = 40


class Agent:
    """One simulated session, which you drive turn by turn and then pass to `write`.

    Args:
        rng: The source of every draw.
        now: When the session starts.
        project: The last part of its working folder.
        provider: Pi's provider. Any other name than Anthropic's gives a local model, without a price.
        program: Another agent than Pi, with a provider of its own.
        habits: What happens by chance. By default, nothing does.
        policy: The agent's cache settings.
        parent: The id of the session that this is a subagent of.

    Attributes:
        id: The session's id.
        truth: For each response, all that could have lost it its prefix. A Pi log has the same keys as entry ids.

    >>> agent = Agent(random.Random(0), START, "shop")
    >>> _ = agent.turn()
    >>> agent.switch_model()
    >>> agent.turn()
    {'model_changed'}
    """

    def __init__(
        self,
        rng: random.Random,
        now: datetime,
        project: str,
        provider: str = "anthropic",
        *,
        program: Program | None = None,
        habits: Habits | None = None,
        policy: Policy | None = None,
        parent: str | None = None,
    ) -> None:
        if program is None:
            program = programs.PI if provider == "anthropic" else replace(programs.LOCAL, provider=provider)
        self.rng, self.project, self.provider, self._habits = rng, project, program.provider, habits or Habits()
        self._kit = self._habits.kit or kits.plain(program.read_tool, self._habits.result_tokens)
        self.id = f"{rng.getrandbits(64):016x}"
        self.conversation = Conversation(self.id, program, project, now, policy or Policy(), parent)
        self.truth = self.conversation.truth
        self.subagents: list[Agent] = []

    @property
    def now(self) -> datetime:
        """The session's clock, which you can set forward."""
        return self.conversation.now

    @now.setter
    def now(self, time: datetime) -> None:
        self.conversation.wait((time - self.now).total_seconds())

    @property
    def lines(self) -> list[dict[str, Any]]:
        """The log so far, as one JSON object for each line."""
        return formats.lines(self.conversation)

    def turn(self, *acts: str) -> set[str]:
        """Call the named methods, send a message and run its tool loop. Return the truth of its first response.

        >>> agent = Agent(random.Random(0), START, "shop")
        >>> agent.turn(), sorted(agent.turn("pause", "add_tool"))
        (set(), ['expired', 'tools_changed'])
        """
        self.conversation.wait(self.rng.randint(15, 150))
        by_chance = [act for act, chance in self._habits.acts.items() if self.truth and self.rng.random() < chance]
        for act in (*acts, *by_chance):
            getattr(self, act)()
        event = next(filter(self._happens, _MESSAGE_EVENTS), None)
        command = kits.pick(self.rng, self._kit.commands) if event == "prompt_command" else None
        self.conversation.say(*self._message(event, command), event=event)
        self._maybe_break(event)
        return self._loop(self.rng.randint(0, self._habits.tool_calls), command.subagents if command else ())

    def hear_teammates(self) -> None:
        """Have the model answer a few notices that a teammate is idle, each with a line."""
        for _ in range(self.rng.randint(2, 5)):
            self.conversation.wait(self.rng.randint(2, 20))
            self.conversation.say(Part("injected", "idle_notice", 60), event="teammate_message")
            self.conversation.respond(self.rng.randint(20, 60))

    def pause(self) -> None:
        """Stay away for 6 minutes or more. Half the time, another session keeps the tools cached."""
        self.conversation.wait(self.rng.randint(360, 60 * self._habits.pause_minutes))
        if self.rng.random() < 0.5:
            self.conversation.share_tools()

    def long_break(self) -> None:
        """Stay away for one to two hours."""
        self.conversation.wait(self.rng.randint(3600, 7200))

    def warmed_pause(self) -> None:
        """Stay away for 5 to 13 minutes, while the agent keeps the cache warm."""
        self.conversation.wait(self.rng.randint(300, 800), warm=True)

    def cancel(self) -> None:
        """Send a message, and stop the response before it is billed."""
        self.conversation.say(Part("user", None, self.rng.randint(30, 400)))
        self.conversation.cancel()

    def rewind(self) -> None:
        """Go back to before the last message."""
        self.conversation.rewind()

    def compact(self) -> None:
        """Replace the conversation by a summary, which leaves no prefix to lose."""
        self.conversation.compact()

    def switch_model(self) -> None:
        """Switch to the other of two models."""
        usual, other = self.conversation.program.models
        self.conversation.change("model", model=other if self._setup.model == usual else usual)

    def add_tool(self) -> None:
        """Add a tool."""
        self.conversation.change("tools", added_tools=self._setup.added_tools + 1)

    def edit_system(self) -> None:
        """Edit the system prompt."""
        self.conversation.change("system", system_edits=self._setup.system_edits + 1)

    def set_thinking(self) -> None:
        """Switch between medium and high effort."""
        self.conversation.change(thinking="high" if self._setup.thinking == "medium" else "medium")

    def switch_mode(self) -> None:
        """Switch Claude Code's fast mode or Codex's plan mode."""
        self.conversation.change(special_mode=not self._setup.special_mode)

    def restart(self) -> None:
        """Quit and resume. The system prompt is built again, from a working tree that has changed."""
        self.conversation.change("restart", restarts=self._setup.restarts + 1)

    def upgrade(self) -> None:
        """Go on with the agent's next version, which has other tools."""
        series, _, patch = self._setup.version.rpartition(".")
        self.conversation.change(version=f"{series}.{int(patch) + 1}")

    def prune(self) -> None:
        """Cut the latest messages down to stubs, and log that."""
        self.conversation.rewrite(self.rng.randint(6, 30), "history_edited", keep=0.1)
        self.conversation.change("edit")

    def trim(self) -> None:
        """Cut the latest messages by half, which no log shows."""
        self.conversation.rewrite(self.rng.randint(6, 30), "prompt_shrank", keep=0.5)

    def rebuild_prompt(self) -> None:
        """Change something between the system prompt and the messages, which no log shows."""
        self.conversation.change(rebuilds=self._setup.rebuilds + 1)

    def evict(self) -> None:
        """Have the provider lose its cache, which no log shows."""
        self.conversation.evict()

    @property
    def _setup(self) -> Setup:
        return self.conversation.setup

    def _message(self, event: str | None, command: Tool | None) -> list[Part]:
        if command:
            parts = [Part("user", None, _STUB), Part("skill", command.name, self.rng.randint(*command.size) - _STUB)]
        else:
            parts = [Part("user", None, self.rng.randint(30, 400) + self._kit.image * (event == "image"))]
        if self._kit.listing and not self.truth:
            parts.append(Part("injected", "skill_listing", self._kit.listing))
        if self._kit.hook:
            parts.append(Part("injected", "hook_additional_context", self._kit.hook))
        return parts

    def _loop(self, tool_calls: int, subagents: Sequence[Subagent] = ()) -> set[str]:
        truths = [self._call("subagent", [subagent]) for subagent in subagents]
        truths += [self._call(*self._choose()) for _ in range(tool_calls)]
        truths.append(self.conversation.respond(self.rng.randint(60, 700), astray=self._happens("astray")))
        return truths[0]

    def _choose(self) -> tuple[str | None, list[Tool]]:
        """Draw what the next response asks for, and the event that this is."""
        kit, event = self._kit, next(filter(self._happens, _TOOL_EVENTS), None)
        if event:
            return event, [kits.pick(self.rng, kit.skills if event == "skill" else kit.searches)]
        if self.conversation.parent is None and self._happens("subagent"):
            return "subagent", [kits.pick(self.rng, kit.subagents)]
        return None, [kits.pick(self.rng, kit.tools) for _ in range(1 + self._happens("parallel"))]

    def _call(self, event: str | None, tools: Sequence[Tool]) -> set[str]:
        """Add a response that calls tools, and their results. Return its truth."""
        conversation, rng = self.conversation, self.rng
        write, astray = not self._happens("no_breakpoint"), self._happens("astray")
        output = sum(rng.randint(*tool.output) for tool in tools)
        calls = [(_LOADERS[event], tool.name) if event else (tool.name, None) for tool in tools]
        truth = conversation.respond(output, tools=calls, event=event, write=write, astray=astray)
        for tool in tools:
            subagent = self._delegate(tool) if isinstance(tool, Subagent) else None
            conversation.wait(rng.randint(300, 900) if self._happens("slow_tool") else rng.randint(1, 20))
            conversation.add_result(*_result(event, tool, rng.randint(*tool.size)), event=event, subagent=subagent)
        self._maybe_break(event)
        if self._happens("rebuild_prompt"):
            self.rebuild_prompt()
        return truth

    def _delegate(self, kind: Subagent) -> str:
        """Run a subagent, which has a prompt of its own, while the main conversation waits. Return its id."""
        main, policy = self.conversation.program, self.conversation.policy
        models = main.models if kind.inherits_model else main.models[::-1]
        program = replace(main, version=self._setup.version, models=models, tools=main.tools * 2 // 3, system=1_500)
        subagent = Agent(
            self.rng, self.now, self.project, program=program, habits=self._habits, policy=policy, parent=self.id
        )
        self.subagents.append(subagent)
        subagent.conversation.change(git_branch=self._setup.git_branch)
        subagent.conversation.say(Part("user", None, self.rng.randint(300, 900)))
        subagent._loop(self.rng.randint(*kind.tool_calls))
        self.now = subagent.now
        return subagent.id

    def _maybe_break(self, event: str | None) -> None:
        """Change the text of earlier messages, as an agent's bug does after some event."""
        if event and self.rng.random() < self._habits.triggers.get(event, 0):
            self.conversation.rewrite(self.rng.randint(9, 90), event)

    def _happens(self, name: str) -> bool:
        return name in self._habits.chances and self.rng.random() < self._habits.chances[name]


def _result(event: str | None, tool: Tool, tokens: int) -> list[Part]:
    if event == "skill":
        return [Part("tool_result", _LOADERS[event], _STUB), Part("skill", tool.name, tokens - _STUB)]
    if event == "tool_search":
        return [Part("tool_schemas", None, tokens, tool.name)]
    return [Part("tool_result", _LOADERS[event] if event else tool.name, tokens)]
