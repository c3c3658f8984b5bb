"""Profile log-likelihoods of H, and their maxima.

They are smooth in H. So the expensive part of each model is computed once for all paths, at a few
Chebyshev nodes, and Chebyshev interpolation gives the other values.
"""

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import expit, logit

from hypertraj.series.estimators.peaks import interpolate_peak
from hypertraj.series.fbm.likelihood import compute_fbm_log_likelihood
from hypertraj.series.fbm.whittle import compute_whittle_log_likelihood

# Uniform in logit(H). The ends, 0.00075 from 0 and 1, lie beyond the clipping limits, so that
# clipped estimates can be flagged. The step of 0.025 is a heuristic;
# tests/series/fbm/test_likelihood.py compares the resulting maximum with a direct optimisation.
PROFILE_HURST_GRID = expit(np.linspace(-7.2, 7.2, 577))


def _map_to_chebyshev_domain(hurst: np.ndarray) -> np.ndarray:
    """Map increasing H onto [-1, 1], expanding the region near 0, where likelihoods vary fastest."""
    # The coefficients are heuristics; tests/series/fbm/test_likelihood.py checks the accuracy.
    warped = np.log(hurst + 0.002) + 5 * hurst
    return 2 * (warped - warped[0]) / np.ptp(warped) - 1


def _build_chebyshev_interpolation(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the H nodes for paths of ``n`` points, and the matrix from nodes to the grid."""
    # Heuristic node counts: the maximum then shifts by far less than its sampling error.
    node_count = 20 if n <= 2000 else 32
    hurst = np.interp(
        chebyshev.chebpts2(node_count),
        _map_to_chebyshev_domain(PROFILE_HURST_GRID),
        PROFILE_HURST_GRID,
    )
    polynomials = chebyshev.chebfit(
        _map_to_chebyshev_domain(hurst), np.eye(node_count), node_count - 1
    )
    return hurst, polynomials.T @ chebyshev.chebvander(
        _map_to_chebyshev_domain(PROFILE_HURST_GRID), node_count - 1
    ).T


def compute_exact_profile(rows: np.ndarray) -> np.ndarray:
    """Return the restricted log-likelihood of fBm with drift, over (row, ``PROFILE_HURST_GRID``)."""
    hurst, interpolation_matrix = _build_chebyshev_interpolation(rows.shape[1])
    return compute_fbm_log_likelihood(rows, hurst) @ interpolation_matrix


def compute_whittle_profile(rows: np.ndarray) -> np.ndarray:
    """Return the debiased Whittle log-likelihood, over (row, ``PROFILE_HURST_GRID``)."""
    hurst, interpolation_matrix = _build_chebyshev_interpolation(rows.shape[1])
    return compute_whittle_log_likelihood(rows, hurst) @ interpolation_matrix


def find_maximum_likelihood_hurst(profile: np.ndarray) -> np.ndarray:
    """Return the H that maximises each row of ``profile``."""
    peak_position = interpolate_peak(profile).position
    return expit(
        np.interp(peak_position, np.arange(len(PROFILE_HURST_GRID)), logit(PROFILE_HURST_GRID))
    )
