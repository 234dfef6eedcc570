"""Damage stays in its file, is never silent, and never raises."""

import copy
import json
import random
import sqlite3
from contextlib import closing

import pytest

import cachelab
from cachelab.read.files import read_file, recognise
from tests.read import formats, samples

WRONG = [True, -1, 1.5, 2**64, "text", "\ud83d", [], [1], {}, {"a": 1}]
JUNK = [b"\0" * 40, b"\xff\xfe\x80", b"[1, 2]", b"null", b"{", b"}", b"]", b"[" * 5000, b'{"type":']
TEXT_LOGS = {format: formats.text(format) for format in formats.JSON}


def outcome(path, data=None):
    """Return the counts of a file's requests, and the lines of its problems."""
    if data is not None:
        path.write_bytes(data)
    result = read_file(str(path))
    problems = result.problems + [problem for log in result.logs for problem in log.problems]
    found = {
        (entry.entry_id, row)
        for log in result.logs
        for entry, row in zip(samples.requests(log), samples.counts(log), strict=True)
    }
    return sorted(str(row) for _, row in found), [problem.line for problem in problems]


def is_json(data):
    try:
        return bool(json.loads(data))
    except (ValueError, RecursionError):
        return False


def places(value, path=()):
    """Yield the path of every value within parsed JSON."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (*path, key)
        yield from places(value[key], (*path, key))


def retyped(document):
    """Yield each place in a document, and the document with a value of another type there."""
    rng = random.Random(0)
    for *steps, key in places(document):
        changed = parent = copy.deepcopy(document)
        for step in steps:
            parent = parent[step]
        right = parent[key]
        for wrong in rng.sample(WRONG, 4):
            if type(wrong) is not type(right) or wrong in (-1, 2**64):
                parent[key] = wrong
                yield (*steps, key), changed


def tear(lines, at, rng):
    lines[at] = lines[at][: rng.randrange(1, max(2, len(lines[at])))]


def overwrite(lines, at, rng):
    lines[at] = rng.choice(JUNK)


def repeat(lines, at, rng):
    lines.insert(rng.randrange(at, len(lines)) + 1, lines[at])


def reorder(lines, at, rng):
    lines.insert(rng.randrange(len(lines)), lines.pop(at))


def damaged(agent, harm, rng):
    return damaged_lines(TEXT_LOGS[agent], harm, rng)


def damaged_lines(data, harm, rng):
    lines = data.splitlines()
    at = rng.randrange(len(lines))
    harm(lines, at, rng)
    return at + 1, b"\n".join(lines)


@pytest.mark.parametrize("agent", formats.LINES)
@pytest.mark.parametrize("harm", [tear, overwrite])
def test_a_ruined_line_is_reported_by_number_and_costs_only_its_own_requests(tmp_path, agent, harm):
    clean, _ = outcome(tmp_path / "log", TEXT_LOGS[agent])
    rng = random.Random(1)
    for _ in range(60):
        line, data = damaged(agent, harm, rng)
        found, lines = outcome(tmp_path / "log", data)
        assert line in lines
        assert len(clean) - 2 <= len(found) <= len(clean)  # One line of Claude Code's holds two calls.


@pytest.mark.parametrize("agent", TEXT_LOGS)
@pytest.mark.parametrize("harm", [tear, overwrite, repeat, reorder])
def test_damage_changes_no_count_in_silence(tmp_path, agent, harm):
    clean, none = outcome(tmp_path / "log", TEXT_LOGS[agent])
    assert clean
    assert not none
    rng = random.Random(2)
    for _ in range(60):
        _, data = damaged(agent, harm, rng)
        found, lines = outcome(tmp_path / "log", data)
        assert found == clean or lines or is_json(data), data  # A document can be rearranged into another sound one.


@pytest.mark.parametrize("agent", formats.LINES)
def test_a_wrong_type_in_any_field_changes_no_count_without_naming_its_line(tmp_path, agent):
    clean, _ = outcome(tmp_path / "log", TEXT_LOGS[agent])
    for place, records in retyped(formats.LINES[agent]()):
        found, lines = outcome(tmp_path / "log", samples.jsonl(records))
        assert found == clean or place[0] + 1 in lines, place


@pytest.mark.parametrize("agent", formats.DOCUMENTS)
def test_a_wrong_type_in_any_field_of_a_document_changes_no_count_in_silence(tmp_path, agent):
    clean, _ = outcome(tmp_path / "log", TEXT_LOGS[agent])
    for place, document in retyped(formats.DOCUMENTS[agent]()):
        found, lines = outcome(tmp_path / "log", json.dumps(document).encode())
        assert found == clean or lines, place


@pytest.mark.parametrize("table", ["message", "part"])
def test_a_ruined_row_of_a_database_is_reported_by_rowid(tmp_path, table):
    for number, junk in enumerate([*JUNK, None, 7, ""]):
        path = samples.write_database(tmp_path / f"{number}.db", samples.opencode_session())
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute(f"UPDATE {table} SET data = ? WHERE rowid = 4", [junk])
        found, lines = outcome(path)
        assert lines == [4]
        assert len(found) >= 5


def retyped_cells(path):
    """Yield each cell of a database while it holds a value of another type."""
    rng = random.Random(6)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            columns = database.execute("SELECT name FROM pragma_table_info(?) WHERE NOT pk", [table]).fetchall()
            for (column,) in columns:
                update = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                for row, right in database.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
                    wrong = [b"\xff\0", 1.5, -1] if isinstance(right, str) else [b"\xff\0", 1.5, samples.TEXT]
                    database.execute(update, [rng.choice(wrong), row])
                    yield table, column, row
                    database.execute(update, [right, row])


@pytest.mark.parametrize("agent", formats.DATABASES)
def test_a_wrong_type_in_any_cell_of_a_database_changes_no_count_in_silence(tmp_path, agent):
    formats.DATABASES[agent](path := tmp_path / "a.db")
    clean, none = outcome(path)
    assert clean
    assert not none
    for table, column, row in retyped_cells(path):
        found, lines = outcome(path)
        is_link = column in ("session_id", "message_id")  # A row that is moved elsewhere is sound.
        assert found == clean or lines or is_link, (table, column, row)


@pytest.mark.parametrize("agent", formats.DATABASES)
def test_overwritten_pages_of_a_database_never_raise(tmp_path, agent):
    formats.DATABASES[agent](tmp_path / "a.db")
    whole = (tmp_path / "a.db").read_bytes()
    rng, reported = random.Random(3), 0
    for _ in range(300):
        at = rng.randrange(len(whole) // 4096) * 4096 + rng.choice([0, 20, 100, 3600, 3900])
        reported += bool(outcome(tmp_path / "b.db", whole[:at] + rng.randbytes(8) + whole[at + 8 :])[1])
    assert reported > 50


@pytest.mark.parametrize("agent", formats.LINES)
def test_reading_line_by_line_gives_what_one_read_gives(tmp_path, agent):
    rng, path = random.Random(4), tmp_path / "log"
    for data in [TEXT_LOGS[agent], *(damaged(agent, harm, rng)[1] for harm in [tear, repeat, reorder] * 10)]:
        path.write_bytes(data)
        lines = data.splitlines(keepends=True)
        reader, _ = recognise(str(path), lines)
        for line in lines:
            reader.feed([line])
            logs = reader.logs()
        assert logs == read_file(str(path)).logs


def test_damaged_files_load_and_leave_the_numbers_of_others_alone(tmp_path):
    sound = formats.write_all(tmp_path / "sound")
    before, rng = cachelab.load(sound), random.Random(5)
    others = {agent: make("other") for agent, make in formats.LINES.items()}
    others |= {agent: [make("other")] for agent, make in formats.DOCUMENTS.items()}
    for agent, records in others.items():
        variants = [samples.jsonl(changed) for _, changed in retyped(records) if rng.random() < 0.03]
        for harm in [tear, overwrite, repeat, reorder] * 5:
            lines = samples.jsonl(records).splitlines()
            harm(lines, rng.randrange(len(lines)), rng)
            variants.append(b"\n".join(lines))
        for number, data in enumerate(variants):
            unrelated = data.replace(b"other", b"other%d" % number).replace(b"2026-03-01", b"2026-03-02")
            (tmp_path / f"{agent}-{number}.jsonl").write_bytes(unrelated)
    after = cachelab.load(tmp_path)
    names = before.sessions["session_id"].to_list()
    for frame in ("sessions", "requests", "misses"):
        # A five-hour block begins with the first request of any session.
        old, new = (getattr(each, frame).drop("block", strict=False).to_dicts() for each in (before, after))
        assert sorted((row for row in new if row["session_id"] in names), key=str) == sorted(old, key=str)
    assert after.problems["file"].n_unique() > 100
    assert not any("sound" in file for file in after.problems.remove(code="unused_column")["file"])
