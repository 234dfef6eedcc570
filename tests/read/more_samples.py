"""Small logs of the agents that write one thing after another. Every free-text field holds `TEXT`.

Each has the same three responses, with a compaction before the last. `ROWS` gives their counts.
"""

import json
import sqlite3
import zlib
from contextlib import closing

from cachelab.read.io.compressed import zstd
from tests.read.samples import TEXT, iso, ms

MODEL = "claude-sonnet-4-5"
ROWS = [(5, 0, 9000, 50), (6, 9000, 400, 60), (7, 2000, 800, 70)]
UNWRITTEN = [(input + write, read, 0, output) for input, read, write, output in ROWS]


def own(name):
    """Return a number of seconds by which one sample's times differ from another's."""
    return zlib.crc32(name.encode()) % 50_000


def copilot_usage(row, name="copilot"):
    input, read, write, output = row
    counts = {"inputTokens": input + read + write, "cacheReadTokens": read, "cacheWriteTokens": write}
    return {"model": MODEL, **counts, "outputTokens": output, "duration": 1000 + own(name) % 4000}


def copilot_session(name="copilot"):
    start = {"sessionId": name, "producer": "copilot-agent", "copilotVersion": "1.0.102", "context": {"cwd": "/app"}}
    events = [
        ("session.start", start),
        ("user.message", {"content": TEXT}),
        ("session.usage_record", {"usage": copilot_usage(ROWS[0], name)}),
        ("assistant.message", {"content": TEXT}),
        ("tool.execution_complete", {"success": True, "result": {"content": TEXT}}),
        ("session.usage_record", {"usage": copilot_usage(ROWS[1], name)}),
        ("session.compaction_complete", {"success": True, "summaryContent": TEXT}),
        ("session.usage_record", {"usage": copilot_usage(ROWS[2], name)}),
    ]
    return [
        {"type": type, "data": data, "id": f"{name}-{n}", "timestamp": iso(own(name) + 10 * n)}
        for n, (type, data) in enumerate(events)
    ]


