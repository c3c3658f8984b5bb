import numpy as np
import pytest
import xarray as xr

import hypertraj as ht
from hypertraj.tracking.procrustes import align_sequentially

TRACK_OPTIONS = {"cache": False, "progress": False}


def test_noise_floor_matches_scatter_of_repeated_embeddings():
    links, rng = ht.models.s1_graph(150, temperature=0.5).links, np.random.default_rng(0)
    # An isolated link that comes and goes makes snapshots differ, and is never embedded.
    snapshots = [np.vstack([links, [[150, 151 + step]]]) for step in range(41)]
    net = ht.TemporalNetwork.from_snapshots(range(200), snapshots)
    tracks = ht.track(net, **TRACK_OPTIONS)
    nodes = np.flatnonzero(tracks.theta[0].notnull())
    for step in range(41):
        permutation = rng.permutation(150)
        with pytest.warns(UserWarning, match="left out"):
            embedding = ht.embed(np.vstack([permutation[links], [[150, 151]]]), seed=step)
        order = np.argsort(np.argsort(permutation)[embedding.nodes])
        for name in ("kappa", "theta", "r"):
            tracks[name].values[step, nodes] = getattr(embedding, name)[order]
    tracks["repeat"].values[:] = False
    align_sequentially(tracks.theta.values, tracks["repeat"].values)

    noise = ht.controls.noise_floor(net, tracks, samples=40, **TRACK_OPTIONS).isel(node=nodes)
    for name, paths in (("kappa", np.log(tracks.kappa)), ("theta", tracks.theta), ("r", tracks.r)):
        scatter = np.sqrt((ht.series.velocity(paths.isel(node=nodes)) ** 2).mean("time") / 2)
        assert 0.7 < (noise.floor.sel(coordinate=name) / scatter).median() < 1.4
    assert noise.above.sel(coordinate="kappa").median() < 0.3


def test_noise_floor_matches_nodes_by_label_and_rejects_other_networks(
    small_network, random_walk_fit
):
    tracks = ht.track(small_network, beta=3, **TRACK_OPTIONS)
    expected = ht.controls.noise_floor(small_network, tracks, **TRACK_OPTIONS)
    actual = ht.controls.noise_floor(
        small_network, tracks.isel(node=slice(None, None, -1)), **TRACK_OPTIONS
    )
    xr.testing.assert_allclose(actual.sel(node=expected.node), expected)
    for other_net in (random_walk_fit[0], random_walk_fit[0][:12]):
        with pytest.raises(ValueError, match="not those of this network"):
            ht.diagnose(other_net, tracks)
