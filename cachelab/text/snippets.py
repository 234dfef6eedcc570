"""Settings as text to paste."""

import json
from collections.abc import Iterable
from textwrap import indent
from typing import Any

_ONE_LINE = 72  # Characters.
_VERBS = {"shell": "Add this to", "code": "Put this on"}


def merged(settings: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Put settings together, so that no key stands twice.

    >>> merged([{"env": {"A": "1"}}, {"env": {"B": "2"}}])
    {'env': {'A': '1', 'B': '2'}}
    """
    whole: dict[str, Any] = {}
    for values in settings:
        for key, value in values.items():
            whole[key] = merged([whole.get(key, {}), value]) if isinstance(value, dict) else value
    return whole


def members(values: dict[str, Any], syntax: str) -> str:
    """Write settings as they stand among others."""
    if syntax == "toml":
        return "\n".join(f"{key} = {json.dumps(value)}" for key, value in values.items())
    if syntax == "yaml":
        return "\n".join(
            f"{key}:\n{indent(members(value, syntax), '  ')}" if isinstance(value, dict) else f"{key}: {value}"
            for key, value in values.items()
        )
    if syntax == "shell":
        return "\n".join(f"export {key}={value}" for key, value in values.items())
    return json.dumps(values)[1:-1]


def document(values: dict[str, Any], syntax: str) -> str:
    """Write settings so that they would also do as a whole file."""
    if syntax != "json":
        return members(values, syntax)
    line = json.dumps(values)
    return line if len(line) <= _ONE_LINE else json.dumps(values, indent=2)


def instruction(syntax: str, file: str) -> str:
    """Say what to do with a snippet."""
    return f"{_VERBS.get(syntax, 'Merge this into')} {file}"
