"""Score the verdicts of `compare` on simulated histories whose sessions differ in miss rate and in length.

python -m tests.benchmarks.verdicts [SEEDS]
"""

import random
from collections import Counter
from datetime import timedelta

import polars as pl

from cachelab.simulate import START, Agent
from cachelab.simulate.agent import Habits
from tests.benchmarks.simulated import load, seeds, tally

SESSIONS = 30
RATES = {"before": 0.2, "same": 0.2, "fallen": 0.05}  # Each side is a project.
WEIGHT = 9  # Of the beta law that sessions draw their rates from. At a mean of 20%, nine in ten lie from 4% to 43%.


def session(rng, side, day):
    rate = rng.betavariate(WEIGHT * RATES[side], WEIGHT * (1 - RATES[side]))
    rebuilds = {"rebuild_prompt": rate}
    agent = Agent(rng, START + timedelta(day), side, habits=Habits(acts=rebuilds, chances=rebuilds))
    for _ in range(rng.randint(3, 20)):
        agent.turn()
    return agent


def score(seed):
    rng = random.Random(seed)
    history = load([session(rng, side, day) for side in RATES for day in range(SESSIONS)])
    before, *others = (pl.col("project").str.ends_with(side) for side in RATES)
    return Counter(
        f"{side}, {measure}: {verdict}"
        for side, after in zip(list(RATES)[1:], others, strict=True)
        for measure, verdict in history.compare(before, after)["measure", "verdict"].rows()
    )


if __name__ == "__main__":
    tally("Verdicts", score, seeds(200))
