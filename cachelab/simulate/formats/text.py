"""Text that stands in for a part of a prompt, and is about as long as real text with as many tokens."""

from cachelab.simulate.steps import Part

_SENTENCE = "This text is simulated. "
_SHELLS = ("Bash", "bash", "exec_command")
_PROSE, _CODE, _TERMINAL = 4.0, 3.5, 3.0  # Characters in a token.


def text(part: Part) -> str:
    """Write as many characters as the part's tokens would hold."""
    if part.source == "tool_result" and part.name in _SHELLS:
        density = _TERMINAL
    else:
        density = _CODE if part.source in ("tool_call", "tool_result") else _PROSE
    length = round(part.tokens * density)
    return (_SENTENCE * (length // len(_SENTENCE) + 1))[:length]
