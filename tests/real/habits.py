"""Made-up logs of each agent, with habits that call for a setting."""

from pathlib import Path

import cachelab
from tests.read import samples
from tests.read.samples import iso, ms
from tests.real.agents import Claude, Codex, OpenCode2, Pi

START = 270 * 86_400  # In seconds after the samples' own start: a day on which today's models have prices.


def calls(first=30_000, last=80_000, count=80, pause=0, every=8):
    """Return (second, read, write) for a prompt that grows evenly. A pause, in minutes, loses the cache."""
    made, second, cached = [], START, 0
    for number in range(count):
        size, paused = first + (last - first) * number // count, pause and number % every == every - 1
        second += 60 * pause if paused else 10
        read = 0 if paused else cached
        made.append((second, read, size - read))
        cached = size
    return made


def history(agent, calls, **options):
    """Load a session of these calls, made in the agent's project with its model."""
    make = {Claude: claude, Codex: codex, Pi: pi, OpenCode2: opencode}[type(agent)]
    return cachelab.load(make(calls, agent.model, str(agent.project), **options), cache=False)


def claude(calls, model, project, hourly=False, subagent=False):
    lines, parent = [], None
    for at, read, write in calls:
        split = {"ephemeral_5m_input_tokens": write * (not hourly), "ephemeral_1h_input_tokens": write * hourly}
        usage = samples.claude_usage(read, cache_creation_input_tokens=write, cache_creation=split)
        message = {"model": model, "stop_reason": "end_turn"}
        lines.append(samples.claude_user(f"u{at}", parent, at))
        lines.append(samples.claude_response(parent := f"a{at}", f"u{at}", at + 1, usage, message))
    shared = {"cwd": project, "version": "2.1.358"} | ({"isSidechain": True, "agentId": "a"} if subagent else {})
    return samples.write(Path("agent-a.jsonl" if subagent else "s.jsonl"), [line | shared for line in lines])


def codex(calls, model, project):
    lines, total = [samples.codex_meta(at=START, model_provider="openai", source="cli")], 0
    lines[0]["payload"] |= {"cwd": project, "cli_version": "0.177.3"}
    for at, read, write in calls:
        total += read + write
        lines += [
            samples.codex_event("task_started", at, model_context_window=258_400),
            samples.codex_line("turn_context", at, model=model),
            samples.codex_event("user_message", at),
            samples.codex_item("message", at + 1, role="assistant"),
            samples.codex_count(samples.codex_usage(read + write, read), total, at + 1),
        ]
    return samples.write(Path("codex.jsonl"), lines)


def pi(calls, model, project, hourly=False):
    lines, parent = [{"type": "session", "version": 3, "id": "s", "timestamp": iso(START), "cwd": project}], None
    provider, model = model.split("/")
    for at, read, write in calls:
        uncached, write = (write, 0) if provider == "openai" else (3, write)
        usage = {"input": uncached, "cacheRead": read, "cacheWrite": write, "cacheWrite1h": write * hourly, "output": 9}
        response = {"role": "assistant", "provider": provider, "model": model, "usage": usage, "stopReason": "stop"}
        for message in ({"role": "user"}, response):
            links = {"id": f"e{len(lines)}", "parentId": parent, "timestamp": iso(at + 1)}
            lines.append({"type": "message", **links, "message": message | {"timestamp": ms(at)}})
            parent = links["id"]
    return samples.write(Path("pi.jsonl"), lines)


def opencode(calls, model, project):
    messages, (provider, model) = [], model.split("/")
    for at, read, write in calls:
        response = {"type": "assistant", "model": {"providerID": provider, "id": model}}
        response["tokens"] = samples.opencode_tokens(cache={"read": read, "write": write})
        messages.append({"id": f"msg_{at}a", "type": "user", "time": {"created": ms(at)}})
        messages.append({"id": f"msg_{at}b", **response, "time": {"created": ms(at + 1), "completed": ms(at + 2)}})
    export = samples.opencode_export(messages, at=START, version="2.2.5", directory=project)
    return samples.write_export(Path("opencode.json"), export)
