"""The part of a timeline that is in view."""

# mypy: warn-return-any=false
# Altair's `mark_*` and `resolve_*` methods have no return type.
from dataclasses import dataclass
from typing import Any

import altair as alt

from cachelab.charts import parts
from cachelab.charts.display import Layers

MAX_DRAWN = 1000


@dataclass(frozen=True)
class Window:
    """The responses in view, as expressions that the browser works out again at each zoom."""

    zoom: str  # The name of the selection.
    total: int
    every: int  # One response in so many is kept in the data.
    linked: bool = False  # Whether the signal `chosen` names an entry.

    @property
    def whole(self) -> list[float]:
        return [0.5, max(self.total, 8) + 0.5]

    @property
    def ends(self) -> str:
        return f"({self.zoom}.response || {self.whole})"

    @property
    def inside(self) -> str:
        return f"inrange(datum.response, {self.ends})"

    def stride(self, most: int = MAX_DRAWN) -> str:
        """Give the step that leaves `most` responses in view, so that a redraw stays quick at any length."""
        return f"({self.every} * max(1, ceil(span({self.ends}) / {self.every * most})))"

    def x(self, title: str, **options: Any) -> alt.X:
        axis = parts.axis(ticks=6, grid=False, tickMinStep=1, format=",d", **options)
        scale = alt.Scale(domain=alt.expr(self.ends), nice=False, zero=False)
        return alt.X("edge:Q", title=title, axis=axis, scale=scale)

    def panel(self, layers: list[alt.Chart], height: int) -> Layers:
        """Draw one response in each stride, all that have a miss, an event or a jump, and the chosen one."""
        stride = self.stride()
        near = f"inrange(datum.response, [{self.ends}[0] - {stride}, {self.ends}[1] + {stride}])"
        marked = "datum.cause || length(datum.event) || datum.jump"
        if self.linked:
            marked += " || datum.entry_id == chosen"
        drawn = f"{near} && (datum.response % {stride} == 0 || {marked})"
        return Layers(layer=layers, width=parts.WIDTH, height=height).transform_filter(drawn)


def steps() -> alt.Chart:
    """Make each response the two ends of a level step."""
    ends = alt.Chart().transform_calculate(edge="[datum.response - 0.499, datum.response + 0.499]")
    return ends.transform_flatten(["edge"])
