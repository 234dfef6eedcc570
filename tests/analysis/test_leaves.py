import pytest

import cachelab
from tests.logs import RunningLog
from tests.report.states import PRICES, USAGE


@pytest.fixture
def log(tmp_path):
    return RunningLog(tmp_path / "log.jsonl")


def spend(log, *dollars, **fields):
    for amount in dollars:
        log.respond(0, 0, 0, amount * 200_000 // 3, **fields)


def leaves(session):
    return session.leaves.select("entry_id", "active", "requests", "cost", "known_cost", "unpriced").rows()


def test_each_request_counts_at_one_leaf_and_shared_ones_at_the_branch_in_view(log):
    spend(log, 3, 6, 12)
    log.leaf = "e2"
    spend(log, 24)
    log.leaf = "e2"
    log.add("label")
    log.leaf = "e1"
    spend(log, 48)
    session = cachelab.load(log.path, prices=PRICES).session()
    assert session.leaves["cost"].to_list() == pytest.approx([12, 24, 6, 3 + 48])
    assert session.leaves["active"].to_list() == [False, False, False, True]
    assert session.at("e3").leaves["cost"].to_list() == pytest.approx([3 + 6 + 12, 24, 0, 48])


def test_an_unpriced_request_leaves_a_partial_sum_and_broken_links_lose_nothing(log):
    spend(log, 3)
    log.leaf = "gone"
    spend(log, 6)
    spend(log, 12, model="unlisted")
    found = leaves(cachelab.load(log.path, prices=PRICES).session())
    assert found == [
        ("e1", False, 1, pytest.approx(3), pytest.approx(3), 0),
        ("e3", True, 2, None, pytest.approx(6), 1),
    ]


def test_leaves_keep_to_the_period(log):
    spend(log, 3)
    assert leaves(cachelab.load(log.path, prices=PRICES, since="2100-01-01").session()) == [("e1", True, 0, 0, 0, 0)]


def test_records_and_points_name_what_began_their_epoch(log):
    log.respond()
    log.add("compaction", summary="", usage=USAGE)
    log.respond()
    log.add("branch_summary", summary="")
    log.respond()
    session = cachelab.load(log.path).session()
    assert session.records["boundary"].to_list() == [None, "compaction", "compaction", "branch_summary"]
    assert session.trend()["boundary"].to_list() == [None, "compaction", "branch_summary"]
