"""The commands, and the parser that chooses among them."""

import os

from cyclopts import App, CycloptsError

from cachelab.cli import advice, breaks, commands, lab, live
from cachelab.cli.record.command import Program, record, split
from cachelab.errors import MISTAKE

_SPLITS = {"record": split, "lab": lab.split}  # These commands pass some words on to another program.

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
    record,
    breaks.breaks,
    commands.archive,
    lab.lab,
    live.status,
    live.tap,
):
    app.command(command)


def dispatch(words: list[str], *, own_process: bool) -> int:
    """Run the command that the words name, and return its exit code."""
    if own_process and not _SPLITS.keys() & words[:1]:  # Another program would inherit it.
        os.environ.setdefault("POLARS_ENGINE_AFFINITY", "in-memory")  # pandera's many small queries start sooner.
    ours, arguments = _SPLITS[words[0]](words) if words and words[0] in _SPLITS else (words, [])
    try:
        result = app(ours, exit_on_error=False, result_action="return_value")
    except CycloptsError:  # It has printed its message.
        return MISTAKE
    if isinstance(result, lab.Lab):
        return result.run(arguments)
    return result.run(arguments, replace=own_process) if isinstance(result, Program) else int(result or 0)
