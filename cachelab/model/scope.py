"""Which requests a history covers."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from cachelab.model import period


@dataclass(frozen=True)
class Scope:
    """The period and filters in force, and the time zone of days. A `tz` of None is the system's."""

    since: datetime | None
    until: datetime | None
    tz: tzinfo | None
    filters: tuple[str, ...] = ()

    @classmethod
    def of(cls, since: period.Moment, until: period.Moment, tz: str | tzinfo | None) -> "Scope":
        """Read a caller's arguments."""
        zone = period.zone(tz)
        start, end = period.period(since, until, zone)
        return cls(start, end, zone)
