"""Place the pieces of a conversation that is logged in order, and keep track of what its turn is for."""

from cachelab.model.log import Entry, Piece
from cachelab.model.vocabulary import Source, Starter
from cachelab.read import names, pieces


class Transcript:
    """What was said in one `Chain`, which tells it of each entry. Ids and names may be given as the log has them."""

    def __init__(self) -> None:
        self.leaf: Entry | None = None
        self.response: Entry | None = None
        self.started_by: Starter | None = None
        self.activity: str | None = None
        self.git_branch: str | None = None
        self._announced = False  # A command has begun the turn, and its message is still to come.
        self._awaited = False
        self._held: list[Piece] = []
        self._tools: dict[str, str | None] = {}  # By the id of each call that has no result yet.

    def begin(self, started_by: Starter | None, activity: object = None) -> None:
        """Begin a turn with a message."""
        if not self._announced:
            self.started_by, self.activity = started_by, names.title(activity)
        self._announced = False

    def announce(self, command: object) -> None:
        """Begin a turn with a command that is logged apart from its message, before it or after it."""
        self.started_by, self.activity, self._announced = "command", names.title(command), True

    def await_usage(self) -> None:
        """Hold back the next response, and all that follows it, until its usage is logged."""
        self.release()
        self._awaited = True

    def release(self) -> None:
        """Leave what was held back at the leaf."""
        held, self._held, self._awaited = self._held, [], False
        for piece in held:
            if piece.source == "skill":
                self.skill(piece.name, piece.chars, piece.line)
            else:
                self.put(piece.source, piece.name, piece.chars, piece.line)

    def answered(self, response: Entry) -> None:
        """Take in a request, which is the leaf by now."""
        response.started_by, response.activity, response.git_branch = self.started_by, self.activity, self.git_branch
        self.response, self._announced = response, False
        self.release()

    def put(self, source: Source, name: object, chars: int, line: int) -> None:
        """Add something that the model is sent. What comes before the first entry is left to the first prompt."""
        if self._held:
            self._held.append(Piece(source, names.title(name), chars, line))
        elif self.leaf:
            pieces.add(self.leaf, source, names.title(name), chars, line)

    def say(self, source: Source, name: str | None, chars: int, line: int) -> None:
        """Add to the model's own output. Text that was logged in fragments makes one piece."""
        said = self._held if self._awaited else self.response and self.response.pieces
        if said and said[-1].source == source != "tool_call":
            said[-1].chars += chars
        elif self._awaited:
            self._held.append(Piece(source, name, chars, line))
        elif self.response:
            pieces.add(self.response, source, name, chars, line)
        else:
            self.put(source, name, chars, line)

    def call(self, call_id: object, tool: object, chars: int, line: int) -> None:
        """Add a call of a tool."""
        self.say("tool_call", names.plain(tool), chars, line)
        if isinstance(call_id, str):
            self._tools[call_id] = names.plain(tool)

    def extend_call(self, chars: int) -> None:
        """Add further arguments to the call that is being held back."""
        if self._held and self._held[-1].source == "tool_call":
            self._held[-1].chars += chars

    def result(self, call_id: object, chars: int, line: int, tool: object = None) -> None:
        """Add a result, under its call's name or else under its own."""
        called = self._tools.pop(call_id, None) if isinstance(call_id, str) else None
        self.put("tool_result", called or names.plain(tool), chars, line)

    def skill(self, name: object, chars: int, line: int) -> None:
        """Add the body of a skill, which is in force from the next request for the rest of the turn."""
        self.put("skill", name, chars, line)
        if not self._held:
            self.activity = names.title(name) or self.activity
