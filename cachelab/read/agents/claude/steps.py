"""The unit in which Claude Code's tree of lines is followed."""

from datetime import datetime

from msgspec import Struct

from cachelab.model.log import Entry, Log, Piece
from cachelab.read.agents.claude.responses import Response
from cachelab.read.agents.claude.turns import Turn


class Step(Struct, eq=False, gc=False):
    """A user message or a response, with the lines that hang from it.

    Its entries form one chain, so parallel tool calls fork nothing and only a rewind makes a branch.
    """

    log: Log
    subagent: str | None
    tip: Entry | None = None  # Its last entry.
    due: tuple[str, ...] = ()  # The events that the next user message on this branch will be.
    turn: Turn = Turn()
    early: list[Piece] | None = None  # What was logged before the first entry of its branch.
    time: datetime | None = None  # Of its latest line.
    response: Response | None = None

    def hold(self, found: list[Piece]) -> None:
        """Put pieces at the last entry, or keep them for the first."""
        if not found:
            return
        if self.tip is None:
            self.early = self.early or []
            self.early += found
        else:
            self.tip.pieces = self.tip.pieces or []
            self.tip.pieces += found
