"""OpenAI's Chat Completions and Responses, also as other servers and gateways take them."""

from cachelab.model.vocabulary import Source
from cachelab.observe.prefix.apis.anthropic import read_block
from cachelab.observe.prefix.content import (
    INSTRUCTING_ROLES,
    Fields,
    as_fields,
    as_list,
    has_breakpoint,
    role_of,
    tool_name,
)
from cachelab.observe.prefix.reading import Reading

_REASONING_FIELDS = ("thinking_blocks", "reasoning_details", "reasoning_content", "reasoning")
_REFERENCES: dict[str, Source] = {"msg": "reply", "rs": "reasoning", "fc": "tool_call", "ws": "tool_call"}
_OTHER_OWN_ITEMS = ("mcp_list_tools", "mcp_approval_request", "program", "program_output")


def read_chat(body: Fields, reading: Reading) -> None:
    """Add the blocks of a Chat Completions request."""
    for index, tool in enumerate(as_list(body.get("tools")) + as_list(body.get("functions"))):
        fields = _flat(tool)
        if not fields.get("defer_loading"):
            reading.tool(index, fields | {"strict": fields.get("strict") or None})
    is_leading = True
    for index, message in enumerate(map(as_fields, as_list(body.get("messages")))):
        is_leading = is_leading and message.get("role") in INSTRUCTING_ROLES
        _message(message, index, is_leading, reading)


def read_responses(body: Fields, reading: Reading) -> None:
    """Add the blocks of a Responses request."""
    for index, tool in enumerate(as_list(body.get("tools"))):
        reading.tool(index, _shown(as_fields(tool)))
    reading.at("system", 0, "developer")
    for block in as_list(body.get("prompt")) + as_list(body.get("instructions") or None):
        reading.block("first_prompt", block)
    before = len(reading.blocks)
    is_leading = not (body.get("previous_response_id") or body.get("conversation"))
    for index, each in enumerate(as_list(body.get("input"))):
        item = each if type(each) is dict else {"role": "user", "content": each}
        is_message = "role" in item and item.get("type") in (None, "message")
        is_leading = is_leading and is_message and item["role"] in INSTRUCTING_ROLES
        if is_message:
            _message(item, index, is_leading, reading)
        else:
            reading.at("messages", index, "")
            _item(item, reading)
        if is_leading:
            reading.leading = len(reading.blocks) - before


def _message(message: Fields, index: int, is_leading: bool, reading: Reading) -> None:
    role, content = message.get("role"), message.get("content")
    reading.at("system" if is_leading else "messages", index, role_of(message))
    if role == "assistant":
        _own_message(message, reading)
    elif role in ("tool", "function"):
        call_id = message.get("tool_call_id")
        name = reading.name_of(call_id) or tool_name(message.get("name"))
        reading.block("tool_result", {"content": content or "", "tool_call_id": call_id}, name)
    else:
        for block in as_list(content or ""):
            if role in INSTRUCTING_ROLES:
                reading.block("first_prompt" if is_leading else "injected", block)
            else:
                read_block(block, False, reading)
    if has_breakpoint(message):
        reading.mark_last()


def _own_message(message: Fields, reading: Reading) -> None:
    before = len(reading.blocks)
    for name in _REASONING_FIELDS:
        if message.get(name):
            for block in as_list(message[name]):
                reading.block("reasoning", block)
            break  # Gateways give the same reasoning in several forms.
    for block in as_list(message.get("content") or None):
        read_block(block, True, reading)
    for name in ("refusal", "audio"):
        if message.get(name):
            reading.block("reply", {"type": name, name: message[name]})
    for call in map(_flat, as_list(message.get("tool_calls")) + as_list(message.get("function_call"))):
        reading.call(call, call.get("name"), call.get("id") or call.get("name"))
    if len(reading.blocks) == before:
        reading.text("reply", "")


def _item(item: Fields, reading: Reading) -> None:
    """Add an item of `input` that is no message. Its `id` counts only where it stands for content."""
    kind, call_id = str(item.get("type") or "item_reference"), item.get("call_id")
    if kind == "item_reference":
        reading.block(_REFERENCES.get(str(item.get("id")).partition("_")[0], "injected"), item | {"type": kind})
    elif kind == "reasoning":
        reading.block("reasoning", item | {"content": item.get("content") or None})
    elif kind.endswith("_call") or kind in _OTHER_OWN_ITEMS or item.get("execution") == "server":
        reading.call(item | {"id": None} if call_id else item, item.get("name") or kind.removesuffix("_call"), call_id)
    elif kind.endswith(("_output", "_response")):
        reading.block("tool_result", item | {"id": None}, reading.name_of(call_id))
    else:
        reading.block("user" if item.get("role") == "user" else "injected", item | {"id": None})


def _flat(value: object) -> Fields:
    """Lift the fields that Chat Completions keeps one level down, in a tool or in a call of one."""
    fields = as_fields(value)
    kind = "custom" if "custom" in fields else "function"
    return {"type": kind, **fields, kind: None, **as_fields(fields.get(kind))}


def _shown(tool: Fields) -> Fields:
    """Keep what the model sees of a tool from the start. Of a deferred one, that is its name and description."""
    if tool.get("defer_loading"):
        return {name: tool.get(name) for name in ("type", "name", "description", "server_label", "server_description")}
    if tool.get("type") == "namespace":
        return tool | {
            "tools": [each for each in as_list(tool.get("tools")) if not as_fields(each).get("defer_loading")]
        }
    return tool | {"authorization": None, "headers": None} if tool.get("type") == "mcp" else tool
