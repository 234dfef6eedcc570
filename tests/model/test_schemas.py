from pathlib import Path

import polars as pl
import pytest
from pandera.errors import SchemaError

from cachelab.model import schemas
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
