from pathlib import Path

import pytest

import cachelab
from cachelab.merge.labels import from_arguments
from tests.logs import chain


def labels(history):
    return {log.session_id: log.label for log in history._selection.enrichment.tables.headers}


@pytest.fixture(autouse=True)
def two_machines():
    chain((10, 0, 90), name="a").write("laptop/a.jsonl")
    chain((20, 0, 80), name="b").write("ci/b.jsonl")


def test_the_keys_of_a_mapping_label_its_sessions():
    assert labels(cachelab.load({"mine": "laptop", "ours": ["ci"]})) == {"a": "mine", "b": "ours"}
    assert labels(cachelab.load({"mine": "laptop", None: "ci"})) == {"a": "mine", "b": None}


def test_a_session_under_two_labels_counts_once_under_the_first():
    history = cachelab.load({"z": "laptop", "all": "."})
    assert (labels(history), history.requests.height) == ({"a": "z", "b": "all"}, 2)
    assert history.problems["session_id", "code"].rows() == [("a", "two_labels")]


def test_a_label_stays_with_archived_sessions_until_another_is_given():
    cachelab.load({"mine": "laptop", "ours": "ci"}).archive("kept")
    chain((10, 0, 90), (10, 90, 0), name="a").write("laptop/a.jsonl")
    cachelab.load("laptop").archive("kept")
    assert labels(cachelab.load("kept")) == labels(cachelab.load(["kept", "laptop"])) == {"a": "mine", "b": "ours"}
    assert labels(cachelab.load({"old": "kept"})) == {"a": "old", "b": "old"}
    assert cachelab.load({"nightly": "ci"}).archive("kept") == 1
    assert labels(cachelab.load("kept")) == {"a": "mine", "b": "nightly"}


def test_the_index_does_not_remember_a_label():
    cachelab.load({"mine": "laptop"})
    assert labels(cachelab.load("laptop")) == {"a": None}


@pytest.mark.parametrize("source", [{}, {"": "ci"}, {1: "ci"}, {"a\x1b[31m": "ci"}, {"x" * 129: "ci"}])
def test_a_label_must_be_plain_text(source):
    with pytest.raises(cachelab.CachelabError, match="label"):
        cachelab.load(source)


def test_a_path_that_exists_is_never_split_at_its_equals_sign():
    Path("day=1").mkdir()
    assert from_arguments(["day=1", "day=2", "me=", "https://example.org/a?b=c"]) == {
        None: ["day=1", "https://example.org/a?b=c"],
        "day": ["2"],
        "me": None,
    }
