"""The calls of a user's own program as a notebook cell or a page, which leads with their breaks."""

from typing import TYPE_CHECKING, Any

import polars as pl

from cachelab.charts import display
from cachelab.report import breaks, figures, render, rows

if TYPE_CHECKING:
    from cachelab.history import History


def cell(history: "History") -> str:
    """Render the breaks, the other findings, the sites and the totals."""
    return render.cell("recording.html", **_context(history))


def page(history: "History") -> str:
    """Render the same with more of each, what fills the context, and the charts and tables that add something."""
    context = _context(history)
    kinds = ["daily"] if context["days"]["known_hit_rate"].count() > 1 else []
    if context["found"].other_misses.height:
        kinds += ["causes", "reuse"]
    context |= {
        "display": display,
        "flame": figures.figure(history, "profile"),
        "charts": {kind: figures.figure(history, kind) for kind in kinds},
        "groups": {key: rows.ranked(history, key) for key in ("base_model", "label")},
        "conversations": rows.ranked(history, "session").filter(pl.col("requests") > 1),
    }
    return render.page("recording.html", "Prompt cache report", **context)


def _context(history: "History") -> dict[str, Any]:
    return {
        "history": history,
        "found": breaks.of(history),
        "total": history.summary([]).row(0, named=True),
        "days": figures.days(history),
        "spend": rows.spend(history),
    }
