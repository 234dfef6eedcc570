"""Show charts in JupyterLab with its own copy of Vega-Lite, where Altair's default needs the network."""

from base64 import b64encode
from typing import Any

import altair as alt
import vl_convert

from cachelab.charts.parts import Spec

_DEFAULT_HEIGHT = 300  # Vega-Lite's.


def svg(spec: dict[str, Any]) -> str:
    """Draw a Vega-Lite specification, fetching nothing."""
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def png(spec: dict[str, Any]) -> bytes:
    """Draw a Vega-Lite specification at twice its size, fetching nothing."""
    return vl_convert.vegalite_to_png(spec, ppi=144, allowed_base_urls=[])


def bundle(spec: dict[str, Any]) -> dict[str, Any]:
    """Render for JupyterLab, with a picture for other front ends. `alt.renderers.enable("cachelab")` selects this."""
    return {
        "application/vnd.vegalite.v5+json": spec | {"$schema": "https://vega.github.io/schema/vega-lite/v5.json"},
        "image/png": b64encode(png(spec)).decode(),
    }


class _Offline(alt.TopLevelMixin):
    """Use `bundle` unless the user chose a renderer, also after `&` and `|`."""

    def _repr_mimebundle_(self, *args: Any, **kwds: Any) -> Any:
        return bundle(self.to_dict()) if alt.renderers.active == "default" else super()._repr_mimebundle_()

    def __and__(self, other: Any) -> Any:
        return Column(vconcat=[self, other])

    def __or__(self, other: Any) -> Any:
        return Row(hconcat=[self, other])


class Layers(_Offline, alt.LayerChart):
    """An `alt.LayerChart` that shows offline."""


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
        panels = chart.vconcat
        if width is not None:
            panels = [panel.properties(width=width) for panel in panels]
        if height is not None:
            scale = height / _height(self)
            panels = [panel.properties(height=round(scale * _height(panel))) for panel in panels]
        chart.vconcat = panels
        return chart


class Row(_Offline, alt.HConcatChart):
    """An `alt.HConcatChart` that shows offline."""


def as_altair(spec: Spec) -> Layers | Column:
    """Make a chart of a specification with layers or panels. `from_dict` would take seconds to check every row."""
    whole = {name: value for name, value in spec.items() if name not in ("layer", "vconcat", "params")}
    if "vconcat" in spec:
        if "params" in spec:
            whole["params"] = [alt.TopLevelSelectionParameter(**param) for param in spec["params"]]
        return Column(vconcat=[_panel(panel) for panel in spec["vconcat"]], **whole)
    return Layers(layer=[_layer(layer) for layer in spec["layer"]], **whole)


def _panel(spec: Spec) -> Layers | Column | alt.Chart:
    return as_altair(spec) if "layer" in spec else _layer(spec)


def _layer(spec: Spec) -> alt.Chart:
    typed: Spec = spec | {"encoding": alt.FacetedEncoding(**spec["encoding"])}
    return alt.Chart(**typed)


def _height(chart: Any) -> float:
    if isinstance(chart, Column):
        return sum(map(_height, chart.vconcat))
    height = getattr(chart, "height", None)
    return height if isinstance(height, int | float) else _DEFAULT_HEIGHT
