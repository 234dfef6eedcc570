"""Keep text out of names. A model can write anything where a tool's name belongs, and a user after a slash."""

import re
from functools import lru_cache

_WORD = r"\w[\w:.+-]{0,199}"
_PLAIN = re.compile(rf"(?:/|@[\w.-]+/)?{_WORD}")
_TITLE = re.compile(r"[^\W\d_]{1,30}(?: [^\W\d_]{1,30}){1,3}")
_BRANCH = re.compile(r"(?![/.-])(?!.*\.\.)[^\s~^:?*\[\\]{1,255}")
_COMMAND = re.compile(r"\s*(/\w[\w:-]{0,99})(?:\s|$)")
# Nearly every line repeats one of a few names.
_is_plain, _is_branch = lru_cache(_PLAIN.fullmatch), lru_cache(_BRANCH.fullmatch)


def plain(value: object) -> str | None:
    """Return the name of a tool, a command or a kind of message, if it is one.

    >>> plain("mcp__db__query"), plain("/review"), plain("cat notes.txt"), plain("src/app.py")
    ('mcp__db__query', '/review', None, None)
    """
    return value if isinstance(value, str) and _is_plain(value) else None


def title(value: object) -> str | None:
    """Return the name of a skill or a type of subagent, which can also be up to four words.

    >>> title("Code Reviewer"), title("Review the code in app.py")
    ('Code Reviewer', None)
    """
    return value if isinstance(value, str) and _TITLE.fullmatch(value) else plain(value)


def branch(value: object) -> str | None:
    """Return a name that Git allows for a branch.

    >>> branch("fix/login"), branch("/src/app"), branch("fatal: not a git repository")
    ('fix/login', None, None)
    """
    return value if isinstance(value, str) and _is_branch(value) else None


def command(typed: object) -> str | None:
    """Return the command that a typed line begins with.

    >>> command("/review the parser"), command("/src/app.py is slow")
    ('/review', None)
    """
    found = _COMMAND.match(typed) if isinstance(typed, str) else None
    return found[1] if found else None
