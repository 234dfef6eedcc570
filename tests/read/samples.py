"""Small logs of each agent, made in code. Every free-text field holds `TEXT`."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from cachelab.read.files import read_file

MARKER, KEY = "PLANTED-marker-7391", "sk-ant-api03-plantedplantedplanted0123"
TEXT = f"{MARKER} {KEY}"
START = 1_772_359_200_000  # 2026-03-01 10:00 UTC


def ms(second):
    return START + second * 1000


def iso(second):
    return datetime.fromtimestamp(ms(second) / 1000, UTC).isoformat().replace("+00:00", "Z")


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def write(path, records):
    path.write_bytes(jsonl(records))
    return path


def only_log(path):
    (log,) = read_file(str(path)).logs
    return log


def requests(log):
    return [entry for entry in log.entries if entry.kind]


def counts(log):
    return [(entry.input, entry.cache_read, entry.cache_write, entry.output) for entry in requests(log)]


def branch(log):
    """Return the entries from the root to the leaf."""
    by_id = {entry.entry_id: entry for entry in log.entries}
    assert len(by_id) == len(log.entries)
    path = [log.entries[-1]]
    while path[0].parent_id is not None:
        path.insert(0, by_id[path[0].parent_id])
    return path


# Pi


def pi_session(name="pi"):
    text = [{"type": "text", "text": TEXT}]

    def response(read, **more):
        usage = {"input": 3, "cacheRead": read, "cacheWrite": 2000, "cacheWrite1h": 0, "output": 9}
        cost = {"input": 0.1, "cacheRead": 0.1, "cacheWrite": 0.2, "output": 0.1, "total": 0.5}
        message = {"role": "assistant", "content": text, "provider": "anthropic", "model": "claude-sonnet-4-5"}
        return {"message": message | {"timestamp": ms(read // 1000), "usage": usage | {"cost": cost}} | more}

    system = {"role": "system", "content": TEXT, "sections": {"rules": TEXT}}
    bodies = [
        {"message": system | {"toolsAdded": [{"name": "bash", "description": TEXT}]}},
        {"message": {"role": "user", "content": text}},
        response(0, stopReason="toolUse"),
        {"message": {"role": "toolResult", "content": text, "details": {"output": TEXT}}},
        response(2000),
        {"type": "thinking_level_change", "thinkingLevel": "high"},
        {"type": "session_info", "name": TEXT},
        response(1000, stopReason="error", errorMessage=f"429 {TEXT}"),
        {"type": "compaction", "summary": TEXT, "systemMessage": system},
        response(3000, durationMs=900),
    ]
    return [{"type": "session", "version": 3, "id": name, "timestamp": iso(0), "cwd": "/src/app"}] + [
        {"type": "message", "id": f"e{n}", "parentId": f"e{n - 1}" if n else None, "timestamp": iso(n + 1)} | body
        for n, body in enumerate(bodies)
    ]


# Claude Code


def claude_line(type, uuid, parent, at=0, **more):
    line = {"type": type, "uuid": uuid, "parentUuid": parent, "timestamp": iso(at), "isSidechain": False}
    return line | {"sessionId": "s", "cwd": "/src/app", "version": "2.1.0", "gitBranch": TEXT} | more


def claude_user(uuid, parent, at=0, **more):
    return claude_line("user", uuid, parent, at, message={"role": "user", "content": TEXT}, **more)


def claude_result(uuid, parent, at=0, **more):
    message = {"role": "user", "content": [{"type": "tool_result", "content": TEXT}]}
    return claude_line("user", uuid, parent, at, message=message, toolUseResult={"stdout": TEXT}, **more)


def claude_usage(read=0, output=9, **more):
    usage = {"input_tokens": 3, "cache_read_input_tokens": read, "cache_creation_input_tokens": 2000}
    return usage | {"output_tokens": output} | more


def claude_response(uuid, parent, at=0, usage=None, message=None, **more):
    body = {"id": f"msg_{uuid}", "model": "claude-sonnet-4-5", "content": [{"type": "text", "text": TEXT}]}
    body |= {"usage": usage or claude_usage()} | (message or {})
    return claude_line("assistant", uuid, parent, at, message=body, **more)


def claude_session(name="claude"):
    split = {"ephemeral_5m_input_tokens": 500, "ephemeral_1h_input_tokens": 1500}
    shape = {"system": [{"type": "text", "text": TEXT}], "tools": [{"name": "Bash", "description": TEXT}]}
    calls = [claude_usage(10, type="message"), claude_usage(0, type="advisor_message", model="claude-opus-4-5")]
    miss = {"diagnostics": {"cache_miss_reason": {"type": "system_changed"}}}
    lines = [
        {"type": "summary", "summary": TEXT, "leafUuid": "x"},
        claude_user("u1", None, 1),
        {"type": "api-request-shape", "shapeHash": "h", "shape": shape},
        {"type": "api-request", "id": "q", "shapeHash": "h", "timestamp": iso(2)},
        claude_response(f"{name}1", "u1", 3, claude_usage(0, 1), requestRef="q", effort="high"),
        claude_response("a2", f"{name}1", 4, claude_usage(0, 40), {"id": f"msg_{name}1"}),
        claude_result("r1", "a2", 5),
        claude_line("attachment", "t1", "r1", 5, attachment={"content": TEXT}),
        claude_response(f"{name}2", "t1", 6, claude_usage(2000, cache_creation=split)),
        claude_user("u2", f"{name}2", 7, origin={"kind": "human"}),
        claude_response(f"{name}3", "u2", 8, message=miss),
        claude_line("system", "c", None, 9, subtype="compact_boundary", logicalParentUuid=f"{name}3", content=TEXT),
        claude_user("u3", "c", 9, isCompactSummary=True),
        claude_response(f"{name}4", "u3", 10, claude_usage(10, iterations=calls)),
        {"type": "last-prompt", "lastPrompt": TEXT},
    ]
    return [line | {"sessionId": name} for line in lines]


# Codex


def codex_line(line, at=0, **payload):
    return {"timestamp": iso(at), "type": line, "payload": payload}


def codex_event(type, at=0, **payload):
    return codex_line("event_msg", at, type=type, **payload)


def codex_meta(name="s", at=0, **more):
    payload = {"id": name, "timestamp": iso(at), "cwd": "/src/app", "cli_version": "0.150.0"}
    return codex_line("session_meta", at, **payload, base_instructions={"text": TEXT}, **more)


def codex_turn(at, effort="low"):
    return [
        codex_event("task_started", at, started_at=ms(at) // 1000, model_context_window=200_000),
        codex_line("turn_context", at, model="gpt-5.4", effort=effort, user_instructions=TEXT),
        codex_event("user_message", at, message=TEXT),
    ]


def codex_item(type, at, **more):
    return codex_line("response_item", at, type=type, content=TEXT, **more)


def codex_usage(prompt, read=0, **more):
    return {"input_tokens": prompt, "cached_input_tokens": read, "output_tokens": 5 if prompt else 0} | more


def codex_count(usage, total, at=0):
    return codex_event("token_count", at, info={"last_token_usage": usage, "total_token_usage": codex_usage(total)})


def codex_record(usage, response, at=0, thread="s"):
    return codex_line("token_usage_record", at, usage=usage, response_id=response, thread_id=thread)


def codex_session(name="codex"):
    return [
        codex_meta(name, model_provider="openai", source="cli"),
        *codex_turn(1),
        codex_item("function_call", 2, arguments=TEXT),
        codex_item("function_call_output", 3, output=TEXT),
        codex_count(codex_usage(3000), 3000, 3),
        codex_item("message", 4, role="assistant"),
        codex_record(codex_usage(4000, 3000, cache_write_input_tokens=100), "r1", 4, name),
        codex_count(codex_usage(4000, 3000, cache_write_input_tokens=100), 7000, 4),
        codex_event("task_complete", 4, last_agent_message=TEXT, error={"message": TEXT}),
        codex_record(codex_usage(4100), "r2", 5, name),
        codex_line("compacted", 5, message=TEXT, compaction_response_id="r2"),
        *codex_turn(6),
        codex_count(codex_usage(1500), 8500, 7),
        codex_event("thread_rolled_back", 8, num_turns=1),
    ]


# OpenCode


def opencode_tokens(read=0, **more):
    return {"input": 3, "output": 7, "reasoning": 2, "cache": {"read": read, "write": 2000}} | more


def opencode_user(at, *parts):
    info = {"id": f"msg_{at:03}", "role": "user", "time": {"created": ms(at)}, "summary": {"title": TEXT}}
    return {"info": info, "parts": list(parts) or [{"type": "text", "text": TEXT}]}


def opencode_response(at, *steps, parts=(), **more):
    info = {"id": f"msg_{at:03}", "role": "assistant", "time": {"created": ms(at), "completed": ms(at + 1)}}
    zeros = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}
    info |= {"providerID": "anthropic", "modelID": "claude-sonnet-4-5", "tokens": steps[-1] if steps else zeros}
    finishes = [{"type": "step-finish", "tokens": tokens, "cost": 0.25} for tokens in steps]
    return {"info": info | more, "parts": [{"type": "text", "text": TEXT}, *parts, *finishes]}


def opencode_export(messages, name="ses_a", at=0, **more):
    info = {"id": name, "projectID": "p", "directory": "/src/app", "title": TEXT, "version": "1.4.3"}
    return {"info": info | {"time": {"created": ms(at)}} | more, "messages": messages}


def opencode_session(name="ses_a", at=0):
    tool = {"type": "tool", "state": {"input": {"command": TEXT}, "output": TEXT, "time": {"compacted": ms(at + 4)}}}
    error = {"name": "APIError", "data": {"message": TEXT, "statusCode": 429, "responseHeaders": {"key": KEY}}}
    messages = [
        opencode_user(at + 1),
        opencode_response(at + 2, opencode_tokens(), opencode_tokens(2000, total=4012), parts=[tool], variant="high"),
        opencode_user(at + 5),
        opencode_response(at + 6, opencode_tokens(100)),
        opencode_response(at + 8, error=error),
        opencode_user(at + 10, {"type": "compaction"}),
        opencode_response(at + 11, opencode_tokens(200), summary=True),
        opencode_response(at + 13, opencode_tokens(300)),
    ]
    return opencode_export(messages, name, at)


def write_export(path, export):
    path.write_text(json.dumps(export, indent=2), encoding="utf-8")
    return path


def opencode_database(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("""
        PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
        CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, version, time_created);
        CREATE TABLE message (id TEXT PRIMARY KEY, session_id, data);
        CREATE TABLE part (id TEXT PRIMARY KEY, message_id, data);
        CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, data);
    """)
    return database


def insert(database, export):
    info = export["info"]
    columns = info["id"], info.get("parentID"), info["directory"], TEXT, info["version"], info["time"]["created"]
    database.execute("INSERT OR IGNORE INTO session VALUES (?, ?, ?, ?, ?, ?)", columns)
    for message in export["messages"]:
        data = dict(message["info"])
        name = f"{data.pop('id')}_{info['id']}"
        database.execute("INSERT INTO message VALUES (?, ?, ?)", (name, info["id"], json.dumps(data)))
        for number, part in enumerate(message["parts"]):
            database.execute("INSERT INTO part VALUES (?, ?, ?)", (f"{name}_{number}", name, json.dumps(part)))


def write_database(path, *exports):
    with closing(opencode_database(path)) as database:
        for export in exports:
            insert(database, export)
    return path


LINE_LOGS = {"pi": pi_session, "claude": claude_session, "codex": codex_session}


def write_all(folder):
    """Write one log of each format into `folder`, and return their paths."""
    folder.mkdir(exist_ok=True)
    return [
        *(write(folder / f"{agent}.jsonl", make()) for agent, make in LINE_LOGS.items()),
        write_export(folder / "export.json", opencode_session()),
        write_database(folder / "opencode.db", opencode_session("ses_b", at=100)),
    ]
