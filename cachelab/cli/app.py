"""The commands, and the parser that chooses among them."""

from cyclopts import App, CycloptsError

from cachelab.cli import advice, commands, lab, live
from cachelab.errors import MISTAKE

app = App(
    name="cachelab", help="See how well your coding agent's prompt cache works, where it broke, and what that cost."
)
for command in (
    commands.report,
    advice.findings,
    advice.spend,
    advice.profile,
    advice.what_if,
    advice.compare,
    commands.stats,
    commands.misses,
    commands.archive,
    lab.lab,
    live.status,
    live.tap,
):
    app.command(command)


def dispatch(words: list[str]) -> int:
    """Run the command that the words name, and return its exit code."""
    try:
        return int(app(words, exit_on_error=False, result_action="return_value") or 0)
    except CycloptsError:  # It has printed its message.
        return MISTAKE
