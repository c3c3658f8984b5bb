import numpy as np
import pytest
from scipy import linalg, optimize

import hypertraj as ht


@pytest.mark.parametrize("gaps", [[], [5, 40, 41, 90]])
def test_whittle_estimate_matches_dense_definition(gaps):
    path = ht.fbm(102, 0.6, 1)[0]
    n = 108 if gaps else 101  # paths with gaps are padded to a fast FFT length
    fourier_basis = np.exp(2j * np.pi * np.outer(np.arange(1, (n + 1) // 2), np.arange(101)) / n)
    path[gaps] = np.nan
    is_observed = np.isfinite(np.diff(path))
    fourier_basis = fourier_basis @ (
        np.diag(is_observed) - np.outer(is_observed, is_observed) / is_observed.sum()
    )
    increments = np.nan_to_num(np.diff(path))

    def compute_negative_log_likelihood(hurst):
        covariance = linalg.toeplitz(ht.series.fgn_autocorrelation(np.arange(101), hurst))
        expected_periodogram = np.einsum(
            "ki,ij,kj->k", fourier_basis, covariance, fourier_basis.conj()
        ).real
        return (
            np.log(np.mean(abs(fourier_basis @ increments) ** 2 / expected_periodogram))
            + np.log(expected_periodogram).mean()
        )

    optimum = optimize.minimize_scalar(
        compute_negative_log_likelihood, bounds=(0.001, 0.999), options={"xatol": 1e-7}
    )
    assert ht.hurst(path, "whittle") == pytest.approx(optimum.x, abs=1e-4)
