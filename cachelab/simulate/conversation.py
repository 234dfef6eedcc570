"""One session: the prompts that it sends, and the truth about what stood between each and the one before.

Nothing here is left to chance, so that a user who acts the same under two policies has the same conversation.
"""

from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from cachelab.simulate.cache import Block, Prompt
from cachelab.simulate.programs import Policy, Program
from cachelab.simulate.provider import Provider
from cachelab.simulate.steps import Call, Kind, Part, Setup, Step

_PING_AT = 0.9  # Of the lifetime.
_WARM_FOR = timedelta(minutes=30)
_SUMMARY = 4_000  # Tokens.
_TOKENS_A_SECOND = 50
_REASONING = "reasoning"
# Where in the prompt each change lands. Options take no tokens, but the messages are cached under them.
_IN_TOOLS = ("tools_changed", "version_changed")
_IN_SYSTEM = ("system_changed", "mode_changed", "restarted", "date_changed")
_IN_OPTIONS = ("thinking_changed", "unlogged_changed")


class Sent(NamedTuple):
    """A request that later ones build on."""

    model: str
    prompt: Prompt
    ingredients: dict[str, Hashable]


class Branch(NamedTuple):
    """All that a rewind takes back."""

    leaf: str | None = None
    messages: tuple[Block, ...] = ()
    sent: Sent | None = None
    happened: frozenset[str] = frozenset()  # Since that request, and not among its ingredients.


