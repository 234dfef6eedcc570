"""Look at the pieces and purposes that a reader has found."""

from tests.read.samples import branch, requests


def pieces(entries):
    return [(piece.source, piece.name, piece.chars) for entry in entries for piece in entry.pieces or ()]


def entering(log):
    """Return, for each request on the branch and then for the one to come, the pieces that are new in its prompt."""
    found = [[]]
    for entry in branch(log):
        if entry.kind:
            found.append([])
        found[-1] += pieces([entry])
    return found


def purposes(log):
    return [(entry.started_by, entry.activity) for entry in requests(log)]
