"""The talks of Gemini, Qwen, Copilot, Kimi, Cline and Goose."""

import json

from tests.read import more_samples as more
from tests.read.samples import TEXT, iso, ms
from tests.read.talks.words import (
    AGENT,
    ARGUMENTS,
    BODY,
    BRANCH,
    COMMAND,
    KIND,
    PROMPT,
    REPLY,
    RESULT,
    ROWS,
    SHOWN,
    SKILL,
    THOUGHT,
    TOOL,
    TYPED,
    text,
)


def gemini_result(tool, output):
    return {"functionResponse": {"id": tool, "name": tool, "response": {"output": output}}}


def gemini(name="gemini-talk"):
    def response(n, row, content=""):
        thoughts = [{"subject": TEXT, "description": SHOWN}]
        return more.gemini_message(name, n, "gemini", row=row) | {"content": content, "thoughts": thoughts}

    def call(n, row, tool, output):
        asked, result = {"id": tool, "name": tool, "args": ARGUMENTS}, [gemini_result(tool, output)]
        return [
            response(n, row),
            response(n, row) | {"toolCalls": [asked]},
            response(n, row) | {"toolCalls": [asked | {"result": result, "resultDisplay": SHOWN}]},
            more.gemini_message(name, n + 1, "user") | {"content": result},
        ]

    expanded = {"content": [{"text": BODY}, {"text": text(200, "<hook_context>")}], "displayContent": [{"text": TYPED}]}
    return [
        {"sessionId": name, "projectHash": "c0", "startTime": iso(more.own(name))},
        more.gemini_message(name, 0, "user", text(500, "<session_context>")),
        more.gemini_message(name, 1, "user", PROMPT),
        *call(2, ROWS[0], TOOL, RESULT),
        *call(4, ROWS[1], "activate_skill", text(900, f'<activated_skill name="{SKILL}">')),
        response(6, ROWS[2], REPLY),
        more.gemini_message(name, 7, "user") | expanded,
        response(8, ROWS[3], REPLY),
    ]


def qwen_said(type, *parts, **more):
    return {"type": type, "message": {"parts": list(parts)}, "gitBranch": BRANCH, **more}


def qwen_response(row, *parts):
    return [more.qwen_event(row) | {"gitBranch": BRANCH}, more.qwen_message(row) | qwen_said("assistant", *parts)]


def qwen(name="qwen-talk"):
    def call(tool, arguments):
        return {"functionCall": {"id": tool, "name": tool, "args": arguments}}

    command = {"phase": "invocation", "rawCommand": TYPED, "sentToModel": True}
    bodies = [
        qwen_said("user", {"text": PROMPT}),
        *qwen_response(ROWS[0], {"text": THOUGHT, "thought": True}, call(TOOL, ARGUMENTS)),
        qwen_said("tool_result", gemini_result(TOOL, RESULT), toolCallResult={"resultDisplay": SHOWN}),
        *qwen_response(ROWS[1], call("skill", {"skill": SKILL})),
        qwen_said("tool_result", gemini_result("skill", text(900, "Base directory for this skill: "))),
        more.qwen_event((5000, 0, 0, 9), subagent_id="a1", subagent_name=AGENT, subagent_type=AGENT),
        *qwen_response(ROWS[2], {"text": REPLY}),
        {"type": "system", "subtype": "slash_command", "systemPayload": command},
        qwen_said("user", {"text": BODY}, {"text": text(200, "<qwen:user-prompt-submit-context>")}),
        *qwen_response(ROWS[3], {"text": REPLY}),
    ]
    return more.qwen_lines(name, bodies)


def copilot_response(row, **said):
    usage = ("session.usage_record", {"usage": more.copilot_usage(row)})
    return [("assistant.turn_start", {}), usage, ("assistant.message", said)]


def copilot_lines(name, events):
    start = ("session.start", {"sessionId": name, "context": {"cwd": "/app", "branch": BRANCH}})
    return [
        {"type": type, "data": data, "id": f"{name}-{n}", "timestamp": iso(more.own(name) + 10 * n)}
        | ({"agentId": agent[0]} if agent else {})
        for n, (type, data, *agent) in enumerate([start, *events])
    ]


