"""Show charts in JupyterLab with its own copy of Vega-Lite, where Altair's default needs the network."""

from base64 import b64encode
from typing import Any

import altair as alt
import vl_convert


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
    """An `alt.VConcatChart` that shows offline."""


class Row(_Offline, alt.HConcatChart):
    """An `alt.HConcatChart` that shows offline."""
