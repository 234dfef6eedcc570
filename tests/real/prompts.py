"""A made-up prompt, and the body that each API takes for it."""

import json
from dataclasses import dataclass, field

APIS = ("messages", "chat", "responses")
MARK = {"cache_control": {"type": "ephemeral"}}
REPLY = 8  # Tokens.


@dataclass
class Tool:
    name: str
    description: str
    schema: dict


@dataclass
class Turn:
    """One message. The text of a `call` is its one argument."""

    role: str  # `user`, `assistant`, `call` or `result`.
    texts: list[str]
    tool: str | None = None
    id: str | None = None


@dataclass
class Prompt:
    tools: list[Tool]
    system: list[str]
    turns: list[Turn]
    blocks: bool = False  # A lone text is sent as a list of one block, and not as a string.
    automatic: bool = False  # Anthropic is asked to place the last breakpoint.
    sampling: dict = field(default_factory=dict)

    def body(self, api):
        body = {"messages": messages, "chat": chat, "responses": responses}[api](self)
        return {"model": "tiny"} | {name: value for name, value in body.items() if value} | self.sampling

    def content(self, texts, kind="text"):
        return [{"type": kind, "text": text} for text in texts] if self.blocks or len(texts) > 1 else texts[0]


def messages(prompt):
    """Return a body with breakpoints after the system prompt and at the end."""

    def message(turn):
        if turn.role == "call":
            block = {"type": "tool_use", "id": turn.id, "name": turn.tool, "input": {"query": turn.texts[0]}}
            return {"role": "assistant", "content": [block]}
        if turn.role == "result":
            block = {"type": "tool_result", "tool_use_id": turn.id, "content": turn.texts[0]}
            return {"role": "user", "content": [block]}
        return {"role": turn.role, "content": prompt.content(turn.texts)}

    body = {
        "max_tokens": REPLY,
        "tools": [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in prompt.tools],
        "system": [{"type": "text", "text": text} for text in prompt.system],
        "messages": [message(turn) for turn in prompt.turns],
    }
    body["system"][-1] |= MARK
    if prompt.automatic:
        return body | MARK
    last = body["messages"][-1]
    if isinstance(last["content"], str):
        last["content"] = [{"type": "text", "text": last["content"]}]
    last["content"][-1] |= MARK
    return body


def function(tool):
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema}


def called(turn):
    return {"name": turn.tool, "arguments": json.dumps({"query": turn.texts[0]}, ensure_ascii=False)}


def chat(prompt):
    def message(turn):
        if turn.role == "call":
            return {"role": "assistant", "tool_calls": [{"id": turn.id, "type": "function", "function": called(turn)}]}
        if turn.role == "result":
            return {"role": "tool", "tool_call_id": turn.id, "content": turn.texts[0]}
        return {"role": turn.role, "content": prompt.content(turn.texts)}

    system = [{"role": "system", "content": prompt.content([text])} for text in prompt.system]
    return {
        "max_tokens": REPLY,
        "tools": [{"type": "function", "function": function(tool)} for tool in prompt.tools],
        "messages": system + [message(turn) for turn in prompt.turns],
    }


def responses(prompt):
    def item(turn):
        if turn.role == "call":
            return {"type": "function_call", "call_id": turn.id} | called(turn)
        if turn.role == "result":
            return {"type": "function_call_output", "call_id": turn.id, "output": turn.texts[0]}
        kind = "output_text" if turn.role == "assistant" else "input_text"
        return {"type": "message", "role": turn.role, "content": prompt.content(turn.texts, kind)}

    system = [{"role": "developer", "content": text} for text in prompt.system[1:]]
    return {
        "max_output_tokens": REPLY,
        "tools": [{"type": "function"} | function(tool) for tool in prompt.tools],
        "instructions": prompt.system[0],
        "input": system + [item(turn) for turn in prompt.turns],
    }
