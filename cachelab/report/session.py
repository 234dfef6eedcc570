"""One session as a notebook cell or a page."""

from typing import TYPE_CHECKING, Any

from cachelab.report import breaks, headline, render
from cachelab.report.trail import by_cost
from cachelab.report.view import MAX_ROWS, view

if TYPE_CHECKING:
    from cachelab.session import Session

MAX_CELL_MISSES = 20


def cell(session: "Session", *, keeps: str | None = None) -> str:
    """Render the Cache view. A cell that replaces one with the same `keeps` has the same details open."""
    context = _context(session) | {"most": MAX_CELL_MISSES}
    return render.cell("conversation.html" if context["found"] else "session.html", keeps=keeps, **context)


def page(session: "Session") -> str:
    """Render the Cache view with the findings, the timeline, the costliest pieces and the misses."""
    from cachelab.charts import display  # Only here, so that a cell does not wait for Altair's import.
    from cachelab.charts.timeline import timeline_chart

    history, context = session.history, _context(session)
    timeline = timeline_chart(
        session.records,
        session.misses,
        prompts=session.prompts,
        simulated=history.simulated,
        zone=history.scope.tz,
        linked={row["entry_id"] for row in context["view"].rows + context["view"].points},
    )
    context |= {"display": display, "timeline": timeline, "most": MAX_ROWS}
    context |= {"pieces": session.pieces, "problems": history.problems}  # Of the branch, whatever stands in for it.
    if context["found"]:
        return render.page("conversation.html", "Conversation cache report", **context)
    return render.page("session.html", "Session cache report", policies=context["history"].what_if(), **context)


def _context(session: "Session") -> dict[str, Any]:
    """Gather what the cell shows. A branch without requests has nothing to sum, so the whole session stands in."""
    branch, leaves = session.history, session.leaves
    row, total = branch.sessions.row(0, named=True), branch.summary([]).row(0, named=True)
    has_more = leaves["requests"].sum() > total["requests"]
    apart = session._off_branch.summary([]).row(0, named=True) if has_more else None
    is_whole = has_more and not total["requests"]
    history = session._off_branch if is_whole else branch
    return {
        "history": history,
        "view": view(row, session.records, session.misses, session.prefix_changes, session.breaks),
        "found": breaks.of(history) if headline.is_recording(history) else None,
        "total": apart if is_whole else total,
        "is_whole": is_whole,
        "apart": apart,
        "missed": session.misses.height,
        "off_branch": by_cost(session.off_branch_misses) if has_more else session.misses.clear(),
        "leaves": leaves,
    }
