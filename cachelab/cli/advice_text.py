"""The plan and the findings as text for people."""

import textwrap
from typing import TYPE_CHECKING, Any

from cachelab.cli.tables import wrapped
from cachelab.text import advice, headline
from cachelab.text.labels import plural

if TYPE_CHECKING:
    from cachelab.history import History

Row = dict[str, Any]
MAX_WORDS = 400  # Which leaves room for the line on problems.


def short(history: "History") -> str:
    """Word the plan, and as many other listed findings as there is room for. A free one always gets its turn."""
    plan, findings = history.plan.to_dicts(), history.findings.to_dicts()
    planned = {name for row in plan for name in row["findings"]}
    others = [finding for finding in findings if finding["listed"] and finding["id"] not in planned]
    kept = next((finding for finding in others if finding["effect"] == "free" and finding["recoverable"]), None)
    while len((text := _text(history, plan, others, findings)).split()) > MAX_WORDS and len(plan) + len(others) > 1:
        if spare := [finding for finding in others if finding is not kept]:
            others.remove(spare[-1])
        elif len(plan) > 1:
            plan.pop()
        else:
            others.pop()
    return text


def whole(history: "History") -> str:
    """Word the plan, and every finding with its evidence."""
    findings = history.findings.to_dicts()
    blocks = [_file(row, findings) for row in history.plan.to_dicts()]
    said: set[str | None] = set()
    for number, finding in enumerate(findings, 1):
        assumes = None if finding["assumes"] in said or not finding["recoverable"] else finding["assumes"]
        said.add(assumes)
        lines = [_finding(number, finding, [finding["evidence"], finding["action"], advice.saving(finding), assumes])]
        if finding["recoverable"] != 0:
            lines.append(f"    Check: {finding['check']}")
        blocks.append("\n".join(lines))
    if any(advice.is_ceiling(finding) for finding in findings):
        blocks.append(wrapped(advice.CEILING, "", ""))
    return "\n\n".join([*(blocks or [_nothing(history)]), repr(history)])


def _text(history: "History", plan: list[Row], others: list[Row], findings: list[Row]) -> str:
    blocks = [_file(row, findings) for row in plan]
    if others:
        blocks.append("What else to change:" if plan else "What to change:")
    actions: dict[str, int] = {}
    for number, finding in enumerate(others, 1):
        first = actions.setdefault(finding["action"], number)
        action = finding["action"] if first == number else f"Do as in {first}."
        blocks.append(_finding(number, finding, [action, advice.saving(finding)]))
    shown = {name for row in plan for name in row["findings"]} | {finding["id"] for finding in others}
    rest = advice.rest(history, shown)
    notes = [f"{rest} Use --all for every finding, with its evidence."] if rest else []
    if any(advice.is_ceiling(finding) for finding in findings if finding["id"] in shown):
        notes.append(advice.CEILING)
    if history.requests["label"].n_unique() > 1:
        notes.append("This is for all labels together, and --label gives one its own advice.")
    closing = [wrapped(note, "", "") for note in notes]
    if shown:
        closing.append(f"To see whether a change helped, put its date into this:\n    {(plan or others)[0]['check']}")
    parts = [*(blocks or [_nothing(history)]), "\n".join(closing), wrapped(headline.in_brief(history), "", "")]
    return "\n\n".join(filter(None, parts))


def _nothing(history: "History") -> str:
    requests = plural(history.requests.height, "request")
    return f"Nothing in {requests} calls for a change." if history.findings.height else f"No findings in {requests}."


def _file(row: Row, findings: list[Row]) -> str:
    needs = f", for {row['agent_title']} {row['least_version']} or later" if row["least_version"] else ""
    sentences = {finding["id"]: finding["sentence"] for finding in findings}
    lines = [
        wrapped(f"{row['instruction']}{needs}:", "", ""),
        "",
        textwrap.indent(row["snippet"], "    "),
        "",
        wrapped(" ".join(filter(None, (advice.of_plan(row), row["note"]))), "", ""),
        *(wrapped(sentences[name], "  - ") for name in row["findings"]),
    ]
    return "\n".join(lines)


def _finding(number: int, finding: Row, sentences: list[str | None]) -> str:
    """What is to be pasted stands on lines of its own."""
    lines = [wrapped(finding["sentence"], f"{number:>2}. "), wrapped(" ".join(filter(None, sentences)))]
    if finding["setting"]:
        lines += [wrapped(f"{finding['instruction']}:"), textwrap.indent(finding["setting"], " " * 8)]
    if finding["setting_note"]:
        lines.append(wrapped(finding["setting_note"]))
    return "\n".join(lines)
