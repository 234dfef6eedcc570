"""Which requests a history covers."""

from dataclasses import dataclass
from datetime import datetime, tzinfo


@dataclass(frozen=True)
class Scope:
    """The period and filters in force, and the time zone of days. A `tz` of None is the system's."""

    since: datetime | None
    until: datetime | None
    tz: tzinfo | None
    filters: tuple[str, ...] = ()
