"""Note what a log shows to have been sent to the model."""

from cachelab.model.log import Entry, Piece
from cachelab.model.vocabulary import Source

Sized = tuple[Source, str | None, int]  # A piece without its line.

# Providers count an image by its pixels, and scale it to about 1,500 tokens. These characters stand for that.
IMAGE_CHARS = 5000


def add(entry: Entry, source: Source, name: str | None, chars: int, line: int) -> None:
    """Put a piece at the entry that holds it, or at the last entry before it on its branch."""
    if entry.pieces is None:
        entry.pieces = []
    entry.pieces.append(Piece(source, name, chars, line))
