"""Make the log of a recorded conversation, as a reader would have made it. Nothing here needs Polars."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from cachelab.merge import snapshots
from cachelab.merge.found import two_labels
from cachelab.model.log import Entry, Event, Log, Problem
from cachelab.model.recording import AGENT, Comparison
from cachelab.observe.recorder.threads import Thread, Turn


class Session(NamedTuple):
    """A conversation's log, and what a `Log` has no place for."""

    log: Log
    files: list[str]  # Of each entry.
    problem_files: dict[Problem, list[str]]
    comparisons: list[tuple[str, Comparison]]  # Each request with a baseline.
    prompts: list[tuple[str, list[int]]]  # Each request that does not just append, with the numbers of its pieces.


def session(thread: Thread, labels: Sequence[str] = ()) -> Session:
    """Put an entry before each call for what it adds to the prompt, which is the user's turn or a tool's."""
    calls = [each.call for turn in thread.turns for each in (*turn.attempts, turn)]
    sources = list({id(log): log for call in calls for log in call.copies}.values())
    placed = [pair for turn in thread.turns for pair in _entries(turn)]
    entries = [entry for entry, _ in placed]
    problems: dict[Problem, list[str]] = {}
    for call in calls:
        for problem in call.problems:
            problems.setdefault(problem, []).append(call.file)
    others = {label for call in calls for label in call.labels(labels)[1:]}
    log = Log(
        AGENT,
        thread.name,
        started=entries[0].time,
        simulated=any(call.copies[0].simulated for call in calls),
        label=thread.label,
        gaps=any(call.copies[0].gaps for call in calls),
        entries=entries,
        events=[Event(entry.entry_id, "api_error") for entry in entries if entry.status == "error"],
        problems=[*problems, *(two_labels(thread.label, other) for other in sorted(others))],
        prices=snapshots.layered([each.prices for each in sources]),
    )
    _give_answers(thread.turns, entries)
    comparisons = [(turn.id, turn.comparison) for turn in thread.turns if turn.comparison]
    return Session(log, [file for _, file in placed], problems, comparisons, list(_prompts(thread.turns, entries)))


def _entries(turn: Turn) -> Iterator[tuple[Entry, str]]:
    parent = turn.parent.call.entries[-1].entry_id if turn.parent else None
    calls = [each.call for each in (*turn.attempts, turn)]
    if turn.began_with:
        pieces = turn.sent.new[len(turn.sent.said()) :] if turn.sent else None
        line, start = turn.call.entries[0].line, calls[0].entries[0].start
        yield Entry(line, f"{turn.id}.in", parent, turn.began_with, start, pieces=pieces or None), turn.call.file
        parent = f"{turn.id}.in"
    for call in calls:
        for entry in call.entries:
            yield replace(entry, parent_id=parent, pieces=None), call.file
            parent = entry.entry_id


def _give_answers(turns: Sequence[Turn], entries: list[Entry]) -> None:
    """An answer is seen only in the next request. At the response that gave it, it takes that one's count of output."""
    by_id = {entry.entry_id: entry for entry in entries}
    for sent in (turn.sent for turn in turns):
        if sent and sent.base and (said := sent.said()):
            response = by_id[sent.base.response.entry_id]
            response.pieces = said
            for piece in said:
                piece.line = response.line


def _prompts(turns: Sequence[Turn], entries: list[Entry]) -> Iterator[tuple[str, list[int]]]:
    pieces = (piece for entry in entries for piece in entry.pieces or ())
    numbers = {id(piece): number for number, piece in enumerate(pieces)}
    for turn in turns:
        if (sent := turn.sent) and sent.is_counted and not (sent.appends or sent.is_partial):
            yield turn.id, [numbers[id(piece)] for piece in sent.pieces]
