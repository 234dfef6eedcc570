"""A seeded agent that talks to a simulated prefix cache and writes Pi logs. Usage follows from the cache."""

import json
import os
import random
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any

START = datetime(2026, 4, 6, 9, tzinfo=UTC)
TURNS_PER_SESSION = 15
_LIFETIME = timedelta(minutes=5)
_MODELS = ("claude-sonnet-4-6", "claude-opus-4-6")
_COMPACT_AT = 90_000
# What a user does before a turn, and how often.
_HABITS = {"pause": 0.06, "warmed_pause": 0.015, "cancel": 0.015, "rewind": 0.01, "evict": 0.005}
_HABITS |= dict.fromkeys(("switch_model", "add_tool", "edit_system", "set_thinking"), 0.008)
_TOUR = (None, "add_tool", "rewind", "warmed_pause", "cancel", "switch_model", None, "compact", None, "pause", None)

Block = tuple[str, int]  # What a stretch of prompt says, and its tokens.


class Cache:
    """A provider's cache. It keeps a prompt up to the end of its tools, its system prompt and its messages."""

    def __init__(self) -> None:
        self.expiry: dict[tuple[str, tuple[Block, ...]], datetime] = {}

    def send(self, model: str, prompt: tuple[Block, ...], now: datetime) -> tuple[int, int]:
        """Return the tokens read and written."""
        self.expiry = {key: until for key, until in self.expiry.items() if until >= now}
        sizes = [0, *accumulate(tokens for _, tokens in prompt)]
        hits = [len(kept) for name, kept in self.expiry if name == model and prompt[: len(kept)] == kept]
        for end in (1, 2, len(prompt), *hits):
            self.expiry[model, prompt[:end]] = now + _LIFETIME
        read = sizes[max(hits, default=0)]
        return read, sizes[-1] - read


@dataclass(frozen=True)
class State:
    """What the next request is made of."""

    model: str
    leaf: str | None = None
    tools: Block = ("tools", 5200)
    system: Block = ("system", 2400)
    thinking: str = "medium"
    unlogged: int = 0  # Text after the system prompt that the log never shows.
    messages: tuple[Block, ...] = ()
    sent: "tuple[State, datetime, int] | None" = None  # The state, time and evictions at the request before.


