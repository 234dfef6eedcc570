"""Which models are their maker's dear ones, and the middle one of the same generation."""

_DEAR = {
    "claude-sonnet-4-5": ("claude-opus-4", "claude-opus-4-1", "claude-opus-4-5"),
    "claude-sonnet-4-6": ("claude-opus-4-6", "claude-opus-4-7", "claude-opus-4-8"),
    "claude-sonnet-5": ("claude-opus-5", "claude-fable-5", "claude-fable-5-1"),
    "claude-sonnet-5-5": ("claude-opus-5-5", "claude-fable-5-2", "claude-mythos-5-2"),
    "claude-sonnet-5-6": ("claude-opus-5-6",),
    "gpt-5.6-terra": ("gpt-5.5", "gpt-5.6-sol"),
    "gpt-6-sol": ("gpt-6-astra",),
    "gpt-6.2-sol": ("gpt-6.2-astra", "gpt-6.3-astra"),
}
CHEAPER = {dear: middle for middle, models in _DEAR.items() for dear in models}  # By `base_model`.
