"""Build a Claude Code corpus from sample transcripts, and print its true totals as JSON.

    python tests/benchmarks/claude_corpus.py OUT --megabytes 1000 SAMPLE.jsonl...

Each session is the first part of a sample under new session, line, message and request ids and on another day,
so line sizes and escapes stay those of the samples. The same arguments always give the same bytes.
Point `CLAUDE_CONFIG_DIR` at OUT to have other tools read it.
"""

import argparse
import json
import random
import re
import uuid
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

from cachelab.read.decode import objects

IDS = re.compile(rb'("(?:uuid|parentUuid|logicalParentUuid|requestId)": ?"[^"]*|"id": ?"msg_[^"]*)')
SESSION = re.compile(rb'("sessionId": ?")[^"]*')
DAY = re.compile(rb'("timestamp": ?")(\d{4}-\d\d-\d\d)')
COUNTS = {
    "input": "input_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_write": "cache_creation_input_tokens",
    "output": "output_tokens",
}


def read_sample(path):
    """Return each line with the responses on it."""
    lines = path.read_bytes().splitlines(keepends=True)
    return [(line, [found["message"] for found in objects(line) if found["type"] == "assistant"]) for line in lines]


def write_session(out, sample, rng, totals):
    lines = sample[: rng.randint(len(sample) // 4, len(sample))]
    name, shift = str(uuid.UUID(int=rng.getrandbits(128), version=4)), timedelta(rng.randrange(200))
    data = b"".join(line for line, _ in lines)
    data = SESSION.sub(rb"\g<1>" + name.encode(), IDS.sub(rb"\g<1>-%x" % totals["files"], data))
    data = DAY.sub(lambda found: found[1] + str(date.fromisoformat(found[2].decode()) - shift).encode(), data)
    path = out / "projects" / f"-src-project-{rng.randrange(40)}" / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    totals.update(files=1, lines=len(lines), bytes=len(data))
    responses = [message for _, messages in lines for message in messages if message["model"] != "<synthetic>"]
    fullest = {message["id"]: message["usage"] for message in sorted(responses, key=output)}
    for usage in fullest.values():
        for call in usage.get("iterations") or [usage]:
            totals.update({column: call[key] for column, key in COUNTS.items()}, requests=1)


def output(message):
    return message["usage"]["output_tokens"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("samples", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=float, default=1000)
    arguments = parser.parse_args()
    samples, rng, totals = [read_sample(path) for path in arguments.samples], random.Random(0), Counter()
    while totals["bytes"] < arguments.megabytes * 1e6:
        write_session(arguments.out, rng.choice(samples), rng, totals)
    print(json.dumps(totals))


if __name__ == "__main__":
    main()
