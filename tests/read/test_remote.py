"""Object stores and clusters, both on loopback."""

import gzip
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import cachelab
from cachelab import simulate
from cachelab.cli import main
from tests.logs import chain

pytestmark = pytest.mark.external


@pytest.fixture
def bucket(monkeypatch):
    s3fs, moto = pytest.importorskip("s3fs"), pytest.importorskip("moto.server")
    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {"ACCESS_KEY_ID": "dummy", "SECRET_ACCESS_KEY": "dummy", "DEFAULT_REGION": "us-east-1"}
    settings |= {"ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}", "EC2_METADATA_DISABLED": "true"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    s3fs.S3FileSystem.clear_instance_cache()
    store = s3fs.S3FileSystem()
    store.mkdir("team")
    yield store
    server.stop()


def test_logs_and_archives_live_on_s3(bucket):
    log = chain((10, 0, 90))
    bucket.pipe("team/logs/a.jsonl", log.text().encode())
    bucket.pipe("team/logs/deep/b.jsonl.gz", gzip.compress(chain((1, 9, 0), name="b").text().encode()))
    assert cachelab.load("s3://team/logs").archive("s3://team/kept") == 2
    log.response(10, 90, 0)
    bucket.pipe("team/logs/a.jsonl", log.text().encode())
    assert cachelab.load("s3://team/logs/*.jsonl").archive("s3://team/kept") == 1
    assert (cachelab.load("s3://team/kept").requests.height, len(bucket.ls("team/kept"))) == (3, 2)
    with pytest.raises(cachelab.CachelabError, match="s3://team/nothing"):
        cachelab.load("s3://team/nothing")


@pytest.fixture
def client():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(processes=True, **options) as cluster, distributed.Client(cluster) as connected:
        yield connected


def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(client, capsys):
    for path in simulate.write("logs"):  # Each gets a fork, which most often lands on another worker.
        header, rest = path.read_text(encoding="utf-8").split("\n", 1)
        fork = header.replace('"id": "', '"parentSession": "gone.jsonl", "id": "fork-')
        path.with_stem(f"fork-{path.stem}").write_text(f"{fork}\n{rest}", encoding="utf-8")
    local = cachelab.load("logs", cache=False)
    assert local.requests.height == cachelab.demo().requests.height

    victim, pid = next(iter(client.run(os.getpid).items()))
    os.kill(pid, signal.SIGSTOP)  # So that it still holds work when it is killed.
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(cachelab.load, "logs", cache=False, executor=client)
        while not client.processing()[victim] and not loading.done():
            time.sleep(0.05)
        assert not loading.done()
        os.kill(pid, signal.SIGKILL)
        remote = loading.result()
    assert remote.requests.equals(local.requests)
    assert remote.misses.equals(local.misses)

    assert main(["stats", "logs", "--by", "agent", "--csv", "--no-cache", "--scheduler", client.scheduler.address]) == 0
    assert f"pi,{local.requests.filter(agent='pi').height}," in capsys.readouterr().out
