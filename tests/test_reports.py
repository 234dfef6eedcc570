"""The made-up logs of reported faults give the prices, causes and advice that were worked out for them."""

import json

import polars as pl
import pytest

import cachelab
from tests.test_expected import billed


def cases(shared, key):
    folders = (shared / "reports", shared / "usage-reports")
    items = ((each, item) for each in folders for item in json.loads((each / "expected.json").read_bytes()))
    found = [(folder, item) for folder, item in items if key in item]
    assert found
    for folder, item in found:
        yield cachelab.load([folder / file for file in item["files"]], **item["options"]), item[key], item["files"]


def test_billed_tokens(shared):
    for history, expected, files in cases(shared, "billed"):
        assert billed(history) == expected, files


def test_costs(shared):
    for history, expected, files in cases(shared, "cost"):
        assert history.summary([])["cost"].item() == pytest.approx(expected), files


def test_causes(shared):
    for history, expected, files in cases(shared, "causes"):
        assert history.misses.sort("time")["cause"].to_list() == expected, files
    for history, unwanted, files in cases(shared, "not_causes"):
        assert history.misses.height
        assert not set(history.misses["cause"]) & set(unwanted), files


def test_topics(shared):
    for history, expected, files in cases(shared, "topics"):
        assert set(history.findings["topic"]) >= set(expected), files
    for history, unwanted, files in cases(shared, "not_topics"):
        assert not set(history.findings["topic"]) & set(unwanted), files


def test_advised_policies(shared):
    for history, policy, files in cases(shared, "advised"):
        assert history.what_if().filter(policy=policy)["change"].item() < 0, files
        assert history.findings.filter(topic="policy")["subject"].to_list() == [policy], files


def test_triggers(shared):
    for history, expected, files in cases(shared, "trigger"):
        share = history.misses.select(pl.col("trigger").eq_missing(expected).mean()).item()
        assert share > 0.5 if expected else share == 1, files
