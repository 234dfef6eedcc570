"""Anthropic's Messages, also as Bedrock and Vertex take them."""

from cachelab.observe.prefix.content import Fields, as_fields, as_list, has_breakpoint, role_of
from cachelab.observe.prefix.reading import Reading


def read(body: Fields, reading: Reading) -> None:
    """Add the blocks of a request."""
    for index, tool in enumerate(map(as_fields, as_list(body.get("tools")))):
        if not tool.get("defer_loading"):
            kind = None if tool.get("type") == "custom" else tool.get("type")
            reading.tool(index, tool | {"type": kind, "strict": tool.get("strict") or None})
    reading.at("system", 0, "system")
    for block in as_list(body.get("system") or None):
        reading.block("first_prompt", block)
    for index, message in enumerate(map(as_fields, as_list(body.get("messages")))):
        role, content = message.get("role"), message.get("content")
        reading.at("messages", index, role_of(message))
        for block in as_list(content or ""):
            if role == "system":
                reading.block("injected", block)
            else:
                read_block(block, role == "assistant", reading)
        if has_breakpoint(message):
            reading.mark_last()


def read_block(block: object, is_own: bool, reading: Reading) -> None:
    """Add a block of the model's message, or of the user's."""
    fields = as_fields(block)
    kind = str(fields.get("type"))
    if kind.endswith("tool_result"):  # The results of the provider's own tools are part of the model's turn.
        name = reading.name_of(fields.get("tool_use_id"))
        reading.block("tool_call" if is_own else "tool_result", _result(fields), name)
    elif not is_own:
        reading.block("user", block)
    elif kind.endswith("tool_use"):
        reading.call(fields, fields.get("name"), fields.get("id"), is_programs=kind == "tool_use")
    else:
        reading.block("reasoning" if kind.endswith("thinking") else "reply", block)


def _result(block: Fields) -> Fields:
    """Unlike an item's status at OpenAI, a result's is read. `failed` is another way to say `is_error`."""
    status = block.get("status")
    if status is None and block.get("content"):
        return block
    return block | {
        "content": block.get("content") or "",
        "is_error": block.get("is_error") or status == "failed",
        "is_running": status == "running" or None,
    }
