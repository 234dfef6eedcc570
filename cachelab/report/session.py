"""One session as a notebook cell, a page or a picture."""

from typing import Any

import polars as pl

from cachelab.analysis import Analysis
from cachelab.charts.display import Layers
from cachelab.charts.timeline import timeline_chart
from cachelab.charts.trend import SLOTS, trend_chart
from cachelab.report import render
from cachelab.report.anonymous import anonymised
from cachelab.report.view import view


def cell(analysis: Analysis) -> str:
    """Render the Cache view."""
    return render.cell("session.html", **_context(analysis, _frames(analysis)))


def page(analysis: Analysis, *, anonymous: bool) -> str:
    """Render the Cache view with the findings, the timeline and the misses."""
    frames = _frames(analysis)
    frames |= {"findings": analysis.findings, "problems": analysis.problems, "policies": analysis.what_if()}
    if anonymous:
        frames = anonymised(frames, analysis.sessions)
    timeline = timeline_chart(frames["records"], frames["misses"], simulated=analysis.simulated)
    return render.page("session.html", "Session cache report", timeline=timeline, **_context(analysis, frames))


def chart(analysis: Analysis) -> Layers:
    """Draw the trend, or say why the branch has none."""
    reason = analysis.sessions["unavailable"].item()
    return trend_chart(analysis.trend(SLOTS), simulated=analysis.simulated, unavailable=reason)


def _frames(analysis: Analysis) -> dict[str, pl.DataFrame]:
    names = ("sessions", "records", "misses", "prefix_changes")
    return {name: getattr(analysis, name) for name in names} | {"total": analysis.summary([])}


def _context(analysis: Analysis, frames: dict[str, pl.DataFrame]) -> dict[str, Any]:
    session = frames["sessions"].row(0, named=True)
    shown = view(session, frames["records"], frames["misses"], frames["prefix_changes"])
    return frames | {"analysis": analysis, "view": shown, "total": frames["total"].row(0, named=True)}
