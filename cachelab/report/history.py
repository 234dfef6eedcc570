"""Many sessions as a notebook cell, a page or a picture."""

from typing import TYPE_CHECKING, Any

import polars as pl
from markupsafe import Markup

from cachelab.charts.history import daily_chart
from cachelab.report import render
from cachelab.report.anonymous import anonymised
from cachelab.report.view import Row, view

if TYPE_CHECKING:
    from cachelab.history import History

MAX_SESSIONS = 10
MAX_VIEW_BYTES = 3_000_000


def cell(history: "History") -> str:
    """Render the money, the findings and the days."""
    return render.cell("history.html", **_context(history, _frames(history)))


def page(history: "History", *, anonymous: bool) -> str:
    """Render the same with the other charts, the policies, the models and the costliest sessions."""
    ranked = _ranked(history.summary(["session"]))
    shown = pl.col("session_id").is_in(ranked["session_id"].head(MAX_SESSIONS).implode())
    frames = _frames(history) | {
        **{name: getattr(history, name).filter(shown) for name in ("records", "misses", "prefix_changes")},
        "ranked": ranked,
        "models": _ranked(history.summary(["model"])),
        "policies": history.what_if(),
    }
    if anonymous:
        frames = anonymised(frames, history.sessions)
    charts = history.chart("causes"), history.chart("reuse")
    context = _context(history, frames)
    return render.page("history.html", "Prompt cache report", charts=charts, costliest=_costliest(frames), **context)


def _frames(history: "History") -> dict[str, pl.DataFrame]:
    names = ("sessions", "findings", "problems")
    summaries = {"total": history.summary([]), "days": history.summary(["day"])}
    return {name: getattr(history, name) for name in names} | summaries


def _context(history: "History", frames: dict[str, pl.DataFrame]) -> dict[str, Any]:
    daily = daily_chart(frames["days"], simulated=history.simulated)
    return frames | {"history": history, "daily": daily, "total": frames["total"].row(0, named=True)}


def _ranked(summary: pl.DataFrame) -> pl.DataFrame:
    return summary.sort("known_cost", "known_prompt_tokens", descending=True, nulls_last=True, maintain_order=True)


def _costliest(frames: dict[str, pl.DataFrame]) -> list[tuple[Row, Row, Markup]]:
    """Return the bill, the row of `sessions` and the rendered Cache view of as many sessions as there is room for."""
    shown, room = [], MAX_VIEW_BYTES
    for bill in frames["ranked"].head(MAX_SESSIONS).iter_rows(named=True):
        session = frames["sessions"].filter(session_id=bill["session_id"]).row(0, named=True)
        html = render.part(
            "nested.html", view=view(session, frames["records"], frames["misses"], frames["prefix_changes"])
        )
        room -= len(html.encode())
        if room < 0:
            break
        shown.append((bill, session, html))
    return shown
