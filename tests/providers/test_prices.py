import json
from pathlib import Path

import pytest

from cachelab import CachelabError
from cachelab.providers.facts import facts
from cachelab.providers.names import alike, base_model
from cachelab.providers.prices import PriceTable
from tests.logs import PRICES


@pytest.mark.parametrize(
    ("model", "lifetime", "minimum"),
    [
        ("claude-opus-4-20250514", 300, 1024),
        ("claude-opus-4-1-20250805", 300, 1024),
        ("us.anthropic.claude-opus-4-5-20251101-v1:0", 300, 4096),
        ("claude-opus-4.7", 300, 2048),
        ("claude-opus-4-8", 300, 1024),
        ("claude-opus-5", 300, 512),
        ("claude-opus-5-5", 300, 512),
        ("claude-opus-5-9", 300, None),
        ("claude-sonnet-4-6", 300, 1024),
        ("openai/gpt-5.1-codex", 1800, None),
        ("gpt-4o", 600, None),
        ("gpt-5.6-sol", 1800, 1024),
        ("gpt-oss:120b", None, None),
        ("gemini-3-pro", None, None),
    ],
)
def test_facts_go_by_model_family_and_none_is_made_up(model, lifetime, minimum):
    assert (facts(model).lifetime, facts(model).min_tokens) == (lifetime, minimum)


def test_a_claude_model_that_is_not_listed_can_still_keep_its_cache_for_an_hour():
    assert facts("claude-opus-9").long_lifetime == 3600


def test_a_minor_version_of_zero_is_dropped_only_after_a_family_and_a_major_one():
    assert (base_model("claude-opus-4-0"), base_model("claude-2.0")) == ("claude-opus-4", "claude-2-0")


def test_names_are_alike_from_three_letters_in_four():
    assert (alike("acme", "acne"), alike("ace", "ale")) == (True, False)


def test_a_gateway_gets_the_makers_price_but_a_local_model_gets_none():
    assert PriceTable().lookup("some-gateway", "anthropic/claude-opus-4-5").priced_as == "anthropic/claude-opus-4-5"
    assert PriceTable().lookup("ollama", "deepseek-chat").rules == []


def test_an_override_replaces_only_what_it_names():
    patch = {"cost": {"input": 7}, "promptCache": {"short": 60, "minTokens": 5.0}}
    model = PriceTable({"providers": {"anthropic": {"modelOverrides": {"claude-opus-4-5": patch}}}}).lookup(
        "anthropic", "claude-opus-4-5"
    )
    assert (model.rules[0].input, model.rules[0].cache_read, model.rules[0].cache_write_1h) == (7, 0.5, None)
    assert (model.facts, model.context_window, model.price_source) == ((60, 3600, 5, "prices"), 200_000, "prices")


def test_a_file_is_read_as_pi_reads_it_and_its_secrets_are_not_kept():
    body = json.dumps(PRICES["providers"]["acme"] | {"apiKey": "!secret // command"}).replace("1000", "1000.0")
    Path("models.json").write_bytes(f'\ufeff{{ // mine\r\n"providers": {{"acme": {body},\r\n}}, }}'.encode())
    assert PriceTable("models.json").given.overrides == PriceTable(PRICES).given.overrides
    assert "secret" not in repr(PriceTable("models.json").given)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read the price file"),
        (b"{", "shape of Pi's models.json"),
        (b'{"large": {"input": 3}}', "providers"),
        (b'{"providers": {"a": {"models": [{"id": "m", "cost": {"input": -1}}]}}}', "cost.input"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_price_file_is_one_clear_error(content, message):
    if content:
        Path("models.json").write_bytes(content)
    with pytest.raises(CachelabError, match=message):
        PriceTable("models.json")
