from datetime import UTC, datetime

import polars as pl
import pytest

import cachelab
from cachelab.model.log import Entry, Log
from tests.logs import COST, chain, load, of_logs


def test_a_history_names_its_agents_and_says_once_that_dollars_are_list_prices():
    assert repr(chain((0, 0, 2000), (0, 2000, 0), (0, 0, 2000)).load()).splitlines() == [
        "1 session from Pi",
        "  Hit rate: 33.33% over 3 requests",
        "  Cost at list prices: $5.20",
        "  Misses: 1, costing $2.30",
        "  Saved by the cache, net of the premium for writes: $0.80",
    ]


def test_a_period_and_a_filter_are_stated():
    logs = chain((10, 0, 0), (20, 0, 0)), chain((10, 0, 0), name="old", start=datetime(2026, 1, 1, tzinfo=UTC))
    history = load(*logs, since="2026-03-01", until="2026-03-02", tz="Europe/Paris").filter(input=10)
    stated = "only requests since 2026-03-01 00:00:00 CET, before 2026-03-03 00:00:00 CET, where input = 10"
    assert repr(history).startswith(f"1 of 2 sessions from Pi\n  Selected: {stated}\n")
    assert stated in repr(history.session())
    assert "Cost of the whole session, on all branches: $0.03" in repr(history.session())


def test_one_simulated_session_does_not_label_the_others():
    logs = [
        Log("claude", name, simulated=name == "made-up", entries=[Entry(1, name, None, "assistant", kind="assistant")])
        for name in ("made-up", "real")
    ]
    history = of_logs(logs)
    assert repr(history).startswith("2 sessions (1 of them simulated) from Claude Code\n")
    assert "simulated" not in repr(history.filter(session_id="real"))
    assert repr(history.session("real")).startswith("Session real (Claude Code)\n")


def test_prices_that_had_no_effect_are_shown_and_not_blamed_on_the_logs():
    text = repr(chain((10, 0, 0)).load(prices={"providers": {"Acme": {"models": [{"id": "large", "cost": COST}]}}}))
    assert "The prices for 'large' of 'Acme' match no request" in text
    assert "Problems in the logs" not in text


def test_own_rows_are_no_lower_bound_and_take_no_bad_agent():
    usage = {"model": "claude-sonnet-4-5", "input": 5, "cache_read": 0, "cache_write": 2000, "output": 1}
    rows = pl.DataFrame({"session_id": "a", "time": datetime(2026, 3, 1, tzinfo=UTC), **usage})
    assert "leaves out" not in repr(cachelab.load(rows))
    with pytest.raises(cachelab.CachelabError, match="Unknown agent 'cluade'"):
        cachelab.load(rows, agent="cluade")
