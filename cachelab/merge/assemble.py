"""From the files that were read to tables of sessions, whatever the order of the files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count

import polars as pl
from msgspec.structs import asdict

from cachelab.merge import own_rows, spans, stand_ins
from cachelab.merge.distinct import distinct
from cachelab.merge.faults import with_faults
from cachelab.merge.found import Found, Sessions
from cachelab.model import recording
from cachelab.model.log import Log, Problem
from cachelab.model.tables import Rows, Tables
from cachelab.read import registry
from cachelab.read.io.batch import TIME, Batch
from cachelab.read.io.finding import without_credentials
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
    "recorded": pl.Boolean,  # Whether each of its requests was seen on the wire, and so is no copy.
    "flavour": pl.String,
    "subagent_type": pl.String,
}
_PREFIXES = {"log": pl.UInt32, **dict.fromkeys(("prefix", "category", "name", "digest"), pl.String), "length": pl.Int64}
_PROBLEMS = {
    "log": pl.UInt32,
    "file": pl.String,
    "line": pl.Int64,
    **dict.fromkeys(("problem", "action", "code"), pl.String),
}
_EVENTS = {"log": pl.UInt32, "entry_id": pl.String, "event": pl.String}


def assemble(
    batch: Batch,
    meant: Mapping[str, bool],
    agent: str | None = None,
    labels: Sequence[str] = (),
    recorded: Sessions | None = None,
) -> Tables:
    """Number the sessions, and make one of the copies of each.

    A foreign file is a problem if it was `meant` as a log. `labels` are those given to the sources, in order.
    Recorded calls count only as the `recorded` sessions that were made of them, which are in `batch` too.
    """
    found, rows, files = distinct(batch, labels)
    if recorded:
        found, files = found + recorded.found, pl.concat([files, recorded.files])
    found.sort(key=lambda each: (each.log.started or 0, each.log.session_id, each.log.label or "", each.file))
    sessions = _without_superseded([each for each in found if agent in (None, each.log.agent)], rows)
    headers = [each.log for each in sessions]
    names = _unique_names(headers)
    prefixes = [
        {"log": number, "prefix": key, **asdict(part)}
        for number, log in enumerate(headers)
        for key, parts in log.prefixes.items()
        for part in parts
    ]
    events = {
        "log": [number for number, log in enumerate(headers) for _ in log.events],
        "entry_id": [event.entry_id for log in headers for event in log.events],
        "event": [event.name for log in headers for event in log.events],
    }
    files = _numbered(files, sessions)
    problems = pl.DataFrame([*_of_sessions(sessions, names), *_of_files(rows, meant)], _PROBLEMS)
    return Tables(
        logs=with_faults(_described(sessions, names), problems, files),
        rows=spans.without_sums(rows.of_logs([each.place for each in sessions])),
        events=pl.DataFrame(events, _EVENTS),
        files=files,
        prefixes=pl.DataFrame(prefixes, _PREFIXES),
        problems=problems,
        headers=headers,
        agents={log.agent: registry.profile(log.agent) for log in headers},
    )


def _numbered(files: pl.DataFrame, sessions: list[Found]) -> pl.DataFrame:
    places = pl.DataFrame({"place": [each.place for each in sessions]}, {"place": pl.Int64}).with_row_index("log")
    shown = pl.col("file").replace({file: _shown(file) for file in files["file"].unique()})
    return files.join(places, "place").select("log", "entry_id", shown).unique(["log", "entry_id"])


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


def _unique_names(logs: list[Log]) -> list[str]:
    """Give each session an id that no other has. A stand-in is the first to give way."""
    names, taken = [""] * len(logs), set()
    for number, log in sorted(enumerate(logs), key=lambda numbered: numbered[1].stand_in):
        choices = chain([log.session_id], (f"{log.session_id}~{suffix}" for suffix in count(2)))
        names[number] = next(name for name in choices if name not in taken)
        taken.add(names[number])
    return names


def _described(sessions: list[Found], names: list[str]) -> pl.DataFrame:
    loaded = Counter(each.log.session_id for each in sessions)
    types = {session: type for each in sessions for session, type in each.log.subagent_types.items()}
    rows = [
        asdict(log)
        | {
            "log": number,
            "session_id": names[number],
            "file": _shown(file),
            "origin": log.session_id,
            "subagent_type": log.subagent_type or types.get(log.session_id),
            "twin": loaded[log.session_id] > 1,
            "forks": not (log.agent in SOURCES and log.conversation),
            "recorded": log.agent == recording.AGENT,
            "telemetry": log.stand_in and log.in_parts,
        }
        for number, (file, log, *_) in enumerate(sessions)
    ]
    logs = pl.DataFrame({name: [row[name] for row in rows] for name in _LOGS}, _LOGS)
    return logs.with_columns(pl.col("started").cast(TIME))


def _of_sessions(sessions: list[Found], names: list[str]) -> Iterator[dict[str, object]]:
    loaded = {each.log.session_id for each in sessions}
    for number, (file, log, _, elsewhere) in enumerate(sessions):
        problems = [problem for problem in log.problems if problem.unless_loaded not in loaded]
        if names[number] != log.session_id and not log.stand_in and (log.conversation or log.agent != own_rows.AGENT):
            clash = "Another file holds other entries under this session id"
            problems.insert(0, Problem(None, clash, f"Named this one {names[number]}", code="session_id_clash"))
        for problem in problems:
            yield from (
                {"log": number, "file": _shown(each), **asdict(problem)} for each in elsewhere.get(problem, [file])
            )


def _of_files(batch: Batch, meant: Mapping[str, bool]) -> Iterator[dict[str, object]]:
    for file, problem in dict.fromkeys((result.file, each) for result in batch.results for each in result.problems):
        if meant.get(file, True) or problem.code not in ("foreign_file", "empty_file"):
            yield {"log": None, "file": _shown(file), **asdict(problem)}


def _shown(file: str) -> str:
    return printable(without_credentials(file))
