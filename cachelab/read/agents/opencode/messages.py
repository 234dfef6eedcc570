"""OpenCode's messages, of versions 1 and 2, and the log that they make. `reader` finds them in files."""

from collections.abc import Iterator

from cachelab.model.log import Entry, Event, Log, Problem
from cachelab.model.vocabulary import Code
from cachelab.read import names
from cachelab.read.agents.opencode import usage
from cachelab.read.agents.opencode.content import Conversation
from cachelab.read.agents.opencode.records import Message, Model, Part, Row, Time
from cachelab.read.agents.opencode.usage import Usage
from cachelab.read.io.decode import typed_usage
from cachelab.read.waits import Waits

# By a part's tool, the kind of its file or its type.
_EVENTS: dict[str | None, str] = {
    "skill": "skill",
    "task": "subagent",
    "subtask": "subagent",
    "image": "image",
    "retry": "api_error",
}


def fill(log: Log, rows: list[Row]) -> Log:
    """Chain a session's messages in the order of their times, with each prune where it happened."""
    timed: list[tuple[int, Entry]] = []
    said: list[tuple[int, Row, list[Entry]]] = []
    prunes: dict[int, int] = {}
    seen: dict[str, Message] = {}
    agent = None
    created = 0
    waits = Waits()
    for row in rows:
        message = row.message
        namesake = seen.get(message.id or "")
        # An upgraded database holds a message in both versions, of which only the second has a `type`.
        if namesake and (namesake.type != message.type or namesake.time == message.time):
            continue
        name = message.id if message.id and not namesake else f"L{row.line}.{len(seen)}"
        seen[name] = message
        created = (message.time or Time()).created or created
        entries = list(_entries(log, row, name))
        if entries:
            _add_waits(waits, row, entries)
            log.events += (Event(entries[-1].entry_id, event) for event in _events(row, entries[-1]))
            if entries[0].kind == "assistant":
                if timed and agent and message.agent not in (None, agent):
                    log.events.append(Event(timed[-1][1].entry_id, "agent_switched"))
                agent = message.agent or agent
        timed += ((created, entry) for entry in entries)
        said.append((created, row, entries))
        for part in row.parts:
            if part.state and part.state.time and part.state.time.compacted:
                prunes[part.state.time.compacted] = row.line
    timed += ((time, Entry(line, f"prune-{time}", None, "history_edit", time)) for time, line in prunes.items())
    for _, entry in sorted(timed, key=lambda pair: pair[0]):
        entry.parent_id = log.entries[-1].entry_id if log.entries else None
        log.entries.append(entry)
    conversation = Conversation()
    for _, row, entries in sorted(said, key=lambda each: each[0]):
        conversation.add(row, entries)
    if log.subagent:
        log.subagent_type = names.title(
            next(filter(None, (row.message.agent or row.message.mode for row in rows)), None)
        )
    if not log.gaps and not any(entry.kind for entry in log.entries):
        _report_other_roles(log, rows)
    return log


def _report_other_roles(log: Log, rows: list[Row]) -> None:
    """Version 1 has two roles, so a session with another and no request is not OpenCode's own."""
    if line := next((row.line for row in rows if row.message.role not in (None, "user", "assistant")), None):
        lose(log, line, "unknown_entry", "A message has a role that we do not know", "Did not count it")


def lose(log: Log, line: int | None, code: Code, problem: str, action: str) -> None:
    """Record that something which may have held usage is left out."""
    log.problems.append(Problem(line, problem, action, code=code))
    log.gaps = True


def _entries(log: Log, row: Row, name: str) -> Iterator[Entry]:
    message, time = row.message, row.message.time or Time()
    role = message.role or message.type
    if any(part.type is None or (part.tokens is not None and part.type != "step-finish") for part in row.parts):
        problem = "A part has no type, or tokens and a type that we do not know"
        lose(log, row.line, "unknown_entry", problem, "Skipped the part")
    if role == "assistant" or (role == "compaction" and message.tokens is not None):
        yield from _requests(log, row, name)
    elif role is None or message.tokens is not None:
        problem = "A message has no role, or tokens and a role that we do not know"
        lose(log, row.line, "unknown_entry", problem, "Did not count it")
    elif role == "compaction" and message.status in (None, "completed"):
        yield Entry(row.line, name, None, "compaction", time.created)
    elif role == "user" and not (row.parts and all(p.synthetic or p.type == "compaction" for p in row.parts)):
        yield Entry(row.line, name, None, "user", time.created)


