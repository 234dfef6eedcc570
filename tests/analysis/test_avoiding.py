"""A saving that needs an unknown price is unknown."""

import pytest

from tests.logs import COST, chain

PRICES = {
    "providers": {
        "acme": {
            "models": [
                {"id": "large", "cost": COST},
                {"id": "small", "cost": COST},
                {"id": "no-reads", "cost": {"input": 500, "cacheWrite": 500, "output": 500}},
            ]
        }
    }
}


def recoverable(log, cause):
    return log.load(prices=PRICES).findings.filter(subject=cause)["recoverable"].item()


@pytest.mark.parametrize(
    ("before", "last_model", "saved"),
    [(10_000, "large", 0.5 * 10.35 - 0.2), (10_000, "no-reads", None), (9000, "no-reads", 0.5 * 10.35)],
)
def test_what_an_edit_took_out_is_not_read_for_free_where_the_price_is_unknown(before, last_model, saved):
    log = chain((0, 0, before))
    log.add("context_edit")
    log.response(0, 0, 9000)
    log.response(0, 9000, 0, model=last_model)
    assert recoverable(log, "history_edited") == pytest.approx(saved)


def test_staying_on_the_dearest_model_is_not_free_where_a_price_is_unknown():
    log = chain((0, 0, 9000), (0, 9000, 0))
    log.response(0, 0, 9000, model="small")
    log.response(0, 0, 9000, model="no-reads")
    assert recoverable(log, "model_changed") is None
