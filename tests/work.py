"""Sessions with tools, skills and subagents, as a reader would make them. Each model has a cache of its own."""

from types import SimpleNamespace

from cachelab.model.log import Entry, Log, Piece
from tests.logs import RUN_START, of_logs

OPUS, SONNET, HAIKU = "claude-opus-5", "claude-sonnet-5", "claude-haiku-4-5"
DAY = 86_400_000
CHARS = 4  # In a token.
FRAMING = 25  # Tokens around a piece.
OUTPUT = 50


class Work:
    def __init__(self, name="s", agent="claude", model=OPUS, first=20_000, day=0, version=None, **about):
        self.time = RUN_START + int(day * DAY)
        self.log = Log(agent, name, started=self.time, **{"project": "/app"} | about)
        self.model, self.version, self.prompt, self.cached = model, version, first, {}

    def add(self, type, *pieces, **fields):
        line, self.time = len(self.log.entries) + 1, self.time + 1000
        held = [Piece(source, name, chars, line) for source, name, chars in pieces] or None
        parent = f"e{line - 1}" if line > 1 else None
        self.log.entries.append(Entry(line, f"e{line}", parent, type, self.time, pieces=held, **fields))

    def send(self, source, name, chars):
        self.add("tool_result" if source == "tool_result" else "user", (source, name, chars))
        self.prompt += chars // CHARS + FRAMING
        return self

    def respond(self, *tools, model=None, pause=0, **fields):
        """Add a response that calls these tools, after a pause in minutes."""
        model, self.time = model or self.model, self.time + 60_000 * pause
        read = self.cached.get(model, 0) if pause <= 5 else 0
        self.cached = {model: self.prompt}
        is_claude = "claude" in model
        paid = {"input": 0, "cache_write": 0, "cache_write" if is_claude else "input": self.prompt - read}
        usage = paid | {"cache_read": read, "output": OUTPUT, "start": self.time, "version": self.version}
        about = {"kind": "assistant", "provider": "anthropic" if is_claude else "openai", "model": model}
        about["request_key"] = f"{self.log.session_id} {self.time}"
        pieces = [("tool_call", tool, 100) for tool in tools] or [("reply", None, 100)]
        self.add("assistant", *pieces, **usage | about | fields)
        self.prompt += OUTPUT
        return self

    def use(self, tool="Edit", chars=100, times=1, **fields):
        for _ in range(times):
            self.respond(tool, **fields).send("tool_result", tool, chars)
        return self


def subagent(kind, name="a", times=30, **options):
    return Work(name, subagent=True, subagent_type=kind, parent_session=f"of-{name}", **options).use(times=times)


def load(*works):
    return of_logs([work.log for work in works])


def bill(*works):
    return load(*works).requests["cost"].sum()


def beside(works, dollars, share):
    """Load the works with one more request, so that some dollars are this share of the bill."""
    rest = Work("rest", works[0].log.agent, HAIKU, first=10, day=-9, project="/other")
    return load(*works, rest.respond(total_cost=dollars / share - bill(*works)))


def found(history, name):
    """Return the finding whose id, after the agent's name, is this."""
    rows = [row for row in history.findings.to_dicts() if row["id"].partition(":")[2] == name]
    return SimpleNamespace(**rows[0]) if rows else None
