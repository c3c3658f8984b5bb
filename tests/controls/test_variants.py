import numpy as np
import pytest
import xarray as xr

import hypertraj as ht
from hypertraj.coordinates import angular_distance
from hypertraj.tracking.procrustes import align, align_sequentially

TRACK_OPTIONS = {"cache": False, "progress": False}


def test_shuffled_matches_tracking_of_shuffled_network(random_walk_fit):
    net, tracks = random_walk_fit[0][:20], random_walk_fit[1].isel(time=slice(20))
    original, actual = tracks.copy(deep=True), ht.controls.shuffled(tracks, rng=3)
    expected = ht.track(net[np.random.default_rng(3).permutation(20)], **TRACK_OPTIONS)
    actual = actual.sel(node=expected.node)
    np.testing.assert_array_equal(actual.kappa, expected.kappa)
    assert align(actual.theta.values.ravel(), expected.theta.values.ravel()).distance < 1e-9
    xr.testing.assert_identical(tracks, original)


def test_steadied_recovers_from_bad_snapshot_unlike_sequential_alignment():
    rng = np.random.default_rng(0)
    true_theta = rng.uniform(0, 2 * np.pi, 200)
    theta = rng.choice([-1, 1], (40, 1)) * true_theta + rng.uniform(0, 6, (40, 1))
    theta[19:21] = rng.uniform(0, 2 * np.pi, (2, 200))
    align_sequentially(theta, np.zeros(40, bool))
    steady = ht.controls.steadied(xr.DataArray(theta, dims=("time", "node"))).values
    assert angular_distance(theta[-1], theta[0]).mean() > 0.1
    assert angular_distance(steady[-1], steady[0]).mean() < 0.02


def test_hurst_by_lag_matches_hurst_fit_at_each_lag():
    paths = ht.fbm(200, 0.3, 4)
    paths[0, 50:] = np.nan
    expected = [ht.hurst_fit(paths, max_lag=lag).raw for lag in (2, 20, 100)]
    np.testing.assert_allclose(ht.controls.hurst_by_lag(paths, (2, 20, 100)).T, expected)
    with pytest.raises(ValueError, match="max_lags"):
        ht.controls.hurst_by_lag(paths, [1])


def test_radial_variant_r_minus_half_radius_is_independent_of_min_kappa(random_walk_fit):
    tracks = random_walk_fit[1]
    variant = ht.controls.radial_variants(tracks).sel(variant="r − R/2")
    error = variant - np.log(tracks.n_nodes / (np.pi * tracks.mu) / tracks.kappa**2)
    assert abs(error.where(tracks.r > 0)).max() < 1e-9
