"""An anonymous page shows public names only, and the same figures."""

import csv
from typing import get_args, get_type_hints

import polars as pl
import pytest
from msgspec.structs import replace

import cachelab
from cachelab.analysis.pseudonyms import Pseudonyms
from cachelab.analysis.public import is_public
from cachelab.model.log import Entry, Event, Log, Problem, Section
from tests.analysis.test_large_results import noisy
from tests.analysis.test_pieces import Talk
from tests.logs import PRICES, PiLog, of_logs

MARKER = "zqxacme"
TEXT_FIELDS = [name for name, hint in get_type_hints(Entry).items() if str in (hint, *get_args(hint))]
NUMBERS = pl.selectors.numeric() | pl.selectors.boolean()


def pages(history, tmp_path):
    session = history.session()
    for thing in (
        history,
        history.filter(pl.col("project") != MARKER),
        session,
        session.at(session.leaves["entry_id"][0]),
    ):
        yield thing.save(tmp_path / "page.html", anonymous=True).read_text(encoding="utf-8").lower()


def assert_hidden_and_equal(history, tmp_path):
    assert MARKER in history.save(tmp_path / "named.html").read_text(encoding="utf-8")
    for page in pages(history, tmp_path):
        assert MARKER not in page, page[page.find(MARKER) - 80 :][:160]
    hidden = cachelab.History(history._selection.anonymous())
    frames = "requests misses sessions records findings plan models unpriced problems pieces"
    for name in frames.split():
        named, shown = getattr(history, name), getattr(hidden, name)
        assert MARKER not in shown.write_json(), name
        if columns := shown.select(NUMBERS).columns:
            assert shown.select(columns).sort(columns).equals(named.select(columns).sort(columns)), name
    assert hidden.misses["suspects"].equals(history.misses["suspects"])


def test_a_marker_in_every_text_field_of_a_log_is_on_no_page(tmp_path):
    entries = []
    for n in range(8):
        marked = {name: f"{MARKER}-{name}-{n // 2}" for name in TEXT_FIELDS} | {"extras": f'{{"{MARKER}": "{MARKER}"}}'}
        marked |= {"entry_id": f"{MARKER}{n}", "parent_id": f"{MARKER}{n - 1}" if n else None}
        times = dict.fromkeys(("time", "start"), 1_780_000_000_000 + n * 900_000)
        counts = {"input": 5, "cache_read": 0, "cache_write": 9000 + n, "output": 5}
        entries.append(Entry(n + 1, type="assistant", kind="assistant", waited_for="tool", **marked, **times, **counts))
    log = Log(
        *("pi", MARKER, MARKER, f"{MARKER} parent"),
        label=MARKER,
        entries=entries,
        events=[Event(f"{MARKER}2", "skill")],
        problems=[Problem(1, MARKER, MARKER, code="unreadable_line")],
        prefixes={f"{MARKER}-prefix-{n}": [Section("tools", f"{MARKER}{n}", MARKER, n)] for n in range(4)},
    )
    broken = Log("pi", f"{MARKER} broken", entries=[replace(entries[1], time=1, start=1, request_key=None)])
    assert_hidden_and_equal(of_logs([log, broken]), tmp_path)


def test_a_marker_in_every_text_cell_of_own_rows_is_on_no_page(tmp_path):
    models = [f"ft:gpt-4o-2024-08-06:{MARKER}::a1", f"accounts/{MARKER}/m", f"claude-opus-4-5-{MARKER}", "large"]
    providers = ["openai", f"llm.{MARKER}.com", f"anthropic.{MARKER}", "acme"]
    with (path := tmp_path / f"{MARKER}.csv").open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(
            [
                "time",
                "session_id",
                "provider",
                "model",
                "project",
                "version",
                MARKER,
                "input",
                "cache_read",
                "cache_write",
                "output",
            ]
        )
        for n in range(12):
            names = [f"{MARKER}{n // 6}", providers[n % 4], models[n % 4], f"/{MARKER}/{n % 2}", f"1.{n}-{MARKER}"]
            rows.writerow([f"2026-03-02T09:{n:02}:00Z", *names, n, 9000, 100 * (n % 2), 0, 5])
    assert_hidden_and_equal(cachelab.load({MARKER: path}, prices=PRICES), tmp_path)


