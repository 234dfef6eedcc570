"""Score the causes and the dating of regressions against the simulator's own record.

python tests/benchmarks/causes.py [SEEDS]
"""

import sys
import tempfile
from collections import Counter
from datetime import timedelta

import cachelab
from cachelab import simulate

PLANTED = 13
UNLOGGED = {"unlogged_changed", "evicted"}


def score(seed, habits, regression_day):
    agents = simulate.simulate(seed, habits=habits, regression_day=regression_day)
    with tempfile.TemporaryDirectory() as folder:
        history = cachelab.load(simulate.write(folder, agents=agents), tz="UTC", cache=False)
    truth = {(agent.id, entry): causes for agent in agents for entry, causes in agent.truth.items()}
    misses = history.misses.select("session_id", "entry_id", "cause").rows()
    days = history.findings.filter(topic="regression")["day"].to_list()
    planted = (simulate.START + timedelta(PLANTED)).date()
    return Counter(
        misses=len(misses),
        wrong_causes=sum(
            cause not in (truth[session, entry] - UNLOGGED or {"unexplained"}) for session, entry, cause in misses
        ),
        with_a_regression=bool(days),
        dated_within_a_day=bool(days) and all(abs(day - planted).days <= 1 for day in days),
    )


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
    for habits in (False, True):
        for regression_day in (PLANTED, None):
            total = Counter()
            for seed in seeds:
                total.update(score(seed, habits, regression_day))
            print(f"{len(seeds)} simulated histories, {habits=}, {regression_day=}: {dict(total)}", flush=True)
