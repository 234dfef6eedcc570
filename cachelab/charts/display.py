"""Altair's charts, with all their rows, shown by JupyterLab's own Vega-Lite where Altair's default needs a CDN."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

import altair as alt
import vl_convert

_VEGA_LITE = "application/vnd.vegalite.v5+json"
_DEFAULT_HEIGHT = 300  # Vega-Lite's.
_SETTINGS = RLock()  # Or one thread could restore what another had set for a moment.


@contextmanager
def all_rows() -> Iterator[None]:
    """Lift Altair's limit of 5,000 rows for a moment, as its own `save` does."""
    with _SETTINGS, alt.data_transformers.enable("default", max_rows=None):
        yield


def for_page(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """Give one of our charts as a page draws it. The page has its own theme, title and description."""
    with all_rows(), alt.theme.enable("none"):
        spec = chart.to_dict(validate=False, ignore=["title"])  # Altair checked its parts as they were made.
    return spec | {"config": {"aria": False, "view": {"stroke": None}}}


def svg(spec: dict[str, Any]) -> str:
    """Draw a Vega-Lite specification, fetching nothing."""
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def png(spec: dict[str, Any]) -> bytes:
    """Draw a Vega-Lite specification at twice its size, fetching nothing."""
    return vl_convert.vegalite_to_png(spec, ppi=144, allowed_base_urls=[])


def bundle(spec: dict[str, Any], **options: Any) -> Any:
    """Render for JupyterLab, with a picture for other front ends. `alt.renderers.enable("cachelab")` selects this."""
    shown = {
        _VEGA_LITE: spec | {"$schema": "https://vega.github.io/schema/vega-lite/v5.json"},
        "image/png": b64encode(png(spec)).decode(),
    }
    return (shown, {_VEGA_LITE: options}) if options else shown


class _Offline:
    """Keep every row, and use `bundle` unless the user chose a renderer. So does the result of `&` and `|`."""

    def to_dict(self: Any, *args: Any, **options: Any) -> dict[str, Any]:
        with all_rows():
            return alt.TopLevelMixin.to_dict(self, *args, **options)

    def _repr_mimebundle_(self: Any, *args: Any, **options: Any) -> Any:
        if alt.renderers.active == "default":
            return bundle(self.to_dict(), **alt.renderers.options)
        return alt.TopLevelMixin._repr_mimebundle_(self)

    def __and__(self: Any, other: Any) -> Any:
        return Column(vconcat=[self, other])

    def __or__(self: Any, other: Any) -> Any:
        return Row(hconcat=[self, other])


class Layers(_Offline, alt.LayerChart):
    """An `alt.LayerChart` that shows offline, as its facets do."""

    def facet(self, *args: Any, **options: Any) -> "Facets":
        """Draw one chart for each value of a column, under this chart's title."""
        options.setdefault("title", self.title)
        untitled = self.copy(deep=False)
        untitled.title = alt.Undefined
        return Facets(**alt.LayerChart.facet(untitled, *args, **options)._kwds)


class Column(_Offline, alt.VConcatChart):
    """An `alt.VConcatChart` that shows offline, and can be resized like a single chart."""

    def properties(self, **properties: Any) -> Any:
        """Set properties. Every panel takes the `width`, and they share the `height` in their present proportions.

        >>> panels = [alt.Chart(mark="bar", height=height) for height in (100, 50)]
        >>> [panel.height for panel in Column(vconcat=panels).properties(height=300).vconcat]
        [200, 100]
        """
        width, height = properties.pop("width", None), properties.pop("height", None)
        chart = super().properties(**properties)
        if width is not None:
            chart.vconcat = [panel.properties(width=width) for panel in chart.vconcat]
        if height is not None:
            scale = height / _height(self)
            chart.vconcat = [panel.properties(height=round(scale * _height(panel))) for panel in chart.vconcat]
        return chart


class Row(_Offline, alt.HConcatChart):
    """An `alt.HConcatChart` that shows offline."""


class Facets(_Offline, alt.FacetChart):
    """An `alt.FacetChart` that shows offline."""


def _height(chart: Any) -> float:
    if isinstance(chart, Column):
        return sum(map(_height, chart.vconcat))
    height = getattr(chart, "height", None)
    return height if isinstance(height, int | float) else _DEFAULT_HEIGHT
