"""What a program that calls a provider itself can change, however it logs its usage."""

from cachelab.model.profile import Setting

_WHERE = "the last block of each request's last message"
_NOTE = "That is for Anthropic's Messages API. A framework or gateway may have its own way to pass it on."
_FIVE_MINUTES = '"cache_control": {"type": "ephemeral"}'

SETTINGS = (
    Setting("retention_1h", '"cache_control": {"type": "ephemeral", "ttl": "1h"}', _WHERE, note=_NOTE),
    Setting("retention_5m", _FIVE_MINUTES, _WHERE, note=_NOTE),
    Setting("never_cached", _FIVE_MINUTES, _WHERE, note=_NOTE),
)
