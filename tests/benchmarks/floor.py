"""Do only what no run can avoid: import the libraries, and on a first run decode each line on every core.

python tests/benchmarks/floor.py stats | report | first AGENT CORPUS
"""

import gc
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import msgspec


def libraries(*more):
    sys.modules["rfc3987_syntax"] = None  # As the command line does.
    for name in ("cyclopts", "polars", "pandera.polars", *more):
        import_module(name)


def decode(agent, file):
    """Decode the fields that the reader takes, but not the texts that it measures."""
    fast = msgspec.json.Decoder(import_module(f"cachelab.read.agents.{agent}.lines").Line).decode
    with file.open("rb", 1 << 18) as stream:
        for line in stream:
            with suppress(msgspec.MsgspecError):
                fast(line)


if __name__ == "__main__":
    gc.disable()
    match sys.argv[1:]:
        case ["stats"]:
            libraries()
        case ["report"]:
            libraries("altair", "jinja2", "vl_convert")
        case ["first", agent, corpus]:
            with ProcessPoolExecutor() as pool:
                done = pool.map(partial(decode, agent), Path(corpus).rglob("*.jsonl"), chunksize=50)
                libraries()
                list(done)
        case _:
            raise SystemExit(__doc__)
    os._exit(0)
