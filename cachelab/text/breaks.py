"""Words for a break in a prefix: what happened, and its cure. The arguments are columns of `history.breaks`."""

_VARYING = {"time": "a time", "date": "a date", "id": "an id"}
_VERBS = {
    "text_changed": "changed",
    "reordered": "was reordered",
    "added": "was added",
    "removed": "was removed",
    "breakpoint_removed": "lost its cache breakpoint",
}

# What varies must end up in the history too. Sent once and then left out, it would break the prefix one call later.
_NEWEST = "at the end of the newest user message, where it then stays"
_CURES = {
    ("text_changed", "tools"): f"Send the same tool definitions on every call, and put what varies {_NEWEST}.",
    ("text_changed", "system"): f"Send the same system prompt on every call, and put what varies {_NEWEST}.",
    ("text_changed", "messages"): "Send earlier messages exactly as they were first sent, and append what is new.",
    ("reordered", "tools"): "Send the tools, and the keys and lists in each, in a fixed order, such as sorted.",
    ("reordered", "system"): "Send the blocks of the system prompt, and the keys of any JSON there, in a fixed order.",
    ("reordered", "messages"): "Send earlier messages, and the keys of any JSON in them, in their first order.",
    ("added", "tools"): "Send every tool from the first call on, and say in a message when one may be used.",
    ("added", "system"): f"Send the whole system prompt from the first call on, or put the addition {_NEWEST}.",
    ("added", "messages"): "Add new content after the last message, and never before or inside an earlier one.",
    ("removed", "tools"): "Keep sending every tool, and say in a message when one may no longer be used.",
    ("removed", "system"): "Keep sending the whole system prompt, and say in a new message what no longer applies.",
    ("removed", "messages"): "Keep every earlier message, or trim rarely and much at once, as each trim is a break.",
}


def happened(
    part: str,
    change: str,
    *,
    name: str | None = None,
    content_block: int | None = None,
    offset: int | None = None,
    varying: str | None = None,
) -> str:
    """Say in one sentence what broke a prefix.

    >>> happened("system[0]", "text_changed", offset=1204, varying="time")
    'system[0] changed at offset 1,204, in a time.'
    >>> happened("tools[2]", "added", name="search"), happened("model", "setting_changed")
    ('tools[2] (search) was added.', 'The setting model changed.')
    >>> happened("messages[4]", "text_changed", name="search", content_block=1, offset=73)
    'messages[4] block 1 (search) changed at offset 73.'
    """
    if change == "setting_changed":
        return f"The setting {part} changed."
    within = "" if content_block is None else f" block {content_block}"
    tool = f" ({name})" if name else ""
    place = "" if offset is None else f" at offset {offset:,}"
    kind = f", in {_VARYING[varying]}" if varying else ""
    return f"{part}{within}{tool} {_VERBS[change]}{place}{kind}."


def cure(part: str, change: str, *, varying: str | None = None) -> str:
    """Say in one sentence what keeps the prefix whole.

    >>> cure("system[0]", "text_changed", varying="date")
    'Take the date out of the system prompt, and put it at the end of the newest user message, where it then stays.'
    >>> cure("tool_choice", "setting_changed")
    'Send the same tool_choice on every call that shares this prefix, from the first one on.'
    """
    if change == "setting_changed":
        if part == "model":
            return "Keep to one model for the calls that share this prefix, since each model has its own cache."
        return f"Send the same {part} on every call that shares this prefix, from the first one on."
    if change == "breakpoint_removed":
        return "Keep the cache breakpoint on that block, or in a conversation move it on to the newest message."
    level = part.partition("[")[0]
    if varying and level == "messages":
        return f"Make the {varying} once, when the message is first sent, and send that same text from then on."
    if varying:
        where = "the tool's definition" if level == "tools" else "the system prompt"
        return f"Take the {varying} out of {where}, and put it {_NEWEST}."
    return _CURES[change, level]
