"""Archives and tap files hold these keys, so they must not change with a class's name or fields."""

import pytest

from cachelab.model.log import Section, prefix_key
from tests.read import formats, samples


def log_of(format, folder):
    (folder / "log.jsonl").write_bytes(formats.text(format))
    return samples.only_log(folder / "log.jsonl")


def test_codexs_replay_keys(tmp_path):
    keys = [entry.replay_key for entry in log_of("codex", tmp_path).entries if entry.kind]
    assert keys == ["2c754fedfd181e8d", "e5371ea1c092b74a", "6d064474dad00d00", "753a66849a2cc951"]


@pytest.mark.parametrize(
    ("format", "keys"), [("pi", ["2a969e551e10f8ce", "0d0cb73d29de73e8"]), ("kimi-code", ["e1a8cee31a8aab44"])]
)
def test_the_keys_of_prefixes(tmp_path, format, keys):
    assert list(log_of(format, tmp_path).prefixes) == keys


def test_the_taps_key_of_a_prefix():
    assert prefix_key([Section("system", None, "ab", 5), Section("tools", "it's", "cd", 7)]) == "6851e2a3dc9fe93c"
