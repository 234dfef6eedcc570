"""Find Pi's two tagged blocks in prompt text. Every search runs forward once, so the time is linear."""

_TAKES_ATTRIBUTES = {"project_instructions": True, "available_skills": False}


def tagged_blocks(text: str) -> dict[str, str]:
    """Return each block, tags included, that opens once and then closes once.

    >>> tagged_blocks('<project_instructions path="a">Hi</project_instructions> <available_skills>')
    {'project_instructions': '<project_instructions path="a">Hi</project_instructions>'}
    """
    return {name: block for name in _TAKES_ATTRIBUTES if (block := _block(text, name))}


def _block(text: str, name: str) -> str | None:
    _, opened, rest = text.partition(f"<{name}")
    inside, closed, _ = rest.partition(f"</{name}>")
    if not closed or opened in rest or text.count(f"</{name}") != 1:
        return None
    attributes, ended, _ = inside.partition(">")
    well_formed = not attributes or (
        _TAKES_ATTRIBUTES[name] and attributes[0] in " \t\n\r" and "<" not in attributes and attributes[-1] != "/"
    )
    return opened + inside + closed if ended and well_formed else None
