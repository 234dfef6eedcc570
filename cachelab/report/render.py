"""Fill the templates, as a notebook cell or as a page that can make no request."""

import hashlib
import re
import secrets
import subprocess
import sys
from base64 import b64encode
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

import altair as alt
import jinja2
from markupsafe import Markup, escape

from cachelab.charts import display
from cachelab.text import labels

_PLAIN = {"aria": False, "view": {"stroke": None}}  # On a page, HTML does the describing.


def cell(template: str, **context: Any) -> str:
    """Render a fragment with no script, whose CSS touches nothing outside it."""
    return _TEMPLATES.get_template("cell.html").render(context, body=template, page=False, style=_asset("style.css"))


def page(template: str, title: str, **context: Any) -> str:
    """Render a document whose policy allows its own style and script, and nothing else."""
    body = part(template, **context)
    style, script = _asset("page.css") + _asset("style.css"), Markup(bundling().result().decode())
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:"
    policy += "; base-uri 'none'; form-action 'none'"
    return str(
        part(
            "page.html",
            title=title,
            body=body,
            themed=template != "chart.html",
            style=style,
            script=script,
            policy=Markup(policy),
        )
    )


@cache
def bundling() -> Future[bytes]:
    """Start packing Vega and our script into one. That holds the GIL for over a second, hence another process."""
    program = "import sys, vl_convert; sys.stdout.buffer.write(vl_convert.javascript_bundle(sys.stdin.read()).encode())"
    command = [sys.executable, "-P", "-c", program]
    return ThreadPoolExecutor(1).submit(subprocess.check_output, command, input=_asset("charts.js").encode())


def part(template: str, **context: Any) -> Markup:
    """Render a piece of a page."""
    return Markup(_TEMPLATES.get_template(template).render(context, page=True))


def specification(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """Give one of our charts as a page draws it: without its title, which the page sets as text."""
    return chart.to_dict(validate=False, ignore=["title"]) | {"config": _PLAIN}


def _drawn(chart: alt.TopLevelMixin, **properties: Any) -> Markup:
    return Markup(display.svg(specification(chart) | properties))


def _data_uri(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


def _time(time: datetime | None) -> str:
    return "unknown" if time is None else f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _with_code(text: str) -> Markup:
    """Set what stands between backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _share(percent: float) -> str:
    return f"{percent:.0f}%" if 1 <= percent <= 99 else labels.rate(percent)


def _signed(change: float | None) -> str:
    return "unknown" if change is None else f"{round(change, 2) or 0:+,}"


@cache
def _asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath("templates", name).read_text(encoding="utf-8"))


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_TEMPLATES.globals["unique_id"] = lambda: f"c{secrets.token_hex(4)}"
_TEMPLATES.filters |= {
    **{label.__name__: label for label in (labels.rate, labels.money, labels.plural, labels.span)},
    "number": labels.count,
    "with_code": _with_code,
    "share": _share,
    "signed": _signed,
    "time": _time,
    "drawn": _drawn,
    "specification": specification,
    "data_uri": _data_uri,
}
