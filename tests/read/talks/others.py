"""The talks of Claude Code, Pi, Codex and OpenCode."""

import json

from tests.read import samples
from tests.read.samples import TEXT, codex_event, codex_line, iso, ms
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
    text,
)


def block(content):
    return {"type": "text", "text": content}


def claude(name="claude-talk"):
    def response(n, *blocks, **more):
        names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
        message = {
            "id": f"{name}-{n}",
            "model": "claude-sonnet-4-5",
            "content": list(blocks),
            "stop_reason": "end_turn",
        }
        return {"type": "assistant", "message": message | {"usage": dict(zip(names, ROWS[n], strict=True))}, **more}

    def user(content, **more):
        return {"type": "user", "message": {"role": "user", "content": content}, **more}

    def call(tool, arguments):
        return {"type": "tool_use", "id": tool.upper(), "name": tool, "input": arguments}

    def result(tool, content, **shown):
        return user(
            [{"type": "tool_result", "tool_use_id": tool.upper(), "content": [block(content)]}], toolUseResult=shown
        )

    task = call("Agent", {"subagent_type": AGENT, "prompt": PROMPT, "description": TEXT})
    typed = f"<command-message>{TEXT}</command-message>\n<command-name>/{COMMAND}</command-name>\n{TEXT}"
    bodies = [
        user(PROMPT),
        response(0, {"type": "thinking", "thinking": THOUGHT}, call(TOOL, ARGUMENTS), task),
        result(TOOL, RESULT, stdout=SHOWN),
        result("Agent", REPLY, agentId="a1", agentType=AGENT),
        response(1, call("Skill", {"skill": SKILL, "args": TEXT})),
        result("Skill", text(70)),
        user([block(BODY)], isMeta=True, sourceToolUseID="SKILL"),
        response(2, block(REPLY), attributionSkill=SKILL),
        user(typed),
        user([block(BODY)], isMeta=True),
        {"type": "attachment", "attachment": {"type": KIND, "content": text(200)}},
        response(3, block(REPLY)),
    ]
    shared = {"sessionId": name, "gitBranch": BRANCH}
    lines = [
        samples.claude_line(None, f"{name}{n}", f"{name}{n - 1}" if n else None, 10 * n) | shared | body
        for n, body in enumerate(bodies)
    ]
    aside = samples.claude_response(f"{name}-a1", None, 15, isSidechain=True, agentId="a1", **shared)
    return [*lines[:2], aside, *lines[2:]]


def pi(name="pi-talk", at=200):
    def response(n, *blocks):
        usage = dict(zip(("input", "cacheRead", "cacheWrite", "output"), ROWS[n], strict=True))
        model = {"provider": "anthropic", "model": "claude-sonnet-4-5"}
        return {"message": {"role": "assistant", "content": list(blocks), "usage": usage, **model}}

    def exchange(n, *blocks):
        call = {"type": "toolCall", "id": TOOL, "name": TOOL, "arguments": ARGUMENTS}
        result = {"role": "toolResult", "toolName": TOOL, "content": [block(RESULT)], "details": {"diff": SHOWN}}
        return [response(n, *blocks, call), {"message": result}]

    skill = f'<skill name="{SKILL}" location="{TEXT}">{BODY}</skill>{PROMPT}'
    bodies = [
        {"type": "session_init", "agent": AGENT},
        {"message": {"role": "user", "content": [block(PROMPT)]}},
        *exchange(0, {"type": "thinking", "thinking": THOUGHT}),
        *exchange(1),
        response(2, block(REPLY)),
        {"message": {"role": "bashExecution", "command": TEXT, "output": text(200)}},
        {"message": {"role": "user", "content": [block(skill)]}},
        {"type": "custom_message", "customType": KIND, "content": text(200)},
        response(3, block(REPLY)),
    ]
    return [{"type": "session", "version": 3, "id": name, "timestamp": iso(at), "cwd": "/src/app"}] + [
        {"type": "message", "id": f"e{n}", "parentId": f"e{n - 1}" if n else None, "timestamp": iso(at + 10 * n)} | body
        for n, body in enumerate(bodies)
    ]


