from collections import Counter
from pathlib import Path

import pandera.polars as pa
import polars as pl
import pytest
from pandera.errors import SchemaError

import cachelab
from cachelab.model import schemas
from cachelab.model.schemas.requests import Enriched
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
        *({"output": 1.9}, {"output": "1"}, {"output": float("nan")}, {"copied": 2}, {"model": 4}),
    ],
)
def test_a_wrong_value_fails_the_check(fault):
    records = chain((1, 9, 0)).load().records
    with pytest.raises(SchemaError):
        schemas.checked(
            schemas.Records, records.with_columns(pl.lit(value).alias(name) for name, value in fault.items())
        )


class Small(pa.DataFrameModel):
    size: int = pa.Field(lt=5)


def test_any_of_panderas_checks_works_and_a_narrower_type_is_widened():
    frame = pl.DataFrame({"other": 0, "size": pl.Series([4], dtype=pl.UInt32)})
    assert schemas.checked(Small, frame).schema == {"size": pl.Int64}
    with pytest.raises(SchemaError, match="less_than"):
        schemas.checked(Small, pl.DataFrame({"size": 5}))


def test_a_fraction_among_rows_is_not_cut_down():
    with pytest.raises(SchemaError, match="Int64"):
        schemas.checked(Small, schemas.from_rows(Small, [{"size": 1}, {"size": 1.9}]))


def test_the_enriched_rows_keep_their_model():
    rows = cachelab.demo()._selection.rows
    assert Enriched.validate(rows).equals(rows)


@pytest.fixture
def validated(monkeypatch):
    """Count pandera's validations by the name of the model."""
    counts, validate = Counter(), pa.DataFrameSchema.validate

    def counted(schema, *arguments, **options):
        counts[schema.name] += 1
        return validate(schema, *arguments, **options)

    monkeypatch.setattr(pa.DataFrameSchema, "validate", counted)
    return counts


def test_each_public_frame_is_validated_once_however_often_it_is_asked_for(validated):
    history, tracker = cachelab.demo().filter(agent="pi"), cachelab.PrefixTracker()
    session = history.session()
    assert not validated
    names = "sessions entries records requests misses breaks prefix_changes triggers findings plan models unpriced"
    for _ in range(2):
        frames = [getattr(history, name) for name in (*names.split(), "problems")]
        frames += [history.summary("day"), history.spend(), history.what_if(), history.compare(at="2026-04-16")]
        frames += [history.misses_of(history.findings[0]), history.requests_of(history.findings[0])]
        frames += [history.pieces, history.profile(), history.reprice("claude-haiku-4-5"), session.prompts]
        for frame in (*frames, session.leaves, session.trend(), tracker.observations):
            assert frame.insert_column(0, pl.lit(0).alias("mine")).width > 1  # This fails if a frame is shared.
    assert validated == {name: 1 for name in schemas.__all__ if name[0].isupper()}
    tracker.observe({})
    assert (tracker.observations.height, validated["Observations"]) == (1, 2)


def test_saving_a_report_validates_its_frames(validated):
    cachelab.demo().save("report.html")
    assert {"Requests", "Misses", "Sessions", "Records", "Summary", "Findings", "Plan", "WhatIf"} <= set(validated)
