"""Merge the further columns of a request's copies, each of which may have been loaded with only some of them."""

import json
from collections.abc import Iterable
from typing import Any


def merged(objects: Iterable[str], **fixed: str) -> str:
    """Combine values of `Entry.extras`. For each column, the first that has a value counts, unless it is `fixed`.

    >>> merged(['{"team":null,"retries":1}', '{"team":"ads","retries":0,"host":"a"}'])
    '{"team":"ads","retries":1,"host":"a"}'
    """
    values: dict[str, Any] = {}
    for each in objects:
        values |= {name: value for name, value in json.loads(each).items() if values.get(name) is None}
    return json.dumps(values | fixed, ensure_ascii=False, separators=(",", ":"))
