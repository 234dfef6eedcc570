"""Anthropic's usage means the same in a transcript and in a saved response."""

import pytest
from msgspec.structs import asdict

from tests.read import samples

FIELDS = "kind provider model input cache_read cache_write cache_write_1h output reasoning speed tier region "
FIELDS += "web_searches reported_cause reported_reason"
COUNTS = {"input_tokens": 3, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 900, "output_tokens": 50}


def split(short, long):
    return {"cache_creation": {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": long}}


@pytest.mark.parametrize(
    ("usage", "reason", "expected"),
    [
        ({"output_tokens_details": {"thinking_tokens": 20}}, None, {"reasoning": 20}),
        ({}, "previous_message_not_found", {"reported_reason": "previous_message_not_found"}),
        ({}, "tools_changed", {"reported_cause": "tools_changed", "reported_reason": None}),
        (split(100, 800), None, {"cache_write_1h": 800}),
        (split(900, 0), None, {"cache_write_1h": 0}),
        (split(0, 0), None, {"cache_write_1h": None}),
        ({"speed": "fast", "inference_geo": "us"}, None, {"speed": "fast", "region": "us"}),
        ({"iterations": [COUNTS | {"type": "compaction"}, COUNTS]}, None, {"kind": "compaction"}),
    ],
)
def test_both_readers_agree(tmp_path, usage, reason, expected):
    message = {"id": "msg_1", "type": "message", "model": "claude-opus-4-6", "usage": COUNTS | usage}
    message["diagnostics"] = reason and {"cache_miss_reason": {"type": reason}}
    line = {"type": "assistant", "uuid": "a", "parentUuid": None, "sessionId": "s", "message": message}
    transcript, response = (
        [{name: asdict(entry)[name] for name in FIELDS.split()} for entry in log.entries]
        for log in (samples.only_log(samples.write(tmp_path / "log.jsonl", [record])) for record in (line, message))
    )
    assert transcript == response
    assert expected.items() <= response[0].items()
