"""What the Cache view calls a response, and why it says that a session is incomplete."""

import gzip
import json
import re
from html import unescape

import pytest

import cachelab
from cachelab.analysis.aggregate import incomplete
from cachelab.model.vocabulary import DOUBTS, LOSSES
from cachelab.text.shortening import shortened, start_of
from tests.logs import PiLog, RunningLog, chain
from tests.read import formats, samples
from tests.read.agents.test_claude_copies import subagent
from tests.report import states


def test_a_response_has_one_number_everywhere(tmp_path):
    log = RunningLog(tmp_path / "log.jsonl")
    states.respond(log, *[95] * 42)
    log.add("compaction", summary="", usage=states.USAGE)
    states.respond(log, 0, 95, 10, *[95] * 23)
    session = cachelab.load(log.path, prices=states.PRICES).session()
    assert session.trend().filter("new_epoch").select("position", "response", "entry_id").rows() == [(7, 43, "e44")]
    assert session.timeline().data.filter(entry_id="e44")["response"].item() == 43
    page = session.save(tmp_path / "page.html").read_text(encoding="utf-8")
    for words in (
        "32 responses (37 to 68)",
        "Compaction before response 43.",
        'aria-label="Response 43 of 68, 0%',
        "Event details: response 43 of 68",
        "<summary>43 <small>e44<",
    ):
        assert words in page
    chart = json.dumps(session.chart().to_dict())
    assert "32 responses (37 to 68)" in chart
    assert set(re.findall(r'"field": "(\w+)", "title": "Response"', chart)) == {"response"}


@pytest.mark.parametrize(
    "pattern",
    ["msg_d882{:04}5001Qj3Brb4B2nSuqw", "chatcmpl-{}", "{}-318a-4db9-a73b", "2026-03-07T10:{:02}:00.000Z#assistant"],
)
def test_the_usage_rows_tell_ids_and_models_apart(pattern):
    log, models = PiLog(), [f"us.anthropic.claude-sonnet-4-{n}-20250929-v1:0" for n in range(12)]
    for number, model in enumerate(models):
        log.response(10, 90, id=pattern.format(number), model=model)
    cell = log.session()._repr_html_()
    ids = set(re.findall(r"<summary>\d+ <small>(.*?)<", cell))
    assert (len(ids), max(map(len, ids)) <= 10) == (12, True)
    assert re.findall(r"<td class=model>(.*)", cell) == models


@pytest.mark.parametrize(
    "ids", [[], ["a" * 20, "a" * 21, "a" * 22], [f"{a}{'-' * 20}{b}{'-' * 20}" for a in "xy" for b in "xy"]]
)
def test_ids_that_no_short_part_tells_apart_stay_longer(ids):
    assert len(set(shortened(ids).values())) == len(ids)


def test_the_start_of_an_id_is_as_long_as_it_takes():
    ids = ["conversation-10-a", "conversation-11-a", "74dda9ea-318a-4db9"]
    assert [start_of(name, ids, 13) for name in ids] == ["conversation-10", "conversation-11", "74dda9ea-318a"]


def says(session, reason, tmp_path):
    """Check that the reason is the only one, and is given wherever the session is shown."""
    assert not session.complete
    assert reason in session.incomplete
    assert sum(text in session.incomplete for text in incomplete._LOSSES.values()) <= 1
    page = session.save(tmp_path / "page.html", anonymous=True).read_text(encoding="utf-8")
    return all(session.incomplete in text for text in (repr(session), unescape(session._repr_html_()), unescape(page)))


def test_a_subagent_known_from_progress_lines_says_so_also_from_an_archive(tmp_path):
    path = samples.write(tmp_path / "s.jsonl", subagent(lambda n: f"m{n}")[1])
    history = cachelab.load(path)
    assert history.session("s").incomplete is None
    assert says(history.session("a1"), "from its parent's progress lines", tmp_path)
    history.archive(tmp_path / "archive")
    assert cachelab.load(tmp_path / "archive").session("a1").incomplete == history.session("a1").incomplete


@pytest.mark.parametrize(
    ("format", "line", "reason"),
    [
        *((format, '{"torn', "damaged or cut short") for format in formats.LINES if format != "pi"),
        ("claude", '{"type": "novel", "message": {"usage": {"input_tokens": 5}}}', "a kind that cachelab does not"),
        ("api", '{"object": "chat.completion", "id": "bare", "model": "m"}', "responses without usage"),
        ("recording", '{"cachelab_recording": 1, "lacks": "passed_by"}', "lacks some of its program's calls"),
        ("recording", '{"cachelab_recording": 99}', "A later release"),
    ],
)
def test_each_session_of_a_file_knows_what_was_lost_from_it(tmp_path, format, line, reason):
    (path := tmp_path / "log.jsonl").write_bytes(formats.text(format) + line.encode() + b"\n")
    reasons = cachelab.load(path).sessions["incomplete"].to_list()
    assert reasons
    assert all(reason in each for each in reasons)


def test_a_call_that_is_left_out_for_its_id_says_so(tmp_path):
    calls = formats.LINES["recording"]()
    path = samples.write(tmp_path / "log.jsonl", [*calls, calls[0] | {"start": calls[0]["start"] + 1}])
    assert says(cachelab.load(path).session(), "have the same id", tmp_path)


def test_a_log_over_a_limit_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("cachelab.read.io.lines.MAX_LINES", 2)
    assert says(chain((10, 90), (10, 90)).session(), "over one of cachelab's limits", tmp_path)


def test_a_compressed_log_that_is_cut_short_says_so(tmp_path):
    (path := tmp_path / "log.jsonl.gz").write_bytes(gzip.compress(chain(*[(10, 90)] * 8000).text().encode(), 1)[:-200])
    assert re.search("cut short|not be read in full", cachelab.load(path).session().incomplete)


@pytest.mark.parametrize(
    ("counts", "reason"),
    [
        ({"input": -7323}, "one record are missing or unreadable."),
        ({"input": 5, "extra": {"totalTokens": 9000}}, "one record do not add up"),
        ({"input": 5, "extra": {"cacheFancy": 9000}}, "one record include a cache count that cachelab does not read."),
    ],
)
def test_unknown_counts_have_their_reason(tmp_path, counts, reason):
    log = chain((10, 90))
    log.response(**counts)
    assert says(log.session(), reason, tmp_path)


def test_every_fault_has_its_words_and_an_unavailable_branch_has_only_its_own(tmp_path):
    assert (set(incomplete._LOSSES), set(incomplete._DOUBTS)) == (set(LOSSES), set(DOUBTS))
    session = states.load(tmp_path, "unavailable").session()
    assert (session.complete, session.incomplete) == (False, None)
