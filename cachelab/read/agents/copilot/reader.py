"""Copilot's `events.jsonl`."""

from pathlib import PurePath
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from cachelab.model.log import Count, Log, Problem, Timestamp, millis
from cachelab.read import names
from cachelab.read.agents.copilot.messages import Content, Messages
from cachelab.read.agents.copilot.usage import Usage, add_request
from cachelab.read.chain import Chain, ChainReader, only_totals
from cachelab.read.wire.tokens import Tokens, total
from cachelab.text.wording import plural

_EVENTS = {
    "session.resume": "restart",
    "abort": "interruption",
    "skill.invoked": "skill",
    "session.error": "api_error",
    "session.permissions_changed": "permissions_changed",
    "session.context_changed": "folder_changed",
}


class Requests(Struct):
    count: Count | None = None


class Metrics(Struct):
    requests: Requests | None = None
    usage: Usage | None = None


class Context(Struct):
    cwd: str | None = None
    branch: Any = None


class Data(Content, rename="camel", gc=False):
    session_id: str | None = None
    copilot_version: str | None = None
    context: Context | str | None = None
    usage: dict[str, Any] | None = None
    success: bool | None = None
    compaction_tokens_used: dict[str, Any] | None = None
    model_metrics: dict[str, Metrics] | None = None
    branch: Any = None
    agent_name: Any = None
    agent_type: Any = None


class Line(Struct, rename="camel", gc=False):
    type: str | None = None
    id: str | None = None
    timestamp: Timestamp | None = None
    agent_id: str | None = None
    data: Data | None = None


class Reader(ChainReader[Line]):
    """Read one session, with its subagents."""

    agent = "copilot"
    shape = Line

    def __init__(self, file: str) -> None:
        super().__init__(file)
        if self.log.session_id == "events":
            self.log.session_id = PurePath(file).parent.name or "events"
        self._version: str | None = None
        self._totals: Problem | None = None
        self._recorded = False  # The log has had a usage record.
        self._unrecorded: list[int] = []  # The lines of the responses before that.
        self._messages: dict[Chain, Messages] = {}

    def add(self, record: Line) -> None:
        if self.is_repeat(record.id):
            return
        chain, time, data = self.chain(record.agent_id), millis(record.timestamp), record.data or Data()
        self._version = data.copilot_version or self._version
        if record.type is None:
            self.lose_unknown()
        elif record.type == "session.start":
            self.log.session_id, self.log.started = data.session_id or self.log.session_id, time
            self.log.project = data.context.cwd if isinstance(data.context, Context) else None
        elif record.type == "user.message":
            chain.add(self.line, "user", time, record.id)
        elif record.type == "tool.execution_complete":
            chain.add(self.line, "tool_result", time, record.id)
        elif record.type == "session.usage_record":
            self._recorded = True
            usage = self.usage(data.usage or {}, Usage, "data.usage")
            add_request(chain, self.line, time, usage, record.id).version = self._version
        elif record.type == "assistant.message" and not self._recorded:
            self._unrecorded.append(self.line)
        elif record.type == "session.compaction_complete":
            self._add_compaction(chain, time, record, data)
        elif record.type == "session.truncation":
            chain.add(self.line, "history_edit", time, record.id)
        elif record.type == "session.shutdown" and data.model_metrics and not self._recorded:
            self._totals = _totals(self.line, list(data.model_metrics.values()))
        elif record.type in _EVENTS:
            chain.note(_EVENTS[record.type])
        elif not (self._recorded or self._unrecorded):
            self.pass_over()
        self._add_content(chain, record.type, data)

    def _add_content(self, chain: Chain, type: str | None, data: Data) -> None:
        if type in ("session.start", "session.resume") and isinstance(data.context, Context):
            chain.transcript.git_branch = names.branch(data.context.branch)
        elif type == "session.context_changed":
            chain.transcript.git_branch = names.branch(data.branch)
        elif type == "subagent.started" and chain is not self.main:
            chain.log.subagent_type = names.title(data.agent_type or data.agent_name)
        elif chain is not self.main or data.parent_tool_call_id is None:  # Older versions mark a subagent only so.
            if chain not in self._messages:
                self._messages[chain] = Messages(chain.transcript)
            self._messages[chain].add(type, data, self.line)

    def _add_compaction(self, chain: Chain, time: int | None, record: Line, data: Data) -> None:
        if data.compaction_tokens_used is not None:
            usage = self.usage(data.compaction_tokens_used, Usage, "data.compactionTokensUsed")
            entry = add_request(chain, self.line, time, usage, record.id)
            entry.type = "compaction" if data.success else "usage"
            entry.kind, entry.version = "compaction", self._version
        elif data.success:
            chain.add(self.line, "compaction", time, record.id)

    def logs(self) -> list[Log]:
        if self._recorded and not self._unrecorded:
            return super().logs()
        if self._totals or self._unrecorded:  # They say what is missing.
            self.passed_over = None
        # An older version wrote this, so the store may know more.
        main, *subagents = (replace(log, stand_in=True) for log in super().logs())
        if self._totals:
            main.problems = [*main.problems, self._totals]
        elif self._unrecorded:
            problem = f"The prompt tokens of {plural(len(self._unrecorded), 'response')} are not logged"
            action = "Left them out; newer versions keep them in session-store.db"
            main.problems = [*main.problems, Problem(self._unrecorded[0], problem, action, code="no_usage")]
        return [main, *subagents]


def _totals(line: int, models: list[Metrics]) -> Problem:
    counts = [(model.usage or Usage()).tokens() for model in models]
    requests = total(*(model.requests.count if model.requests else None for model in models))
    return only_totals(line, Tokens(*(total(*column) for column in zip(*counts, strict=True))), requests)
