import os
import signal
import threading

import pytest
import xarray as xr
from distributed import Client, LocalCluster

import hypertraj as ht
from hypertraj.tracking import executors
from hypertraj.tracking.cache import EmbeddingCache


def test_run_distributed_matches_local_result_after_worker_loss(
    usair, usair_trajectories, tmp_path, monkeypatch
):
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        worker_pid, written_entries, original_write = (
            min(client.run(os.getpid).values()),
            [],
            EmbeddingCache.write,
        )

        def write_and_kill_worker(*entry):
            original_write(*entry)
            written_entries.append(entry)
            if len(written_entries) == 40:
                os.kill(worker_pid, signal.SIGKILL)

        monkeypatch.setattr(EmbeddingCache, "write", write_and_kill_worker)
        remote = ht.track(
            usair, scheduler=cluster.scheduler_address, cache=tmp_path, progress=False
        )
        assert len(written_entries) == len(usair)
        assert worker_pid not in client.run(os.getpid).values()
        through_client = ht.track(usair[:3], scheduler=client, cache=False)
    xr.testing.assert_identical(remote, usair_trajectories)
    xr.testing.assert_identical(through_client, ht.track(usair[:3], cache=False))


@pytest.fixture
def idle_cluster(monkeypatch):
    monkeypatch.setattr(executors, "_INITIAL_POLL_SECONDS", 0.05)
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, **options) as cluster:
        yield cluster


def test_run_distributed_warns_then_times_out_without_workers(
    small_network, idle_cluster, monkeypatch
):
    monkeypatch.setattr(executors, "_IDLE_TIMEOUT_SECONDS", 0.1)
    with (
        pytest.warns(ht.ClusterWarning, match="no workers"),
        pytest.raises(ConnectionError, match="has had no workers"),
    ):
        ht.track(small_network, scheduler=idle_cluster.scheduler_address, cache=False)


def test_run_distributed_raises_connection_error_on_scheduler_loss(
    small_network, idle_cluster, monkeypatch
):
    # The warning shows that the tasks have been sent.
    close_thread = threading.Thread(target=idle_cluster.close)
    monkeypatch.setattr(executors, "warn", lambda *_, **__: close_thread.start())
    with pytest.raises(ConnectionError, match="lost the dask scheduler"):
        ht.track(small_network, scheduler=idle_cluster.scheduler_address, cache=False)
    close_thread.join()


def test_run_local_raises_child_process_error_when_worker_exits(monkeypatch):
    monkeypatch.setattr(executors, "_MULTIPROCESSING_MIN_LINKS", 0)
    parent_pid = os.getpid()

    def exit_in_worker(links):
        if os.getpid() != parent_pid:
            os._exit(1)

    with pytest.raises(ChildProcessError, match="fewer jobs"):
        list(executors.run_local(exit_in_worker, [("key", None)], jobs=2, total_links=1))
