"""What a test gets as `prompt_cache`."""

from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING

from cachelab.model.recording import Comparison, Request
from cachelab.recording import Recording
from cachelab.testing.allowance import Allowance
from cachelab.text import break_list
from cachelab.text.break_list import Found
from cachelab.text.cleaning import printable

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History

_NO_CALL = (
    "prompt_cache saw no call to a model. Usually a mock has replaced the SDK's method, such as messages.create. "
    "Mock its transport instead, with http_client=httpx2.Client(transport=httpx2.MockTransport(handler))."
)


class PromptCache:
    """The calls of one test, and the breaks that it allows."""

    def __init__(self) -> None:
        self._found: list[Found] = []
        self._excerpts: dict[Found, tuple[str, str]] = {}
        self._allowances: list[Allowance] = []
        self._shows_text = False
        self._recording = Recording(_stored_secret=False)
        self._recorder = self._recording._recorder
        self._recorder.on_break, self._recorder.is_quiet = self._note, True
        self._open = ExitStack()
        self._open.enter_context(self._recording)

    def allow(
        self, *, change: str | None = None, part: str | None = None, site: str | None = None
    ) -> AbstractContextManager[None]:
        """Allow the breaks that match all that is given: in the whole test, or as a `with` block only in that block.

        Args:
            change: Such as `"text_changed"` or `"removed"`.
            part: Such as `"system[0]"`, a whole level such as `"messages"`, or a setting such as `"model"`.
            site: A file or a line of it, such as `"app.py"` or `"app.py:12"`.

        Raises:
            CachelabError: No break can have such a value.
        """
        __tracebackhide__ = True
        self._allowances.append(Allowance(change, part, site, self._found))
        return self._allowances[-1]

    def show_text(self) -> None:
        """Quote the old and the new text around a break in the failure's message, which CI may publish."""
        self._shows_text = True

    @property
    def history(self) -> "History":
        """The test's calls so far."""
        return self._recording.history

    @property
    def breaks(self) -> "pl.DataFrame":
        """The test's breaks so far, allowed or not."""
        return self.history.breaks

    def __repr__(self) -> str:
        return f"<prompt_cache: {break_list.headline(self._found, self._recorder.calls)}>"

    def _note(self, request: Request, comparison: Comparison, excerpts: tuple[str, str] | None) -> None:
        broken = comparison.broken
        assert broken
        place = broken.name, broken.content_block, broken.offset
        self._found.append(Found(request.site, broken.part, broken.change, *place, broken.varying))
        if excerpts:
            self._excerpts.setdefault(self._found[-1], excerpts)

    def _hook_again(self) -> None:
        """A fixture, such as a cassette's, may have put its own method in the place of our hook."""
        self._open.enter_context(self._recording)

    def _stop(self) -> None:
        self._open.close()

    def _failure(self) -> str | None:
        """Stop recording, and say why the test fails, if it does."""
        self._stop()
        missed = self._recorder.missed
        numbers = range(len(self._found))
        found = [self._found[at] for at in numbers if not any(each.covers(at) for each in self._allowances)]
        if found:
            idle = [f"{each} matched no break." for each in self._allowances if not any(map(each.covers, numbers))]
            return "\n\n".join([*self._told(found), *idle, *missed])
        if self._recorder.is_stopped:
            return " ".join(["prompt_cache could not check this test.", *missed])
        if not self._recorder.calls:
            return " ".join(["prompt_cache saw no call to a model.", *missed]) if missed else _NO_CALL
        return None

    def _told(self, found: list[Found]) -> list[str]:
        groups = break_list.grouped(found)
        paragraphs = [break_list.paragraph(group, alone=len(groups) == 1) + self._quoted(group[0]) for group in groups]
        first, allowed = groups[0][0], len(self._found) - len(found)
        headline = break_list.headline(found, self._recorder.calls).removesuffix(".")
        hint = f'To allow an expected break: prompt_cache.allow(part="{first.kind[1]}", change="{first.change}").'
        if not self._shows_text and any(group[0] in self._excerpts for group in groups):
            hint += " To see the text: prompt_cache.show_text()."
        return [f"prompt_cache: {headline}{f', besides {allowed:,} allowed' if allowed else ''}.", *paragraphs, hint]

    def _quoted(self, found: Found) -> str:
        if not self._shows_text or found not in self._excerpts:
            return ""
        old, new = (printable(repr(text)) for text in self._excerpts[found])
        return f"\n    was: {old}\n    now: {new}"

    def _doubts(self) -> list[str]:
        """Say why a pass proves less than it seems to."""
        unchecked = [] if self._recorder.compared else [f"Nothing was compared. {break_list.NOTHING_COMPARED}"]
        return [*unchecked, *self._recorder.missed]
