import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cachelab.cli import main
from tests.logs import PRICES, PiLog, chain


@pytest.fixture
def run(capsys):
    log = chain((0, 0, 9000), (0, 9000, 0))
    log.response(0, 0, 9000, wait=400)
    log.write("logs/s.jsonl")
    Path("models.json").write_text(json.dumps(PRICES), encoding="utf-8")
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_stats_gives_data_on_stdout_and_problems_on_stderr(run):
    Path("logs/junk.jsonl").write_text("junk", encoding="utf-8")
    code, out, err = run("stats logs --by session,day --json --prices models.json --tz UTC")
    row = json.loads(out)[0]
    assert (code, row["session_id"], row["day"], row["misses"], row["cost"]) == (
        0,
        "s",
        "2026-03-02",
        1,
        pytest.approx(23.4),
    )
    assert "junk.jsonl: Not a log" in err


def test_a_table_marks_a_partial_figure_and_says_what_costs_are(run):
    other = PiLog("other")
    other.response(500, model="unheard-of")
    other.write("logs/other.jsonl")
    out = run("stats logs --prices models.json")[1]
    assert all(part in out for part in ("$23.40*", "33.33%*", "* A partial figure", "list prices"))


def test_misses_are_listed_or_summed(run):
    assert "expired" in run("misses logs --prices models.json")[1]
    assert json.loads(run("misses logs --json")[1])[0]["idle"] == 400
    assert next(csv.DictReader(io.StringIO(run("misses logs --csv")[1])))["suspects"] == "unexplained"
    assert "9,000" in run("misses logs --by cause")[1]


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1", "@A1", " =1"])
def test_a_label_is_no_formula_in_csv(run, label):
    chain((1, 9, 0), cwd=label).write()
    assert next(csv.DictReader(io.StringIO(run("stats s.jsonl --by project --csv")[1])))["project"] == f"'{label}"


def test_a_label_is_no_markup_in_a_table(run):
    chain((1, 9, 0), cwd="[red]:smile:[/x]").write()
    assert "[red]:smile:[/x]" in run("stats s.jsonl --by project")[1]


@pytest.mark.parametrize(("options", "code"), [("33", 0), ("34", 1), ("1 --since 2030-01-01", 1)])
def test_fail_below_fails_on_a_low_or_unknown_rate(run, options, code):
    assert run(f"stats logs --fail-below {options}")[0] == code


@pytest.mark.parametrize(
    "line",
    [
        *("stats", "misses", "archive kept", "report nowhere", "stats logs --by colour", "stats logs --json --csv"),
        *("stats logs --fail-below 101", "report logs -o x.pdf", "report logs --session z", "frobnicate"),
        *("archive kept logs --since 7d", "archive models.json logs", "lab --folder models.json"),
    ],
)
def test_a_mistake_is_a_message_and_exit_code_2(run, line):
    code, out, err = run(line)
    assert (code, out, bool(err)) == (2, "", True)


def test_report_prints_the_headline_and_the_path(run):
    out = run("report logs -o one.html")[1]
    assert all(part in out for part in ("33.33% over 3 records", "one.html"))
    assert "33.33%" in Path("one.html").read_text(encoding="utf-8")


def test_report_without_any_logs_uses_the_demo_and_says_so(run):
    code, out, err = run("report")
    assert (code, "simulated" in out, "simulated" in err, Path("cachelab.html").exists()) == (0, True, True, True)


def test_archive_says_what_it_added(run):
    assert ["1 new" in run("archive kept logs")[1] for _ in range(2)] == [True, False]


def test_lab_never_overwrites_and_starts_jupyterlab_in_the_folder(run, monkeypatch):
    Path("mine").mkdir()
    Path("mine/01_session.ipynb").write_text("my edits", encoding="utf-8")
    Path("mine/jupyterlab.py").write_text("import os; open('source', 'w').write(os.environ['CACHELAB_SOURCE'])")
    assert run("lab logs --folder mine")[0] == 0
    assert Path("mine/01_session.ipynb").read_text(encoding="utf-8") == "my edits"
    assert (len(list(Path("mine").glob("*.ipynb"))), Path("mine/source").read_text()) == (
        7,
        str(Path("logs").absolute()),
    )


def test_lab_without_opening_writes_the_source_into_new_notebooks(run):
    source = Path('l"o\\gs').absolute()
    source.mkdir()
    assert "existing" not in run(f"lab {source.name} --no-open --folder mine")[1]
    cells = json.loads(Path("mine/01_session.ipynb").read_bytes())["cells"]
    [line] = [line for cell in cells for line in cell["source"] if line.startswith("SOURCE =")]
    exec(line, names := {"os": os})
    assert names["SOURCE"] == str(source)
    assert "existing notebooks unchanged" in run("lab logs --no-open --folder mine")[1]


