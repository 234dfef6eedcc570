"""A user's own rows have no ids, so they are merged row by row, in frames.

1. `parts` lays the rows of all logs in one frame, where copies have one `mark`.
2. `corrections` finds the archived rows that their file no longer has, and what took their place.
3. `labels` gives each row its label.
4. `sessions` makes one row of each mark, and sessions of those.
"""

from collections.abc import Sequence
from pathlib import PurePath

from cachelab.merge.own_rows import corrections, labels, parts, sessions
from cachelab.merge.own_rows.sessions import Merged, Session
from cachelab.model.log import Log
from cachelab.model.tables import Rows

__all__ = ["AGENT", "Merged", "Session", "current", "merged"]

AGENT = "rows"


def current(files: Sequence[str], logs: Sequence[Log]) -> list[int]:
    """Return the positions of the logs, without archive files that a correction replaced but that are still there."""
    replaced = {name for log in logs for name in log.replaces}
    return [n for n, file in enumerate(files) if logs[n].revision is None or PurePath(file).name not in replaced]


def merged(logs: Sequence[Log], rows: Rows) -> Merged:
    """Merge logs, which come in the order in which their labels count. `rows` numbers them in its column `log`."""
    frame = corrections.with_corrections(parts.flat(logs, rows), logs)
    return sessions.of(labels.with_labels(frame), logs)
