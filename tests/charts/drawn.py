"""What Vega draws of a chart."""

from xml.etree import ElementTree

import vl_convert


def texts(chart):
    """Draw with the oldest Vega-Lite at hand, as JupyterLab's is older than Altair's."""
    svg = ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict(), vl_version="5.8"))
    return [text for text in svg.itertext() if text.strip()]


def marks(chart, kind):
    def walk(node):
        if node.get("marktype") == kind and node.get("role") == "mark":
            yield from node["items"]
        for child in node.get("items", []):
            yield from walk(child)

    return list(walk(vl_convert.vegalite_to_scenegraph(chart.to_dict())["scenegraph"]))