def copilot(name="copilot-talk"):
    def call(tool):
        return [{"toolCallId": tool, "name": tool, "arguments": ARGUMENTS, "intentionSummary": SHOWN}]

    def result(tool, content):
        return "tool.execution_complete", {"toolCallId": tool, "result": {"content": content, "detailedContent": SHOWN}}

    events = [
        ("user.message", {"content": PROMPT, "transformedContent": text(160)}),
        ("system.message", {"content": SHOWN}),
        *copilot_response(ROWS[0], reasoningText=THOUGHT, toolRequests=call(TOOL)),
        result(TOOL, RESULT),
        *copilot_response(ROWS[1], toolRequests=call("skill")),
        ("skill.invoked", {"name": SKILL, "path": TEXT, "content": BODY, "trigger": "agent-invoked"}),
        result("skill", text(70)),
        ("user.message", {"content": BODY, "source": f"skill-{SKILL}"}),
        ("subagent.started", {"agentName": AGENT, "agentDescription": TEXT}, "a1"),
        ("session.usage_record", {"usage": more.copilot_usage((5000, 0, 0, 9))}, "a1"),
        *copilot_response(ROWS[2], content=REPLY),
        ("skill.invoked", {"name": COMMAND, "content": BODY, "trigger": "user-invoked"}),
        ("user.message", {"content": PROMPT}),
        *copilot_response(ROWS[3], content=REPLY),
    ]
    return copilot_lines(name, events)


def kimi_event(type, **fields):
    return {"type": "context.append_loop_event", "event": {"type": type, **fields}}


def kimi_message(content, **origin):
    message = {"role": "user", "content": [{"type": "text", "text": content}], "origin": origin}
    return {"type": "context.append_message", "message": message}


def kimi_turn(content, **origin):
    prompt = {"type": "turn.prompt", "input": [{"type": "text", "text": content}], "origin": origin}
    return [prompt, kimi_message(content, **origin)]


def kimi_step(row, *events):
    usage = dict(zip(("inputOther", "inputCacheRead", "inputCacheCreation", "output"), row, strict=True))
    request = {"type": "llm.request", "provider": "kimi", "model": "kimi-k2.5"}
    return [kimi_event("step.begin"), request, *events, {"type": "usage.record", "usage": usage}]


def kimi_code_lines(name, bodies):
    opening = {"type": "metadata", "protocol_version": "1.4", "created_at": ms(more.own(name))}
    return [opening] + [body | {"time": ms(more.own(name) + n)} for n, body in enumerate(bodies)]


def kimi_code(name="kimi-code-talk"):
    def call(tool, output):
        asked = kimi_event("tool.call", toolCallId=tool, name=tool, args=ARGUMENTS, display={"command": SHOWN})
        return [asked, kimi_event("tool.result", toolCallId=tool, result={"output": output})]

    reply = kimi_event("content.part", part={"type": "text", "text": REPLY})
    skill = kimi_message(BODY, kind="skill_activation", skillName=SKILL, skillPath=TEXT, skillArgs=TEXT)
    bodies = [
        {"type": "config.update", "profileName": AGENT, "systemPrompt": SHOWN},
        *kimi_turn(PROMPT, kind="user"),
        *kimi_step(ROWS[0], kimi_event("content.part", part={"type": "think", "think": THOUGHT}), *call(TOOL, RESULT)),
        *kimi_step(ROWS[1], *call("Skill", text(70)), skill),
        *kimi_step(ROWS[2], reply),
        *kimi_turn(BODY, kind="plugin_command", commandName=COMMAND, commandArgs=TEXT),
        kimi_message(text(200), kind="injection", variant=KIND),
        *kimi_step(ROWS[3], reply),
    ]
    return kimi_code_lines(name, bodies)


def kimi_cli(name="kimi-cli-talk"):
    def message(type, /, **payload):
        return {"type": type, "payload": payload}

    def step(n, *said):
        return [message("StepBegin"), *said, more.kimi_status(ROWS[n], f"{name}-{n}")]

    def result(tool):
        return message(
            "ToolResult", tool_call_id=tool, return_value={"output": RESULT, "message": "", "display": SHOWN}
        )

    def call(tool):
        asked = message("ToolCall", id=tool, function={"name": tool, "arguments": text(60)})
        return [asked, message("ToolCallPart", arguments_part="x" * 40)]

    halves = [message("ContentPart", type="text", text=half) for half in (REPLY[:60], REPLY[60:])]
    delegated = more.kimi_status((5000, 0, 0, 9), f"{name}-a1")
    messages = [
        message("TurnBegin", user_input=PROMPT),
        *step(0, message("ContentPart", type="think", think=THOUGHT), *call(TOOL), result(TOOL)),
        *step(1, *call("Agent")),
        message("SubagentEvent", agent_id="a1", subagent_type=AGENT, event=delegated),
        result("Agent"),
        *step(2, *halves),
        message("TurnBegin", user_input=f"/skill:{SKILL} {TEXT}"),
        *step(3, *halves),
    ]
    return more.kimi_lines(name, messages)


