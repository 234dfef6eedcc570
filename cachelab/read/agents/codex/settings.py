"""What Codex's settings mean: the defaults that its log leaves out, and which changes are events."""

from cachelab.read.agents.codex.lines import Payload

# Each model's `default_reasoning_level` in the catalog that ships with Codex.
_LOW = (
    *("gpt-5.6-sol", "gpt-6-astra", "gpt-6.1-sol", "gpt-6.1-terra"),
    *("gpt-6.2-sol", "gpt-6.2-astra", "gpt-6.3-astra"),
)
_MEDIUM = (
    *("gpt-5", "gpt-5-codex", "gpt-5.1", "gpt-5.1-codex", "gpt-5.1-codex-max", "gpt-5.1-codex-mini"),
    *("gpt-5.2", "gpt-5.2-codex", "gpt-5.3-codex", "gpt-5.4", "gpt-5.4-mini", "gpt-5.5"),
    *("gpt-5.6-terra", "gpt-5.6-luna", "gpt-6-sol", "gpt-6-luna", "codex-auto-review"),
)
_DEFAULT_EFFORT = dict.fromkeys(_LOW, "low") | dict.fromkeys(_MEDIUM, "medium")
_WATCHED = {
    "permissions_changed": ("approval_policy", "sandbox_policy", "permission_profile"),
    "instructions_changed": ("user_instructions", "developer_instructions", "personality"),
    "output_format_changed": ("summary", "final_output_json_schema"),
    "folder_changed": ("cwd",),
    "new_day": ("current_date",),
}


def effort(context: Payload) -> str | None:
    """Return the effort of a turn. Where it names none, that is its model's default, if we know it."""
    return context.effort or _DEFAULT_EFFORT.get((context.model or "").rpartition("/")[2])


def changes(before: Payload, after: Payload) -> list[str]:
    """Return the events between the contexts of two turns."""
    return [
        name
        for name, fields in _WATCHED.items()
        if any(getattr(before, field) != getattr(after, field) for field in fields)
    ]
