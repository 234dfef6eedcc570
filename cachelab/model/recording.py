"""What a recording holds of each call. It is stored data: a field can be added with a default, and never changed.

A recording is JSON Lines, with one `Call` or `Gap` on each line. Every line stands alone, so that processes can share
a file and damage costs only its own line. No field holds text of a prompt, and every digest is keyed with a secret.
"""

from typing import Any, Literal

from msgspec import Struct, field

from cachelab.model.log import Count, Entry, Millis
from cachelab.model.vocabulary import Change, Level, Source, Varying

FORMAT = 1
AGENT = "recording"

Api = Literal["messages", "chat", "responses", "gemini"]
Lack = Literal["passed_by", "stopped"]


class Block(Struct, array_like=True, frozen=True, gc=False):
    """A tool, a block of the system prompt, or a block of a message."""

    level: Level
    index: Count  # Of the tool, of the system block, or of the message in the request's own list.
    source: Source
    name: str | None  # The tool that it defines, calls or answers.
    chars: Count
    digest: str  # Of what the provider reads. Neither its place nor its breakpoint changes it.
    breakpoint: bool = False


class Setting(Struct, array_like=True, frozen=True, gc=False):
    """A field of the request that the cache depends on."""

    name: str
    level: Level  # A change loses this level and those after it.
    digest: str


class Outline(Struct, omit_defaults=True, frozen=True):
    """A request without its text."""

    api: Api
    blocks: tuple[Block, ...]  # In the provider's order: tools, system prompt, messages.
    settings: tuple[Setting, ...] = ()
    automatic: bool = False  # The provider caches it to its end, whatever breakpoints it has.
    held: bool = False  # The provider holds the earlier messages, so `blocks` has only the new ones.
    follows: str | None = None  # The `Request.response` that it says it goes on from.
    answer: str | None = None  # The mark of the model's last turn in it, as `Request.reply` has it.
    leading: Count = 0  # So many of its system blocks, the last ones, are messages. The provider can hold those too.


class Sketch(Struct, omit_defaults=True, frozen=True):
    """Enough of a system prompt to compare it with one that another process sent."""

    steady: str  # The digest of its text without times, dates and ids.
    varying: dict[Varying, str] = {}  # The digest of those, by kind.
    sentences: dict[str, Count] = {}  # The characters in each sentence of a sample, by digest.


class Contrast(Struct, array_like=True, frozen=True):
    """What the texts of two blocks showed, in the process that had both."""

    old: str  # The blocks' digests.
    new: str
    shared: float  # The part of the longer text that the other has too.
    offset: Count  # Of the first character that differs.
    varying: Varying | None = None
    reordered: bool = False  # They are the same JSON with keys in another order.


class Request(Struct, omit_defaults=True):
    """What it takes to find a request's baseline and to compare the two."""

    id: str  # Random.
    key: str  # Names the secret. Digests under different secrets cannot be compared.
    order: int  # When the provider began to answer, in nanoseconds since the epoch. It rises within a process.
    outline: Outline
    site: str | None = None  # As `file:line`.
    conversation: str | None = None  # The name that the user gave, or the provider's id of it.
    process: str | None = None  # Random. Requests with the same one were compared by their texts.
    sketch: Sketch | None = None
    contrasts: list[Contrast] = []
    reply: str | None = None  # The mark of the answer that it got.
    response: str | None = None  # The digest of that answer's id.


class Call(Struct, omit_defaults=True, kw_only=True):
    """One HTTP request to a model, and how it went."""

    format: int = field(name="cachelab_recording")
    request: Request
    start: Millis
    end: Millis
    # Of HTTP. Only a request with a status in the 200s has a baseline or is one. It is 0 where no connection was made,
    # and None where the request went out but no response came.
    status: Count | None
    provider: str | None = None  # Only where the host is a provider's own.
    model: str | None = None  # As it was asked for.
    # The response's usage, and what else prices it, in the provider's own shape. None where no usage came.
    response: dict[str, Any] | None = None
    ended: Literal["whole", "left", "error"] = "whole"  # The program left the stream early, or the stream failed.
    simulated: bool = False
    run: str | None = None  # Random, and the same in all processes of one `cachelab record`.


class Gap(Struct, omit_defaults=True, kw_only=True):
    """Says that the recording lacks calls, so that its sums do not pass for the program's."""

    format: int = field(name="cachelab_recording")
    lacks: Lack
    run: str | None = None


class Break(Struct, frozen=True):
    """The first difference from a baseline, inside what was meant to be reused."""

    level: Level  # The first level that is lost.
    part: str  # Such as `system[0]`, or the name of a setting.
    change: Change
    name: str | None = None  # The tool, where the part defines, calls or answers one.
    offset: int | None = None  # In the part's text, where one process saw both.
    varying: Varying | None = None
    digests: tuple[str, str] | None = None  # Of the old and the new block, where one took the other's place.
    content_block: int | None = None  # Which one, where a message has several. The offset is within it.


class Comparison(Struct, frozen=True):
    """A request beside its baseline. The sizes are in characters of the baseline."""

    baseline: str  # Its `Request.id`.
    continues: bool  # Else the two only share a site.
    chars: int  # All of the baseline.
    meant: int  # What was meant to be reused.
    kept: int  # What comes before the break. Without one, it is all that was meant.
    whole: bool  # What was meant is all that the baseline had cached, so its usage tells the tokens.
    broken: Break | None = None
    marked: int = 0  # What of `meant` was stored by itself. Anthropic stores a prefix only where a breakpoint ends it.
    wanted: int = 0  # What would be meant, if the baseline were cached to its end.
    common: int = 0  # What both requests begin with.
    opaque: bool = False  # The baseline has an image or a file past `meant`, whose characters are only a guess.


def is_answered(status: int | None) -> bool:
    """Tell whether the provider took a request. One whose status was lost may have been billed."""
    return status is None or 200 <= status < 300


def call_of(entry: Entry) -> str:
    """Return the `Request.id` of an entry. A further iteration of its response adds a dot and a number to that."""
    return entry.entry_id.partition(".")[0]
