"""Charts whose size is "container". Vega-Lite leaves them blank wherever that has no size of its own."""

from collections.abc import Iterator
from typing import Any

WIDTH, HEIGHT = 768, 300
# JupyterLab shrinks the box of a chart to its content. This widens the box of the output that follows it.
WIDENING = (
    '<style class="cachelab-wide">'
    ".jp-OutputArea-child:has(.cachelab-wide) + .jp-OutputArea-child .vega-embed { width: 100%; }</style>"
)
_MEASURED = {"name": "width", "expr": f"containerSize()[0] || {WIDTH}"}
_Spec = dict[str, Any]


def sized(spec: _Spec) -> _Spec:
    """Fit a column of such charts to its container, if that can be measured. Any other gets a fixed size."""
    fixed = _fixed(spec)
    if any(panel.get("width") != "container" for panel in _panels(spec)):
        return fixed
    fit = {"autosize": {"type": "fit-x", "contains": "padding"}}
    return fit | fixed | {"params": [*spec.get("params", []), _MEASURED]}


def is_fitted(spec: _Spec) -> bool:
    """Tell whether `sized` left a chart to its container."""
    return _MEASURED in spec.get("params", [])


def _panels(spec: _Spec) -> Iterator[_Spec]:
    if "vconcat" not in spec:
        yield spec
    for part in spec.get("vconcat", []):
        yield from _panels(part)


def _fixed(spec: _Spec) -> _Spec:
    sizes = {side: size for side, size in (("width", WIDTH), ("height", HEIGHT)) if spec.get(side) == "container"}
    lists = {key: list(map(_fixed, spec[key])) for key in ("layer", "vconcat", "hconcat", "concat") if key in spec}
    return spec | sizes | lists | ({"spec": _fixed(spec["spec"])} if "spec" in spec else {})
