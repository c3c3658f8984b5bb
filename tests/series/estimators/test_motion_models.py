import numpy as np
import pytest
from scipy import fft, linalg, stats

import hypertraj as ht
from hypertraj.series.estimators import motion_models
from hypertraj.series.fbm.covariance import (
    compute_noise_step_autocovariance,
    compute_step_autocovariance,
)


@pytest.mark.parametrize("n", [5, 64, 101])
def test_expected_band_power_matches_dense_covariance(n, monkeypatch):
    monkeypatch.setattr(motion_models, "_BAND_RATIO", 1.001)  # one band per DCT coefficient
    bands, t = motion_models.FrequencyBands(n), np.arange(n)
    fbm_covariance = (t[:, None] ** 0.6 + t**0.6 - abs(t[:, None] - t) ** 0.6) / 2
    phi = motion_models.PHI_GRID[20]
    ar1_covariance = linalg.toeplitz(phi**t) / (2 * (1 - phi))
    ar1_autocovariance = motion_models.compute_ar1_step_autocovariance(n, np.array([phi]))
    models = np.vstack(
        [
            compute_step_autocovariance(n, 0.3),
            compute_noise_step_autocovariance(n),
            ar1_autocovariance,
        ]
    )
    basis, difference_gain = (
        fft.dct(np.eye(n), norm="ortho", axis=0),
        4 * np.sin(np.pi * t / (2 * n)) ** 2,
    )
    for actual, covariance in zip(
        bands.compute_expected_power(models),
        (fbm_covariance, np.eye(n), ar1_covariance),
        strict=True,
    ):
        np.testing.assert_allclose(
            actual, (np.diag(basis @ covariance @ basis.T) * difference_gain)[1:]
        )


def test_dct_likelihood_is_exact_for_walk_plus_noise(monkeypatch):
    monkeypatch.setattr(motion_models, "_BAND_RATIO", 1.001)
    bands, rows = motion_models.FrequencyBands(120), ht.fbm(120, 0.3, 5)
    models = compute_step_autocovariance(120, 0.5, [0, 0.5, 20])
    power = bands.compute_power(rows, np.full(5, 120))
    actual = motion_models.BandModels(bands.compute_expected_power(models)).compute_log_likelihood(
        power
    )

    def compute_exact_log_likelihood(increments, model):
        covariance = linalg.toeplitz(model[:119])
        scale = increments @ np.linalg.solve(covariance, increments) / 119
        return stats.multivariate_normal(cov=scale * covariance).logpdf(increments)

    expected = [
        [compute_exact_log_likelihood(increments, model) for model in models]
        for increments in np.diff(rows)
    ]
    np.testing.assert_allclose(np.diff(actual), np.diff(expected))


@pytest.mark.parametrize("length", [91, 100, 110])
def test_band_power_counts_each_coefficient_once_for_other_lengths(length):
    row = ht.fbm(length, 0.3, 1)
    power = motion_models.FrequencyBands(100).compute_power(row, np.array([length]))
    assert power.n_coefficients.sum() == length - 1
    assert power.total.sum() == pytest.approx((np.diff(row) ** 2).sum())  # Parseval