def test_a_console_that_is_not_utf_8_gets_its_table(run):
    chain((1, 9, 0), cwd="/проект").write()
    command = [sys.executable, "-m", "cachelab", "stats", "s.jsonl", "--by", "project"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=True)
    assert b"90%" in done.stdout


def test_findings_and_the_command_that_checks_one(run):
    code, out, _ = run("findings logs --json --prices models.json --tz UTC")
    (finding,) = json.loads(out)
    assert (code, finding["id"].split(":")[:3]) == (0, ["pi", "cause", "expired"])
    assert finding["sentence"] in " ".join(run("findings logs --prices models.json")[1].split())
    code, out, _ = run(finding["check"].removeprefix("cachelab ") + " -o check.svg")
    assert (code, "too few sessions" in out, Path("check.svg").exists()) == (0, True, True)


def test_spend_and_what_if_agree_with_the_bill(run):
    parts = json.loads(run("spend logs --by project --json --prices models.json")[1])
    assert sum(part["cost"] for part in parts) == pytest.approx(23.4)
    assert re.search(r"Cache misses +\$10\.35 +44%", run("spend logs --prices models.json")[1])
    assert re.search(r"No cache +\+\$3\.60", run("what-if logs --prices models.json")[1])


@pytest.mark.parametrize(
    ("flags", "sessions"),
    [
        ("--project shop", ["other"]),
        ("--project shop --project /app", ["other", "s"]),
        ("--model claude-haiku-4-5", ["other"]),
        ("--model claude-haiku-4-5-20251001", ["other"]),
        ("--label ci", ["other"]),
        ("--session ot", ["other"]),
        ("--role subagent", []),
    ],
)
def test_flags_select_requests(run, flags, sessions):
    log = PiLog("other", cwd="/src/shop")
    log.response(0, 0, 5000, model="claude-haiku-4-5-20251001")
    log.write("more/other.jsonl")
    assert [
        row["session_id"] for row in json.loads(run(f"stats logs ci=more --by session --json {flags}")[1])
    ] == sessions


def test_a_name_that_matches_nothing_lists_the_near_ones(run):
    code, _, err = run("spend logs --project ap")
    assert (code, err) == (2, "cachelab: No request has the project 'ap'. Did you mean /app?\n")


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("--project other", 2),
        ("--started-by usr", 2),
        ("--started-by teammate", 0),
        ("--project app --since 2030-01", 0),
    ],
)
def test_only_a_name_that_nothing_loaded_has_is_a_mistake(run, flags, code):
    assert run(f"stats logs {flags}")[0] == code


def test_any_column_is_a_key(run):
    assert re.search(
        r"thinking +on_branch +baseline_lifetime.*unknown +True +5 min",
        run("stats logs --by thinking,on_branch,baseline_lifetime --prices models.json")[1],
        re.DOTALL,
    )
    assert (
        sum(row["requests"] for row in json.loads(run("stats logs --by output --json")[1]) if "by_output" in row) == 3
    )


def test_times_are_in_the_users_zone_and_the_demo_obeys_the_options(run):
    assert "2026-03-02 18:07:00 JST" in run("misses logs --tz Asia/Tokyo")[1]
    assert "since 2026-04-20 00:00:00 JST" in run("report --since 2026-04-20 --tz Asia/Tokyo")[1]


def test_what_if_takes_another_models_prices_and_says_what_that_does_not_tell(run):
    out = " ".join(run("what-if logs --prices models.json --model-prices claude-haiku-4-5")[1].split())
    assert "at the prices of anthropic/claude-haiku-4-5" in out
    assert "3 $23.40 $0.02 -$23.38" in out
    assert "predicts neither" in out
    code, _, err = run("what-if logs --model-prices unheard-of")
    assert (code, "No price is known for the model 'unheard-of'" in err) == (2, True)


def test_profile_leads_to_file_and_line(run):
    out = run("profile logs --prices models.json")[1]
    assert out.startswith("The responses' prompts cost $23.40")
    assert re.search(r"first_prompt +9,000 +\$23\.40 +100% +\S*s\.jsonl:2", out)
    assert re.search(r"9,000 +3 +\$23\.40 +\S*s\.jsonl:2", run("profile logs --pieces --prices models.json")[1])
    assert json.loads(run("profile logs --by model --json")[1])[0]["cost"] is None
    assert run("profile logs --by model --pieces")[0] == 2
