"""The expected cross terms if nodes move as fBm, and their fit by weighted least squares."""

from typing import NamedTuple

import numpy as np

# The grid step of 0.005 is a heuristic, well below the method's error in H.
HURST_GRID = np.linspace(0, 1, 201)[1:]


def compute_block_variogram(hurst: np.ndarray, lags: np.ndarray, window: int) -> np.ndarray:
    """Return the mean square difference of adjacent block means of fBm, with shape (H, lag).

    An increment has variance 1. For long blocks the result grows as ``lag ** (2 * H)``. At H = 0,
    which is jitter about a fixed position, it falls as ``1 / lag``.
    """
    columns = []
    for lag in lags:
        weights = np.convolve(np.repeat([-1, 1], lag) / lag, np.ones(window) / window)
        autocorrelation = np.correlate(weights, weights, "full")[len(weights) :]
        columns.append(-(np.arange(1, len(weights)) ** (2 * hurst[:, None])) @ autocorrelation)
    return np.column_stack(columns)


class FbmCurveModel(NamedTuple):
    """Basis curves over lags: ``drift`` for fBm at each of ``HURST_GRID``, and ``jitter``."""

    drift: np.ndarray
    jitter: np.ndarray

    @classmethod
    def for_lags(
        cls, lags: np.ndarray, window: int, jitter_factors: np.ndarray | float = 1.0
    ) -> FbmCurveModel:
        """Build the model. ``jitter_factors`` scales the jitter at each lag if blocks are unequal."""
        jitter = compute_block_variogram(np.zeros(1), lags, window)[0] * jitter_factors
        return cls(compute_block_variogram(HURST_GRID, lags, window), jitter)

    @classmethod
    def for_growth(cls, lags: np.ndarray, self_terms: np.ndarray) -> FbmCurveModel:
        """Build the model for a growing network, where jitter accumulates as ``self_terms`` do."""
        random_walk = compute_block_variogram(np.array([0.5]), lags, 1)[0]
        return cls(
            compute_block_variogram(HURST_GRID, lags, 1)
            * self_terms
            / self_terms[0]
            * random_walk[0]
            / random_walk,
            self_terms,
        )

    def get_drift(self, hurst: float) -> np.ndarray:
        return self.drift[np.abs(HURST_GRID - hurst).argmin()]

    def select_lags(self, selection: slice | np.ndarray) -> FbmCurveModel:
        return FbmCurveModel(self.drift[:, selection], self.jitter[selection])


class CurveFit(NamedTuple):
    """For each curve: the best H, its amplitude and fitted curve, and chi-square at every H."""

    hurst: np.ndarray
    amplitude: np.ndarray
    curve: np.ndarray
    chi_square: np.ndarray


def fit_curve_model(model: FbmCurveModel, cross_terms: np.ndarray, weight: np.ndarray) -> CurveFit:
    """Fit ``amplitude * drift + jitter_amplitude * jitter`` to each row of ``cross_terms``.

    This is non-negative weighted least squares, with a grid search over H.
    """
    weight = np.broadcast_to(weight, cross_terms.shape)
    drift_drift = weight @ (model.drift**2).T
    drift_jitter = weight @ (model.drift * model.jitter).T
    jitter_jitter = (weight @ model.jitter**2)[:, None]
    data_drift = (weight * cross_terms) @ model.drift.T
    data_jitter = ((weight * cross_terms) @ model.jitter)[:, None]

    # In a growing network, drift and jitter are collinear at one H, so regularise.
    determinant = drift_drift * jitter_jitter * (1 + 1e-12) - drift_jitter**2
    jitter_amplitude = np.maximum(
        (data_jitter * drift_drift - data_drift * drift_jitter) / determinant, 0
    )
    amplitude = np.maximum((data_drift - jitter_amplitude * drift_jitter) / drift_drift, 0)
    jitter_amplitude = np.maximum((data_jitter - amplitude * drift_jitter) / jitter_jitter, 0)
    chi_square = (
        (weight * cross_terms**2).sum(axis=1)[:, None]
        - amplitude * data_drift
        - jitter_amplitude * data_jitter
    )

    best = chi_square.argmin(axis=1)
    rows = np.arange(len(best))
    curve = (
        amplitude[rows, best, None] * model.drift[best]
        + jitter_amplitude[rows, best, None] * model.jitter
    )
    return CurveFit(HURST_GRID[best], amplitude[rows, best], curve, chi_square)
