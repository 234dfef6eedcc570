"""What every reader produces. Nothing here holds prompt text, and nothing needs Polars."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta, Struct

from cachelab.model.vocabulary import Category, Code, Kind, ReportedCause, Source, Starter, Status, Type, Wait
from cachelab.text.cleaning import digest

MAX_COUNT = 2**53
MAX_ID = 512
MAX_MILLIS = 7_258_118_400_000  # The year 2200.

# Types for the fields that readers decode. A value that does not fit becomes None and a problem.
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Dollars = Annotated[float, Meta(ge=0, le=1e12)]
Duration = Annotated[float, Meta(ge=0, le=1e12)]  # Milliseconds.
Millis = Annotated[int, Meta(ge=0, le=MAX_MILLIS)]
Seconds = Annotated[float, Meta(ge=0, le=MAX_MILLIS // 1000)]  # Since the epoch.
Timestamp = Annotated[datetime, Meta(tz=True)]


class Piece(Struct, gc=False):
    """Something that the model was sent: its kind, its name and its size, and never its text."""

    source: Source
    name: str | None
    chars: Count
    line: int


class Entry(Struct, omit_defaults=True, gc=False):
    """One node of a session's tree. None means that the log does not say."""

    line: int
    entry_id: str
    parent_id: str | None
    type: Type
    time: Millis | None = None
    kind: Kind | None = None
    pieces: list[Piece] | None = None  # What it adds to the next prompt on its branch, with what is logged after it.
    # The rest describes a usage record, which is an entry with a kind.
    status: Status = "recorded"
    start: Millis | None = None
    provider: str | None = None
    model: str | None = None
    served_model: str | None = None
    input: Count | None = None  # Without cached tokens.
    cache_read: Count | None = None
    cache_write: Count | None = None
    cache_write_1h: Count | None = None  # Part of cache_write.
    output: Count | None = None  # With reasoning.
    input_cost: Dollars | None = None
    read_cost: Dollars | None = None
    write_cost: Dollars | None = None
    output_cost: Dollars | None = None
    total_cost: Dollars | None = None  # Only where it is not merely the sum of the four above.
    # The state in force when the request started.
    thinking: str | None = None
    prefix: str | None = None  # A key of Log.prefixes, from the log itself.
    tap_prefix: str | None = None  # A key of Log.prefixes, from the request that the tap saw.
    version: str | None = None
    context_window: Count | None = None
    mode: str | None = None  # Fast mode or a collaboration mode, with a name for the ordinary one too.
    # How it was served, where that is not the standard way.
    speed: str | None = None
    tier: str | None = None  # A service tier, or "batch".
    region: str | None = None
    web_searches: Count | None = None
    # What it was for.
    started_by: Starter | None = None  # What began its turn.
    activity: str | None = None  # The command, as `/name`, or the skill that was in force in that turn.
    git_branch: str | None = None
    # How it went.
    reasoning: Count | None = None  # Part of output.
    early_output: bool | None = None  # The output was counted before the response ended.
    reported_reason: str | None = None  # The provider's code for a miss, where that is no cause of ours.
    limit_used: float | None = None  # The used percentage of the subscription's shortest window,
    limit_minutes: Count | None = None  # and that window's length.
    reported_cause: ReportedCause | None = None
    http_status: Count | None = None
    duration_ms: Count | None = None
    # How copies in other logs are found. With neither key, equal times and counts do it.
    request_key: str | None = None  # Equal in any two logs only for the same request.
    replay_key: str | None = None  # A fork's leading records whose keys the parent session has too are replays.
    inherited: bool = False  # The log says that this was copied into it.
    request_id: str | None = None  # The provider's id of the HTTP request, by which telemetry names it.
    extras: str | None = None  # The further columns of a user's own row, as a JSON object.
    # What took most of the pause before it, where the reader can tell.
    waited_for: Wait | None = None
    awaited_tool: str | None = None
    # Digests, between spaces: of the nearest ancestor that its file lacks, then of the span and its descendants.
    span_family: str | None = None
    stated_zero: bool | None = None  # No reads, by the provider's own word and not for want of a count.
    source: str | None = None  # Digests of the paths that held a user's own row, the latest first, between spaces.
    site: str | None = None  # The file and line of the user's code that made a recorded call.
    recorded: str | None = None  # Its `recording.Request` as JSON, from which each load finds its baseline anew.
    omits_writes: bool | None = None  # A response has no count of writes, so its 0 does not show that none was cached.


