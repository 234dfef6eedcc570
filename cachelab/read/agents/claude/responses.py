"""One response of Claude Code, gathered from its many lines."""

import re

from msgspec import UNSET, Struct

from cachelab.model.log import Entry, Log
from cachelab.read.agents.claude.lines import Line, Message, Usage
from cachelab.read.counting import count
from cachelab.read.wire.reconcile import Stated
from cachelab.read.wire.tokens import total

_PROVIDERS_ID = re.compile(r"msg_\w{20}")


class Response(Struct, eq=False, gc=False):
    """The lines so far under one message id. It has an entry for each call that it took."""

    id: str
    request_id: str | None
    entries: list[Entry] = []
    usage: Usage | None = None
    repeated: bool = False  # Another response has this id, as behind some gateways.
    answered: bool = False  # A user line has come since its latest line.
    tools_run: int = 0  # By the provider, within it.

    def writer(self) -> Entry:
        """Return the call that wrote its latest line. A new one begins after each tool that the provider ran."""
        if len(self.entries) == 1:
            return self.entries[0]
        calls = [entry for entry in self.entries if entry.type == "assistant"] or self.entries
        return calls[min(self.tools_run, len(calls) - 1)]

    def has_own_id(self) -> bool:
        """Tell whether the id comes from the provider, who gives it to one response only."""
        with_request = self.request_id is not None and self.id.startswith("msg_")
        return not self.repeated and (with_request or _PROVIDERS_ID.match(self.id) is not None)

    def goes_on_in(self, record: Line, message: Message, usage: Usage, *, adjacent: bool) -> bool:
        """Tell whether a line with this id is more of this response. If `adjacent`, it hangs from one of its lines."""
        if self.request_id and record.request_id not in (None, self.request_id):
            return False
        if adjacent and not self.answered:
            return True
        # Tools can answer while the model still writes. A new request would have a longer prompt.
        before, ended = _prompt(self.usage), self.entries[0].early_output is False
        if not any(before):  # Some gateways give zeros until the last line.
            return adjacent and not ended
        if before == _prompt(usage):
            return adjacent or self.has_own_id()
        corrects_an_estimate = self.entries[0].early_output is True and isinstance(message.stop_reason, str)
        return adjacent and corrects_an_estimate and not self.repeated

    def observe(self, message: Message) -> None:
        """Take what a line says of how the response went."""
        first = self.entries[0]
        if message.diagnostics:
            message.diagnostics.describe(first)
        if message.stop_reason is not UNSET and first.early_output is not False:
            first.early_output = message.stop_reason is None

    def is_outdone_by(self, usage: Usage) -> bool:
        """Tell whether a line's usage is fuller than ours. The early lines hold running counts."""
        if self.usage is None:
            return True
        ours = len(self.entries), self.usage.output_tokens or 0
        return usage != self.usage and (len(usage.calls()), usage.output_tokens or 0) >= ours

    def count(self, log: Log, line: int, usage: Usage, model: str | None) -> None:
        """Fill in an entry for each call."""
        calls, unread = usage.calls(), usage.unread
        self.usage, usage.unread = usage, None  # Those names are text of the log.
        usage.describe(self.entries, model)
        stated = usage.total_tokens
        if stated and (len(calls) > 1 or stated == total(usage.input_tokens, usage.output_tokens)):
            stated = None  # Some gateways leave the cached tokens out of it.
        for entry, call in zip(self.entries, calls, strict=True):
            tokens = call.tokens()
            if entry.input is None or None not in tokens[:3]:  # A line without counts takes none away.
                # For a model behind a gateway, the zero can be Claude Code's own.
                count(log, entry, tokens, line, Stated(stated, unread, entry.provider == "anthropic"))

    def set_keys(self) -> None:
        """Name the calls so that copies are found. A copy keeps the time of the last line, and the counts."""
        key = self.id
        if not self.has_own_id():
            key += f"@{self.entries[-1].time or self.entries[0].entry_id}:{_prompt(self.usage)}"
        for number, entry in enumerate(self.entries):
            entry.request_key, entry.request_id = f"{key}.{number}" if number else key, self.request_id


def _prompt(usage: Usage | None) -> tuple[int | None, int | None, int | None]:
    call = (usage or Usage()).calls()[0]
    return call.input_tokens, call.cache_read_input_tokens, call.cache_creation_input_tokens
