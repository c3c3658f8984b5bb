import networkx as nx
import numpy as np
import pytest
import xarray as xr

import hypertraj as ht
from hypertraj.trajectories import schema


@pytest.mark.parametrize(
    "rename",
    [int, lambda n: f"東京 {n}", lambda n: (n, "x"), lambda n: n // 2 if n % 2 else str(n // 2)],
)
def test_save_and_load_round_trip_for_any_label_type(rename, tmp_path):
    net = ht.read_temporal([nx.relabel_nodes(nx.karate_club_graph(), rename), nx.Graph()])
    tracks = ht.track(net, seed=5, cache=False, progress=False)
    ht.save(tracks, tmp_path / "tr.nc")
    loaded = ht.load(tmp_path / "tr.nc")
    xr.testing.assert_identical(loaded, tracks)
    assert loaded.indexes["node"].is_unique
    assert tracks.kappa[0].encoding["sign"] == loaded.kappa[0].encoding["sign"] == "positive"
    assert (loaded.seed, loaded.format_version, loaded.hypertraj_version) == (5, 1, ht.__version__)
    with pytest.raises(FileExistsError):
        ht.save(tracks, tmp_path / "tr.nc")


def test_load_reads_format_version_1(request):
    tracks = ht.load(request.path.with_name("format-1.nc"))
    assert dict(tracks.sizes) == {"time": 3, "node": 34}
    assert set(tracks.data_vars) >= set(schema.DESCRIPTIONS)
    assert list(tracks.status) == ["ok", "ok", "empty"]
    assert tracks.theta.period == 2 * np.pi and tracks.kappa.count() == 68


def test_load_rejects_foreign_and_newer_files(tmp_path):
    for attrs, message in [({}, "no hypertraj trajectories"), ({"format_version": 99}, "newer")]:
        xr.Dataset(attrs=attrs).to_netcdf(tmp_path / "other.nc", engine="h5netcdf")
        with pytest.raises(ValueError, match=message):
            ht.load(tmp_path / "other.nc")


def test_load_suggests_datasets_load_for_dataset_name():
    with pytest.raises(FileNotFoundError, match=r'ht.datasets.load\("usair-2001"\)'):
        ht.load("usair-2001")


def test_save_and_load_preserve_steady_tracks_and_their_smoothed_flag(tmp_path):
    net = ht.models.moving(0.5, n=60, steps=10).without(3)
    steady = ht.smooth(net, beta=3)
    ht.save(steady, tmp_path / "steady.nc")
    loaded = ht.load(tmp_path / "steady.nc")
    assert loaded.identical(steady)
    assert ht.movers(loaded, 1, 5, everyone=True).equals(ht.movers(steady, 1, 5, everyone=True))
    with pytest.raises(ValueError, match="smooth"):
        ht.exponents(loaded)
    with pytest.raises(ValueError, match="seen its answers"):
        ht.forecast_links(net, 1, loaded)
