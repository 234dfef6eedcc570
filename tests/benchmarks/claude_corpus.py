"""Build a Claude Code corpus from masked transcripts.

    python tests/benchmarks/claude_corpus.py OUT ../shared/field --megabytes 1000

Each session is a sample under new session, line, message and request ids and on another day, so the sizes of lines
are real. Samples are drawn so that the lines have the mix of unmasked logs: 25% are the progress of hooks and shells,
and 13% are subagents' copies. Runs of x's are filled with code, since its quotes and newlines slow a decoder.
The same arguments always give the same bytes. Point `CLAUDE_CONFIG_DIR` at OUT to have other tools read it.
"""

import argparse
import gzip
import json
import random
import re
import uuid
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

IDS = re.compile(rb'("(?:uuid|parentUuid|logicalParentUuid|requestId)": ?"[^"]*|"id": ?"msg_[^"]*)')
SESSION = re.compile(rb'("sessionId": ?")[^"]*')
DAY = re.compile(rb'("timestamp": ?")(\d{4}-\d\d-\d\d)')
MIX = {"hooks and shells": 0.25, "copies": 0.13}
PROGRESS = re.compile(rb'"type": ?"(hook|bash|agent)_progress"')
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


def kinds(sample):
    """Count a sample's lines by their kind in `MIX`."""
    data = gzip.decompress(sample.read_bytes())
    found = Counter("copies" if kind == b"agent" else "hooks and shells" for kind in PROGRESS.findall(data))
    return found + Counter(other=data.count(b"\n") - found.total())


def distance(lines):
    return sum(abs(lines[kind] / lines.total() - share) for kind, share in MIX.items())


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
    counts = {sample: kinds(sample) for sample in samples}
    files, size, lines = 0, 0, Counter()
    while size < arguments.megabytes * 1e6:
        drawn = min(rng.sample(samples, 6), key=lambda sample: distance(lines + counts[sample]))
        sample, lines = MASK.sub(filled, gzip.decompress(drawn.read_bytes())), lines + counts[drawn]
        size, files = size + write_session(arguments.out, sample, files, rng), files + 1
    mix = ", ".join(f"{lines[kind] / lines.total():.0%} {kind}" for kind in MIX)
    print(f"{files:,} files, {size / 1e6:,.0f} MB, {lines.total():,} lines: {mix}")


if __name__ == "__main__":
    main()
