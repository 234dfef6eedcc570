"""Build a Claude Code corpus from masked transcripts.

    python tests/benchmarks/claude_corpus.py OUT ../shared/field --megabytes 1000

Each session is a sample under new session, line, message and request ids and on another day, so the mix of line
sizes is the real one. Runs of x's are filled with code, since its quotes and newlines slow a decoder.
The same arguments always give the same bytes. Point `CLAUDE_CONFIG_DIR` at OUT to have other tools read it.
"""

import argparse
import gzip
import json
import random
import re
import uuid
from datetime import date, timedelta
from pathlib import Path

IDS = re.compile(rb'("(?:uuid|parentUuid|logicalParentUuid|requestId)": ?"[^"]*|"id": ?"msg_[^"]*)')
SESSION = re.compile(rb'("sessionId": ?")[^"]*')
DAY = re.compile(rb'("timestamp": ?")(\d{4}-\d\d-\d\d)')
MASK = re.compile(rb"x{48,}")
CODE = [
    json.dumps(line + "\n")[1:-1].encode()
    for line in (
        "def price(order, rate):",
        '    if order["status"] != "paid":',
        '        raise ValueError(f"Order {order.id} is not paid yet")',
        "    # Taxes are added last, so that a discount lowers them too.",
        "    return sum(item.count * item.price for item in order.items) * rate",
        "",
    )
]
BLOCK = b"".join(CODE)


def filled(mask):
    """Return as many bytes of whole lines of code, so that no escape is cut in two."""
    blocks, rest = divmod(len(mask[0]), len(BLOCK))
    text = b""
    for line in CODE:
        if len(text + line) <= rest:
            text += line
    return BLOCK * blocks + text.ljust(rest)


def write_session(out, sample, number, rng):
    name, shift = str(uuid.UUID(int=rng.getrandbits(128), version=4)), timedelta(rng.randrange(200))
    data = SESSION.sub(rb"\g<1>" + name.encode(), IDS.sub(rb"\g<1>-%x" % number, sample))
    data = DAY.sub(lambda found: found[1] + str(date.fromisoformat(found[2].decode()) - shift).encode(), data)
    path = out / "projects" / f"-src-project-{rng.randrange(40)}" / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_bytes(data)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("samples", type=Path, help="a folder with */claude/*.jsonl.gz")
    parser.add_argument("--megabytes", type=float, default=1000)
    arguments = parser.parse_args()
    samples, rng = sorted(arguments.samples.glob("*/claude/*.jsonl.gz")), random.Random(0)
    files = size = 0
    while size < arguments.megabytes * 1e6:
        sample = MASK.sub(filled, gzip.decompress(rng.choice(samples).read_bytes()))
        size, files = size + write_session(arguments.out, sample, files, rng), files + 1
    print(f"{files:,} files, {size / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
