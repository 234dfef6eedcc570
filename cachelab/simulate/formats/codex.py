"""Codex's rollout: one chain of events, with running totals."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from cachelab.simulate.conversation import Conversation
from cachelab.simulate.formats.text import text
from cachelab.simulate.steps import Call, Part

_WINDOW = 272_000


def lines(conversation: Conversation) -> Iterator[dict[str, Any]]:
    """Yield the header and each step's lines."""
    yield _line(
        conversation.started,
        "session_meta",
        id=conversation.id,
        timestamp=conversation.started,
        cwd=f"/simulated/{conversation.project}",
        cli_version=conversation.program.version,
        model_provider=conversation.program.provider,
        git={"branch": conversation.setup.git_branch},
        simulated=True,
    )
    total: Counter[str] = Counter()
    for step in conversation.steps:
        time, setup = step.time, step.setup
        match step.kind, step.call:
            case "user", _:
                mode = {"mode": "plan" if setup.special_mode else "default"}
                yield _line(time, "turn_context", model=setup.model, effort=setup.thinking, collaboration_mode=mode)
                content = [{"type": "input_text", "text": text(part)} for part in step.parts]
                yield _line(time, "response_item", type="message", role="user", content=content)
                yield _line(time, "event_msg", type="user_message", message=content[0]["text"])
            case "response", Call() as call:
                last = {
                    "input_tokens": call.input + call.read,
                    "cached_input_tokens": call.read,
                    "output_tokens": call.output,
                    "reasoning_output_tokens": call.reasoning,
                }
                total.update(last)
                info = {"last_token_usage": last, "total_token_usage": dict(total), "model_context_window": _WINDOW}
                yield from (_line(time, "response_item", **_item(part)) for part in step.parts)
                yield _line(time, "event_msg", type="token_count", info=info)
            case "result", _:
                answer = {"call_id": f"call_{step.parts[0].call_id}", "output": "".join(map(text, step.parts))}
                yield _line(time, "response_item", type="function_call_output", **answer)
            case "compaction", _:
                yield _line(time, "compacted")
            case "rewind", _:
                yield _line(time, "event_msg", type="thread_rolled_back", num_turns=1)


def _item(part: Part) -> dict[str, Any]:
    if part.source == "reasoning":
        return {"type": "reasoning", "summary": [], "encrypted_content": text(part)}
    if part.source == "reply":
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text(part)}]}
    arguments = json.dumps({"text": text(part)})
    return {"type": "function_call", "name": part.name, "arguments": arguments, "call_id": f"call_{part.call_id}"}


def _line(time: datetime, kind: str, **payload: Any) -> dict[str, Any]:
    return {"timestamp": time, "type": kind, "payload": payload}