class Conversation:
    """A main session or a subagent's.

    Attributes:
        steps: What its log can show.
        calls: Every billed request.
        truth: By the id of each response's step, all that could have lost it the prefix of the request before.
    """

    def __init__(
        self, id: str, program: Program, project: str, now: datetime, policy: Policy, parent: str | None = None
    ) -> None:
        self.id, self.program, self.project, self.policy, self.parent = id, program, project, policy, parent
        self.started = self.now = self._asked = now
        self.setup = Setup(program.models[0], program.version)
        self.steps: list[Step] = []
        self.calls: list[Call] = []
        self.truth: dict[str, set[str]] = {}
        self._provider = Provider(program, id, now, one_hour=("subagent" if parent else "main") in policy.one_hour)
        self._branch = Branch()
        self._before_turn: Branch | None = None
        self._was_fast = False
        self._unanswered: list[str | None] = []  # The ids of tool calls.

    # The course of a turn.

    def say(self, *parts: Part, event: str | None = None) -> None:
        """Add a user message, with all that the agent sends along."""
        self._before_turn = self._branch
        if self.program.drops_reasoning:
            kept = tuple(block for block in self._branch.messages if block[0] != _REASONING)
            if kept != self._branch.messages:
                self._set(messages=kept)
                self._note("prompt_shrank")
        self._add("user", parts, event=event)

    def respond(
        self,
        output: int,
        *,
        tools: Sequence[tuple[str, str | None]] = (),
        event: str | None = None,
        write: bool = True,
        astray: bool = False,
    ) -> set[str]:
        """Send the prompt, add the response and return its truth. With `write` off, the client sets no breakpoint.

        The response calls the `tools`, each of which is a name and a subject.
        """
        sent = self._next_request()
        if _tokens(sent.prompt) > (self.policy.compact_at or self.program.compact_at):
            self.compact()
            sent = self._next_request()
        truth = self._differences(sent)
        self._asked = self.now
        call = self._send(sent, output, write=write, astray=astray)
        self._set(sent=sent, happened=frozenset())
        if astray:  # The next request goes back to the usual server, which has not seen this one.
            truth.add("not_served")
            self._note("not_served")
        if not write:
            self._note("never_written")
        self._generate(output)
        said = self._said(output - call.reasoning, tools)
        self._unanswered = [part.call_id for part in said if part.call_id]
        name = self._step("response", call=call, event=event, parts=(Part("reasoning", None, call.reasoning), *said))
        self._append((_REASONING, call.reasoning), (name, output - call.reasoning))
        self.truth[name] = truth
        return truth

    def add_result(self, result: Part, *more: Part, event: str | None = None, subagent: str | None = None) -> None:
        """Add what the first unanswered call returned."""
        self._add("result", (result._replace(call_id=self._unanswered.pop(0)), *more), event=event, subagent=subagent)

    def cancel(self) -> None:
        """Add a response that was stopped before anything was sent."""
        self._step("cancelled", call=Call(self.now, self.setup.model, input=0, read=0, write=0, output=0))

    def wait(self, seconds: float, *, warm: bool = False) -> None:
        """Let time pass. While warming, the last request is sent again shortly before it would expire."""
        end = self.now + timedelta(seconds=seconds)
        while self._branch.sent and (warm or self.policy.keep_warm):
            due = max(self.now, self.calls[-1].start + self._provider.lifetime * _PING_AT)
            if due >= end or due - self._asked > _WARM_FOR:
                break
            self.now = due
            self._step("ping", call=self._send(self._branch.sent, 1))
        self.now = end

    def compact(self) -> None:
        """Pay for a summary of the conversation, and go on from that."""
        call = self._send(self._next_request(), _SUMMARY, write=False)
        self._generate(_SUMMARY)
        name = self._step("compaction", call=call, parts=(Part("summary", None, _SUMMARY),))
        self._branch = Branch(leaf=name, messages=((name, _SUMMARY),))
        self._before_turn, self._was_fast = None, False

    # What can lose the cache.

    def change(self, kind: Kind | None = None, **settings: Any) -> None:
        """Change settings, with a step of its own where the change has a kind."""
        self.setup = self.setup._replace(**settings)
        if kind:
            self._step(kind)

    def rewind(self) -> None:
        """Go back to before the last user message, unless a compaction has followed it."""
        if self._before_turn:
            self._branch, self._before_turn = self._before_turn, None
            self._note("history_edited")
            self._step("rewind")

    def rewrite(self, back: int, reason: str, keep: float = 1) -> None:
        """Give the last blocks another text, and a share of their tokens."""
        messages = self._branch.messages
        changed = (((text, reason), round(tokens * keep)) for text, tokens in messages[-back:])
        self._set(messages=(*messages[:-back], *changed))
        self._note(reason)

    def evict(self) -> None:
        """Have the provider lose its cache."""
        self._provider.cache.expiry.clear()
        self._note("evicted")

    def share_tools(self) -> None:
        """Have another session send the same tools, which keeps them cached."""
        sent = self._next_request()
        self._provider.cache.send(sent.model, sent.prompt[:1], self.now)

    def _next_request(self) -> Sent:
        program, setup = self.program, self.setup
        # Claude Code goes on sending the header of fast mode once it has been on.
        was_fast = self._was_fast and program.name == "claude"
        # What goes into the prompt besides messages, under the name that a change of it has in the truth.
        ingredients: dict[str, Hashable] = {
            "model_changed": setup.model,
            "tools_changed": setup.added_tools,
            "version_changed": setup.version,
            "system_changed": setup.system_edits,
            "mode_changed": setup.special_mode or was_fast,
            "restarted": setup.restarts,
            "date_changed": self.now.date() if program.dates_prompt else None,
            "thinking_changed": setup.thinking,
            "unlogged_changed": setup.rebuilds,
        } | dict.fromkeys(program.harmless)
        tools, system, options = (tuple(map(ingredients.get, names)) for names in (_IN_TOOLS, _IN_SYSTEM, _IN_OPTIONS))
        head = (tools, program.tools + 300 * setup.added_tools), (system, program.system + 40 * setup.system_edits)
        return Sent(setup.model, (*head, (options, 0), *self._branch.messages), ingredients)

    def _differences(self, sent: Sent) -> set[str]:
        before = self._branch.sent
        if before is None:
            return set()
        found = {name for name, value in sent.ingredients.items() if value != before.ingredients[name]}
        if self.now > self._provider.expiry:
            found.add("expired")
        if _tokens(before.prompt) < self.program.minimum:
            found.add("below_minimum")
        return found | self._branch.happened

    def _send(self, sent: Sent, output: int, *, write: bool = True, astray: bool = False) -> Call:
        self._was_fast = bool(sent.ingredients["mode_changed"])
        self.calls.append(self._provider.send(sent.model, sent.prompt, self.now, output, write=write, astray=astray))
        return self.calls[-1]

    def _generate(self, tokens: int) -> None:
        self.now += timedelta(seconds=1 + tokens / _TOKENS_A_SECOND)

    def _said(self, tokens: int, tools: Sequence[tuple[str, str | None]]) -> list[Part]:
        """Divide a response's tokens evenly among its calls. Without any, they are a reply."""
        calls = [
            Part("tool_call", name, (tokens + number) // len(tools), subject, f"{self.id}{len(self.steps):04x}{number}")
            for number, (name, subject) in enumerate(tools)
        ]
        return calls or [Part("reply", None, tokens)]

    def _add(self, kind: Kind, parts: tuple[Part, ...], **about: Any) -> None:
        self._append((self._step(kind, parts=parts, **about), sum(part.tokens for part in parts)))

    def _append(self, *blocks: Block) -> None:
        self._set(messages=self._branch.messages + blocks)

    def _note(self, name: str) -> None:
        self._set(happened=self._branch.happened | {name})

    def _set(self, **changes: Any) -> None:
        self._branch = self._branch._replace(**changes)

    def _step(self, kind: Kind, **about: Any) -> str:
        name = f"{self.id[:4]}{len(self.steps):04x}"
        self.steps.append(Step(kind, name, self._branch.leaf, self.now, self.setup, **about))
        if kind != "rewind":  # It is no entry of the tree.
            self._set(leaf=name)
        return name


def _tokens(prompt: Prompt) -> int:
    return sum(tokens for _, tokens in prompt)
