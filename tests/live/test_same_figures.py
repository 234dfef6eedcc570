"""The status works without Polars, and must agree with the frames."""

import time
from datetime import timedelta

import pytest
from msgspec.structs import replace

import cachelab
from cachelab.live.status import status_of
from cachelab.model.log import Entry, Log
from cachelab.providers.prices import PriceTable
from cachelab.read.files import read_file
from tests.logs import of_logs
from tests.read import formats


@pytest.mark.parametrize("format", formats.JSON)
def test_the_sums_and_each_turns_rate(tmp_path, format):
    (path := tmp_path / "log").write_bytes(formats.text(format))
    log = read_file(str(path)).logs[0]
    status, history = status_of(log, PriceTable()), of_logs([log]).filter(kind="assistant")
    summed, whole = history.summary([]).row(0, named=True), status.whole_session
    assert (whole.input, whole.cache_read, whole.cache_write) == (
        summed["input"],
        summed["cache_read"],
        summed["cache_write"],
    )
    # Zeros before a provider's first cache activity are unknown in the frames, and a miss on the line.
    assert whole.hit_rate == pytest.approx(summed["hit_rate"] or 100 * summed["cache_read"] / summed["prompt_tokens"])
    assert [turn.hit_rate or 0 for turn in status.turns] == pytest.approx(
        history.requests["hit_rate"].fill_null(0).to_list()
    )


@pytest.mark.parametrize("tokens", [50_000, 300_000])
@pytest.mark.parametrize(
    ("model", "more"),
    [
        ("claude-sonnet-4-5", {"cache_write_1h": 0}),
        ("claude-sonnet-4-5", {"cache_write_1h": "all"}),
        ("claude-opus-4-6", {"cache_write_1h": "all", "speed": "fast"}),
        ("claude-opus-4-6", {"region": "us"}),
        ("claude-opus-4-6", {"tier": "batch"}),
        ("gpt-5.4", {"cache_write": 0, "cache_read": "all"}),
        ("gpt-5.4", {"cache_write": 0, "cache_read": "all", "tier": "flex"}),
        ("gpt-5.6-sol", {}),
        ("gemini-2.5-pro", {"cache_write": 0, "cache_read": "all"}),
    ],
)
def test_the_outlook_is_what_the_next_request_then_costs_and_lasts(model, more, tokens):
    now = round(time.time() * 1000)
    counts = {"input": 0, "cache_read": 0, "cache_write": tokens, "output": 0}
    counts |= {name: tokens if value == "all" else value for name, value in more.items()}
    last = Entry(1, "a", None, "assistant", now, "assistant", start=now, model=model, **counts)
    outlook = status_of(Log("claude", "s", entries=[last]), PriceTable()).outlook

    following = replace(last, line=2, entry_id="b", parent_id="a", time=now + 1, start=now + 1)
    warm = replace(following, cache_read=tokens, cache_write=0, cache_write_1h=0)
    cold = following if last.cache_write else replace(following, input=tokens, cache_read=0)
    if_warm, if_cold = (of_logs([Log("claude", "s", entries=[last, each])]) for each in (warm, cold))
    assert outlook.warm_cost == pytest.approx(if_warm.requests["cost"][1])
    assert outlook.cold_cost == pytest.approx(if_cold.requests["cost"][1])
    assert outlook.cold_cost > outlook.warm_cost
    lifetime = if_cold.misses["baseline_lifetime"].item()
    assert lifetime == (outlook.lifetime and timedelta(seconds=outlook.lifetime))


def test_the_context_window():
    session = cachelab.demo().session()
    model = session.status().model
    assert session.status().context_window == cachelab.demo().models.filter(model=model)["context_window"][0]
