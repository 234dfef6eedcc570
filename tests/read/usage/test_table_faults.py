"""Tables as people really save them give the right figures, or a problem."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import cachelab
from cachelab.read.usage import cells, rows, tables

HEADER = "session_id,time,input,cache_read,cache_write,output,note"
NINE = datetime(2026, 3, 1, 9, tzinfo=UTC)


def row(minute, note="", session="a"):
    return f"{session},2026-03-01 09:{minute:02},{minute + 1},100,10,5,{note}"


def load(*lines, header=HEADER, end="\n"):
    """Load a folder, in which a foreign table would pass without a word."""
    Path("logs").mkdir(exist_ok=True)
    Path("logs/a.csv").write_text("\n".join([header, *lines]) + end, "utf-8")
    return cachelab.load("logs", keep="note", cache=False)


def faults(history):
    return history.problems.drop_nulls("line")["line", "code"].rows()


@pytest.mark.parametrize(
    "header",
    [
        HEADER.replace("note", "Unnamed: 0"),
        HEADER.replace("time", "Time (UTC)").replace("input", "Input [tokens]"),
        HEADER.replace("note", "Time (ms)"),
        HEADER.replace("note", "{meta}s"),
        HEADER.replace("cache_read", '"Cache\nRead"'),
        '"Usage\n' + HEADER,
        "title\n" * 50 + HEADER,
    ],
)
def test_an_odd_header_loads(header):
    assert load(row(0), row(1), header=header).requests["input"].to_list() == [1, 2]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (HEADER.replace("time", "Time (CET)"), "no column time"),
        ("id,timestamp,prompt_tokens,cached_tokens,a,b,c", "no column time, input"),
        ("title\n" * 51 + HEADER, "limit of 50"),
        (("long " * 100 + "\n") * 60 + HEADER, "limit of 50"),
        (HEADER.replace("session_id", "a,b,c,session_id"), "fewer cells"),
    ],
    ids=range(5),
)
def test_a_table_that_looks_like_usage_is_never_skipped_without_a_word(header, cause):
    with pytest.raises(cachelab.NoLogsError, match=cause):
        load(row(0), header=header)


@pytest.mark.parametrize("end", ["\n", ""])
def test_rows_load_without_their_empty_last_cell(end):
    history = load(row(0)[:-1], row(1, "x"), row(2)[:-1], end=end)
    assert (history.requests["output"].to_list(), faults(history)) == ([5, 5, 5], [])


def test_a_last_row_that_may_end_inside_a_number_is_reported():
    assert faults(load(row(0), row(1)[:-1], end="")) == [(3, "unreadable_line")]


@pytest.mark.parametrize("later", ["", '"a, b"', '12"', '""', '"two\nlines"'])
@pytest.mark.parametrize("damaged", [row(3, '"oops'), '"' + row(3), row(3).replace(",100", ',"100')])
def test_an_unclosed_quote_costs_its_own_line(damaged, later):
    history = load(*map(row, range(3)), damaged, *(row(n, later if n == 9 else "") for n in range(4, 20)))
    assert (history.requests.height, faults(history)) == (19, [(5, "unreadable_line")])


def test_quotes_and_line_ends_inside_cells_are_no_damage():
    history = load(row(0, '"a,\n\n1,2,3,4,5,6 or ""7"""'), row(1, '5" disk'), row(2, '"big" one'), row(3))
    assert (history.requests["line"].to_list(), faults(history)) == ([2, 5, 6, 7], [])


@pytest.mark.parametrize(
    ("lines", "sums"),
    [
        ([row(0), row(1), ",,3,200,20,10,"], [4]),
        ([",,3,200,20,10,", row(0), row(1)], [2]),
        ([row(0), row(1), "Σ,all,3,200,,,"], [4]),
        ([row(0), ",,1,100,10,5,"], [3]),
        ([row(0), row(1), ",,3,200,20,10,", row(2), row(3), ",,7,200,20,10,", ",,10,400,40,20,"], [4, 7, 8]),
        ([row(0), row(1, session="b"), row(2), "a,,4,200,20,10,"], [5]),
        ([row(0), row(1), "a,2026-03-01 10:00,3,200,20,10,"], []),
        ([row(0), row(1), "a,,3,150,15,7,"], []),
        ([row(0), "a,,1,100,10,5,"], []),
        (["a,,1,100,10,5,", "a,,1,100,10,5,", "a,,2,200,20,10,"], []),
        (["a,,1,100,10,5,", "a,,1,100,10,5,", ",,2,200,20,10,"], [4]),
    ],
)
def test_a_row_of_sums_is_left_out(lines, sums):
    history = load(*lines)
    assert history.problems.filter(code="only_totals")["line"].to_list() == sums
    assert history.requests.height == len(lines) - len(sums)


