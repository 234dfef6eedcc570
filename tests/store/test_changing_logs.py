"""Whatever happens to logs between two loads, the index gives what a fresh load gives."""

import os
import random
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import cachelab
from cachelab import simulate
from cachelab.store.index import checkpoints, shards

ROUNDS = 4


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    """The smaller half of the demo's logs, which has Pi, Codex, Claude Code and its subagents."""
    paths = sorted(simulate.write(tmp_path_factory.mktemp("demo")), key=lambda path: path.stat().st_size)
    return {path.name: path.read_bytes() for path in paths[: len(paths) // 2]}


class Logs:
    """Files that each hold the start of a `whole` log. A change can end in the middle of a line."""

    def __init__(self, sessions, rng):
        self.rng = rng
        self.whole = {Path("logs", name): sessions[name] for name in rng.sample(sorted(sessions), 10)}
        Path("logs").mkdir()
        for path in self.whole:
            self._grow(path)

    def _any(self):
        return self.rng.choice(sorted(Path("logs").iterdir()))

    def _end(self, whole, start, stop):
        end = self.rng.randint(start, stop)
        return end if self.rng.random() < 0.2 else max(start, whole.rfind(b"\n", 0, end) + 1)

    def _grow(self, path):
        with path.open("ab") as stream:
            whole, start = self.whole[path], stream.tell()
            stream.write(whole[start : self._end(whole, start, (start + len(whole)) // 2)])

    def grow(self):
        for path in self.rng.sample(sorted(self.whole), 7):  # One that has vanished comes back.
            self._grow(path)

    def fork(self):
        """Copy a log's requests so far under another session id. From there, the two grow apart."""
        parent = self._any()
        fork = parent.with_name(f"{self.rng.getrandbits(64):016x}.jsonl")
        whole, size = (
            self.whole[parent].replace(f'"{parent.stem}"'.encode(), f'"{fork.stem}"'.encode()),
            parent.stat().st_size,
        )
        self.whole[fork] = whole[:size] + whole[size:].replace(b'_tokens":1', b'_tokens":2').replace(
            b'"output":1', b'"output":2'
        )
        fork.write_bytes(whole[:size])

    def shrink(self):
        path = self._any()
        os.truncate(path, self._end(self.whole[path], 0, path.stat().st_size))

    def vanish(self):
        self._any().unlink()


@pytest.mark.parametrize("seed", range(3))
def test_indexed_results_equal_fresh_ones_while_logs_grow_fork_shrink_and_vanish(sessions, seed, monkeypatch):
    monkeypatch.setattr(checkpoints, "EVERY_BYTES", 2000)
    monkeypatch.setattr(checkpoints, "_LARGE_BYTES", 40_000)
    monkeypatch.setattr(shards, "_SHARDS", 4)  # So that changed and unchanged logs share them.
    rng = random.Random(seed)
    logs = Logs(sessions, rng)
    cachelab.load("logs")
    for _ in range(ROUNDS):
        for change in rng.sample([logs.grow, logs.fork, logs.shrink, logs.vanish], 4):
            change()
        indexed, fresh = cachelab.load("logs"), cachelab.load("logs", cache=False)
        for name in ("entries", "problems", "requests"):
            assert_frame_equal(getattr(indexed, name), getattr(fresh, name), check_exact=True)
    for name in ("sessions", "pieces", "findings"):  # The commands in these say whether the index was used.
        assert_frame_equal(*(getattr(each, name).drop("check", "advice", strict=False) for each in (indexed, fresh)))
    assert indexed.records["copied"].any()
