"""What the benchmarks on simulated histories share."""

import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import cachelab
from cachelab import simulate


def load(agents):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as reader:
        return cachelab.load(simulate.write(folder, agents=agents), tz="UTC", cache=False, executor=reader)


def seeds(default):
    """Take their number from the command line."""
    return range(int(sys.argv[1]) if sys.argv[1:] else default)


def tally(name, score, seeds, **options):
    """Print the sum of the counts that `score` gives for each seed."""
    total = Counter()
    for seed in seeds:
        total.update(score(seed, **options))
    print(f"{name}, {len(seeds)} seeds:", *(f"  {key}: {count:,}" for key, count in sorted(total.items())), sep="\n")
    sys.stdout.flush()
