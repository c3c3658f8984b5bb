import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

import hypertraj as ht
from hypertraj.tracking import cache, independent
from hypertraj.tracking.records import embed_snapshot


@pytest.fixture
def embed_calls(monkeypatch):
    """Record the calls of ``embed_snapshot``, which are the cache misses."""
    calls = []

    def record_call(links, **settings):
        calls.append(links)
        return embed_snapshot(links, **settings)

    monkeypatch.setattr(independent, "embed_snapshot", record_call)
    return calls


def test_track_embeds_identical_snapshots_once(small_network, embed_calls):
    ht.track(small_network[[0, 1, 0, 0, 1]], cache=False)
    assert len(embed_calls) == 2


def test_cache_key_depends_on_graph_settings_and_algorithm(
    small_network, embed_calls, tmp_path, monkeypatch
):
    expected = ht.track(small_network, cache=tmp_path)
    xr.testing.assert_identical(expected, ht.track(small_network, cache=tmp_path))
    assert len(embed_calls) == 12
    ht.track(small_network, cache=tmp_path, seed=1)
    ht.track(small_network, cache=tmp_path, beta=2)
    monkeypatch.setattr(cache, "ALGORITHM_VERSION", cache.ALGORITHM_VERSION + 1)
    ht.track(small_network, cache=tmp_path)
    assert len(embed_calls) == 48


def test_cache_recomputes_corrupt_entries(small_network, embed_calls, tmp_path):
    expected = ht.track(small_network, cache=tmp_path)
    empty, truncated, flipped, swapped, donor, *_ = tmp_path.glob("embeddings/*.f64")
    empty.write_bytes(b"")
    truncated.write_bytes(truncated.read_bytes()[:-32])
    flipped.write_bytes(flipped.read_bytes()[:-9] + b"\x55" * 9)
    swapped.write_bytes(donor.read_bytes())
    xr.testing.assert_identical(expected, ht.track(small_network, cache=tmp_path))
    assert len(embed_calls) == 12 + 4


def test_cache_supports_concurrent_runs(small_network, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: ht.track(small_network, cache=tmp_path), range(3)))
    for result in results:
        xr.testing.assert_identical(result, ht.track(small_network, cache=False))
    assert len(cache.EmbeddingCache.from_home(tmp_path).list_entries()) == 12


def test_cache_warns_when_unwritable(small_network, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(ht.CacheWarning, match="cannot write to the cache"):
        assert ht.track(small_network, cache=tmp_path / "file").theta.count() > 0


def test_cache_evicts_least_recently_used_entries_at_size_limit(tmp_path):
    store = cache.EmbeddingCache(tmp_path, max_bytes=10 * 4096)
    record = np.zeros(500)
    for index in range(30):
        store.write(str(index), record)
        os.utime(tmp_path / f"{index}.f64", (index, index))
        assert store.read("0") is not None
        assert len(store.list_entries()) <= 10
    remaining_keys = {int(entry.path.stem) for entry in store.list_entries()}
    assert remaining_keys == {0, *range(31 - len(remaining_keys), 30)} and len(remaining_keys) >= 8


def test_cache_counts_preexisting_entries_towards_limit(tmp_path):
    for index in range(20):
        (tmp_path / f"{index}.f64").write_bytes(bytes(4096))
    store = cache.EmbeddingCache(tmp_path, max_bytes=10 * 4096)
    store.write("new", np.zeros(500))
    assert len(store.list_entries()) == 10


def test_cache_reads_size_limit_from_environment(monkeypatch):
    monkeypatch.setenv("HYPERTRAJ_CACHE_GB", "0.5")
    assert cache.EmbeddingCache.from_home().max_bytes == 500_000_000
    for invalid_value in ("2GB", "0", "nan", "inf"):
        monkeypatch.setenv("HYPERTRAJ_CACHE_GB", invalid_value)
        with pytest.raises(ValueError, match="HYPERTRAJ_CACHE_GB must be a number"):
            cache.EmbeddingCache.from_home()


def test_track_resumes_from_cache_after_kill(usair, usair_trajectories, embed_calls, tmp_path):
    code = "import sys, hypertraj as ht; ht.track(ht.datasets.load('usair-2001'), jobs=1, cache=sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", code, tmp_path]) as process:
        while (
            len(cache.EmbeddingCache.from_home(tmp_path).list_entries()) < 5
            and process.poll() is None
        ):
            time.sleep(0.005)
        process.kill()
    xr.testing.assert_identical(ht.track(usair, cache=tmp_path), usair_trajectories)
    assert len(embed_calls) <= len(usair) - 4
