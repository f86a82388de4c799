"""A real cluster of worker processes, on loopback."""

import os
import shutil
import signal

import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import rgpy


@pytest.fixture(scope="module")
def client():
    # Without a host Dask would look for its own address by opening a socket towards a public one.
    options = {"host": "127.0.0.1", "dashboard_address": None}
    # The scheduler serves HTTP even without a dashboard, by default on a fixed port.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster, timeout=120) as client,
    ):
        yield client


class Killing:
    """An executor whose worker is killed after doing the third task and before reporting it, once."""

    def __init__(self, client, mark):
        self.client, self.mark, self.submitted = client, mark, 0

    def submit(self, function, *args):
        self.submitted += 1
        mark, is_fatal = self.mark, self.submitted == 3

        def run(*args):
            result = function(*args)
            if is_fatal and not mark.exists():
                mark.touch()
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
            return result

        return self.client.submit(run, *args, pure=False)


def test_read_gives_the_same_frame_from_another_working_folder(client, runs, junk, monkeypatch):
    monkeypatch.chdir(runs)
    assert_frame_equal(rgpy.read("before", "events", executor=client), rgpy.read("before", "events"))
    with pytest.raises(rgpy.FormatError, match="junk"):
        rgpy.read(["before", junk], "events", executor=client)


def test_a_changed_file_is_read_again(client, runs, tmp_path):
    for build in ("before", "after"):
        path = shutil.copy(runs / build / "run-1.rgp", tmp_path / "latest.rgp")
        assert_frame_equal(rgpy.read(path, "summary", executor=client), rgpy.read(path, "summary"))


def test_read_survives_a_killed_worker(client, runs, tmp_path):
    executor = Killing(client, tmp_path / "killed")
    assert_frame_equal(rgpy.read(runs, "dispatches", executor=executor), rgpy.read(runs, "dispatches"))
    assert executor.mark.exists()


def test_ingest_survives_a_killed_worker_with_nothing_lost_or_doubled(client, runs, tmp_path):
    history, store, executor = [runs / "before", runs / "after"], tmp_path / "store", Killing(client, tmp_path / "dead")
    result = rgpy.ingest(history, store, executor=executor)
    assert executor.mark.exists()
    assert (result.stored + result.skipped, result.failed) == (12, {})
    direct, order = rgpy.read(history, "events"), ["capture", "event"]
    assert_frame_equal(rgpy.read(store, "events").select(direct.columns).sort(order), direct.sort(order))
    assert_frame_equal(rgpy.trend(store), rgpy.trend(history))
    assert rgpy.ingest(history, store, executor=client).skipped == 12
