"""Measure what recording adds to a call, and the memory that it takes. The requests are simulated.

    python -m tests.benchmarks.recorder

Each figure of time is the median process time of a POST through httpx2 to a mock transport, less that of the same POST
outside a recording. Each figure of memory is the growth of the peak of a fresh process.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext

import httpx2

import cachelab
from tests.programs import Provider

URL = "http://provider.invalid/v1/messages"
CALLS = 200
SIZE = 100_000
CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices("etaoinshrdlu", k=CHANCE.randint(2, 9))) for _ in range(5000)]


def prose(chars):
    sentences = (" ".join(CHANCE.choices(WORDS, k=12)).capitalize() + "." for _ in range(chars // 60 + 1))
    return " ".join(sentences)[:chars]


def request(system, turns, tools=(), stream=False):
    messages = [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(turns)]
    blocks = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
    body = {"model": "claude-opus-5", "tools": list(tools), "system": blocks, "messages": messages, "stream": stream}
    return json.dumps(body | {"cache_control": {"type": "ephemeral"}}).encode()


def tool(number):
    fields = {word: {"type": "string", "description": prose(60)} for word in CHANCE.sample(WORDS, 5)}
    return {
        "name": f"tool_{number}",
        "description": prose(400),
        "input_schema": {"type": "object", "properties": fields},
    }


def client(reply="Done.", stream=False):
    _, headers, chunks = Provider(reply).answer("/v1/messages", request("", [], stream=stream))
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, headers=headers, content=iter(chunks)))
    return httpx2.Client(transport=transport)


def added(bodies, sender, url=URL):
    """Return the milliseconds that recording adds to each call."""
    medians = []
    for block in (nullcontext(), cachelab.record()):
        times = []
        with block as recording:
            for body in bodies:
                start = time.process_time()
                sender.post(url, content=body)
                times.append(time.process_time() - start)
        medians.append(statistics.median(times))
    assert (recording._recorder.calls, recording._recorder.missed) == (len(bodies) * (url == URL), [])
    return 1000 * (medians[1] - medians[0])


def overhead():
    text, tools = prose(SIZE), [tool(number) for number in range(100)]
    turns = [prose(470) for _ in range(200 + CALLS)]
    asked = [request(text, [f"Question {number}"]) for number in range(CALLS)]
    cases = {
        "One long system prompt": asked,
        "One long message, new each time": [request("Be brief.", [prose(SIZE)]) for _ in range(CALLS)],
        "200 messages, growing": [request("Be brief.", turns[: 181 + 2 * number]) for number in range(20)],
        "200 messages, the oldest dropped": [request("Be brief.", turns[2 * n : 2 * n + 201]) for n in range(99)],
        "100 tools": [request("Be brief.", [f"Question {number}"], tools) for number in range(CALLS)],
        "A system prompt with a new time": [
            request(f"It is 10:{n // 60:02}:{n % 60:02}. {text}", ["Hi"]) for n in range(CALLS)
        ],
        "A system prompt that is all new": [request(prose(SIZE), ["Hi"]) for _ in range(CALLS)],
    }
    for name, bodies in cases.items():
        print(f"{name:<42}{added(bodies, client()):6.2f} ms for {len(bodies[len(bodies) // 2]) / 1000:.0f} KB")
    print(f"{'The first, answered in 500 chunks':<42}{added(asked, client('word ' * 495, stream=True)):6.2f} ms")
    print(f"{'Other traffic':<42}{added(asked, client(), 'http://provider.invalid/v1/embeddings'):6.2f} ms")


def interleave(conversations, rounds):
    """Each conversation has a shared system prompt of 10 KB, and grows by 8 KB in each round."""
    sender, system, text = client(), prose(10_000), prose(8000)
    with cachelab.record() as recording:
        for turn in range(rounds):
            for number in range(conversations):
                turns = [f"{number} {step} {text}" if step % 2 == 0 else "Done." for step in range(2 * turn + 1)]
                sender.post(URL, content=request(system, turns))
    return f"{recording}, {recording._recorder.compared:,} compared"


def long_stream(megabytes):
    chunks = Provider("x" * 1000).answer("/v1/messages", request("", [], stream=True)).chunks
    events = (chunks[2] for _ in range(1000 * megabytes))
    sender = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200, content=events)))
    with cachelab.record(), sender.stream("POST", URL, content=request("", ["Hi"], stream=True)) as response:
        return f"{sum(map(len, response.iter_bytes())) / 1e6:.0f} MB passed"


MEMORY = {
    "1,000 conversations of 10 turns": lambda: interleave(1000, 10),
    "20,000 conversations of 1 turn": lambda: interleave(20_000, 1),
    "40,000 conversations of 1 turn": lambda: interleave(40_000, 1),
    "A long stream": lambda: long_stream(200),
}


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["CACHELAB_DATA_DIR"]:
        match sys.argv[1:]:
            case ["time"]:
                overhead()
            case [name]:
                interleave(1, 1)
                before, result = peak(), MEMORY[name]()
                print(f"{name:<42}{peak() - before:6.0f} MB: {result}")
            case _:
                for name in ("time", *MEMORY):
                    subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)
