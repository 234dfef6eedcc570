"""The axis of the daily chart."""

from datetime import date
from typing import Any

import altair as alt

from cachelab.charts import parts

_MIN_SPAN = 5  # Days. Vega never hides one of only two labels, so those must have room on a phone.


class Calendar:
    """Days as numbered places, which no browser moves into its own time zone."""

    def __init__(self, days: dict[int, date]) -> None:
        last, one_year = max(days), len({day.year for day in days.values()}) == 1
        self.names: dict[int, Any] = {}
        for place, day in days.items():
            if not self.names or place - max(self.names) > last // 8:
                self.names[place] = f"{day:%b} {day.day}" if one_year else [f"{day:%b} {day.day}", str(day.year)]
        margin = max(0.6, (_MIN_SPAN - last) / 2, last / 100)
        self.scale = alt.Scale(domain=[-margin, last + margin], nice=False)
        self.margin, self.span = margin, last + 2 * margin
        self.pitch = f"{parts.PANEL} / {self.span}"  # The pixels of a day.

    def x(self, **axis: Any) -> alt.X:
        """Encode a day's place `at`."""
        return alt.X("at:Q", title=None, axis=parts.named_axis(self.names, grid=False, **axis), scale=self.scale)

    def centred(self, length: str) -> Any:
        """Shift a label of so many pixels from its day, so that it stands over that but stays inside the panel."""
        place = f"(datum.at + {self.margin}) * {self.pitch}"
        return alt.expr(f"max(0, min({place} - {length} / 2, {parts.PANEL} - {length})) - {place}")
