"""Programs and gateways do not agree on what an input or output count includes. A record's total can tell."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from cachelab.read.wire.reconcile import Stated
from cachelab.read.wire.tokens import Tokens, total

Includes = Literal["both", "reads", "writes", "neither"]  # The cached tokens that an input count includes.
_ALL: tuple[Includes, ...] = ("both", "reads", "writes", "neither")


class Reading(NamedTuple):
    """A request's counts, and what its record says beside them."""

    tokens: Tokens
    stated: Stated


class Given(NamedTuple):
    """A record's counts as they stand in it. `read` is None where it gives none."""

    input: int | None
    read: int | None
    write: int | None
    output: int | None
    total: int | None = None
    unread: Mapping[str, int] | None = None
    other_output: int | None = None  # What the output is if the sender treats reasoning in the other way.
    hides_thoughts: bool = False  # Senders of this model's usage are known to have its reasoning only in the total.

    def read_as(self, *assumed: Includes, certain: bool = False) -> Reading:
        """Take the first assumed reading that is possible, unless the total shows another and we are not `certain`.

        >>> given = Given(input=100, read=60, write=0, output=5)
        >>> given.read_as("both").tokens.input, given._replace(total=165).read_as("both").tokens.input
        (40, 100)
        """
        possible = [*self._readings(assumed, self.output), Tokens(None, self.read, self.write, self.output)]
        usual, stated = possible[0], Stated(self.total, self.unread, reads=self.read is not None)
        if not self.total:
            return Reading(usual, stated)
        outputs = [self.output] if self.other_output is None else [self.output, self.other_output]
        for output in outputs:
            for reading in self._readings(assumed if certain else (*assumed, *_ALL), output):
                if reading.sum() == self.total:
                    return Reading(reading, stated)
        for output in outputs:
            if total(self.input, output) == self.total:  # Many add only these two, whatever they include.
                return Reading(usual._replace(output=output), replace(stated, total=None))
        if self.hides_thoughts and (added := usual.sum()) is not None and added < self.total:
            return Reading(usual._replace(output=total(usual.output, self.total - added)), stated)
        return Reading(usual, stated)

    def _readings(self, ways: Sequence[Includes], output: int | None) -> Iterator[Tokens]:
        read, write = self.read or 0, self.write or 0
        included = {"both": read + write, "reads": read, "writes": write, "neither": 0}
        for way in ways:
            if self.input is not None and self.input >= included[way]:
                yield Tokens(self.input - included[way], read, write, output)


def hides_thoughts(model: str | None) -> bool:
    """Tell whether a total above the counts means reasoning, as it does in Gemini's answers in other shapes."""
    return "gemini" in (model or "").lower()


def filled_in(*counts: int | None) -> int | None:
    """Of the names that a count can have, take the one that is filled in.

    >>> filled_in(None, 0, 7), filled_in(None, 0), filled_in(None)
    (7, 0, None)
    """
    return next((count for count in counts if count), 0 if 0 in counts else None)