@dataclass
class Agent:
    """One session. `truth` names, for each response, what really differed since the request before it."""

    rng: random.Random
    now: datetime
    project: str
    provider: str = "anthropic"
    lines: list[dict[str, Any]] = field(default_factory=list)
    truth: dict[str, set[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.id = f"{self.rng.getrandbits(64):016x}"
        self.lines.append({"type": "session", "version": 3, "id": self.id, "timestamp": self.now.isoformat()})
        self.lines[0] |= {"cwd": f"/simulated/{self.project}", "simulated": True}
        self._cache, self._evictions = Cache(), 0
        self._state = State(_MODELS[0] if self.provider == "anthropic" else "local-coder")
        self._message("system", sections={"instructions": "first"}, toolsAdded=[{"name": "read"}])
        self._before_turn = self._state

    def turn(self) -> None:
        """Send a user message, and run its tool loop."""
        if sum(tokens for _, tokens in self._state.messages) > _COMPACT_AT:
            self.compact()
        self._wait(15, 150)
        self._before_turn = self._state
        self._say(self._message("user"), 30, 400)
        self._respond()
        for _ in range(self.rng.randint(0, 4)):
            self._wait(1, 20)
            self._say(self._message("toolResult"), 200, 3000)
            self._respond()

    def pause(self) -> None:
        self._wait(360, 2400)

    def warmed_pause(self) -> None:
        for _ in range(self.rng.randint(1, 3)):
            self._wait(90, 110)
            self._add("usage", kind="cache_warm", provider=self.provider, model=self._state.model, usage=self._send(1))

    def cancel(self) -> None:
        self._say(self._message("user"), 30, 400)
        self._response(self.now, dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0), "aborted")

    def rewind(self) -> None:
        self._state = self._before_turn

    def compact(self) -> None:
        self._set(messages=((self._add("compaction"), self.rng.randint(900, 1800)),), sent=None)

    def switch_model(self) -> None:
        self._set(model=_MODELS[self._state.model == _MODELS[0]])
        self._add("model_change", provider=self.provider, modelId=self._state.model)

    def add_tool(self) -> None:
        name = f"tool_{len(self.lines)}"
        self._message("system", toolsAdded=[{"name": name}])
        self._set(tools=(name, self._state.tools[1] + 300))

    def edit_system(self) -> None:
        self._set(system=(f"edit {len(self.lines)}", self._state.system[1] + 40))
        self._message("system", sections={"instructions": self._state.system[0]})

    def set_thinking(self) -> None:
        self._set(thinking="high" if self._state.thinking == "medium" else "medium")

    def rebuild_prompt(self) -> None:
        self._set(unlogged=len(self.lines))

    def evict(self) -> None:
        self._cache.expiry.clear()
        self._evictions += 1

    def _respond(self) -> None:
        state, start, differences = self._state, self.now, set()
        if state.sent:
            earlier, then, evictions = state.sent
            names = ("model", "tools", "system", "thinking", "unlogged")
            differences = {f"{name}_changed" for name in names if getattr(earlier, name) != getattr(state, name)}
            differences |= {"expired"} if start - then > _LIFETIME else set()
            differences |= {"evicted"} if evictions != self._evictions else set()
        output = self.rng.randint(60, 700)
        usage = self._send(output)
        self.now += timedelta(seconds=round(1 + output / 55, 3))
        entry = self._response(start, usage, "stop")
        self._say(entry, output, output)
        self.truth[entry] = differences

    def _send(self, output: int) -> dict[str, int]:
        state = self._state
        prompt = (state.tools, state.system, (f"{state.thinking} {state.unlogged}", 0), *state.messages)
        self._set(sent=(replace(state, sent=None), self.now, self._evictions))
        if self.provider != "anthropic":
            return {"input": sum(tokens for _, tokens in prompt), "output": output, "cacheRead": 0, "cacheWrite": 0}
        read, written = self._cache.send(state.model, prompt, self.now)
        return {"input": 3, "output": output, "cacheRead": read, "cacheWrite": written}

    def _response(self, start: datetime, usage: dict[str, int], stop: str) -> str:
        about = {"provider": self.provider, "model": self._state.model, "thinkingLevel": self._state.thinking}
        return self._message(
            "assistant", **about, timestamp=round(start.timestamp() * 1000), usage=usage, stopReason=stop
        )

    def _message(self, role: str, **message: Any) -> str:
        return self._add("message", message={"role": role, **message})

    def _add(self, entry_type: str, **entry: Any) -> str:
        entry_id = f"{self.rng.getrandbits(20):05x}{len(self.lines):03x}"
        links = {"id": entry_id, "parentId": self._state.leaf, "timestamp": self.now.isoformat()}
        self.lines.append({"type": entry_type, **links, **entry})
        self._set(leaf=entry_id)
        return entry_id

    def _say(self, entry: str, least: int, most: int) -> None:
        self._set(messages=(*self._state.messages, (entry, self.rng.randint(least, most))))

    def _wait(self, least: int, most: int) -> None:
        self.now += timedelta(seconds=self.rng.randint(least, most))

    def _set(self, **changes: Any) -> None:
        self._state = replace(self._state, **changes)


def simulate(seed: int = 0, *, days: int = 21, regression_day: int | None = 13, habits: bool = True) -> list[Agent]:
    """Run two sessions a day. An unlogged prompt rebuild hits 5% of user turns, and 40% from `regression_day` on."""
    rng, agents = random.Random(seed), []
    for day in range(days):
        for hours, project in ((0, "shop"), (5, "docs")):
            agents.append(agent := Agent(rng, START + timedelta(day, hours=hours), project))
            for _ in range(TURNS_PER_SESSION):
                for habit, chance in _HABITS.items():
                    if habits and agent.truth and rng.random() < chance:
                        getattr(agent, habit)()
                if rng.random() < (0.4 if regression_day is not None and day >= regression_day else 0.05):
                    agent.rebuild_prompt()
                agent.turn()
    if habits:  # A provider without a cache, and a last session that shows a little of everything.
        agents.append(local := Agent(rng, START + timedelta(days // 2, hours=3), "notes", "ollama"))
        agents.append(tour := Agent(rng, max(agent.now for agent in agents) + timedelta(minutes=20), "shop"))
        for step in _TOUR:
            local.turn()
            if step:
                getattr(tour, step)()
            tour.turn()
    return agents


def write(folder: str | os.PathLike[str], seed: int = 0, agents: list[Agent] | None = None) -> list[Path]:
    """Write the given sessions as Pi logs, or else those of a seed."""
    paths = []
    Path(folder).mkdir(parents=True, exist_ok=True)
    for agent in agents or simulate(seed):
        paths.append(path := Path(folder, f"{agent.id}.jsonl"))
        path.write_text("".join(f"{json.dumps(line)}\n" for line in agent.lines), encoding="utf-8")
    return paths
