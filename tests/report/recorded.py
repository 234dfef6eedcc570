"""A small recording for each state of its pages."""

from tests.recordings import Tape, body, tool, usage
from tests.report.states import MARKUP

RULES = "Be kind to the customer. " * 1200
TURNS = [f"Turn {n}" for n in range(40)]


def chat(tape, turns, system, counts, *, name="Ann", **options):
    """Add a conversation. `system` and `counts` give each call's system prompt and usage by its number."""
    for n in range(turns):
        said = [f"{name}: {turn}" for turn in TURNS[: 2 * n + 2]]
        tape.call(body(said[:-1], system(n)), counts(n), reply=said[-1], **options)


def timed(tape):
    return lambda n: f"It is 09:{len(tape.calls) // 60 % 60:02}:{len(tape.calls) % 60:02}. {RULES}"


def written(n):
    return usage(write=8000 + 10 * n)


def read(n):
    return usage(read=7990 + 10 * n, write=10) if n else written(n)


def broken(tape, counts=written):
    chat(tape, 4, timed(tape), counts, site="bot.py:12")
    chat(tape, 3, lambda n: RULES[1:], read if counts(0) else counts, name="Bob", site="search.py:7")


def trimmed(tape):
    """Each call shortens the question before its own."""
    for n in range(6):
        said = [f"Cy: {turn} {RULES[:8000]}" for turn in TURNS[: 2 * n + 2]]
        said[: 2 * n : 2] = ["Cy asked"] * n
        counts = usage(read=2000 * n, write=4000)
        tape.call(body(said[:-1], "Be brief." + RULES[:8000]), counts, reply=said[-1], site="planner.py:30")


def hostile(tape):
    for n in range(3):
        request = body(TURNS[: 2 * n + 1], RULES, [tool("look_up", f"Version {'x' * n}")])
        tape.call(request, written(n), reply=TURNS[2 * n + 1], site=f"{MARKUP}.py:3", conversation=MARKUP)


def varied(tape):
    broken(tape)
    trimmed(tape)
    hostile(tape)
    chat(
        tape,
        6,
        lambda n: RULES[2:],
        written,
        name="Di",
        site="/srv/shop/jobs/nightly_digest/mailer.py:210",
        wait=20_000,
    )


STATES = {
    "broken": broken,
    "mocked": lambda tape: broken(tape, lambda n: None),
    "token": lambda tape: broken(tape, lambda n: usage(input=10)),
    "whole": lambda tape: chat(tape, 4, lambda n: RULES, read),
    "single": lambda tape: chat(tape, 1, lambda n: RULES, read),
    "unmarked": lambda tape: [tape.call(body([turn], RULES, cache_control=None), usage(8000)) for turn in TURNS[:6]],
    "unpriced": lambda tape: chat(tape, 3, timed(tape), written, model="house-model", provider=None),
    "expired": lambda tape: chat(tape, 4, lambda n: RULES, written, wait=600),
    "trimmed": trimmed,
    "hostile": hostile,
    "varied": varied,
}


def load(folder, state, **options):
    tape = Tape(state)
    STATES[state](tape)
    return tape.load(folder, **options)
