"""Score cachelab, prefixguard and promptcachelint against llama.cpp's server, on the edits of `tests/real/edits.py`.

    pip install prefixguard==0.2.1 promptcachelint==0.1.0
    python -m tests.benchmarks.breaks SHARED [--seeds 20] [--first 0] [--edits]

`llama-server` must be on the path, and SHARED must hold `tools/tiny_model.py`. The other two tools get the bodies that
were sent, through their documented calls and with their defaults. They get no usage, since they take a token for four
characters and this server takes it for a byte. A name for each conversation is given to prefixguard, which needs one.
promptcachelint runs with names and without, and cachelab without.
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from importlib.metadata import version
from pathlib import Path

import prefixguard
import promptcachelint

from tests.real import agreement, llama, sdks
from tests.real.prompts import APIS

SMALL = 512  # On OpenAI's APIs, promptcachelint lets a loss of under 128 tokens, or so many characters, pass by design.
OUTCOMES = ("found", "part", "offset", "small", "missed", "false")


def conversations(steps):
    """Name each request's conversation, as a program would."""
    number = 0
    for step in steps:
        number += step.opens
        yield str(number)


def part_of(body, path):
    """Return a tool's path as a part, with leading system messages counted as the system prompt."""
    level, index = re.match(r"(\w+)(?:\[(\d+)\])?", path).groups("0")
    if level == "tools":
        return f"tools[{index}]"
    if level in ("system", "instructions"):
        return "system"
    items = body.get("messages") or body["input"]
    if int(index) < len(items) and items[int(index)].get("role") in ("system", "developer"):
        return "system"
    return f"messages[{index}]"


def guarded(steps):
    """Yield prefixguard's part and offset for each step, or None. A new question is compared without its messages."""
    guard, head_guard = prefixguard.PrefixGuard(), prefixguard.PrefixGuard()
    for step, name in zip(steps, conversations(steps), strict=True):
        body = step.body
        items = body.get("messages") or body["input"]
        given = {"system": body.get("system") or body.get("instructions"), "tools": body.get("tools")}
        whole = guard.observe(items, **given, session=name)
        leading = [item for item in items if item.get("role") in ("system", "developer")]
        head = head_guard.observe(leading, **given, session=step.case)
        report = head if step.opens else whole
        yield (part_of(body, report.divergence_block), None) if report.broken else None


def linted(api, steps, names):
    recorder = promptcachelint.Recorder()
    provider = "anthropic" if api == "messages" else "openai"
    records = [
        recorder.record(provider, step.body, session_id=name, at=float(second))
        for second, (step, name) in enumerate(zip(steps, names, strict=True))
    ]
    report = promptcachelint.analyze(records)
    diffs = {request.record.id: request.diff for session in report.sessions for request in session.requests}
    for step, record in zip(steps, records, strict=True):
        diff = diffs[record.id]
        yield (part_of(step.body, diff.path), diff.offset) if diff and diff.broken else None


def outcomes(step, said):
    """Name what a tool got right and wrong about one request."""
    if not step.stop:
        return ["false"] if said else []
    if not said:
        return ["missed", "small"] if step.lost < SMALL else ["missed"]
    # prefixguard takes a system prompt as one block, so any block of it will do.
    is_part = said[0] == step.stop.part or all(part.startswith("system") for part in (said[0], step.stop.part))
    return ["found"] + ["part"] * is_part + ["offset"] * (is_part and has_offset(step) and said[1] == step.stop.offset)


def has_offset(step):
    """Only in the text of a system prompt do the tools count an offset in the same way."""
    return bool(step.stop) and step.in_place and step.stop.part.startswith("system")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--edits", action="store_true", help="list the edits on which each tool errs")
    args = parser.parse_args()

    totals, scores, errors = Counter(), defaultdict(Counter), defaultdict(Counter)
    with (
        tempfile.TemporaryDirectory() as folder,
        llama.serve(args.shared, Path(folder)) as server,
        sdks.connect(server.url) as send,
    ):
        for seed in range(args.first, args.first + args.seeds):
            for api in APIS:
                found = agreement.record(server, send, api, seed, Path(folder) / f"{api}-{seed}.jsonl")
                steps = [told.step for told in found]
                for check in agreement.CHECKS:
                    for fault in agreement.faults(check, found):
                        totals[f"cachelab's disagreements on {check}"] += 1
                        print(fault, flush=True)
                tools = {
                    "cachelab": [told.broken and (told.broken["part"], told.broken["offset"]) for told in found],
                    "prefixguard": guarded(steps),
                    "promptcachelint, named": linted(api, steps, conversations(steps)),
                    "promptcachelint, unnamed": linted(api, steps, [None] * len(steps)),
                }
                for tool, sayings in tools.items():
                    for step, said in zip(steps, sayings, strict=True):
                        for outcome in outcomes(step, said):
                            scores[tool, "new question" if step.opens else "conversation"][outcome] += 1
                            if outcome in ("missed", "false"):
                                errors[tool][outcome, api, step.edit] += 1
                for step in steps:
                    kind = "new question" if step.opens else "conversation"
                    totals[f"{kind}: {'losses' if step.stop else 'requests without a loss'}"] += 1
                    totals[f"{kind}: losses in a system prompt's text"] += has_offset(step)
                totals["misses"] += sum(bool(told.miss) for told in found)

    print(", ".join(f"{name} {version(name)}" for name in ("prefixguard", "promptcachelint", "anthropic", "openai")))
    for name, count in sorted(totals.items()):
        print(f"{count:>7,} {name}")
    print(f"{'':40}", *(f"{outcome:>7}" for outcome in OUTCOMES))
    for key, score in sorted(scores.items(), key=lambda item: item[0][::-1]):
        print(f"{': '.join(key[::-1]):40}", *(f"{score[outcome]:>7,}" for outcome in OUTCOMES))
    for tool, counts in errors.items() if args.edits else ():
        for key, count in sorted(counts.items()):
            print(f"{count:>7,}", tool, *key, sep="  ")


if __name__ == "__main__":
    main()
