"""Run the same simulated user again under a policy, and set the true saving against the one that `what_if` predicted.

python -m tests.benchmarks.savings [SEEDS]
"""

import json
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from cachelab.read.agents.claude import BUFFER
from cachelab.simulate.agent import Habits
from cachelab.simulate.histories import Workload
from cachelab.simulate.programs import CLAUDE, PI, Policy
from tests.benchmarks.simulated import load, seeds

# The simulated provider sends its own bill: dollars for a million input and output tokens.
PRICES = {"claude-opus-4-6": (5, 25), "claude-sonnet-4-6": (3, 15)}


class Outcome(NamedTuple):
    predicted: float
    true: float
    in_range: bool
    advised: bool

    @property
    def error(self):
        """How far the true change is from the predicted one, as a share of that. It is positive if more was saved."""
        return self.true / self.predicted - 1


def workload(program, pause, turns=(10, 20), result_tokens=6_000, pause_minutes=40, **options):
    """Some pauses meet a second cause, which no policy cures, and some outlast every policy."""
    acts = {"pause": pause, "long_break": 0.01, "rewind": 0.01, "rebuild_prompt": 0.08}
    chances = {"subagent": 0.02, "slow_tool": pause / 20} if program.name == "claude" else {}
    habits = Habits(acts=acts, chances=chances, result_tokens=result_tokens, pause_minutes=pause_minutes)
    return Workload(program=program, habits=habits, turns=turns, **{"days": range(40)} | options)


def long_sessions(turns, result_tokens, pause=0.05, **options):
    """The user compacts by hand now and then, which shows what a compaction leaves."""
    plain = workload(replace(CLAUDE, compact_at=950_000), pause, turns, result_tokens, days=range(20), **options)
    return replace(plain, habits=replace(plain.habits, acts={**plain.habits.acts, "compact": 0.01}))


# By policy: what the user does, and the settings that follow the advice for the main conversation.
CASES = {
    "retention_1h": (workload(CLAUDE, 0.25), Policy(one_hour=("main",))),
    "retention_5m": (workload(CLAUDE, 0.01, policy=Policy(one_hour=("main",))), Policy()),
    "keep_warm": (workload(PI, 0.35, pause_minutes=15), Policy(keep_warm=True)),
    "compact_100k": (long_sessions((20, 35), 6_000), Policy(compact_at=100_000)),
    "compact_200k": (long_sessions((25, 45), 10_000), Policy(compact_at=200_000)),
    "compact_400k": (long_sessions((40, 60), 14_000), Policy(compact_at=400_000)),
}

# Users whose plan has both retention and compaction.
PLANS = {
    "one hour and compaction": long_sessions((20, 35), 6_000, pause=0.4),
    "five minutes and compaction": long_sessions((20, 35), 6_000, pause=0.002, policy=Policy(one_hour=("main",))),
}


def bill(agents):
    """Price every call of the main conversations, also those that their logs leave out."""
    total = 0
    for call in (call for agent in agents if not agent.conversation.parent for call in agent.conversation.calls):
        input_price, output_price = PRICES[call.model]
        prompt = call.input + 0.1 * call.read + (2 if call.one_hour else 1.25) * call.write
        total += prompt * input_price + call.output * output_price
    return total / 1e6


def outcome(seed, name):
    recorded, policy = CASES[name]
    agents = recorded.run(seed)
    history = load(agents)
    row = history.what_if(by="role").filter(role="main", policy=name).row(0, named=True)
    true = bill(replace(recorded, policy=policy).run(seed)) - bill(agents)
    in_range = row["change_low"] - 0.01 <= true <= row["change_high"] + 0.01
    return Outcome(row["change"], true, in_range, name in history.findings["subject"])


def planned(seed, name):
    """Follow all of the main conversations' plan. Return its findings' number, and how far the truth is from it."""
    recorded = PLANS[name]
    agents = recorded.run(seed)
    row = load(agents).filter(role="main").plan.row(0, named=True)
    settings = json.loads(row["snippet"])
    hours = {"1h": ("main",), "5m": (), None: recorded.policy.one_hour}[settings.get("promptCacheTtl")]
    policy = Policy(one_hour=hours, compact_at=settings["autoCompactWindow"] - BUFFER)
    return len(settings), (bill(agents) - bill(replace(recorded, policy=policy).run(seed))) / row["saving"] - 1


if __name__ == "__main__":
    for name in PLANS:
        sizes, errors = zip(*(planned(seed, name) for seed in seeds(50)), strict=True)
        print(
            f"{name}, {len(errors)} seeds: both advised in {sizes.count(2)}, "
            f"within 15% in {sum(abs(error) <= 0.15 for error in errors)}, "
            f"errors {min(errors):+.1%} to {max(errors):+.1%}, median {median(errors):+.1%}",
            flush=True,
        )
    for name in CASES:
        outcomes = [outcome(seed, name) for seed in seeds(50)]
        errors = [each.error for each in outcomes]
        print(
            f"{name}, {len(outcomes)} seeds: advised in {sum(each.advised for each in outcomes)}, "
            f"median prediction {median(each.predicted for each in outcomes):.2f}, "
            f"within 15% in {sum(abs(error) <= 0.15 for error in errors)}, "
            f"in the range in {sum(each.in_range for each in outcomes)}, "
            f"errors {min(errors):+.1%} to {max(errors):+.1%}, median {median(errors):+.1%}",
            flush=True,
        )
