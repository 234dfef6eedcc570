"""Weeks of sessions: the demo's, and a plain history with a planted regression."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import product

from cachelab.simulate import kits
from cachelab.simulate.agent import START, Agent, Habits
from cachelab.simulate.programs import CLAUDE, CODEX, LOCAL, PI, Policy, Program


@dataclass(frozen=True, kw_only=True)
class Workload:
    """When and how one agent is used.

    Attributes:
        days: The days with sessions, counted from `START`.
        hours: When each of a day's sessions begins, counted from the hour of `START`.
        projects: The sessions take them in turn.
        branches: Git branches, which they take in turn too.
        turns: The fewest and the most user messages in a session.
    """

    program: Program
    habits: Habits = field(default_factory=Habits)
    policy: Policy = field(default_factory=Policy)
    days: Sequence[int]
    hours: Sequence[float] = (0,)
    projects: Sequence[str] = ("shop",)
    branches: Sequence[str] = ("main",)
    turns: tuple[int, int] = (15, 15)

    def run(self, seed: int) -> list[Agent]:
        """Return the sessions with their subagents. With one seed, the user does the same under every policy."""
        agents = []
        for number, (day, hour) in enumerate(product(self.days, self.hours)):
            rng = random.Random(f"{seed} {self.program.name} {day} {hour}")
            start = START + timedelta(days=day, hours=hour, seconds=rng.randint(0, 1800))
            project = self.projects[number % len(self.projects)]
            agent = Agent(rng, start, project, program=self.program, habits=self.habits, policy=self.policy)
            agent.conversation.change(git_branch=self.branches[number % len(self.branches)])
            for _ in range(rng.randint(*self.turns)):
                agent.turn()
            agent.long_break()  # The agent stays open, which matters if it keeps its cache warm.
            agents += [agent, *agent.subagents]
        return agents


def _with_acts(workload: Workload, **acts: float) -> Workload:
    return replace(workload, habits=replace(workload.habits, acts={**workload.habits.acts, **acts}))


# Long sessions with many pauses, on five-minute retention. Skills break the cache, and the other events do not.
_CLAUDE = Workload(
    program=CLAUDE,
    habits=Habits(
        acts={"pause": 0.35, "long_break": 0.01, "rewind": 0.015, "restart": 0.01, "switch_model": 0.005},
        chances={
            "image": 0.06,
            "prompt_command": 0.06,
            "skill": 0.035,
            "tool_search": 0.03,
            "subagent": 0.015,
            "parallel": 0.15,
            "slow_tool": 0.008,
        },
        triggers={"skill": 0.7},
        tool_calls=5,
        kit=kits.CLAUDE,
    ),
    days=range(7),
    projects=("shop", "billing", "shop"),
    branches=("checkout-redesign", "invoice-export", "main"),
    turns=(10, 18),
)
# In the second week, an MCP server's definitions make the first prompt larger, and the user starts to lead teammates.
_CLAUDE_LATER = replace(
    _CLAUDE,
    program=replace(CLAUDE, tools=CLAUDE.tools + 11_000),
    habits=replace(_CLAUDE.habits, acts={"hear_teammates": 0.4, **_CLAUDE.habits.acts}, kit=kits.CLAUDE_WITH_MCP),
    days=range(7, 13),
)
_CODEX = Workload(
    program=CODEX,
    habits=Habits(
        acts={"pause": 0.08, "long_break": 0.03, "switch_mode": 0.04, "set_thinking": 0.02},
        chances={"astray": 0.015, "parallel": 0.3},
        kit=kits.CODEX,
    ),
    days=range(1, 21, 3),
    hours=(5,),
    projects=("billing", "shop"),
    branches=("invoice-export", "search-filters"),
    turns=(8, 14),
)
_PI = Workload(
    program=PI,
    habits=Habits(
        acts={"pause": 0.5, "cancel": 0.02, "add_tool": 0.015, "edit_system": 0.015},
        kit=kits.PI,
        pause_minutes=15,
    ),
    days=range(10),
    hours=(6,),
    projects=("docs",),
    turns=(6, 10),
)
_DEMO = (
    _CLAUDE,
    _CLAUDE_LATER,
    # An update of Claude Code breaks the cache in tool loops.
    replace(
        _CLAUDE_LATER,
        program=replace(_CLAUDE_LATER.program, version="2.1.112"),
        habits=replace(_CLAUDE_LATER.habits, chances={**_CLAUDE.habits.chances, "rebuild_prompt": 0.25}),
        days=range(13, 21),
        projects=("shop",),
        branches=("checkout-redesign", "search-filters"),
    ),
    _CODEX,
    _PI,
    # Pi's user turns on cache warming.
    replace(_PI, policy=Policy(keep_warm=True), days=range(10, 20)),
)
# What comes before each turn of the latest session, which shows a little of everything.
_TOUR = ("", "add_tool", "rewind", "warmed_pause", "cancel", "switch_model", "", "compact", "", "pause", "", "")
_PLAIN_ACTS = {"pause": 0.06, "warmed_pause": 0.015, "cancel": 0.015, "rewind": 0.01, "evict": 0.005}
_PLAIN_ACTS |= dict.fromkeys(("switch_model", "add_tool", "edit_system", "set_thinking"), 0.008)


def demo(seed: int) -> list[Agent]:
    """Return the demo's sessions: three weeks of one developer's work with three agents."""
    return [agent for workload in _DEMO for agent in workload.run(seed)] + _oddities(seed, days=21)


def simulate(seed: int = 0, *, days: int = 21, regression_day: int | None = 13, habits: bool = True) -> list[Agent]:
    """Run two Pi sessions a day, in which a prompt is sometimes rebuilt for a reason that no log shows.

    Args:
        seed: The same seed gives the same sessions.
        days: How many days, from `START` on.
        regression_day: Rebuilds hit 5% of user turns before this day, counted from 0, and 40% from it on.
        habits: Whether the user also pauses, rewinds and changes settings. It adds two short sessions too.

    >>> len(simulate(days=3, habits=False))
    6
    """
    usual = Habits(acts=_PLAIN_ACTS if habits else {})
    agents = []
    for day in range(days):
        workload = Workload(program=PI, habits=usual, days=(day,), hours=(0, 5), projects=("shop", "docs"))
        regressed = regression_day is not None and day >= regression_day
        agents += _with_acts(workload, rebuild_prompt=0.4 if regressed else 0.05).run(seed)
    return agents + _oddities(seed, days) if habits else agents


def _oddities(seed: int, days: int) -> list[Agent]:
    """Run a local model, which has no cache and no price, and then the tour as the latest session."""
    local = Workload(program=LOCAL, days=(days // 2,), hours=(3,), projects=("notes",), turns=(8, 8))
    tour = Agent(random.Random(seed), START + timedelta(days=days - 1, hours=10), "shop")
    for acts in _TOUR:
        tour.turn(*acts.split())
    return [*local.run(seed), tour]
