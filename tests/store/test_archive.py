import shutil
from datetime import timedelta
from pathlib import Path

import msgspec
import polars as pl
import pytest

import cachelab
from cachelab.model.log import Log
from cachelab.observe.tap import file as tap
from cachelab.store.archive import archive_file
from tests.logs import PRICES, START, PiLog, RunningLog, chain, load, of_logs, usage
from tests.read.samples import write, write_all

VERSION_1 = Path(__file__).with_name("archive-v1")
VERSION_2 = Path(__file__).with_name("archive-v2")
TAP_FILE = Path(__file__).parents[1] / "observe" / "tap" / "tap-v1.jsonl"


def stored(folder="kept"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_an_archive_opens_as_the_same_history_with_causes_and_own_prices():
    log = PiLog()
    log.message("system", sections={"rules": "a"})
    log.response(0, 0, 9000)
    log.response(0, 0, 9000, wait=400)
    log.message("system", sections={"rules": "b"})
    log.response(0, 0, 9000)
    Path("logs").mkdir()
    write_all(Path("logs"))
    history = cachelab.load(["logs", log.write()], prices=PRICES)
    assert history.archive("kept") == history.sessions.height
    again = cachelab.load("kept")
    assert {"expired", "system_changed"} <= set(again.misses["cause"])
    for name in ("entries", "records", "requests", "misses", "findings", "models"):
        kept, read = (getattr(each, name).drop("file", "check", "advice", strict=False) for each in (again, history))
        assert kept.equals(read), name
    assert again.sessions.drop("file").equals(history.sessions.drop("file"))


def test_archiving_again_adds_only_what_is_new_and_keeps_what_the_logs_lost():
    growing, lost = chain((10, 0, 90)), chain((1, 9, 0), name="lost")
    load(growing, lost).archive("kept")
    before = stored()
    assert (load(growing, lost).archive("kept"), stored()) == (0, before)
    growing.response(10, 90, 0)
    assert (growing.load().archive("kept"), len(stored())) == (1, 2)
    assert chain((10, 0, 90)).load().archive("kept") == 0
    assert cachelab.load("kept").requests.height == 3


def test_a_log_that_was_rewritten_keeps_both_versions_and_counts_their_common_part_once():
    chain((10, 0, 90), (10, 90, 0)).load().archive("kept")
    chain((10, 0, 90), (20, 80, 0)).load().archive("kept")
    assert sorted(cachelab.load("kept").requests["input"]) == [10, 10, 20]


def test_a_log_and_its_older_archive_count_once():
    log = chain((10, 0, 90))
    log.load().archive("kept")
    log.response(10, 90, 0)
    history = cachelab.load(["kept", log.write()])
    assert (history.sessions.height, history.requests.height, history.problems.height) == (1, 2, 0)


def day_of_rows(day):
    times = [START + timedelta(days=day, minutes=minute) for minute in range(3)]
    counts = {"input": 10, "cache_read": 90, "cache_write": 0}
    return pl.DataFrame({"time": times}).with_columns(session_id=pl.lit("bot"), **counts)


def test_own_rows_of_one_session_add_up_day_by_day():
    assert [cachelab.load(day_of_rows(day)).archive("kept") for day in (0, 2, 1, 0, 2)] == [1, 1, 1, 0, 0]
    every_day = pl.concat(map(day_of_rows, range(3)))
    cachelab.load(every_day).archive("kept")
    history = cachelab.load("kept")
    assert history.records["time"].to_list() == history.requests["time"].to_list() == every_day["time"].to_list()
    assert (history.sessions.height, history.problems.height, len(stored())) == (1, 0, 1)


def prices(dollars_per_token):
    cost = {"input": dollars_per_token * 1e6, "cacheRead": 0, "cacheWrite": 0, "output": 0}
    return {"providers": {"acme": {"models": [{"id": "large", "cost": cost}]}}}


def costs(**options):
    return dict(cachelab.load("kept", **options).requests["session_id", "cost"].rows())


def test_each_session_keeps_its_own_prices_until_others_are_given():
    cheap, dear = chain((10, 0, 0), name="cheap"), chain((10, 0, 0), name="dear")
    cheap.load(prices=prices(1)).archive("kept")
    dear.load(prices=prices(5)).archive("kept")
    assert costs() == {"cheap": 10, "dear": 50}
    assert costs(prices=prices(2)) == {"cheap": 20, "dear": 20}
    assert cheap.load(prices=None).archive("kept") == 0
    assert dear.load(prices=prices(3)).archive("kept") == 1
    assert costs() == {"cheap": 10, "dear": 30}
    assert cachelab.load("kept", prices=prices(4)).archive("kept") == 2
    assert (costs(), len(stored())) == ({"cheap": 40, "dear": 40}, 2)


def test_the_evidence_of_a_deleted_tap_file_is_kept_while_the_session_grows(tmp_path):
    log = RunningLog(tmp_path / "log.jsonl")
    log.respond()
    tap.folder().mkdir(parents=True)
    shutil.copy(TAP_FILE, tap.file_of("one"))
    cachelab.load(log.path).archive("kept")
    tap.file_of("one").unlink()
    log.respond()
    assert cachelab.load(log.path).archive("kept") == 1
    kept = only_stored()
    assert [(e.tap_prefix, e.http_status) for e in kept.entries if e.kind] == [("k1", 200), (None, None)]
    assert kept.prefixes["k1"][2].name == "read"


def test_a_log_without_times_does_not_count_twice_when_it_is_rewritten():
    def without_times(*inputs):
        messages = [{"role": "assistant", "model": "large", "usage": usage(input)} for input in inputs]
        lines = [{"type": "session", "id": "s"}, *({"type": "message", "message": each} for each in messages)]
        return cachelab.load(write(Path("s.jsonl"), lines), cache=False)

    for inputs in (1, 2, 2, 3), (2, 2, 3, 4), (3, 4, 5), (1, 2):
        without_times(*inputs).archive("kept")
    assert cachelab.load("kept").requests["input"].to_list() == [1, 2, 2, 3, 4, 5]
    assert (cachelab.load(["kept", "s.jsonl"]).requests.height, len(stored())) == (6, 1)


def only_stored():
    ((name, data),) = stored().items()
    return archive_file.decode(name, data).log


def test_every_field_of_the_model_is_kept():
    def filled(struct, **given):
        values = {
            field.name: example(field.type)
            for field in msgspec.inspect.type_info(struct).fields
            if field.name not in given
        }
        return struct(**values, **given)

    def example(type):
        match type:
            case msgspec.inspect.UnionType():
                return example(type.types[0])
            case msgspec.inspect.LiteralType():
                return type.values[0]
            case msgspec.inspect.ListType():
                return [example(type.item_type)]
            case msgspec.inspect.DictType():
                return {"key": example(type.value_type)}
            case msgspec.inspect.StructType():
                return filled(type.cls)
        return {"IntType": 7, "FloatType": 0.1, "BoolType": True, "StrType": "text"}[type.__class__.__name__]

    prices = b'{"acme":{"large":{}}}'
    log = filled(Log, agent="pi", prices=prices, depends={}, revision=1, project="blake2b-128:" + "0" * 32)
    of_logs([log]).archive("first")
    cachelab.load("first").archive("kept")
    assert only_stored() == log


def test_polars_reads_it_directly():
    load(chain((10, 0, 90)), chain((1, 9, 0), name="b")).archive("kept")
    assert sorted(pl.read_parquet("kept/*.parquet")["session_id", "cache_read"].rows()) == [("b", 9), ("s", 0)]


def test_duckdb_reads_it_directly():
    duckdb = pytest.importorskip("duckdb")
    load(chain((10, 0, 90)), chain((1, 9, 0), name="b")).archive("kept")
    assert duckdb.sql("select sum(input), count(distinct session_id) from 'kept/*.parquet'").fetchall() == [(11, 2)]


def test_a_version_1_archive_opens_whole():
    history = cachelab.load(VERSION_1)
    assert history.requests["kind", "prompt_tokens", "cache_write_1h"].rows() == [
        *(("assistant", 9003, None), ("cache_warm", 9003, 0), ("assistant", 9103, None)),
        *(("assistant", 9203, 9200), ("compaction", 500, 0), ("assistant", None, None)),
    ]
    assert history.misses["cause"].to_list() == ["expired", "system_changed"]
    assert history.requests["cost"][0] == pytest.approx(0.003 + 11.25 + 0.05)
    assert history.session().prefix_changes["section", "length_after"].rows() == [("rules", 2)]
    assert (history.sessions["simulated"].item(), set(history.problems["line"])) == (True, {11})


def test_a_version_1_archive_is_upgraded_in_place():
    shutil.copytree(VERSION_1, "kept")
    before = cachelab.load("kept")
    assert before.archive("kept") == 0
    assert only_stored().revision == 1
    assert cachelab.load("kept").requests.drop("file", strict=False).equals(before.requests.drop("file", strict=False))


def test_a_version_2_archive_opens_whole():
    history = cachelab.load(VERSION_2)
    assert history.requests["prompt_tokens", "cost"].rows() == [(9000, 11.25), (9000, 11.25), (9100, 11.375)]
    assert history.misses["cause"].to_list() == ["expired", "system_changed"]
    assert (history.sessions["simulated"].item(), history.problems["code"].to_list()) == (True, ["unreadable_line"])
    shutil.copytree(VERSION_2, "kept")
    assert (history.archive("kept"), stored()) == (0, stored(VERSION_2))
    assert only_stored().label == "laptop"


def test_the_documented_query_counts_the_requests_of_a_fork_once():
    parent = chain((10, 20, 90), name="parent")
    fork = PiLog("fork", parent.now)
    fork.lines, fork.leaf = fork.lines + parent.lines[1:], parent.leaf
    fork.response(10, 90, 0)
    load(parent, fork).archive("team")
    assert pl.read_parquet("team/*.parquet")["cache_read"].sum() == 130
    page = (Path(__file__).parents[2] / "docs" / "archives.md").read_text(encoding="utf-8")
    *setup, query = page.split("```python\n")[-1].split("```")[0].splitlines()
    names = {"cachelab": cachelab}
    exec("\n".join(setup), names)
    assert eval(query, names)["cache_read"].to_list() == [110]
