"""Make sure that a value is plain data within a budget, before anything else touches it.

Types are compared with `is`, so no method of a caller's class ever runs.
"""

from typing import Any

MAX_CHARACTERS = 2_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 64


class NotPlainError(Exception):
    """A value is not of the exact type that JSON would give it there."""


class OversizeError(Exception):
    """The budget is spent."""


class Budget:
    """What one observation may still read."""

    def __init__(self) -> None:
        self._characters, self._values = MAX_CHARACTERS, MAX_VALUES

    def fields(self, value: object) -> dict[str, Any]:
        """Return a dict in which names can safely be looked up. Its values are not read.

        >>> Budget().fields({"role": "user"})
        {'role': 'user'}
        """
        if type(value) is not dict:
            raise NotPlainError
        self._values -= len(value) + 1
        if self._values < 0:
            raise OversizeError
        for name in value:
            if type(name) is not str:
                raise NotPlainError
        return value

    def walk(self, value: object) -> None:
        """Charge for everything in `value`, field names included.

        >>> Budget().walk({"text": {"a set"}})
        Traceback (most recent call last):
        cachelab.observe.prefix.plain.NotPlainError
        """
        characters, values = self._characters, self._values
        level: list[Any] = [value]
        for _ in range(MAX_DEPTH):
            below: list[Any] = []
            for item in level:
                kind = type(item)
                if kind is str:
                    characters -= len(item)
                elif kind is dict or kind is list:
                    if (values := values - len(item)) < 0:
                        raise OversizeError
                    below += item
                    if kind is dict:
                        below += item.values()
                elif kind is int:
                    characters -= item.bit_length() // 3
                elif not (kind is bool or kind is float or item is None):
                    raise NotPlainError
            level = below
            if not level:
                break
        if level or characters < 0:
            raise OversizeError
        self._characters, self._values = characters, values