def codex(name="codex-talk"):
    def item(type, **fields):
        return codex_line("response_item", type=type, **fields)

    def message(role, content):
        return item("message", role=role, content=[{"type": "input_text", "text": content}])

    def turn(*added):
        start = [codex_event("task_started"), codex_line("turn_context", model="gpt-5.4")]
        return [*start, message("user", PROMPT), codex_event("user_message", message=PROMPT), *added]

    def count(n):
        usage = samples.codex_usage(sum(ROWS[n][:3]), ROWS[n][1], output_tokens=ROWS[n][3])
        return samples.codex_count(usage, 20_000 * (n + 1))

    def exchange(n):
        call = item("function_call", name=TOOL, call_id=str(n), arguments=json.dumps(ARGUMENTS))
        shown = codex_event("exec_command_end", aggregated_output=SHOWN)
        return [call, shown, item("function_call_output", call_id=str(n), output=RESULT), count(n)]

    spawned = {"subagent": {"thread_spawn": {"agent_role": AGENT}}}
    lines = [
        samples.codex_meta(name, 400, model_provider="openai", source=spawned, git={"branch": BRANCH}),
        *turn(),
        item("reasoning", summary=[block(SHOWN)], encrypted_content=THOUGHT),
        *exchange(0),
        *exchange(1),
        message("assistant", REPLY),
        count(2),
        *turn(message("user", f"<skill>\n<name>{SKILL}</name>\n<path>{TEXT}</path>{BODY}</skill>")),
        message("assistant", REPLY),
        count(3),
    ]
    return [line | {"timestamp": iso(400 + n)} for n, line in enumerate(lines)]


def opencode_tokens(n):
    return {"input": ROWS[n][0], "output": ROWS[n][3], "reasoning": 0, "cache": {"read": ROWS[n][1], "write": 0}}


def opencode(name="ses_talk", at=500):
    def response(n, *parts):
        return samples.opencode_response(at + 10 * n + 2, opencode_tokens(n), parts=parts, agent=AGENT)

    def tool(tool, arguments, output):
        state = {"status": "completed", "input": arguments, "output": output, "metadata": {"preview": SHOWN}}
        return {"type": "tool", "tool": tool, "state": state}

    messages = [
        samples.opencode_user(at, block(PROMPT)),
        response(0, {"type": "reasoning", "text": THOUGHT}, tool(TOOL, ARGUMENTS, RESULT)),
        response(1, tool("skill", {"name": SKILL}, BODY)),
        response(2),
        samples.opencode_user(at + 30, {"type": "subtask", "command": COMMAND, "prompt": BODY}, block(PROMPT)),
        response(3),
    ]
    return samples.opencode_export(messages, name, at, parentID="ses_parent")


def opencode_2(name="ses_talk_2", at=600):
    def response(n, *content):
        model = {"id": "claude-sonnet-4-5", "providerID": "anthropic"}
        return {"type": "assistant", "model": model, "tokens": opencode_tokens(n), "content": list(content)}

    state = {"status": "completed", "input": ARGUMENTS, "content": [block(RESULT)], "metadata": {"preview": SHOWN}}
    bodies = [
        {"type": "user", "text": PROMPT},
        response(0, {"type": "reasoning", "text": THOUGHT}, {"type": "tool", "name": TOOL, "state": state}),
        response(1, block(REPLY)),
        {"type": "user", "text": PROMPT, "skills": [{"name": SKILL, "text": BODY}]},
        response(2, block(REPLY)),
        {"type": "skill", "name": COMMAND, "text": BODY},
        response(3, block(REPLY)),
    ]
    messages = [{"id": f"msg_{n}_{name}", "time": {"created": ms(at + n)}} | body for n, body in enumerate(bodies)]
    return samples.opencode_export(messages, name, at)