@pytest.mark.parametrize("time", [None, 3_544_000_001])
def test_a_frames_row_of_sums_is_left_out(time):
    counts = dict.fromkeys(("input", "cache_read", "cache_write"), (1, 2, 3))
    frame = pl.DataFrame({"session_id": ["a", "a", None], "time": [1_772_000_000, 1_772_000_001, time], **counts})
    assert faults(cachelab.load(frame)) == [(3, "only_totals")]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["$1,234"], [1234]),
        (["1,234 $"], [None]),
        (["$1,234", "$0,5"], [1.234, 0.5]),
        (["$1,234", "$0.50"], [1234, 0.5]),
        (["1,234", "0,5", "1.234"], [1.234, 0.5, 1234]),
        (["1,234", "1.234", "0,5", "0.5"], [None, None, 0.5, 0.5]),
        (["1.234", "0,125"], [1234, 0.125]),
        (["1.234", "2"], [1.234, 2]),
        (["1,234.50", "1.234,50 $", "1 234,5", "USD 1,234,567", "1e-3"], [1234.5, 1234.5, 1234.5, 1234567, 0.001]),
        (["1.234,56 €", "(1.00)", "-1", "1,2,3", None], [None] * 5),
    ],
)
def test_dollars_are_right_or_unknown(written, read):
    assert cells.dollars(pl.Series(written)).to_list() == read


@pytest.mark.parametrize(
    ("written", "read"),
    [
        *((each, NINE) for each in (202603010900, 20260301090000, "20260301T090000Z", "1.772355600E+09")),
        *((1_772_355_600 * 1000**power, NINE) for power in range(4)),
        (20260301, NINE.replace(hour=0)),
        *((each, None) for each in ("1.77236E+12", "1.77E+09", 2026030109, 46082.375, 202613010900, 202603012500)),
    ],
)
def test_times_are_right_or_unknown(written, read):
    for column in (pl.Series([written]), pl.Series([str(written)])):
        assert cells.time(column).item() == (read and read.timestamp() * 1000)


@pytest.mark.parametrize("bad", ["a,2026-03-01 10:00,x,x,x,x,", "a,b"])
@pytest.mark.parametrize("many", [False, True])
def test_too_many_bad_rows_end_in_one_problem(monkeypatch, bad, many):
    limit = 8 if "x" in bad else 2
    for module in (rows, tables):
        monkeypatch.setattr(module, "MAX_BAD_LINES", limit)
    history = load(*[bad] * (2 + many), row(0))
    codes = [code for _, code in faults(history)]
    assert (len(codes), codes.count("over_limit"), history.requests["input"].sum()) == (limit + many, many, 1)


def checked(**further):
    counts = {"input": [1000, 50], "cache_read": [600, 0], "cache_write": [300, 20], "output": 7}
    history = cachelab.load(pl.DataFrame({"session_id": "a", "time": 1_772_000_000, **counts} | further))
    return history.requests["input"].to_list(), faults(history)


@pytest.mark.parametrize(
    ("further", "inputs", "problems"),
    [
        ({"total": [1907, 77]}, [1000, 50], []),
        ({"total": [1907, 78]}, [1000, None], [(2, "wrong_total")]),
        ({"Total Tokens": [3, 0]}, [None, 50], [(1, "wrong_total")]),
        ({"total_tokens": [1007, 57]}, [100, 30], []),
        ({"total_tokens": [1307, 77]}, [400, 50], []),
        ({"total_tokens": [1007, 17], "input": [1000, 10]}, [None, None], [(1, "wrong_total"), (2, "wrong_total")]),
        ({"total": [1907, 69], "output": None}, [1000, None], [(2, "wrong_total")]),
        ({"total": [0.25, 3.0]}, [1000, 50], []),
        ({"total": [12, 3]}, [1000, 50], []),
        ({"total": [12, 3], "input": [1, 2], "output": None}, [1, 2], []),
        ({"cache_creation": [0, 21]}, [1000, None], [(2, "unread_count")]),
        ({"cached_tokens": [600, 0], "uncached": [1300, 50], "cache_total": [900, 20]}, [1000, 50], []),
        ({"cache_hit": [1, 1], "cached": True, "cache_ttl": 300, "cacheCost": 2, "cache_rate": 40}, [1000, 50], []),
    ],
)
def test_counts_are_reconciled(further, inputs, problems):
    assert checked(**further) == (inputs, problems)


def test_a_stated_zero_is_noted():
    frame = pl.DataFrame({"session_id": "a", "time": 1e9, "input": 1, "cache_read": [0, 5, None], "cache_write": 0})
    assert rows.read(frame).rows.usage["stated_zero"].to_list() == [True, None, None]
