"""Fill the templates, as a notebook cell or as a page that can make no request."""

import hashlib
import secrets
from base64 import b64encode
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from cachelab.analysis.enrich.causes import CAUSES
from cachelab.charts import looks
from cachelab.read.registry import profile
from cachelab.report import breaks, covered, headline, rows, shortlist, vega
from cachelab.text import advice, pieces, wording

_STYLES = ("style.css", "report.css", "view.css", "misses.css")
_CELL_SCRIPTS = ("view.js", "keep.js")
_PAGE_SCRIPTS = ("view.js", "tables.js", "links.js", "tooltip.js", "charts.js")


def cell(template: str, keeps: str | None = None, **context: Any) -> str:
    """Render a fragment whose CSS and script touch nothing outside it."""
    assets = {"style": joined(*_STYLES), "script": joined(*_CELL_SCRIPTS)}
    return _TEMPLATES.get_template("cell.html").render(context | assets, body=template, keeps=keeps, page=False)


def page(template: str, title: str, **context: Any) -> str:
    """Render a document whose policy allows its own style and scripts, and nothing else."""
    body = part(template, **context)
    style = joined("page.css", *_STYLES)
    scripts = [Markup(vega.packing().result()), joined(*_PAGE_SCRIPTS)]
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {' '.join(map(_hash, scripts))}; img-src data:"
    policy += "; base-uri 'none'; form-action 'none'"
    themed = template != "chart.html"
    return str(
        part("page.html", title=title, body=body, themed=themed, style=style, scripts=scripts, policy=Markup(policy))
    )


def prepare() -> None:
    """Compile the templates ahead of their use."""
    for name in _TEMPLATES.list_templates(["html"]):
        _TEMPLATES.get_template(name)


def joined(*names: str) -> Markup:
    """Put scripts or styles together."""
    return Markup("").join(map(_asset, names))


def part(template: str, **context: Any) -> Markup:
    """Render a piece of a page."""
    return Markup(_TEMPLATES.get_template(template).render(context, page=True))


def _data_uri(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


@jinja2.pass_context
def _time(context: jinja2.runtime.Context, time: datetime | None) -> str:
    return wording.moment(time, context["history"].scope.tz)


@jinja2.pass_context
def _stats(context: jinja2.runtime.Context, key: str) -> str:
    """Give the command that sums the page's requests by a key, or else the call in Python."""
    return context["history"]._selection.command.line("stats", "--by", key) or f'history.summary("{key}")'


@jinja2.pass_context
def _session_page(context: jinja2.runtime.Context) -> str:
    command = context["history"]._selection.command.without("--session")
    return command.line("report", "--session", "ID") or 'history.session(ID).save("session.html")'


def _signed(change: float | None) -> str:
    if change is None:
        return "unknown"
    return "+0" if round(change, 2) == 0 else f"{round(change, 2):+,}"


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
_TEMPLATES.globals |= {
    "advice": advice,
    "breaks": breaks,
    "covered": covered,
    "shortlist": shortlist,
    "headline": headline,
    "looks": looks,
    "rows": rows,
    "piece": pieces.piece,
    "stats": _stats,
    "session_page": _session_page,
}
_TEMPLATES.filters |= {
    "rate": wording.rate,
    "money": wording.money,
    "plural": wording.plural,
    "part_of": wording.part_of,
    "span": wording.span,
    "share": wording.share,
    "number": wording.count,
    "signed": _signed,
    "time": _time,
    "agent_title": lambda name: profile(name).title,
    "cause_title": lambda name: CAUSES[name].title,
    "data_uri": _data_uri,
}
