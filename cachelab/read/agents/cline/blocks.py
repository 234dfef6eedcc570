"""What Cline sends of a message. It logs a result whole, and cuts each text in it on the way to the model."""

import re
from typing import Any

from cachelab.read import names
from cachelab.read.content import listed, size
from cachelab.read.transcript import Transcript

_LONGEST_RESULT, _LONGEST_FILE = 8000, 50_000
_COMMAND = re.compile(r'<user_command slash="([^"]{1,100})">')
_SKILL = re.compile(r"<command-name>([^<]{1,100})</command-name>")


def add_output(transcript: Transcript, content: Any, line: int) -> None:
    """Add the model's message."""
    for block in listed(content):
        match block:
            case {"type": "tool_use"}:
                transcript.call(block.get("id"), block.get("name"), size(block.get("input")), line)
            case {"type": "thinking" | "redacted_thinking"}:
                transcript.say("reasoning", None, size(block.get("thinking")), line)
            case str(text) | {"text": str(text)} if text:
                transcript.say("reply", None, len(text), line)


def add_input(transcript: Transcript, content: Any, kind: str | None, line: int) -> None:
    """Add a message in the user's name. One that Cline wrote itself has a `kind`."""
    blocks, prompt = listed(content), []
    for block in blocks:
        match block:
            case {"type": "tool_result"}:
                _add_result(transcript, block, line)
            case {"type": "file"}:
                transcript.put("injected", "file", size(block.get("content"), longest=_LONGEST_FILE), line)
            case _:
                prompt.append(block)
    has_results = any(isinstance(block, dict) and block.get("type") == "tool_result" for block in blocks)
    if prompt and (kind or has_results):
        transcript.put("injected", kind or "reminder", size(prompt), line)
    elif prompt:
        _add_prompt(transcript, prompt, line)


def _add_prompt(transcript: Transcript, blocks: list[Any], line: int) -> None:
    chars, text = size(blocks), _text(blocks)
    found = _COMMAND.search(text)
    command = found and names.plain(f"/{found[1]}")
    transcript.begin("command" if found else "user", command)
    if found:
        body = len(text[found.end() :].partition("</user_command>")[0])
        transcript.put("skill", command, body, line)
        chars -= body
    transcript.put("user", None, chars, line)


def _add_result(transcript: Transcript, block: dict[str, Any], line: int) -> None:
    tool, content = block.get("name"), block.get("content")
    chars = size(content, longest=_LONGEST_FILE if tool in ("read", "read_files") else _LONGEST_RESULT)
    if tool == "skills" and (skill := _SKILL.match(_text(listed(content)))):
        transcript.skill(skill[1], chars, line)
    else:
        transcript.result(block.get("tool_use_id"), chars, line, tool)


def _text(blocks: list[Any]) -> str:
    """Return the first text."""
    for block in blocks:
        match block:
            case str(text) | {"type": "text", "text": str(text)}:
                return text
    return ""
