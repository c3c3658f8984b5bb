import numpy as np
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from hypertraj import series


@given(st.integers(0, 999))
def test_unwrap_matches_numpy_on_observed_points(seed):
    rng = np.random.default_rng(seed)
    theta = np.where(rng.random(50) < 0.2, np.nan, rng.uniform(0, 2 * np.pi, 50))
    is_observed = ~np.isnan(theta)
    np.testing.assert_allclose(series.unwrap(theta)[is_observed], np.unwrap(theta[is_observed]))
    assert np.isnan(series.unwrap(theta)[~is_observed]).all()


def test_angular_velocity_matches_equations_13_to_16():
    theta = np.random.default_rng(0).uniform(0, 2 * np.pi, 100)
    previous, current = theta[:-1], theta[1:]
    sign = np.sign(np.cos(previous) * np.sin(current) - np.sin(previous) * np.cos(current))
    actual = series.velocity(xr.DataArray(theta, dims="time", attrs={"period": 2 * np.pi}))
    np.testing.assert_allclose(actual[1:], sign * (np.pi - abs(np.pi - abs(current - previous))))


def test_randomize_preserves_start_gaps_and_step_sizes_and_removes_autocorrelation():
    paths = np.random.default_rng(0).normal(size=(50, 2000))
    paths[:, [0, 7, 8]] = np.nan
    surrogates = series.randomize(paths)
    assert (np.isnan(surrogates) == np.isnan(paths)).all() and (
        surrogates[:, 1] == paths[:, 1]
    ).all()
    step_sizes = [abs(np.diff(series.close_gaps(batch))) for batch in (surrogates, paths)]
    np.testing.assert_allclose(*step_sizes, atol=1e-9)
    assert abs(series.autocorrelation(surrogates)[:, 1].mean()) < 4 * np.sqrt(1.5 / paths.size)
