"""Forks and resumes copy history. A copy is dropped only when its original is loaded."""

import polars as pl

from cachelab.model.tables import repeated

_PROMPT = ("input", "cache_read", "cache_write")
_CONTENT = ("time", "start", "kind", "model", *_PROMPT, "output")
_FOUND = ("index", "original")

_has_key, _has_time = pl.col("request_key").is_not_null(), pl.col("time").is_not_null()
_elsewhere = pl.col("log") != pl.col("original")
# A log without ids names entries after their lines. No two of its requests begin and end together with equal counts.
_is_repeated_line = (
    pl.col("entry_id").str.contains(r"^L\d+$")
    & pl.col("replay_key").is_null()
    & (pl.col("start") < pl.col("time"))
    & ~pl.struct("mark", "log").is_first_distinct()
)


def originals(usage: pl.DataFrame, logs: pl.DataFrame) -> pl.Series:
    """Give each usage row that repeats another the log in which it counts. The rows are in the order of the logs."""
    rows = usage.select(
        "log", "entry_id", "inherited", "request_key", "replay_key", "request_id", *_CONTENT
    ).with_row_index()
    kin = logs.select(
        "log", "twin", "origin", "stand_in", "forks", "recorded", child=pl.col("parent_session").is_not_null()
    )
    repeats = _repeats(rows, kin)
    rest = rows.filter(~pl.col("index").is_in(repeats["index"].implode()))
    none, has_forks = repeats.clear(), kin["child"].any()
    found = pl.concat(
        [
            _of_telemetry(rest, logs) if logs["telemetry"].any() else none,
            repeats,
            _inherited(rest, kin) if rest["inherited"].any() else none,
            _of_parents(rest, logs) if has_forks else none,
            _of_twins(rest, kin) if kin["twin"].any() else none,
            _of_stand_ins(rest, kin) if kin["stand_in"].any() else none,
            _replays(rows, logs) if has_forks else none,
        ]
    )
    found = found.unique("index", keep="first").sort("index")
    return pl.repeat(None, usage.height, dtype=pl.UInt32, eager=True).scatter(found["index"], found["original"])


def _with_original(rows: pl.DataFrame) -> pl.DataFrame:
    """Among the rows with one `mark`, the original is in a log that does not descend from another, or the oldest.

    A recording goes before all, since it also knows the request.
    """
    return rows.sort(~pl.col("recorded"), "stand_in", "inherited", "child", "index").with_columns(
        original=pl.col("log").first().over("mark")
    )


def _repeats(rows: pl.DataFrame, kin: pl.DataFrame) -> pl.DataFrame:
    """Equal times and counts make a copy under the same id, or in a log that is known to descend from another.

    A key takes the place of the time. It is not enough alone, since a gateway can give every response the same one.
    A mock provider gives equal counts too, so a recorded call is never a copy.
    """
    mark = pl.when(_has_key).then(pl.struct("request_key", *_PROMPT).hash())
    rows = rows.with_columns(mark=mark.when(_has_time).then(pl.struct(_CONTENT).hash()))
    rows = _with_original(rows.filter(repeated(rows, pl.col("mark"))).join(kin, "log"))
    related = _has_key | pl.col("child") | pl.col("twin") & pl.col("forks")
    same_id = ~pl.struct("mark", "entry_id").is_first_distinct() & pl.col("forks")
    return rows.filter((related & _elsewhere) | same_id | _is_repeated_line, ~pl.col("recorded")).select(_FOUND)


def _inherited(rows: pl.DataFrame, kin: pl.DataFrame) -> pl.DataFrame:
    """A row that says it was copied in is a copy under an equal id and time, though its key names another session."""
    ids = rows.filter("inherited", _has_time).select("entry_id", "time")
    rows = rows.join(ids, ["entry_id", "time"], how="semi").join(kin, "log")
    rows = _with_original(rows.with_columns(mark=pl.struct("entry_id", "time", "model").hash()))
    return rows.filter("inherited", _elsewhere).select(_FOUND)


def _of_parents(rows: pl.DataFrame, logs: pl.DataFrame) -> pl.DataFrame:
    """A fork's request that began and ended with one of its parent's is that one, even with corrected counts."""
    forks = logs.filter(~pl.col("subagent")).select("log", session_id="parent_session")
    parents = forks.join(logs.select("session_id", original="log"), "session_id").filter(_elsewhere)
    rows = rows.select("index", "log", "start", "time", "model").filter(pl.col("start") < pl.col("time"))
    theirs = rows.drop("index").rename({"log": "original"})
    return rows.join(parents, "log").join(theirs, theirs.columns, how="semi").select(_FOUND)


def _of_twins(rows: pl.DataFrame, kin: pl.DataFrame) -> pl.DataFrame:
    """Two forms of a rewritten log share what is equal in both, even without times or under different keys."""
    content = pl.struct("origin", "time", "kind", *_PROMPT).hash()
    rows = rows.join(kin.filter("twin", "forks"), "log", maintain_order="left").with_columns(content=content)
    nth = pl.int_range(pl.len()).over("log", "content")
    rows = _with_original(rows.with_columns(mark=pl.struct("content", nth=nth).hash()))
    return rows.filter(_elsewhere).select(_FOUND)


def _of_stand_ins(rows: pl.DataFrame, kin: pl.DataFrame) -> pl.DataFrame:
    """A poorer record may have other counts, so its key alone makes it a copy."""
    keys = rows.join(kin.filter("stand_in"), "log", how="semi").select("request_key")
    rows = rows.join(keys, "request_key", how="semi").join(kin, "log").with_columns(mark="request_key")
    return _with_original(rows).filter("stand_in", _elsewhere).select(_FOUND)


def _of_telemetry(rows: pl.DataFrame, logs: pl.DataFrame) -> pl.DataFrame:
    """Telemetry repeats a transcript's request under its request id, or else with the same session and prompt."""
    is_part = pl.col("subagent") | ~pl.col("conversation")
    session = pl.when(is_part).then(pl.coalesce("parent_session", "origin")).otherwise("origin")
    rows = rows.join(logs.select("log", "telemetry", session=session), "log", maintain_order="left")
    events, written = rows.filter("telemetry"), rows.filter(~pl.col("telemetry")).with_columns(original="log")
    by_id = events.join(written, "request_id")
    alike = ["session", *_PROMPT, "nth"]
    events, written = (
        each.join(by_id, "request_id", how="anti").with_columns(nth=pl.col("index").rank().over(alike[:-1]))
        for each in (events, written)
    )
    by_counts = events.join(written, alike).filter(
        pl.any_horizontal(pl.col("request_id", "request_id_right").is_null())
    )
    return pl.concat([by_id.select(_FOUND), by_counts.select(_FOUND)])


def _replays(rows: pl.DataFrame, logs: pl.DataFrame) -> pl.DataFrame:
    """A replay has new times, so it is the leading run of rows whose counters the parent has too."""
    parents = logs.select("log", session_id="parent_session").join(
        logs.select("session_id", original="log"), "session_id"
    )
    rows = rows.select("index", "log", "replay_key").drop_nulls("replay_key")
    counters = rows.select("replay_key", original="log", matched=pl.lit(True)).unique()
    return (
        rows.join(parents.filter(_elsewhere), "log")
        .join(counters, ["original", "replay_key"], how="left")
        .sort("index")
        .filter(pl.col("matched").fill_null(False).cum_min().over("log"))
        .select(_FOUND)
    )
