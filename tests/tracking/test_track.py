import networkx as nx
import numba
import numpy as np
import pytest
import xarray as xr

import hypertraj as ht
from hypertraj.coordinates import angular_distance
from hypertraj.tracking import executors, independent
from hypertraj.trajectories import schema
from scoring import compute_angular_error

KARATE = nx.karate_club_graph()


def track_graphs(graphs, **options):
    return ht.track(ht.read_temporal(graphs), cache=False, progress=False, **options)


def test_track_matches_embed_up_to_alignment(usair, usair_trajectories):
    embedding, day = ht.embed(usair[40]), usair_trajectories.isel(time=40)
    np.testing.assert_array_equal(day.kappa.sel(node=list(embedding.nodes)), embedding.kappa)
    assert (
        compute_angular_error(day.theta.sel(node=list(embedding.nodes)).values, embedding.theta)
        < 1e-9
    )
    assert day.theta.count() == day.n_nodes == len(embedding.nodes)
    assert day.clustering == pytest.approx(0.77, abs=0.02)


def test_track_angular_velocity_on_flights_does_not_exceed_mercator(usair_trajectories):
    assert abs(ht.series.velocity(usair_trajectories.theta)).mean() <= 0.263


def test_track_is_independent_of_jobs_and_backend(small_network, monkeypatch):
    expected = ht.track(small_network, jobs=1, cache=False)
    xr.testing.assert_identical(expected, ht.track(small_network, jobs=3, cache=False))
    monkeypatch.setattr(executors, "_MULTIPROCESSING_MIN_LINKS", 0)
    xr.testing.assert_identical(expected, ht.track(small_network, jobs=2, cache=False))


@pytest.mark.parametrize("progress", [True, False])
def test_track_announces_compilation_only_with_progress(
    small_network, monkeypatch, capsys, progress
):
    def compile_dummy_kernel(links, **settings):
        numba.njit(lambda: 0)()
        return independent.NOT_EMBEDDED

    monkeypatch.setattr(independent, "embed_snapshot", compile_dummy_kernel)
    ht.track(small_network[:2], cache=False, progress=progress)
    assert capsys.readouterr().err.count("Compiling") == int(progress)


def test_track_continues_past_empty_small_and_disjoint_snapshots():
    relabelled = nx.relabel_nodes(KARATE, lambda node: node + 33)  # shares one node
    changed = nx.Graph([*KARATE.edges, (4, 5), (100, 101)])
    tracks = track_graphs([nx.Graph(), KARATE, nx.path_graph(3), relabelled, changed])
    assert list(tracks.status) == ["empty", "ok", "too small", "not aligned", "ok"]
    assert list(tracks.n_left_out) == [0, 0, 3, 0, 2]
    assert tracks.theta.isel(time=[0, 2]).isnull().all()
    # The last snapshot is aligned to its nodes' last known angles, not to the previous snapshot.
    first, last = tracks.theta.sel(node=range(34)).values[[1, 4]]
    assert angular_distance(first, last).mean() == pytest.approx(
        compute_angular_error(first, last), abs=0.05
    )


def test_track_gives_no_motion_or_exponent_for_static_graph():
    tracks = track_graphs([nx.Graph([*KARATE.edges, (4, 5)])] + [KARATE] * 40).isel(
        time=slice(1, None)
    )
    assert list(tracks["repeat"]) == [False] + [True] * 39
    assert (tracks.theta.diff("time") == 0).all()
    assert ht.exponents(tracks).h_theta.isna().all()


def test_track_rejects_network_above_max_positions(small_network, monkeypatch):
    monkeypatch.setattr(schema, "MAX_POSITIONS", 100)
    with pytest.raises(ValueError, match="limit of 100 positions"):
        ht.track(small_network)
