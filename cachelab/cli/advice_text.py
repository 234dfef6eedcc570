"""The plan and the findings as text for people."""

import textwrap
from typing import TYPE_CHECKING, Any

from cachelab.cli.layout import wrapped
from cachelab.cli.tables import closing, how_to_price
from cachelab.report import headline, shortlist
from cachelab.text import advice
from cachelab.text.wording import plural

if TYPE_CHECKING:
    from cachelab.history import History

Row = dict[str, Any]
MAX_WORDS = 400  # Which leaves room for the line on problems.
MAX_OTHERS = 6


def short(history: "History") -> str:
    """Word the plan, and as many other listed findings as there is room for."""
    plan, findings = history.plan.to_dicts(), history.findings.to_dicts()
    covers = wrapped(" ".join([headline.in_brief(history), *how_to_price(history)]), "", "")
    # The other findings give way first, and then the files that save least.
    tries = [(plan, room) for room in range(MAX_OTHERS, -1, -1)]
    tries += [(plan[:end], 0) for end in range(len(plan) - 1, 0, -1)]
    for files, room in tries:
        text = "\n\n".join([*_blocks(history, files, shortlist.unplanned(history, room), findings), covers])
        if len(text.split()) <= MAX_WORDS:
            break
    return text


def whole(history: "History") -> str:
    """Word the plan, and every finding with its evidence. What findings share is said under the first of them."""
    findings = history.findings.to_dicts()
    blocks = [_file(row, findings) for row in history.plan.to_dicts()]
    said: set[str | None] = {None}
    for number, finding in enumerate(findings, 1):
        saving = advice.unsaid_saving(finding)
        assumes = finding["assumes"] if finding["recoverable"] and finding["assumes"] not in said else None
        lines = [_finding(number, finding, [finding["evidence"]], [finding["action"], saving])]
        if assumes:
            lines.append(wrapped(f"That assumes this: {assumes}"))
        if finding["listed"] and finding["check"] not in said:
            lines.append(f"    To check it, put the date of the change into: {finding['check']}")
            said.add(finding["check"])
        said.add(assumes)
        blocks.append("\n".join(lines))
    if caveat := advice.caveat(findings):
        blocks.append(wrapped(caveat, "", ""))
    return "\n\n".join([*(blocks or [_nothing(history, findings)]), closing(history)])


def _blocks(history: "History", plan: list[Row], others: list[Row], findings: list[Row]) -> list[str]:
    blocks = [_file(row, findings) for row in plan]
    if others:
        blocks.append("What else to change:" if plan else "What to change:")
    actions: dict[str, int] = {}
    for number, finding in enumerate(others, 1):
        first = actions.setdefault(finding["action"], number)
        action = finding["action"] if first == number else f"Do as in {first}."
        blocks.append(_finding(number, finding, [action, advice.saving(finding)]))
    shown = {name for row in plan for name in row["findings"]} | {finding["id"] for finding in others}
    notes = [advice.caveat(finding for finding in findings if finding["id"] in shown)]
    if rest := shortlist.rest(history, shown):
        notes.append(f"{rest} --all prints every finding, with its evidence.")
    if shown and history.requests["label"].n_unique() > 1:
        notes.append("This is for all labels together, and --label gives one its own advice.")
    blocks = blocks or [_nothing(history, findings)]
    return blocks + [wrapped(note, "", "") for note in notes if note] + _checks(history, plan or others[:1])


def _checks(history: "History", rows: list[Row]) -> list[str]:
    if not rows:
        return []
    if history._selection.command.line("compare") is None:
        return ["To see whether a change helped, run compare --at DATE with the same sources and flags."]
    checks = dict.fromkeys(f"    {row['check']}" for row in rows)
    return ["\n".join(["To see whether a change helped, put its date into this:", *checks])]


def _nothing(history: "History", findings: list[Row]) -> str:
    requests = plural(history.requests.height, "request")
    if not findings:
        return f"No findings in {requests}."
    largest = max(findings, key=lambda finding: finding["dollars"] or 0)
    return wrapped(f"No change is known that would have paid in these {requests}. {largest['sentence']}", "", "")


def _file(row: Row, findings: list[Row]) -> str:
    needs = f", for {row['agent_title']} {row['least_version']} or later" if row["least_version"] else ""
    sentences = {finding["id"]: finding["sentence"] for finding in findings}
    lines = [wrapped(f"{row['instruction']}{needs}:", "", ""), "", textwrap.indent(row["snippet"], "    "), ""]
    lines += [wrapped(text, "", "") for text in (row["note"], advice.of_plan(row)) if text]
    if len(row["findings"]) > 1:
        lines.append("Each setting by itself:")
    return "\n".join(lines + [wrapped(sentences[name], "  - ") for name in row["findings"]])


def _finding(number: int, finding: Row, *paragraphs: list[str | None]) -> str:
    """What is to be pasted stands on lines of its own."""
    lines = [wrapped(finding["sentence"], f"{number:>2}. ")]
    lines += [wrapped(" ".join(filter(None, sentences))) for sentences in paragraphs]
    if finding["setting"]:
        lines += [wrapped(f"{finding['instruction']}:"), textwrap.indent(finding["setting"], " " * 8)]
    if finding["setting_note"]:
        lines.append(wrapped(finding["setting_note"]))
    return "\n".join(lines)
