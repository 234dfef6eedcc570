import pytest

import cachelab
from tests.logs import PiLog, chain, load


def rewound():
    log = chain((10, 0, 90))
    log.add("compaction", id="old")
    log.response(1, 0, 9, id="abandoned")
    log.response(10, 90, 0, parent="s1", id="kept")
    return log


def test_the_active_branch_ends_at_the_last_entry():
    history = rewound().load()
    assert history.records["entry_id", "epoch"].rows() == [("s1", 0), ("kept", 0)]
    assert history.entries["on_branch", "epoch"].rows() == [(True, 0), (False, 1), (False, 1), (True, 0)]


def test_any_leaf_can_be_chosen():
    session = rewound().session()
    assert session.leaves["entry_id", "active"].rows() == [("abandoned", False), ("kept", True)]
    assert session.at("abandoned").records["entry_id", "epoch"].rows() == [("s1", 0), ("abandoned", 1)]
    assert session.at("abandoned").at("kept").totals == session.totals
    with pytest.raises(cachelab.CachelabError, match="no entry 'nope'"):
        session.at("nope")


def test_rows_follow_ancestry_and_not_file_order():
    log = chain((10, 0, 90), (10, 90, 0), (5, 95, 0))
    log.lines[1:3] = log.lines[2], log.lines[1]
    assert log.session().records["previous_entry_id"].to_list() == [None, "s1", "s2"]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        ({"parent": "gone"}, "Entry s2 on line 3 has a parent that is not in the log"),
        ({"id": "s1"}, "Entry s1 on line 3 has an id that is used twice"),
        ({"parent": "s3"}, "Entry s3 on line 4 is its own ancestor"),
        ({"id": "x" * 513}, "has an id over 512 characters"),
        ({"parent": 7}, "has a parent that is not in the log"),
    ],
)
def test_a_damaged_path_is_unavailable_but_its_money_counts(damage, reason):
    log = chain((10, 0, 90))
    log.response(10, 90, 0, **damage)
    log.response(5, 95, 0)
    history = load(log, chain((1, 9, 0), name="other"))
    session = history.session("s")
    assert reason in session.unavailable
    assert (session.totals, session.complete, session.records.height) == (None, False, 0)
    assert history.sessions["records"].to_list() == [1, None]
    assert (history.requests.height, set(history.problems["session_id"])) == (4, {"s"})


def test_an_id_of_512_characters_is_kept_whole():
    log = PiLog()
    log.response(1, 9, 0, id="x" * 512)
    assert log.session().records["entry_id"].item() == "x" * 512


def test_damage_off_the_path_is_only_a_problem():
    log = chain((10, 0, 90))
    log.user(parent="gone")
    log.response(10, 90, 0, parent="s1")
    history = log.load()
    assert (history.session().complete, history.problems["line"].to_list()) == (True, [3])


def test_max_ancestry_allows_exactly_that_many_entries():
    log = chain(*[(1, 9, 0)] * 5)
    assert log.session(max_ancestry=5).complete
    assert "longer than max_ancestry (4)" in log.session(max_ancestry=4).unavailable


def test_a_version_1_log_is_one_chain_named_by_line_and_a_lost_line_makes_it_incomplete():
    log = chain((10, 0, 90), (10, 90, 0), (5, 95, 0))
    del log.lines[0]["version"]
    for line in log.lines[1:]:
        del line["id"], line["parentId"]
    assert log.session().records["entry_id"].to_list() == ["L2", "L3", "L4"]
    log.lines[2] = "torn"
    session = log.session()
    assert (session.records["entry_id"].to_list(), session.complete, session.unavailable) == (["L2", "L4"], False, None)
