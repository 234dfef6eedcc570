import json
from pathlib import Path

import pytest

from cachelab import CachelabError
from cachelab.providers.facts import facts, traits
from cachelab.providers.names import alike, base_model
from cachelab.providers.prices import PriceTable
from tests.logs import PRICES, PiLog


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
        ("gpt-4.1-fast", 1800, None),
        ("claude-sonnet-5-6", 300, None),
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


@pytest.mark.parametrize(
    ("model", "takes"),
    [
        ("claude-sonnet-5", False),
        ("claude-sonnet-5-20260630", False),
        ("claude-sonnet-5-5", True),
        ("claude-sonnet-5-6", True),
        ("anthropic/claude-sonnet-5.6", True),
        ("claude-5.6-sonnet", True),
        ("claude-opus-5-6", True),
        ("claude-haiku-4-5", False),
    ],
)
def test_newer_claude_models_take_changes_in_mid_conversation(model, takes):
    found = traits(model)
    assert (found.takes_effort, found.takes_tools, found.takes_system, found.caches) == (takes, takes, takes, True)


@pytest.mark.parametrize(
    ("spellings", "model", "seller"),
    [
        ("x_ai xai xai.chat xai.responses X-AI", "grok-4", "x-ai"),
        ("xai", "xai/grok-4", "x-ai"),
        ("mistral_ai mistralai mistral.chat codestral", "codestral-latest", "mistral"),
        ("kimi kimi-coding moonshot moonshotai.chat", "kimi-k2.5", "moonshotai"),
        ("gcp.gen_ai gcp.vertex_ai vertex_ai_beta gemini google.generative-ai", "gemini-2.5-pro", "google"),
        ("vertex.anthropic.messages google-vertex-anthropic", "claude-opus-4-6", "google"),
        ("az.ai.openai azure.ai.inference azure_ai azure.chat azure-openai-responses", "gpt-4.1", "azure"),
        ("aws.bedrock bedrock_converse bedrock.anthropic.messages", "claude-opus-4-6", "aws"),
        ("deepseek.chat", "deepseek-chat", "deepseek"),
        ("groq.chat", "llama-3.3-70b-versatile", "groq"),
        ("fireworks_ai fireworks.chat", "accounts/fireworks/routers/kimi-k3-fast", "fireworks"),
        ("openrouter.chat", "openai/gpt-5", "openrouter"),
    ],
)
def test_each_spelling_of_a_provider_finds_its_list(spellings, model, seller):
    assert {PriceTable().lookup(name, model).listed.seller for name in spellings.split()} == {seller}


@pytest.mark.parametrize("provider", ["amazon-bedrock", "anthropic", None])
def test_bedrocks_regional_premium_is_kept_whoever_is_named(provider):
    regional, anywhere = (
        PriceTable().lookup(provider, f"{at}.anthropic.claude-opus-4-6-v1") for at in ("eu", "global")
    )
    assert (regional.rules[0].input, anywhere.rules[0].input) == (5.5, 5)


def test_a_region_that_bedrocks_list_does_not_name_is_a_variant():
    home, far = (PriceTable().lookup("aws", f"{at}.amazon.nova-pro-v1:0") for at in ("us", "eu"))
    assert [each.variant(None, None, None).name for each in (home, far)] == ["standard", "eu"]


@pytest.mark.parametrize(("prompt", "price"), [(32_000, 1.0), (32_001, 1.8)])
def test_qwen_has_alibabas_tiers(prompt, price):
    log = PiLog()
    log.response(prompt, provider="alibaba", model="qwen3-coder-plus")
    history = log.load()
    assert history.requests["cost"].item() == pytest.approx(prompt * price / 1e6)
    assert history.models["priced_as", "price_source"].row(0) == ("alibaba/qwen3-coder-plus", "cachelab")