def _events(row: Row, entry: Entry) -> list[str]:
    """Return the events in a message, of which `entry` is the last entry."""
    found = [_EVENTS.get(part.tool or (part.mime or "").partition("/")[0] or part.type) for part in row.parts]
    if entry.status != "recorded":
        found.append("interruption" if entry.status == "cancelled" else "api_error")
    if entry.http_status == 429:
        found.append("usage_limit")
    return [name for name in dict.fromkeys(found) if name]


def _add_waits(waits: Waits, row: Row, entries: list[Entry]) -> None:
    """Go through a message's times. A response holds its tools' results, so it lasts as long as they do."""
    first, last, time = entries[0], entries[-1], row.message.time or Time()
    if first.type == "user":
        return waits.ended(first.time, "user")
    if first.input or first.cache_read or first.cache_write:
        waits.sent(first.start)
        waits.tell(first)
    waits.ended(time.streamed, "request")
    for start, end, tool in sorted(_tool_runs(row), key=lambda run: run[1]):
        waits.ended(start, "request")
        waits.ended(end, "tool", tool)
    if last.status == "error":
        return waits.failed(time.completed, at_limit=last.http_status == 429)
    return waits.ended(time.completed, None if row.parts else "tool")


def _tool_runs(row: Row) -> Iterator[tuple[int | None, int, str | None]]:
    """Yield the start, end and name of each tool that a response called."""
    for part in row.parts:
        if part.state and part.state.time and part.state.time.end:
            yield part.state.time.start, part.state.time.end, part.tool
    for content in row.message.content if isinstance(row.message.content, list) else ():
        if content.name and content.time and content.time.completed:
            yield content.time.created, content.time.completed, content.name


def _steps(log: Log, row: Row) -> list[tuple[Usage, float | None]]:
    """Return the usage and cost of each call. The message itself repeats the last, and in version 2 is the only one."""
    message = row.message
    parts: list[Part | Message] = [part for part in row.parts if part.type == "step-finish"]
    steps = [
        (typed_usage(step.tokens or {}, Usage, "tokens", row.line, log.problems), step.cost)
        for step in parts or [message]
    ]
    if parts:
        return steps
    if message.tokens is None:
        was_sent = message.error is None and message.time is not None and message.time.completed is not None
    else:  # Zeros are the placeholder of a response under way, or of one that OpenCode wrote itself.
        was_sent = message.error is not None or steps[0][0].tokens().sum() != 0 or bool(steps[0][0].unread)
    return steps if was_sent else []


def _requests(log: Log, row: Row, name: str) -> Iterator[Entry]:
    message, time, steps = row.message, row.message.time or Time(), _steps(log, row)
    model = message.model or Model(message.model_id, message.provider, message.variant)
    for number, (tokens, cost) in enumerate(steps, 1):
        entry = Entry(row.line, name if number == 1 else f"{name}.{number}", None, "assistant", kind="assistant")
        entry.start, entry.time = time.created, time.streamed or time.completed or time.created
        entry.provider, entry.model, entry.thinking = model.provider, model.id, model.variant
        entry.version, entry.total_cost = row.version, cost or None
        if message.summary is True or message.type == "compaction":
            entry.kind = "compaction"
            entry.type = "compaction" if number == len(steps) and not message.error else "usage"
        if (error := message.error) and number == len(steps):
            entry.status = "cancelled" if "abort" in f"{error.name}{error.type}".lower() else "error"
            entry.http_status = error.data.status_code if error.data else None
        usage.fill(log, entry, tokens)
        if time.created is not None:  # A fork copies times and tokens under new ids.
            entry.request_key = f"{time.created}:{number}:{model.id}:{tokens.key()}"
            entry.inherited = time.created < (log.started or 0)
        yield entry
