"""One session as a notebook cell, a page or a picture."""

from typing import TYPE_CHECKING, Any

import polars as pl

from cachelab.charts.timeline import timeline_chart
from cachelab.report import render
from cachelab.report.anonymous import anonymised
from cachelab.report.view import view

if TYPE_CHECKING:
    from cachelab.session import Session


def cell(session: "Session") -> str:
    """Render the Cache view."""
    return render.cell("session.html", **_context(session, _frames(session)))


def page(session: "Session", *, anonymous: bool) -> str:
    """Render the Cache view with the findings, the timeline and the misses."""
    history = session.history
    frames = _frames(session) | {
        "findings": history.findings,
        "problems": history.problems,
        "policies": history.what_if(),
    }
    if anonymous:
        frames = anonymised(frames, history.sessions)
    timeline = timeline_chart(
        frames["records"], frames["misses"], simulated=history.simulated, zone=history.scope.tz, linked=True
    )
    return render.page("session.html", "Session cache report", timeline=timeline, **_context(session, frames))


def _frames(session: "Session") -> dict[str, pl.DataFrame]:
    names = ("sessions", "records", "misses", "prefix_changes")
    return {name: getattr(session.history, name) for name in names} | {
        "total": session.history.summary([]),
        "leaves": session.leaves,
    }


def _context(session: "Session", frames: dict[str, pl.DataFrame]) -> dict[str, Any]:
    shown = view(frames["sessions"].row(0, named=True), frames["records"], frames["misses"], frames["prefix_changes"])
    return frames | {"history": session.history, "view": shown, "total": frames["total"].row(0, named=True)}