def cline_response(row, *blocks):
    metrics = {key: value for key, value in more.copilot_usage(row).items() if key.endswith("Tokens")}
    model = {"id": more.MODEL, "provider": "anthropic"}
    return {"role": "assistant", "content": list(blocks), "metrics": metrics, "modelInfo": model}


def cline_result(tool, content):
    return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": tool, "name": tool, "content": content}]}


def cline_document(name, bodies):
    messages = [{"id": f"{name}-{n}", "ts": ms(more.own(name) + 10 * n), **body} for n, body in enumerate(bodies)]
    return {"agent": "lead", "sessionId": name, "messages": messages}


def cline(name="cline-talk"):
    def call(tool):
        return {"type": "tool_use", "id": tool, "name": tool, "input": ARGUMENTS}

    def said(role, content, **metadata):
        return {"role": role, "content": [{"type": "text", "text": content}], "metadata": metadata}

    reply = {"type": "text", "text": REPLY}
    bodies = [
        said("user", PROMPT),
        cline_response(ROWS[0], {"type": "thinking", "thinking": THOUGHT}, call(TOOL)),
        cline_result(TOOL, RESULT),
        cline_response(ROWS[1], call("skills")),
        cline_result("skills", text(900, f"<command-name>{SKILL}</command-name>")),
        cline_response(ROWS[2], reply),
        said("assistant", SHOWN, displayOnly=True),
        said("user", text(1100, f'<user_command slash="{COMMAND}">{BODY}</user_command>')),
        said("user", text(200), displayRole="system", kind=KIND),
        cline_response(ROWS[3], reply),
    ]
    return cline_document(name, bodies)


def goose_said(second, content, role="user", **metadata):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return {"role": role, "second": second, "billed": "usage" in metadata, "content": blocks, "metadata": metadata}


def goose_response(second, row, *blocks):
    return goose_said(second, list(blocks), "assistant", usage={"inputTokens": sum(row[:3]), "outputTokens": row[3]})


def goose_call(tool):
    return {"type": "toolRequest", "id": tool, "toolCall": {"value": {"name": tool, "arguments": ARGUMENTS}}}


def goose_result(second, tool, output):
    copies = ((output, "assistant"), (SHOWN, "user"))
    content = [{"type": "text", "text": each, "annotations": {"audience": [role]}} for each, role in copies]
    return goose_said(second, [{"type": "toolResponse", "id": tool, "toolResult": {"value": {"content": content}}}])


def goose():
    """Return the messages for `write_goose`. Two responses come within one second."""
    thoughts = [{"type": "thinking", "thinking": half} for half in (THOUGHT[:60], THOUGHT[60:])]
    reply = {"type": "text", "text": REPLY}
    return [
        goose_said(0, PROMPT),
        goose_response(10, ROWS[0], *thoughts, goose_call(TOOL)),
        goose_result(10, TOOL, RESULT),
        goose_response(10, ROWS[1], goose_call("load_skill")),
        goose_result(10, "load_skill", text(900, f"# Loaded Skill: {SKILL} (skill)")),
        goose_response(30, ROWS[2], reply),
        goose_said(40, TYPED, agentVisible=False),
        goose_said(40, BODY, userVisible=False),
        goose_said(40, text(200), userVisible=False, turnContext=True),
        goose_response(50, ROWS[3], reply),
    ]


def write_goose(path, messages, compactions=()):
    name, start = "goose-talk", ms(0) // 1000
    rows = [
        {"session_id": name, "role": each["role"], "created_timestamp": start + each["second"]}
        | {"content_json": json.dumps(each["content"]), "metadata_json": json.dumps(each["metadata"])}
        for each in messages
    ]
    seconds = [each["second"] for each in messages if each["billed"]]
    requests = [*zip(seconds, ROWS, strict=False), *((second, (99, 0, 0, 9)) for second in compactions)]
    ledger = [
        {"session_id": name, "created_timestamp": start + second, "is_compaction": int(row not in ROWS)}
        | more.inclusive(row)
        for second, row in sorted(requests, key=lambda request: request[0])
    ]
    session = {"id": name, "working_dir": "/app", "provider_name": "anthropic"}
    return more.write_tables(path, sessions=[session], usage_ledger=ledger, messages=rows)
