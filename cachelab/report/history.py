"""Many sessions as a notebook cell or a page."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import polars as pl

from cachelab.charts import display
from cachelab.report import breaks, figures, headline, recording, render, rows, shortlist
from cachelab.report.trail import by_cost, trails
from cachelab.report.view import Row, view

if TYPE_CHECKING:
    from cachelab.history import History

CARDS = 3  # Or as many as the plan has.
MAX_SESSIONS = 10
MAX_NESTED_ROWS = 50
MAX_VIEW_BYTES = 2_000_000
MAX_MISSES = 2000
_GROUPS = ("project", "agent", "base_model", "label")
_PURPOSES = {"activity": "Command or skill", "subagent_type": "Subagent type", "git_branch": "Branch"}


def cell(history: "History") -> str:
    """Render the bill, what to change, what fills the context and why the cache broke."""
    if headline.is_recording(history):
        return recording.cell(history)
    return render.cell("history.html", trails=trails(history, 0), **_context(history))


def page(history: "History") -> str:
    """Render the same with every miss there is room for, more charts, the policies, tables and sessions."""
    if headline.is_recording(history):
        return recording.page(history)
    with ThreadPoolExecutor(1) as pool:  # Most steps keep only one core busy, and Polars releases the GIL.
        pool.submit(render.prepare)
        ranked = rows.ranked(history, "session")
        groups = pool.submit(lambda: {key: rows.ranked(history, key) for key in _GROUPS})
        costliest = pool.submit(_costliest, history, ranked.head(MAX_SESSIONS))
        policies = pool.submit(history.what_if)
        context = _context(history, "context", "reuse") | {
            "trails": trails(history, MAX_MISSES),
            "purposes": _purposes(history),
            "blocks": rows.ranked(history, "block").drop_nulls("block"),
            "ranked": ranked,
            "groups": groups.result(),
            "costliest": costliest.result(),
            "policies": policies.result(),
        }
    return render.page("history.html", "Prompt cache report", **context)


def _context(history: "History", *more_charts: str) -> dict[str, Any]:
    findings, plan = history.findings.with_row_index("number", 1), history.plan.to_dicts()
    unplanned = shortlist.unplanned(history, max(CARDS - len(plan), 0))
    return {
        "history": history,
        "display": display,
        "total": history.summary([]).row(0, named=True),
        "days": figures.days(history),
        "charts": {kind: figures.figure(history, kind) for kind in ("profile", "causes", "daily", *more_charts)},
        "spend": rows.spend(history),
        "found": breaks.beside_others(history),
        "plan": plan,
        "unplanned": unplanned,
        "numbers": {row["id"]: row for row in findings.select("id", "number", "title").to_dicts()},
    }


def _purposes(history: "History") -> dict[str, pl.DataFrame]:
    """Rank what requests were for, under the title of each key that the logs record."""
    known = {key: title for key, title in _PURPOSES.items() if history.requests[key].count()}
    return {title: rows.ranked(history, key).drop_nulls(key).with_columns(name=key) for key, title in known.items()}


def _costliest(history: "History", bills: pl.DataFrame) -> list[Row]:
    """Return the bill, the row of `sessions` and the rendered misses and Cache view of the sessions that fit."""
    wanted = pl.col("session_id").is_in(bills["session_id"].implode())
    frames = history.sessions, history.prefix_changes, history.misses, history.breaks
    sessions, changes, misses, broken = (frame.filter(wanted) for frame in frames)
    records = history.filter(wanted).records  # Those of all sessions would take as much memory as their requests.
    shown, room = [], MAX_VIEW_BYTES
    for bill in bills.iter_rows(named=True):
        session = sessions.filter(session_id=bill["session_id"]).row(0, named=True)
        own = misses.filter(session_id=bill["session_id"])
        html = render.part(
            "nested.html",
            history=history,
            view=view(session, records, own, changes, broken, MAX_NESTED_ROWS, with_misses=True),
            missed=own["on_branch"].sum(),
            off_branch=by_cost(own.remove("on_branch")),
            most=MAX_NESTED_ROWS,
        )
        room -= len(html.encode())
        if room < 0:
            break
        shown.append({"bill": bill, "session": session, "html": html})
    return shown
