"""Tell what a conversation waited for between two requests, from the times of the lines between them."""

from cachelab.model.log import Entry
from cachelab.model.vocabulary import Wait
from cachelab.read import names

_Awaited = tuple[Wait | None, str | None]  # With a tool's name.


class Waits:
    """Each line ends a wait for whoever caused it: a result for its tool, a message for the user, and so on."""

    def __init__(self) -> None:
        self._now: int | None = None
        self._spent: dict[_Awaited, int] = {}
        self._longest: _Awaited = None, None
        self._limited = False

    def ended(self, time: int | None, wait: Wait | None, tool: str | None = None) -> None:
        """Give the time since the last line to what this one shows. After a usage limit, all of it goes to that."""
        if time is not None and (self._now is None or time > self._now):
            if self._now is not None:
                awaited: _Awaited = ("limit", None) if self._limited else (wait, names.plain(tool))
                self._spent[awaited] = self._spent.get(awaited, 0) + time - self._now
            self._now = time

    def failed(self, time: int | None, *, at_limit: bool) -> None:
        """Note a request that failed."""
        self.ended(time, "request")
        self._limited |= at_limit

    def sent(self, start: int | None) -> None:
        """End the pause, since a request that succeeds was sent. Keep what took at least half of it."""
        self.ended(start, None)
        whole, self._longest = sum(self._spent.values()), (None, None)
        for awaited, spent in self._spent.items():
            if 2 * spent >= whole:
                self._longest = awaited
                break
        self._spent, self._limited = {}, False

    def tell(self, request: Entry) -> None:
        """Give a request what the pause before it was for."""
        request.waited_for, request.awaited_tool = self._longest
