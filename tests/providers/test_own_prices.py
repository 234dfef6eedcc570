from datetime import timedelta

import pytest

from cachelab import CachelabError
from cachelab.providers.prices import PriceTable
from tests.logs import COST, PiLog, chain


def prices(provider="acme", **model):
    return {"providers": {provider: {"models": [{"id": "large", "cost": COST} | model]}}}


def unused(given):
    return chain((10, 0, 0)).load(prices=given).problems.filter(code="unused_price")["problem"].to_list()


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (prices(cost={"cache_raed": 1}), "cacheRead"),
        (prices(cost={"cache_read": 1}), "cacheRead"),
        (prices(cost={"tiers": [{"inputTokensAbove": 1, "ouput": 1}]}), "output"),
        (prices(costs=COST), "cost"),
        (prices(promptCache={"shrot": 60}), "short"),
        ({"providers": {"acme": {"model_overrides": {}}}}, "modelOverrides"),
        ({"providers": {"acme": {"modelOverrides": {"large": {"contextwindow": 9}}}}}, "contextWindow"),
    ],
)
def test_a_misspelled_key_is_refused_with_the_right_one(given, meant):
    with pytest.raises(CachelabError, match=f"is no known key. Did you mean {meant}\\?"):
        PriceTable(given)


def test_another_unknown_key_is_a_problem_unless_pi_has_it():
    assert unused(prices(cost=COST | {"cached": 1}, maxTokens=9, name="Large")) == [
        "The prices have an unknown key, providers.acme.models[0].cost.cached"
    ]


@pytest.mark.parametrize(
    ("provider", "model"), [("Acme", "large"), ("acme", "Large"), ("acme", "lrage"), ("other", "large")]
)
def test_an_entry_that_narrowly_misses_a_loaded_model_is_a_problem(provider, model):
    assert unused(prices(provider, id=model)) == [
        f"The prices for {model!r} of {provider!r} match no request, but the logs have 'large' of 'acme'"
    ]


def test_an_entry_for_a_model_that_was_not_used_is_no_problem():
    assert unused(prices(id="medium")) == []


def test_one_providers_lifetime_changes_no_others():
    model, log = "claude-sonnet-4-5", PiLog()
    for provider in ("anthropic", "gateway", None):
        log.add("compaction")
        log.response(0, 0, 5000, provider=provider, model=model)
        log.response(0, 0, 5000, provider=provider, model=model, wait=120)
    history = log.load(prices={"providers": {"gateway": {"modelOverrides": {model: {"promptCache": {"short": 60}}}}}})
    lifetimes = {"anthropic": timedelta(minutes=5), "gateway": timedelta(minutes=1), None: timedelta(minutes=5)}
    assert dict(history.models["provider", "lifetime"].rows()) == lifetimes
    assert history.misses.filter(cause="expired")["provider"].to_list() == ["gateway"]
