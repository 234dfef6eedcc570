"""From the files that were read to tables of sessions, whatever the order of the files."""

from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from cachelab.merge import stand_ins
from cachelab.merge.distinct import Found, distinct
from cachelab.model.log import Problem
from cachelab.model.tables import Rows, Tables
from cachelab.read import registry
from cachelab.read.batch import TIME, Batch
from cachelab.read.sources import without_credentials
from cachelab.read.usage import SOURCES
from cachelab.text.cleaning import printable

_LOGS = {
    "log": pl.UInt32,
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
    "stand_in": pl.Boolean,
    "origin": pl.String,  # The id in its file, which twins share.
    "forks": pl.Boolean,  # Whether it can hold another session's entries. A program's own conversations cannot.
    "conversation": pl.Boolean,
    "agent_cost": pl.Float64,
    "telemetry": pl.Boolean,  # Whether it is an agent's report on requests that its transcripts hold too.
    "flavour": pl.String,
}
_PREFIXES = {"log": pl.UInt32, **dict.fromkeys(("prefix", "category", "name", "digest"), pl.String), "length": pl.Int64}
_PROBLEMS = {
    "log": pl.UInt32,
    "file": pl.String,
    "line": pl.Int64,
    **dict.fromkeys(("problem", "action", "code"), pl.String),
}
_EVENTS = {"log": pl.UInt32, "entry_id": pl.String, "event": pl.String}


def assemble(batch: Batch, meant: Mapping[str, bool], agent: str | None = None, labels: Sequence[str] = ()) -> Tables:
    """Number the sessions, and make one of the copies of each.

    A foreign file is a problem if it was `meant` as a log. `labels` are those given to the sources, in order.
    """
    found, rows = distinct(batch, labels)
    sessions = _without_superseded([each for each in found if agent in (None, each.log.agent)], rows)
    sessions.sort(key=lambda each: (each.log.started or 0, each.log.session_id, each.file))
    loaded = Counter(each.log.session_id for each in sessions)
    logs, problems = _named(sessions, loaded)
    for number, (file, log, _) in enumerate(sessions):
        problems += [(number, file, problem) for problem in log.problems if problem.unless_loaded not in loaded]
    for file, problem in dict.fromkeys((result.file, each) for result in batch.results for each in result.problems):
        if meant.get(file, True) or problem.code not in ("foreign_file", "empty_file"):
            problems.append((None, file, problem))
    prefixes = [
        (number, key, part.category, part.name, part.digest, part.length)
        for number, each in enumerate(sessions)
        for key, parts in each.log.prefixes.items()
        for part in parts
    ]
    events = [(number, event.entry_id, event.name) for number, each in enumerate(sessions) for event in each.log.events]
    return Tables(
        logs,
        rows.of_logs([each.place for each in sessions]),
        pl.DataFrame(events, _EVENTS, orient="row"),
        pl.DataFrame(prefixes, _PREFIXES, orient="row"),
        pl.DataFrame(
            [(n, _shown(file), p.line, p.problem, p.action, p.code) for n, file, p in problems], _PROBLEMS, orient="row"
        ),
        [each.log for each in sessions],
        {agent: registry.profile(agent) for agent in logs["agent"].unique()},
    )


def _without_superseded(sessions: list[Found], batch: Batch) -> list[Found]:
    poorer = [number for number, each in enumerate(sessions) if each.log.stand_in]
    if not poorer:
        return sessions
    keyed = Rows(batch.rows.entries.select("kind"), batch.rows.usage.select("status", "request_key"))
    entries, usage = Batch(batch.results, keyed).of_logs([each.place for each in sessions])
    keys = entries.drop_nulls("kind").select("log", usage["request_key"]).drop_nulls()
    wanted = pl.col("request_key").filter(pl.col("log").is_in(poorer)).implode()
    of_log = dict(keys.filter(pl.col("request_key").is_in(wanted)).group_by("log").agg("request_key").iter_rows())
    sizes = dict(entries["log"].value_counts().iter_rows())
    spare = stand_ins.superseded(
        [
            stand_ins.Summary(each.log.session_id, each.log.stand_in, set(of_log.get(n, ())), sizes.get(n, 0))
            for n, each in enumerate(sessions)
        ]
    )
    return [each for number, each in enumerate(sessions) if number not in spare]


def _named(sessions: list[Found], loaded: Counter[str]) -> tuple[pl.DataFrame, list[tuple[int | None, str, Problem]]]:
    """Describe each session under an id that no other has."""
    rows = []
    problems: list[tuple[int | None, str, Problem]] = []
    taken: set[str] = set()
    for number, (file, log, _) in sorted(enumerate(sessions), key=lambda numbered: numbered[1].log.stand_in):
        name, suffix = log.session_id, 1
        while name in taken:
            name = f"{log.session_id}~{(suffix := suffix + 1)}"
        taken.add(name)
        if suffix > 1 and not log.stand_in:
            problem = Problem(
                None,
                "Another file holds other entries under this session id",
                f"Named this one {name}",
                code="session_id_clash",
            )
            problems.append((number, file, problem))
        flags = log.subagent, log.simulated, log.started, log.gaps, loaded[log.session_id] > 1
        forks = not (log.agent in SOURCES and log.conversation)
        about = log.label, log.stand_in, log.session_id, forks, log.conversation, log.agent_cost
        source = log.stand_in and log.in_parts, log.flavour
        rows.append((number, name, log.agent, log.project, _shown(file), log.parent_session, *flags, *about, *source))
    logs = pl.DataFrame(rows, _LOGS, orient="row").sort("log")
    return logs.with_columns(pl.col("started").cast(TIME)), problems


def _shown(file: str) -> str:
    return printable(without_credentials(file))
