"""One sound sample of every format, for the damage and leak tests. A new format is one line here.

Each function takes the session's name, which has a default, and puts `samples.TEXT` into every free-text field.
Samples of different names share no request.
"""

import json

import polars as pl

from tests.read import more_samples as more
from tests.read import program_samples as programs
from tests.read import samples


def _opencode(name="ses_a"):
    return samples.opencode_session(name, at=0 if name == "ses_a" else 500)


def _kilo(path):
    samples.write_database(path, samples.opencode_session("ses_k", at=900))
    return more.write_tables(path, kilo_board=[{"id": 1}])


# Each returns the records of a JSON Lines file.
LINES = {
    "pi": samples.pi_session,
    "claude": samples.claude_session,
    "codex": samples.codex_session,
    "copilot": more.copilot_session,
    "gemini": more.gemini_session,
    "qwen": more.qwen_session,
    "kimi-code": more.kimi_code_session,
    "kimi-cli": more.kimi_cli_session,
    "api": programs.responses,
    "recording": programs.calls,
    "otel": programs.spans,
    "telemetry": programs.claude_events,
    "litellm": programs.payloads,
    "langfuse": programs.observations,
}
# Each returns one JSON document.
DOCUMENTS = {
    "opencode": _opencode,
    "gemini-document": more.gemini_document,
    "cline": more.cline_document,
}
# Each takes a path instead of a name, and writes a SQLite database there.
DATABASES = {
    "opencode": lambda path: samples.write_database(path, samples.opencode_session("ses_b", at=100)),
    "kilo": _kilo,
    "openclaw": more.openclaw_database,
    "copilot": more.copilot_store,
    "goose": more.goose_database,
}
# Each takes a path and writes a file of any other kind there. The key is the file's name.
OTHERS = {
    "rows.csv": lambda path: path.write_text(programs.as_csv(programs.own_rows("csv"))),
    "rows.ndjson": lambda path: samples.write(path, programs.own_rows("ndjson")),
    "rows.parquet": lambda path: pl.DataFrame(programs.own_rows("parquet")).write_parquet(
        path, compression="uncompressed"
    ),
    "list.json": lambda path: path.write_text(json.dumps(programs.payloads("list"), indent=2)),
    "observations.csv": lambda path: path.write_text(programs.as_csv(programs.observations("table"))),
}

JSON = LINES | DOCUMENTS


def encode(format, value):
    """Return the bytes of a sample, or of a changed copy of it."""
    return samples.jsonl(value) if format in LINES else json.dumps(value, indent=2).encode()


def text(format):
    return encode(format, JSON[format]())


def write_all(folder):
    """Write every sample into `folder`, and return their paths."""
    folder.mkdir(exist_ok=True)
    for format in JSON:
        (folder / f"{format}.{'jsonl' if format in LINES else 'json'}").write_bytes(text(format))
    for format, write in DATABASES.items():
        write(folder / f"{format}.db")
    for name, write in OTHERS.items():
        write(folder / name)
    return sorted(folder.iterdir())
