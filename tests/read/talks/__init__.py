"""For each format with content, a conversation with every kind of piece and purpose that it logs.

The user types a prompt, the model reads a file and loads a skill, and then the user runs a command. A new format is one
line in `TALKS`, which puts its content under the damage, leak and archive tests.
"""

import json

from tests.read import more_samples, samples
from tests.read.talks import linear, others


def _document(path, document):
    path.write_text(json.dumps(document, indent=1), encoding="utf-8")
    return path


# What makes each talk, as parsed JSON, and what writes it to a path.
LINES = {
    "claude": others.claude,
    "pi": others.pi,
    "codex": others.codex,
    "gemini": linear.gemini,
    "qwen": linear.qwen,
    "copilot": linear.copilot,
    "kimi-code": linear.kimi_code,
    "kimi-cli": linear.kimi_cli,
}
TALKS = {
    **{name: (make, samples.write) for name, make in LINES.items()},
    "opencode": (others.opencode, _document),
    "opencode-2": (others.opencode_2, _document),
    "opencode-database": (lambda: others.opencode("ses_d", 900), samples.write_database),
    "openclaw": (lambda: others.pi("claw", 700), more_samples.openclaw_database),
    "cline": (linear.cline, _document),
    "goose": (linear.goose, linear.write_goose),
}


def write(path, agent, talk=None):
    """Write an agent's talk, or a changed copy of it."""
    make, writer = TALKS[agent]
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    return writer(path, talk or make())


def write_all(folder, change=lambda talk: talk):
    """Write every talk into `folder`, and return it."""
    for agent, (make, _) in TALKS.items():
        write(folder / f"{agent}.{'jsonl' if agent in LINES else 'json'}", agent, change(make()))
    return folder
