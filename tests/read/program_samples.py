"""Small usage files of users' programs, with the counts in `ROWS`. Every free-text field holds `TEXT`."""

import json

from tests import recordings
from tests.read.more_samples import MODEL, ROWS, own
from tests.read.samples import TEXT, iso, ms


def anthropic(row, id, **more):
    input, read, write, output = row
    usage = {"input_tokens": input, "cache_read_input_tokens": read, "cache_creation_input_tokens": write}
    body = {"id": id, "type": "message", "model": MODEL, "content": [{"type": "text", "text": TEXT}]}
    return body | {"usage": usage | {"output_tokens": output}} | more


def chat_usage(row):
    input, read, write, output = row
    details = {"cached_tokens": read, "cache_write_tokens": write}
    return {"prompt_tokens": input + read + write, "completion_tokens": output, "prompt_tokens_details": details}


def chat(row, id, **more):
    body = {"id": id, "object": "chat.completion", "model": "gpt-5", "created": ms(own(id)) // 1000}
    return body | {"choices": [{"message": {"content": TEXT}}], "usage": chat_usage(row)} | more


def response(row, id, second=0, **more):
    usage = chat_usage(row)
    usage = {
        "input_tokens": usage["prompt_tokens"],
        "output_tokens": usage["completion_tokens"],
        "input_tokens_details": usage["prompt_tokens_details"],
    }
    body = {"id": id, "object": "response", "model": "gpt-5", "created_at": ms(second) / 1000, "instructions": TEXT}
    return body | {"usage": usage} | more


def gemini(row, id):
    input, read, write, output = row
    usage = {"promptTokenCount": input + read + write, "cachedContentTokenCount": read}
    usage |= {"candidatesTokenCount": output - 10, "thoughtsTokenCount": 10}
    return {
        "responseId": id,
        "modelVersion": "gemini-2.5-pro",
        "candidates": [{"content": TEXT}],
        "usageMetadata": usage,
    }


def bedrock(row, id):
    names = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens", "outputTokens")
    boto = {"RequestId": id, "HTTPHeaders": {"date": "Sun, 01 Mar 2026 10:00:00 GMT"}}
    body = {"stopReason": "end_turn", "output": {"message": TEXT}, "metrics": {"latencyMs": 2000}}
    return body | {"usage": dict(zip(names, row, strict=True)), "ResponseMetadata": boto}


def responses(name="api"):
    makers = (anthropic, chat, response, gemini, bedrock)
    bodies = [make(ROWS[n % 3], f"{name}-{n}") for n, make in enumerate(makers)]
    return [
        *bodies,
        {"custom_id": TEXT, "result": {"type": "succeeded", "message": anthropic(ROWS[0], f"{name}-a")}},
        {"custom_id": TEXT, "result": {"type": "errored", "error": {"message": TEXT}}},
        {"custom_id": TEXT, "response": {"status_code": 200, "body": chat(ROWS[1], f"{name}-b")}},
    ]


def calls(name="recording"):
    """A recording holds no text, so here it stands where a damaged one might have it."""
    tape, turns = (
        recordings.Tape(f"{name}-", start=ms(own(name))),
        ["Hi", recordings.used("ls"), recordings.result("a")],
    )
    for number, row in enumerate(ROWS):
        sent = recordings.body(turns[: 2 * number + 1], f"At 10:0{number}, be brief.", ["ls"])
        tape.call(sent, recordings.usage(*row), site=f"{name}.py:1", reply="Hello", response={"content": TEXT})
    tape.call(sent, status=429)
    records = list(map(json.loads, tape.lines))
    for request in (record["request"] for record in records):
        request["note"] = request["key"] = request["outline"]["blocks"][0][3] = f"{TEXT} {name}"
    return records


def attributes(values):
    def typed(value):
        return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}

    return [{"key": key, "value": typed(value)} for key, value in values.items()]


def span(id, values, parent=None, second=0, scope="test", trace="t"):
    times = {"startTimeUnixNano": f"{ms(second)}000000", "endTimeUnixNano": f"{ms(second + 2)}000000"}
    body = {"traceId": trace, "spanId": id, "parentSpanId": parent or "", **times}
    body["attributes"] = attributes(values | {"gen_ai.input.messages": TEXT})
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": [body]}]}]}


def gen_ai(row, **more):
    input, read, write, output = row
    counts = {"input_tokens": input + read + write, "cache_read.input_tokens": read, "cache_write.input_tokens": write}
    values = {f"gen_ai.usage.{name}": count for name, count in (counts | {"output_tokens": output}).items()}
    return values | {"gen_ai.request.model": MODEL} | more


def spans(name="otel"):
    calls = [span(f"s{n}", gen_ai(row), "root", own(name) + 10 * n, trace=name) for n, row in enumerate(ROWS)]
    return [*calls, span("root", {"gen_ai.conversation.id": name}, trace=name)]


def claude_event(row, session, second, **more):
    names = ("input_tokens", "cache_read_tokens", "cache_creation_tokens", "output_tokens")
    values = dict(zip(names, row, strict=True)) | {"session.id": session, "model": MODEL, "user.email": TEXT}
    values |= {"request_id": f"{session}-{second}", "query_source": "repl_main_thread", "duration_ms": 2000} | more
    event = {"timeUnixNano": f"{ms(second)}000000", "body": {"stringValue": "claude_code.api_request"}}
    event["attributes"] = attributes({name: value for name, value in values.items() if value is not None})
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [event]}]}]}


def claude_events(name="telemetry"):
    return [claude_event(row, name, own(name) + 10 * n) for n, row in enumerate(ROWS)]


def payload(row, id, session, second, **more):
    usage = chat_usage(row)
    body = {"id": id, "trace_id": session, "call_type": "acompletion", "startTime": ms(second) / 1000, "model": MODEL}
    body |= {"prompt_tokens": usage["prompt_tokens"], "completion_tokens": usage["completion_tokens"]}
    return (
        body | {"cache_hit": False, "messages": TEXT, "metadata": {"usage_object": usage, "user_api_key": TEXT}} | more
    )


def payloads(name="litellm"):
    return [payload(row, f"{name}-{n}", name, own(name) + 10 * n) for n, row in enumerate(ROWS)]


def observation(usage, id="g", second=0, **more):
    body = {"id": id, "trace_id": "t", "type": "GENERATION", "start_time": iso(second)[:-1].replace("T", " ")}
    return body | {"provided_model_name": MODEL, "input": TEXT, "usage_details": usage} | more


def observations(name="langfuse"):
    keys = ("input", "input_cached_tokens", "input_cache_creation", "output")
    return [
        observation(dict(zip(keys, row, strict=True)), f"{name}-{n}", own(name) + 10 * n, session_id=name)
        for n, row in enumerate(ROWS)
    ]


def own_rows(name="rows"):
    names = ("input", "cache_read", "cache_write", "output")
    return [
        {"session_id": name, "time": iso(own(name) + 10 * n), **dict(zip(names, row, strict=True)), "model": MODEL}
        | {"team": "search", "prompt": TEXT}
        for n, row in enumerate(ROWS)
    ]


def as_csv(rows, delimiter=","):
    lines = [list(rows[0]), *([json.dumps(v) if isinstance(v, dict) else str(v) for v in row.values()] for row in rows)]
    return "".join(delimiter.join('"' + cell.replace('"', '""') + '"' for cell in line) + "\r\n" for line in lines)
