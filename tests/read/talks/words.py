"""What is said in every talk. Each free text holds `TEXT`, and `SHOWN` is never sent to the model."""

from tests.read.samples import TEXT

NAMES = "ourtool", "ourskill", "ourcommand", "ourkind", "ouragent", "ourbranch"
TOOL, SKILL, COMMAND, KIND, AGENT, BRANCH = NAMES
ROWS = [(9000, 0, 0, 50), (1100, 9000, 0, 40), (700, 10_100, 0, 60), (400, 10_800, 0, 30)]


def text(length, start=""):
    return f"{start}{TEXT}".ljust(length, "x")


PROMPT, THOUGHT, REPLY, RESULT, BODY, SHOWN = map(text, (100, 110, 120, 3000, 900, 7777))
ARGUMENTS = {"path": text(96)}  # 100 characters, with the key.
TYPED = f"/{COMMAND} {TEXT}"
