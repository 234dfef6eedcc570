"""Altair's charts, with all their rows, shown by JupyterLab's own Vega-Lite where Altair's default needs a CDN."""

import json
import sys
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

import altair as alt
import polars as pl
import vl_convert

from cachelab.charts import container, frames

_VEGA_LITE = "application/vnd.vegalite.v5+json"
_SETTINGS = RLock()  # Or one thread could restore what another had set for a moment.
_LEGENDS: dict[str, Any] = dict.fromkeys(("color", "shape", "size", "strokeDash"), "independent")


@contextmanager
def _all_rows() -> Iterator[None]:
    """Lift Altair's limit of 5,000 rows for a moment, as its own `save` does."""
    with _SETTINGS, alt.data_transformers.enable("default", max_rows=None):
        yield


def specified(chart: alt.TopLevelMixin, *args: Any, **options: Any) -> dict[str, Any]:
    """Do what `to_dict` does, for frames of any length and with any type of column."""
    with _all_rows():
        if any(frame.height > frames.MAX_WHOLE for frame in _frames(chart)):
            bare = json.dumps(alt.TopLevelMixin.to_dict(_prepared(chart, pl.DataFrame.clear), validate=False))
            chart = _prepared(chart, lambda frame: frames.named_in(frame, bare))
        else:
            chart = _prepared(chart, lambda frame: frame)
        return alt.TopLevelMixin.to_dict(chart, *args, **options)


def _prepared(chart: Any, cut: Callable[[pl.DataFrame], pl.DataFrame]) -> Any:
    """Copy a chart, with plain frames. Where ours stand beside others, each keeps its own colours and legend."""
    nested = [name for frame in _frames(chart) for name, dtype in frame.schema.items() if dtype.is_nested()]
    copy = chart.copy()
    for part in _parts(copy):
        if isinstance(part._get("data"), pl.DataFrame):
            part.data = frames.plain(cut(part.data))
        if part._get("shorthand") in nested:  # Altair infers no type for these.
            part.shorthand += ":N"
        panels = [panel for key in ("vconcat", "hconcat", "concat") for panel in part._get(key, [])]
        if part._get("resolve") is alt.Undefined and any(map(_frames, filter(_holds_ours, panels))):
            part.resolve = alt.Resolve(scale=alt.ScaleResolveMap(**_LEGENDS))
    return copy


def _parts(whole: Any) -> Iterator[Any]:
    """Yield a chart and all of Altair's objects in it."""
    if isinstance(whole, alt.SchemaBase):
        yield whole
        whole = list(whole._kwds.values())
    for part in whole if isinstance(whole, list | tuple) else ():
        yield from _parts(part)


def _frames(chart: Any) -> list[pl.DataFrame]:
    return [part.data for part in _parts(chart) if isinstance(part._get("data"), pl.DataFrame)]


def _holds_ours(chart: Any) -> bool:
    return any(isinstance(part, _Offline) for part in _parts(chart))


def for_page(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """Give one of our charts as a page draws it. The page has its own theme, title and description."""
    with _all_rows(), alt.theme.enable("none"):  # Altair checked the chart's parts as they were made.
        spec = alt.TopLevelMixin.to_dict(chart, validate=False, ignore=["title"])
    return spec | {"config": {"aria": False, "view": {"stroke": None}}}


def standalone(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """Give any chart as a file of its own holds it."""
    return container.sized(specified(chart))


def svg(spec: dict[str, Any]) -> str:
    """Draw a Vega-Lite specification, fetching nothing."""
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def png(spec: dict[str, Any]) -> bytes:
    """Draw a Vega-Lite specification at twice its size, fetching nothing."""
    return vl_convert.vegalite_to_png(spec, ppi=144, allowed_base_urls=[])


def bundle(spec: dict[str, Any], **options: Any) -> Any:
    """Render for JupyterLab, with a picture for other front ends. `alt.renderers.enable("cachelab")` selects this."""
    spec = container.sized(spec)
    shown = {
        _VEGA_LITE: spec | {"$schema": "https://vega.github.io/schema/vega-lite/v5.json"},
        "image/png": b64encode(png(spec)).decode(),
    }
    return (shown, {_VEGA_LITE: options}) if options else shown


def _is_offline(chart: Any) -> bool:
    return alt.renderers.active == "cachelab" or (alt.renderers.active == "default" and _holds_ours(chart))


def _in_ipython(chart: Any) -> Any:
    """Show a chart that holds one of ours, or any under our renderer, and leave the others to Altair.

    `alt.vconcat` and the like return Altair's own classes, and those refuse a frame before a renderer sees it.
    """
    if not _is_offline(chart):
        return chart._repr_mimebundle_()
    spec = standalone(chart)
    if container.is_fitted(spec):
        sys.modules["IPython"].display.display_html(container.WIDENING, raw=True)
    return bundle(spec, **alt.renderers.options)


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    _shell.display_formatter.mimebundle_formatter.for_type(alt.TopLevelMixin, _in_ipython)


class _Offline:
    """Keep every row, and use `bundle` unless the user chose a renderer. So does the result of `&` and `|`."""

    def to_dict(self: Any, *args: Any, **options: Any) -> dict[str, Any]:
        is_part = not (options.get("context") or {}).get("top_level", True)
        if is_part:
            with _all_rows():
                return alt.TopLevelMixin.to_dict(self, *args, **options)
        return specified(self, *args, **options)

    def _repr_mimebundle_(self: Any, *args: Any, **options: Any) -> Any:
        if _is_offline(self):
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
    return height if isinstance(height, int | float) else container.HEIGHT
