import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, optimize, stats

import hypertraj as ht
from hypertraj.series.fbm.covariance import compute_step_autocovariance
from hypertraj.series.fbm.likelihood import (
    compute_fbm_log_likelihood,
    compute_toeplitz_log_likelihood,
)


def compute_dense_log_likelihood(row, model):
    """Return the restricted log-likelihood of the observed increments, by dense linear algebra."""
    times = np.flatnonzero(~np.isnan(row))
    step = np.arange(len(row) - 1)
    spans = ((times[:-1, None] <= step) & (step < times[1:, None])).astype(float)
    covariance = spans @ linalg.toeplitz(model[: len(step)]) @ spans.T
    increments, durations, inverse = (
        np.diff(row[times]),
        spans.sum(axis=1),
        np.linalg.inv(covariance),
    )
    residuals = increments - durations * (durations @ inverse @ increments) / (
        durations @ inverse @ durations
    )
    variance = residuals @ inverse @ residuals / (len(increments) - 1)
    log_density = stats.multivariate_normal(cov=variance * covariance).logpdf(residuals)
    return log_density + np.log(2 * np.pi * variance / (durations @ inverse @ durations)) / 2


def test_toeplitz_likelihood_matches_dense_for_several_lengths():
    groups = [ht.fbm(n, 0.3, 2, n) + 0.1 * np.arange(n) for n in (60, 9, 33)]
    models = compute_step_autocovariance(60, [0.002, 0.5, 0.95], [0, 3, 0.1])
    expected = [
        [compute_dense_log_likelihood(row, model) for model in models]
        for group in groups
        for row in group
    ]
    np.testing.assert_allclose(compute_toeplitz_log_likelihood(groups, models), expected, rtol=1e-7)


@given(st.integers(0, 1000), st.sampled_from([0, 0.05, 0.4, 0.7]))
def test_fbm_likelihood_matches_dense_with_random_gaps(seed, missing_fraction):
    rng = np.random.default_rng(seed)
    rows = ht.fbm(60, 0.3, 4, rng) + 0.1 * np.arange(60)
    rows[rng.random(rows.shape) < missing_fraction] = np.nan
    rows[0, :7] = rows[1, -9:] = np.nan
    hurst = np.array([0.001, 0.3, 0.5, 0.95])
    expected = [
        [
            compute_dense_log_likelihood(row, model)
            for model in compute_step_autocovariance(60, hurst)
        ]
        for row in rows
    ]
    # The Markov form is approximate. For scale, a 95% interval for H spans 1.92 in log-likelihood.
    np.testing.assert_allclose(compute_fbm_log_likelihood(rows, hurst), expected, atol=0.1)


def test_fbm_likelihood_is_nan_for_degenerate_paths():
    line_with_gap = np.where(np.arange(9) == 4, np.nan, np.arange(9))
    rows = [np.ones(9), np.arange(9), line_with_gap, np.full(9, np.nan), [1, 2] + [np.nan] * 7]
    assert np.isnan(compute_fbm_log_likelihood(np.array(rows), np.array([0.3]))).all()


@pytest.mark.parametrize("hurst", [0.02, 0.3, 0.9])
@pytest.mark.parametrize("missing_fraction", [0, 0.3])
def test_likelihood_estimate_matches_direct_maximization(hurst, missing_fraction):
    row = ht.fbm(150, hurst, 1, rng=1)[0]
    row[np.random.default_rng(0).random(150) < missing_fraction] = np.nan
    optimum = optimize.minimize_scalar(
        lambda h: -compute_dense_log_likelihood(row, compute_step_autocovariance(150, h)),
        bounds=(0.001, 0.999),
        options={"xatol": 1e-7},
    )
    assert ht.hurst_fit(row, "likelihood").h == pytest.approx(optimum.x, abs=2e-4)


@pytest.mark.parametrize("hurst", [0.05, 0.9])
def test_likelihood_estimate_is_insensitive_to_one_gap_in_long_path(hurst):
    paths = ht.fbm(5000, hurst, 1).repeat(2, axis=0)
    paths[1, 1] = np.nan
    without_gap, with_gap = ht.hurst(paths, "likelihood")
    assert with_gap == pytest.approx(without_gap, abs=0.001)  # a tenth of the sampling error


def test_likelihood_estimator_rejects_path_over_max_points():
    with pytest.raises(ValueError, match="whittle"):
        ht.hurst(ht.fbm(50_001, 0.5, 1), "likelihood")