_FIRST_OF_USAGE = Entry.__struct_fields__.index("status")
OF_EVERY_ENTRY, OF_USAGE = Entry.__struct_fields__[:_FIRST_OF_USAGE], Entry.__struct_fields__[_FIRST_OF_USAGE:]


class Event(Struct, array_like=True, frozen=True, gc=False):
    """Something that happened at an entry or just after it, and so before the next request on that branch."""

    entry_id: str
    name: str  # A key of `vocabulary.EVENTS`.


class Section(Struct, array_like=True, frozen=True):
    """One part of a request's prefix: a whole category (no name), or a named section or tool."""

    category: Category
    name: str | None
    digest: str
    length: int

    def spelled(self) -> str:
        """Return the text behind a prefix's key. Archives and tap files hold such keys, so it never changes."""
        return f"Section(category={self.category!r}, name={self.name!r}, digest={self.digest!r}, length={self.length})"


def prefix_key(parts: list[Section]) -> str:
    """Name a prefix by its parts."""
    return digest(f"[{', '.join(part.spelled() for part in parts)}]")


class Problem(Struct, array_like=True, frozen=True):
    """What was wrong and what was done about it. It never quotes the log."""

    line: int | None
    problem: str
    action: str
    unless_loaded: str | None = None  # A session whose presence makes this no problem.
    code: Code = "unspecified"  # Archives of format 1 have none.
    call: str | None = None  # The recorded call that it goes with, into whichever session that is sorted.


class Log(Struct):
    """One session as one file holds it. The last entry is the leaf."""

    agent: str
    session_id: str
    project: str | None = None
    parent_session: str | None = None  # What it was forked from, or is a subagent of.
    subagent: bool = False
    started: Millis | None = None
    simulated: bool = False
    label: str | None = None  # The name that the user gave to its source.
    conversation: bool = True  # False where a file names none, so that its requests cannot be compared.
    in_parts: bool = False  # More of it can be in other files, as with a file a day, and only time orders them.
    agent_cost: Dollars | None = None  # The agent's own total for the session, with subagents and side calls.
    gaps: bool = False  # Lines were lost and no broken link would show it, so the report is incomplete.
    stand_in: bool = False  # A poorer record, left out where another log has all its request keys.
    subagent_type: str | None = None
    subagent_types: dict[str, str] = {}  # Of those that it started, by their session ids. Their own logs may not say.
    flavour: str | None = None  # Another program that wrote it in this agent's format.
    entries: list[Entry] = []
    events: list[Event] = []
    problems: list[Problem] = []
    prefixes: dict[str, list[Section]] = {}
    depends: dict[str, str] = {}  # Other files that went into this, with their `stamp` from before they were read.
    prices: bytes = b""  # What `prices=` said of its models when it was archived.
    revision: int | None = None  # Rises each time that an archive rewrites it. None outside an archive.
    spans: dict[str, list[Millis]] = {}  # The first and last time in each file of own rows, by its `Entry.source`.
    replaces: list[str] = []  # Archive files whose rows this one has corrected. A killed writer may leave them behind.
    corrected: dict[str, int | None] = {}  # By id, the time of each entry that was given to `correct`.

    def correct(self, entry: Entry) -> None:
        """Note that an entry is left out, or lacks the figures that were logged, so that no older copy restores it."""
        self.corrected[entry.entry_id] = entry.time


class UnreadableError(Exception):
    """A file cannot be read, or no further. The message goes into `problems`."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


def millis(time: datetime | None) -> int | None:
    """Convert to epoch milliseconds. A time without a zone is in UTC, and one that no log can have is unknown."""
    if time is None:
        return None
    if time.tzinfo is None:
        time = time.replace(tzinfo=UTC)
    value = round(time.timestamp() * 1000)
    return value if 0 <= value <= MAX_MILLIS else None
