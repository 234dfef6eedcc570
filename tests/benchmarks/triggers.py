"""Score the triggers on simulated histories, where one event in seven breaks the cache.

python -m tests.benchmarks.triggers [SEEDS]
"""

from collections import Counter

from cachelab.simulate.agent import Habits
from cachelab.simulate.histories import Workload
from cachelab.simulate.programs import CLAUDE
from tests.benchmarks.simulated import load, seeds, tally

# User turns miss far more often than tool loops, which makes the events of a user message look guilty.
HABITS = Habits(
    acts={"pause": 0.05, "rebuild_prompt": 0.2},
    chances={
        "skill": 0.08,
        "tool_search": 0.05,
        "subagent": 0.01,
        "image": 0.08,
        "prompt_command": 0.08,
        "rebuild_prompt": 0.01,
    },
    triggers={"skill": 0.37},
    tool_calls=5,
)


def score(seed, sessions):
    history = load(Workload(program=CLAUDE, habits=HABITS, days=range(sessions), projects=("shop", "docs")).run(seed))
    events = Counter(event for events in history.requests["events"].to_list() for event in events)
    called = set(history.triggers["trigger"])
    return Counter(
        skills=events["skill"],
        found=int("skill" in called),
        harmless=len(events.keys() - {"skill"}),
        harmless_called=len(called - {"skill"}),
        with_a_harmless_called=int(bool(called - {"skill"})),
    )


if __name__ == "__main__":
    for sessions in (20, 5):
        tally(f"{sessions} sessions", score, seeds(200), sessions=sessions)
