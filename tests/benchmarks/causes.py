"""Score the causes, and the dating of regressions, against the simulator's own record.

python -m tests.benchmarks.causes [SEEDS]
"""

from collections import Counter
from dataclasses import replace
from datetime import timedelta

from cachelab import simulate
from cachelab.simulate.agent import Habits
from cachelab.simulate.histories import Workload
from cachelab.simulate.programs import CLAUDE, CODEX, OPENCODE, PI, Policy
from tests.benchmarks.simulated import load, seeds, tally

PLANTED = 13


def workload(program, acts, *, chances=None, **options):
    """Have a user do each act before one turn in 16, so that many coincide with each other and with unlogged losses."""
    acts = dict.fromkeys(f"{acts} long_break switch_model set_thinking trim rebuild_prompt evict".split(), 0.06)
    habits = Habits(acts={"pause": 0.12} | acts, chances={"astray": 0.02} | (chances or {}), triggers={"skill": 0.5})
    return Workload(program=program, habits=habits, **{"days": range(2)} | options)


IN_CLAUDE = {"skill": 0.04, "image": 0.1, "subagent": 0.02, "slow_tool": 0.02, "no_breakpoint": 0.03}
CLAUDE_ACTS = "rewind restart upgrade switch_mode prune add_tool edit_system"
NEWEST = replace(CLAUDE, models=("claude-opus-5", "claude-opus-5-5"), minimum=512, harmless=("thinking_changed",))
EXACT_CODEX = replace(CODEX, minutes=(30, 30))
# Here, whatever a log shows and the rules blame does lose the cache.
DECIDABLE = (
    workload(CLAUDE, CLAUDE_ACTS, chances=IN_CLAUDE),
    workload(NEWEST, CLAUDE_ACTS, chances=IN_CLAUDE, policy=Policy(one_hour=("main",)), days=(2, 3)),
    workload(EXACT_CODEX, "rewind switch_mode"),
    workload(replace(EXACT_CODEX, drops_reasoning=True), "rewind", days=(2,)),
    workload(PI, "warmed_pause rewind cancel compact add_tool edit_system prune"),
    workload(replace(PI, models=CLAUDE.models, minimum=4096, tools=900, system=300), "", days=(2,), turns=(4, 4)),
    workload(OPENCODE, "compact", hours=(14.4,)),  # Its sessions run past midnight.
)
# Here a log cannot tell: the provider's lifetime varies, and a restart is harmless but can meet an unlogged loss.
UNDECIDABLE = (
    workload(CODEX, "rewind switch_mode", days=range(3)),
    workload(replace(CLAUDE, harmless=("restarted",)), CLAUDE_ACTS, chances=IN_CLAUDE),
)


def judged(agents):
    """Yield each miss's cause with the truth. Formats name entries differently, so a miss is found by its time."""
    truths = {
        (agent.id, step.time.replace(microsecond=step.time.microsecond // 1000 * 1000)): agent.truth[step.id]
        for agent in agents
        for step in agent.conversation.steps
        if step.kind == "response"
    }
    for session, time, cause in load(agents).misses["session_id", "time", "cause"].rows():
        yield cause, truths[session.partition("@")[0], time]


def score_causes(seed, workloads=DECIDABLE):
    counts = Counter()
    for cause, truth in judged([agent for each in workloads for agent in each.run(seed)]):
        counts["misses"] += 1
        if cause == "unexplained":
            counts["unexplained"] += 1
        else:
            verdict = "right" if cause in truth else "wrong"
            counts.update([verdict, f"{verdict} {cause}"])
    return counts


def score_regression(seed, regression_day):
    history = load(simulate.simulate(seed, regression_day=regression_day))
    days = history.findings.filter(topic="regression")["day"].to_list()
    planted = (simulate.START + timedelta(PLANTED)).date()
    dated = bool(days) and all(abs(day - planted).days <= 1 for day in days)
    return Counter(reported=int(bool(days)), dated_within_a_day=int(dated))


if __name__ == "__main__":
    tally("Causes", score_causes, seeds(200))
    tally("Causes that a log cannot decide", score_causes, seeds(50), workloads=UNDECIDABLE)
    tally("A planted regression", score_regression, seeds(100), regression_day=PLANTED)
    tally("No regression", score_regression, seeds(100), regression_day=None)