def write_tables(path, **tables):
    """Write a database from lists of rows. Its table of credentials must never be read."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        for table, rows in (tables | {"credential": [{"value": TEXT}]}).items():
            names = list(dict.fromkeys(name for row in rows for name in row))
            database.execute(f"CREATE TABLE {table} ({', '.join(names)})")
            marks = ", ".join("?" * len(names))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", [list(map(row.get, names)) for row in rows])
    return path


def inclusive(row):
    input, read, write, output = row
    counts = {"input_tokens": input + read + write, "cache_read_tokens": read, "cache_write_tokens": write}
    return counts | {"output_tokens": output, "model": MODEL}


def copilot_store(path, name="store", rows=ROWS):
    about = {"session_id": name, "duration_ms": copilot_usage(ROWS[0], name)["duration"], "initiator": "user"}
    events = [about | inclusive(row) | {"created_at": iso(own(name) + 30 * n)} for n, row in enumerate(rows, 1)]
    return write_tables(path, sessions=[{"id": name, "cwd": "/app", "summary": TEXT}], assistant_usage_events=events)


def goose_database(path, sessions=(), ledger=()):
    second = ms(own("goose")) // 1000
    rows = [
        {"session_id": "goose", "created_timestamp": second + 30 * n, **inclusive(row), "is_compaction": int(n == 2)}
        for n, row in enumerate(ROWS, 1)
    ]
    message = {"session_id": "goose", "role": "user", "content_json": TEXT, "created_timestamp": second}
    session = {"id": "goose", "name": TEXT, "working_dir": "/app", "provider_name": "anthropic"}
    return write_tables(path, sessions=[session, *sessions], usage_ledger=[*rows, *ledger], messages=[message])


def openclaw_events(name, *more):
    def response(row):
        usage = dict(zip(("input", "cacheRead", "cacheWrite", "output"), row, strict=True))
        return {"type": "message", "message": {"role": "assistant", "model": MODEL, "usage": usage, "content": TEXT}}

    mirror = response((0, 0, 0, 0))
    mirror["message"]["provider"] = "openclaw"
    bodies = [response(ROWS[0]), mirror, response(ROWS[1]), {"type": "reset", "reason": TEXT}, response(ROWS[2]), *more]
    return [{"type": "session", "version": 4, "id": name, "cwd": "/app"}] + [
        {"id": f"{name}{n}", "parentId": f"{name}{n - 1}" if n else None, "timestamp": iso(own(name) + 10 * n)} | body
        for n, body in enumerate(bodies)
    ]


def openclaw_database(path, events=None, **tables):
    rows = []
    for seq, event in enumerate(events or openclaw_events("claw")):
        text = json.dumps(event)
        cell = {"event_zstd": zstd.compress(text.encode())} if seq == 3 else {"event_json": text}
        rows.append({"session_id": "claw", "seq": seq, "event_json": None} | cell)
    return write_tables(path, transcript_events=rows, schema_meta=[{"app_version": "2026.9.6"}], **tables)


def gemini_message(name, n, type, content=TEXT, row=None):
    message = {"id": f"{name}-{n}", "timestamp": iso(own(name) + 10 * n), "type": type, "content": [{"text": content}]}
    if row:
        input, read, _, output = row
        tokens = {"input": input + read, "cached": read, "output": output - 10, "thoughts": 10, "tool": 0}
        message |= {"tokens": tokens, "model": "gemini-2.5-pro"}
    return message


def gemini_session(name="gemini"):
    first = gemini_message(name, 2, "gemini", row=UNWRITTEN[0])
    return [
        {"sessionId": name, "projectHash": "c0", "startTime": iso(own(name))},
        gemini_message(name, 1, "user"),
        first,
        {"$set": {"lastUpdated": iso(own(name))}},
        first | {"toolCalls": [{"name": "read", "result": TEXT, "timestamp": iso(own(name) + 25)}]},
        gemini_message(name, 3, "gemini", row=UNWRITTEN[1]),
        gemini_message(name, 4, "user", f"<state_snapshot>{TEXT}"),
        {"$patch": {"removeIds": [f"{name}-1", f"{name}-2"]}},
        gemini_message(name, 5, "gemini", row=UNWRITTEN[2]),
    ]


def gemini_document(name="document"):
    messages = [gemini_message(name, n, "gemini", row=row) for n, row in enumerate(UNWRITTEN)]
    return {"sessionId": name, "projectHash": "c0", "messages": messages}


def qwen_event(row, **more):
    input, read, _, output = row
    counts = {"input_token_count": input + read, "cached_content_token_count": read}
    event = {"event.name": "qwen-code.api_response", **counts, "total_token_count": input + read + output}
    event |= {"model": "qwen3-coder-plus", "duration_ms": 900, "response_text": TEXT}
    return {"type": "system", "subtype": "ui_telemetry", "systemPayload": {"uiEvent": event | more}}


def qwen_message(row):
    input, read, _, output = row
    usage = {
        "promptTokenCount": input + read,
        "cachedContentTokenCount": read,
        "totalTokenCount": input + read + output,
    }
    return {"type": "assistant", "message": {"parts": [{"text": TEXT}]}, "usageMetadata": usage}


def qwen_lines(name, bodies):
    shared = {"sessionId": name, "cwd": "/app", "version": "0.24.4"}
    return [
        {"uuid": f"{name}-{n}", "parentUuid": f"{name}-{n - 1}", "timestamp": iso(own(name) + 10 * n), **shared, **body}
        for n, body in enumerate(bodies)
    ]


def qwen_session(name="qwen", *more):
    compression = {"type": "system", "subtype": "chat_compression", "systemPayload": {"compressedHistory": TEXT}}
    first, second, third = UNWRITTEN
    user = {"type": "user", "message": {"parts": [{"text": TEXT}]}}
    bodies = [user, qwen_event(first), qwen_message(first), qwen_message(second), compression, qwen_event(third)]
    return qwen_lines(name, [*bodies, *more])


def kimi_code_session(name="kimi-code", *more):
    def call(row):
        usage = dict(zip(("inputOther", "inputCacheRead", "inputCacheCreation", "output"), row, strict=True))
        hashes = {"systemPromptHash": "1b", "toolsHash": "70"}
        return [
            {"type": "llm.request", "kind": "loop", "provider": "kimi", "model": "kimi-k2.5", **hashes},
            {"type": "context.append_loop_event", "event": {"type": "step.end", "usage": dict(usage)}},
            {"type": "usage.record", "model": "__kimi_env_model__", "usage": usage},
        ]

    bodies = [{"type": "config.update", "systemPrompt": TEXT, "cwd": "/app"}, {"type": "turn.prompt", "input": TEXT}]
    bodies += [*call(ROWS[0]), *call(ROWS[1]), {"type": "context.apply_compaction", "summary": TEXT}, *call(ROWS[2])]
    opening = {"type": "metadata", "protocol_version": "1.4", "created_at": ms(own(name))}
    return [opening] + [body | {"time": ms(own(name) + n)} for n, body in enumerate([*bodies, *more])]


def kimi_status(row, id):
    usage = dict(zip(("input_other", "input_cache_read", "input_cache_creation", "output"), row, strict=True))
    return {"type": "StatusUpdate", "payload": {"token_usage": usage, "message_id": id}}


def kimi_lines(name, messages):
    return [{"timestamp": ms(own(name) + n) / 1000, "message": message} for n, message in enumerate(messages)]


def kimi_cli_session(name="kimi-cli", *more):
    first, second, third = (kimi_status(row, f"{name}-{n}") for n, row in enumerate(ROWS))
    turn, end = {"type": "TurnBegin", "payload": {"user_input": TEXT}}, {"type": "CompactionEnd", "payload": {}}
    return kimi_lines(name, [turn, first, second, end, third, *more])


def cline_document(name="cline"):
    def response(row):
        usage = copilot_usage(row)
        metrics = {key: value for key, value in usage.items() if key.endswith("Tokens")}
        return {"role": "assistant", "metrics": metrics, "modelInfo": {"id": MODEL, "provider": "anthropic"}}

    summary = {"role": "user", "metadata": {"kind": "compaction_summary", "summary": TEXT}}
    bodies = [{"role": "user"}, response(ROWS[0]), response(ROWS[1]), summary, response(ROWS[2])]
    messages = [
        {"id": f"{name}-{n}", "ts": ms(own(name) + 10 * n), "content": [{"type": "text", "text": TEXT}], **body}
        for n, body in enumerate(bodies)
    ]
    return {
        "agent": "lead",
        "sessionId": name,
        "origin": {"version": "3.0.76"},
        "messages": messages,
        "system_prompt": TEXT,
    }
