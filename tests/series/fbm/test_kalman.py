import numpy as np
import pytest

import hypertraj as ht
from hypertraj.series.fbm.kalman import build_markov_fbm, run_kalman_filter
from hypertraj.series.forecasting.posterior import DECAY_RATES, MAX_FORECAST_SPAN


def compute_variogram(hurst, t):
    _, state_variances, noise_variance, drift_variance = build_markov_fbm([hurst], DECAY_RATES)
    ar1_term = -2 * np.expm1(-np.multiply.outer(t, DECAY_RATES)) @ state_variances[1:, 0]
    return state_variances[0] * t + ar1_term + 2 * noise_variance * (t > 0) + drift_variance * t**2


@pytest.mark.parametrize("hurst", [0.003, 0.1, 0.3, 0.5, 0.7, 0.97])
def test_markov_approximation_matches_fbm_variogram(hurst):
    t = np.arange(1, MAX_FORECAST_SPAN)
    error = abs(compute_variogram(hurst, t) / t ** (2 * hurst) - 1)
    assert error[:3000].max() < 0.005 and error.max() < 0.025


@pytest.mark.parametrize("hurst", [0.1, 0.8])
def test_kalman_filter_matches_dense_algebra_with_gaps(hurst):
    path, models = ht.fbm(50, 0.3, 1), build_markov_fbm([hurst], DECAY_RATES)
    path[0, [1, 20, 21, 48]] = np.nan
    t = np.flatnonzero(~np.isnan(path[0]))[1:]
    variances = compute_variogram(hurst, t)
    covariance = (
        variances + variances[:, None] - compute_variogram(hurst, abs(t - t[:, None]))
    ) / 2
    covariance -= models.drift_variance * np.outer(t, t)
    x, inverse = path[0, t], np.linalg.inv(covariance)
    expected = x @ inverse @ x, t @ inverse @ x, t @ inverse @ t, np.linalg.slogdet(covariance)[1]
    filtered = run_kalman_filter(path, np.array([50]), models)
    actual = filtered.path_quadratic, filtered.cross_term, filtered.ramp_quadratic, filtered.log_det
    np.testing.assert_allclose(np.ravel(actual), expected, rtol=1e-6)
