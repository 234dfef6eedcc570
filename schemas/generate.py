"""Write this folder from `cachelab/model/schemas`. Run it after changing a model."""

import json
import re
from pathlib import Path
from typing import Any

import pandera.polars as pa

from cachelab.model import schemas


def _bounds(check: pa.Check) -> dict[str, Any]:
    """Give a range as its two ends. The models have one check for both, since each check takes time."""
    given = check.statistics
    if check.name == "in_range":
        return {"greater_than_or_equal_to": given["min_value"], "less_than_or_equal_to": given["max_value"]}
    return {check.name: next(iter(given.values()))}


def _describe(model: type[pa.DataFrameModel]) -> dict[str, Any]:
    schema = model.to_schema()
    columns = {
        name: {
            "type": str(column.dtype.type),
            "nullable": column.nullable,
            "description": column.description,
            "checks": {name: value for check in column.checks for name, value in _bounds(check).items()},
        }
        for name, column in schema.columns.items()
    }
    return {"description": model.__doc__, "columns": columns, "checks": sorted(check.name for check in schema.checks)}


def _section(name: str, frame: dict[str, Any]) -> str:
    lines = [f"## {name}", "", frame["description"], "", "| Column | Type | Meaning |", "|---|---|---|"]
    for column, about in frame["columns"].items():
        kind = about["type"].partition("(")[0]
        if about["nullable"]:
            kind += ", nullable"
        choices = ", ".join(f"`{choice}`" for choice in about["checks"].get("isin", ()))
        meaning = f"{about['description']} One of {choices}." if choices else about["description"]
        lines.append(f"| `{column}` | {kind} | {meaning} |")
    return "\n".join(lines)


def generated() -> dict[str, str]:
    """Return the text of each file."""
    frames = {
        re.sub("(?<=.)([A-Z])", r"_\1", name).lower(): _describe(model)
        for name, model in vars(schemas).items()
        if isinstance(model, type) and issubclass(model, pa.DataFrameModel)
    }
    note = "Generated from `cachelab/model/schemas` by `python schemas/generate.py`."
    parts = ["# Columns", note, str(schemas.__doc__).strip().splitlines()[-1], *map(_section, frames, frames.values())]
    files = {f"{name}.json": json.dumps(frame, indent=1, ensure_ascii=False) for name, frame in frames.items()}
    return {name: f"{text}\n" for name, text in (files | {"README.md": "\n\n".join(parts)}).items()}


if __name__ == "__main__":
    for file, content in generated().items():
        Path(__file__).with_name(file).write_text(content, encoding="utf-8", newline="\n")
