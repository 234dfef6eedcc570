"""A request's counts, in the one sense that all providers' are turned into."""

from typing import NamedTuple

from cachelab.model.log import MAX_COUNT


class Tokens(NamedTuple):
    """A request's counts as `Entry` defines them."""

    input: int | None
    cache_read: int | None
    cache_write: int | None
    output: int | None

    @classmethod
    def of_prompt(cls, prompt: int | None, read: int | None, write: int | None, output: int | None) -> "Tokens":
        """Split a prompt that includes its cached tokens. One that is smaller than they are is unknown.

        >>> Tokens.of_prompt(100, 60, 30, 5).input, Tokens.of_prompt(89, 60, 30, 5).input
        (10, None)
        """
        if prompt is None or read is None or write is None or read + write > prompt:
            return cls(None, read, write, output)
        return cls(prompt - read - write, read, write, output)

    def sum(self) -> int | None:
        """Add all four counts."""
        return total(*self)

    def key(self) -> str:
        """Return the counts as part of a request key."""
        return ":".join(map(str, self))


def total(*counts: int | None) -> int | None:
    """Add counts. The sum is unknown if one of them is.

    >>> total(1, 2), total(1, None)
    (3, None)
    """
    known = [count for count in counts if count is not None]
    return sum(known) if len(known) == len(counts) and sum(known) <= MAX_COUNT else None