def test_advice_and_causes_that_go_by_a_private_name_stay_as_they_are(tmp_path):
    log, name = PiLog(), f"{MARKER}/claude-opus-5"
    for n in range(30):
        log.user(wait=420 * (n % 2))
        size, model = 150_000 + 9000 * n, name + ("", "-20260101", "-20260202")[n // 10]
        log.response(5, 0 if n % 2 or n % 10 == 0 else size - 9000, size, 50, provider="anthropic", model=model)
    history = log.load()
    assert history.plan.height
    assert_hidden_and_equal(history, tmp_path)


def test_a_private_model_that_caches_keeps_its_stated_zero():
    counts = {"input": 2000, "cache_read": 0, "cache_write": 0, "stated_zero": True}
    entry = Entry(1, "a", None, "assistant", kind="assistant", model=f"{MARKER}-gpt-5", **counts)
    hidden = cachelab.History(of_logs([Log("api", "s", entries=[entry])])._selection.anonymous())
    assert hidden.requests.select("model", "hit_rate").row(0) == ("Model A", 0)


def test_a_new_column_of_text_gets_pseudonyms_as_it_comes():
    frame = pl.DataFrame({"git_branch": ["main", None, MARKER], "skills": [[MARKER]] * 3, "tokens": [1, 2, 3]})
    assert Pseudonyms().frame(frame).rows() == [("Git branch A", None, 1), (None, None, 2), ("Git branch B", None, 3)]


@pytest.mark.parametrize(
    ("kind", "public", "private"),
    [
        ("Model", "claude-sonnet-4-5-20250929", "claude-sonnet-4-5-acme"),
        ("Model", "us.anthropic.claude-opus-4-5-20251101-v1:0", "acme.claude-opus-4-5"),
        ("Model", "openrouter/anthropic/claude-opus-4.6-fast", "openrouter/acme/claude-opus-4.6"),
        ("Model", "gpt-4o", "ft:gpt-4o:acme::a1"),
        ("Provider", "openai.chat", "openai.acme"),
        ("Variant", "fast+us", "fast+acme"),
        ("Version", "0.144.0-alpha.4", "10.0.0.12"),
        ("Tool", "Bash", "mcp__acme__Bash"),
    ],
)
def test_only_a_whole_name_is_public(kind, public, private):
    assert (is_public(kind, public), is_public(kind, private)) == (True, False)


def equipped():
    """Make a session with tools, skills, an extension and a branch of its own, and a subagent."""
    talk, helper = Talk(), Talk("helper")
    tools = ["Read", MARKER, f"mcp__{MARKER}__get", f"mcp__{MARKER}__put", f"mcp__{MARKER}2__get", f"{MARKER}__run"]
    pieces = [("tool_result", name) for name in tools] + [("tool_call", tools[2]), ("tool_schemas", tools[3])]
    pieces += [("skill", MARKER), ("skill", "init"), ("injected", MARKER), ("injected", "skill_listing")]
    talk.respond(1000)
    for n, (source, name) in enumerate(pieces):
        talk.add("tool_result", (source, name, 9000))
        talk.respond(4000 + 3000 * n, activity=(MARKER, f"/{MARKER}", "/init")[n % 3], git_branch=MARKER, prefix="p")
    talk.log.prefixes = {"p": [Section("tools", tools[2], "digest", 5)]}
    helper.respond(800)
    helpers = [
        replace(helper.log, session_id=str(n), parent_session="s", subagent=True, subagent_type=name)
        for n, name in enumerate([MARKER, "Explore"])
    ]
    helpers[1].entries = [replace(helper.log.entries[0], cache_write=900)]
    return of_logs([talk.log, *helpers], PRICES)


def test_a_users_own_tools_skills_subagent_types_and_branches_are_on_no_page(tmp_path):
    assert_hidden_and_equal(equipped(), tmp_path)


def test_a_name_has_one_pseudonym_everywhere_and_built_in_names_and_servers_stay_recognisable():
    hidden = cachelab.History(equipped()._selection.anonymous())
    assert hidden.pieces["name"].drop_nulls().to_list() == [
        *("Read", "Tool B", "mcp__Server A__Tool A", "mcp__Server A__Tool C", "mcp__Server B__Tool D"),
        *("Server A__Tool E", "mcp__Server A__Tool A", "mcp__Server A__Tool C"),
        *("Skill A", "init", "Injection A", "skill_listing"),
    ]
    assert hidden._selection.enrichment.tables.prefixes["name"].to_list() == ["mcp__Server A__Tool A"]
    assert set(hidden.requests["activity"]) == {None, "Skill A", "/Skill A", "/init"}
    assert set(hidden.requests["subagent_type"]) == {None, "Subagent type A", "Explore"}
    assert "Tool results / Server A (MCP) / Tool C" in hidden.chart("profile").data["path"]


@pytest.mark.parametrize(("tool", "capped"), [(f"{MARKER}_search", True), (MARKER, False)])
def test_a_cap_goes_by_a_tools_real_name(tool, capped):
    history = of_logs([noisy(tool=tool, agent="opencode", version="1.19.5").log])
    hidden = cachelab.History(history._selection.anonymous())
    named, shown = (each.findings.filter(subject=name) for each, name in ((history, tool), (hidden, "Tool A")))
    assert shown["setting", "recoverable"].rows() == [pytest.approx(named["setting", "recoverable"].row(0))]
    assert bool(shown["setting"].item()) == capped
