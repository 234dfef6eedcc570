"""From the files that were read to tables of sessions, whatever the order of the files."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from cachelab.model.log import Log, Problem
from cachelab.model.tables import Tables
from cachelab.read import registry, snapshots
from cachelab.read.batch import TIME, Batch
from cachelab.read.sources import without_credentials
from cachelab.text.labels import printable

_LOGS = {
    "session_id": pl.String,
    "agent": pl.String,
    "project": pl.String,
    "file": pl.String,
    "parent_session": pl.String,
    "subagent": pl.Boolean,
    "simulated": pl.Boolean,
    "started": pl.Int64,
    "gaps": pl.Boolean,
    "twin": pl.Boolean,
    "label": pl.String,
    "conversation": pl.Boolean,
    "agent_cost": pl.Float64,
}
_PREFIXES = {"log": pl.UInt32, **dict.fromkeys(("prefix", "category", "name", "digest"), pl.String), "length": pl.Int64}
_PROBLEMS = {
    "log": pl.UInt32,
    "file": pl.String,
    "line": pl.Int64,
    **dict.fromkeys(("problem", "action", "code"), pl.String),
}
_EVENTS = {"log": pl.UInt32, "entry_id": pl.String, "event": pl.String}


class _Found(NamedTuple):
    file: str
    log: Log


def assemble(batch: Batch, meant: Mapping[str, bool], agent: str | None = None) -> Tables:
    """Number the sessions, and keep one copy of each. A foreign file is a problem if it was `meant` as a log."""
    found = [_Found(result.file, log) for result in batch.results for log in result.logs]
    covered = _covered(found, batch)
    kept = [place for place, each in enumerate(found) if place not in covered and agent in (None, each.log.agent)]
    kept.sort(key=lambda place: (found[place].log.started or 0, found[place].log.session_id, found[place].file))
    sessions = [found[place] for place in kept]
    loaded = Counter(each.log.session_id for each in sessions)
    logs, problems = _named(sessions, loaded)
    for number, (file, log) in enumerate(sessions):
        problems += [(number, file, problem) for problem in log.problems if problem.unless_loaded not in loaded]
    for file, result in ((result.file, result) for result in batch.results):
        problems += [(None, file, p) for p in result.problems if meant.get(file, True) or p.code != "foreign_file"]
    prefixes = [
        (number, key, part.category, part.name, part.digest, part.length)
        for number, each in enumerate(sessions)
        for key, parts in each.log.prefixes.items()
        for part in parts
    ]
    events = [(number, event.entry_id, event.name) for number, each in enumerate(sessions) for event in each.log.events]
    return Tables(
        logs,
        batch.of_logs(kept),
        pl.DataFrame(events, _EVENTS, orient="row"),
        pl.DataFrame(prefixes, _PREFIXES, orient="row"),
        pl.DataFrame(
            [(n, _shown(file), p.line, p.problem, p.action, p.code) for n, file, p in problems], _PROBLEMS, orient="row"
        ),
        [each.log for each in sessions],
        {agent: registry.profile(agent) for agent in logs["agent"].unique()},
    )


def _covered(found: list[_Found], batch: Batch) -> set[int]:
    """Find the logs that another log of the same session holds in full. Of equals, the agent's own file is kept."""
    places: dict[str, list[int]] = {}
    for place in sorted(range(len(found)), key=lambda p: (found[p].file.endswith(".parquet"), found[p].file)):
        places.setdefault(found[place].log.session_id, []).append(place)
    return snapshots.covered(batch, [group for group in places.values() if len(group) > 1])


def _named(sessions: list[_Found], loaded: Counter[str]) -> tuple[pl.DataFrame, list[tuple[int | None, str, Problem]]]:
    """Describe each session under an id that no other has."""
    rows = []
    problems: list[tuple[int | None, str, Problem]] = []
    taken: set[str] = set()
    for number, (file, log) in enumerate(sessions):
        name, suffix = log.session_id, 1
        while name in taken:
            name = f"{log.session_id}~{(suffix := suffix + 1)}"
        taken.add(name)
        if suffix > 1:
            problem = Problem(
                None,
                "Another file holds other entries under this session id",
                f"Named this one {name}",
                code="session_id_clash",
            )
            problems.append((number, file, problem))
        flags = log.subagent, log.simulated, log.started, log.gaps, loaded[log.session_id] > 1
        about = log.label, log.conversation, log.agent_cost
        rows.append((name, log.agent, log.project, _shown(file), log.parent_session, *flags, *about))
    logs = pl.DataFrame(rows, _LOGS, orient="row").with_row_index("log")
    return logs.with_columns(pl.col("started").cast(TIME)), problems


def _shown(file: str) -> str:
    return printable(without_credentials(file))
