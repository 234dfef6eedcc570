import random
from pathlib import Path

import polars as pl
import pytest
from pandera.errors import SchemaError

import cachelab
from cachelab.model import schemas
from cachelab.model.schemas import check
from schemas.generate import generated
from tests.logs import chain

FOLDER = Path(__file__).parents[2] / "schemas"


def test_the_schemas_folder_is_what_the_models_generate():
    stored = {
        path.name: path.read_text(encoding="utf-8") for path in FOLDER.iterdir() if path.suffix in (".json", ".md")
    }
    assert stored == generated(), "Run python schemas/generate.py"


@pytest.mark.parametrize(
    "fault",
    [
        *({"hit_rate": 101}, {"prompt_cost": float("nan")}, {"savings": float("inf")}, {"cache_write_1h": -1}),
        *({"prompt_tokens": 11}, {"band": "Low"}, {"hit_rate": None}, {"kind": "chat"}, {"entry_id": None}),
    ],
)
def test_a_wrong_value_fails_the_check(fault):
    records = chain((1, 9, 0)).load().records
    with pytest.raises(SchemaError):
        schemas.checked(
            schemas.Records, records.with_columns(pl.lit(value).alias(name) for name, value in fault.items())
        )


def public_frames():
    history = cachelab.demo()
    frames = {"Requests": history.requests, "Misses": history.misses, "Findings": history.findings}
    frames |= {"Sessions": history.sessions, "Summary": history.summary([]), "WhatIf": history.what_if()}
    return {getattr(schemas, name): frame.head(3) for name, frame in frames.items()}


def test_the_quick_check_passes_nothing_that_pandera_refuses():
    rng, refused = random.Random(0), 0
    for model, frame in public_frames().items():
        assert check.passes(model, model.validate(frame))
        for name, dtype in rng.sample(list(frame.schema.items()), 8):
            wrong = [-1, 1e400, float("nan"), 101] if dtype.is_float() else [-1, 7] if dtype.is_integer() else []
            value = rng.choice([None, *wrong, *["other"] * (dtype == pl.String)])
            changed = frame.with_columns(pl.lit(value, dtype).alias(name))
            try:
                model.validate(changed)
            except SchemaError:
                refused += 1
                assert not check.passes(model, changed), (model, name, value)
    assert refused > 10
