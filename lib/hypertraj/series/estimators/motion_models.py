"""Motion models that can all give a low Hurst exponent, and their approximate likelihoods.

The likelihood is cheap enough to evaluate thousands of models on each of thousands of paths. The
discrete cosine transform (DCT) of a path has independent coefficients if the path is white noise, a
random walk or their sum, and nearly independent ones if it is fBm or AR(1). Their variances are
known exactly and change slowly with frequency, so the power in a few dozen frequency bands
summarises a path.

Computing those variances costs as much as fitting a hundred paths, so paths of nearly the same
length share them. Each DCT coefficient is assigned to the band that contains its frequency.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.special import expit

from hypertraj.series.estimators.peaks import interpolate_peak
from hypertraj.series.fbm.covariance import (
    compute_noise_step_autocovariance,
    compute_step_autocovariance,
)

# Ratios of consecutive band edges and of consecutive quantized lengths. Heuristic: smaller is more
# exact and slower. tests/series/estimators/test_compare.py bounds both approximation errors, and
# benchmarks/controls.py measures the speed.
_BAND_RATIO = 1.2
_LENGTH_RATIO = 1.2

# Parameter grids: H, the AR(1) coefficient, and the noise variance relative to the variance of the
# motion's increments. Heuristic: resolution against run time. test_compare.py checks that the
# resolution suffices for paths of 20,000 points.
HURST_GRID = np.arange(1, 50) / 50
PHI_GRID = expit(np.linspace(-2.5, 6, 35))
NOISE_GRID = np.append(0, np.geomspace(0.03, 3e4, 49))
N_MIXTURES = (len(HURST_GRID) + len(PHI_GRID)) * len(NOISE_GRID)
_WALK_INDEX = HURST_GRID.searchsorted(0.5)
_FBM_SLICE = slice(len(HURST_GRID))
_AR1_SLICE = slice(len(HURST_GRID), None)


class BandPower(NamedTuple):
    """Power of shape (path, band), scaled so that each DCT coefficient of a unit random walk has 1."""

    total: np.ndarray
    n_coefficients: np.ndarray


def quantize_lengths(n_points: np.ndarray, full_length: int) -> np.ndarray:
    """Round ``n_points`` to a geometric grid of lengths that includes ``full_length`` exactly."""
    exponent = np.rint(np.log(n_points / full_length) / np.log(_LENGTH_RATIO))
    return np.rint(full_length * _LENGTH_RATIO**exponent).astype(int)


class FrequencyBands:
    """Geometric frequency bands for paths of ``n`` points. The lowest hold one DCT coefficient each."""

    def __init__(self, n: int) -> None:
        edges = np.unique((_BAND_RATIO ** np.arange(np.log(n) / np.log(_BAND_RATIO))).astype(int))
        self.n = n
        self._band_starts = edges[edges < n]  # coefficient 0, the mean, is in no band

    def _sum_by_band(self, values: np.ndarray) -> BandPower:
        """Sum ``values``, one per DCT coefficient from 1, within bands. Their length is near ``n``."""
        length = values.shape[1] + 1
        lower_edges = (self._band_starts - 0.5) * (length / self.n)
        starts = np.ceil(lower_edges).astype(int) - 1
        sizes = np.append(starts[1:], length - 1) - starts
        total = np.add.reduceat(values, starts, axis=1)
        total[:, sizes == 0] = 0  # a shorter path can have no coefficient in a narrow band
        return BandPower(total, sizes[None])

    def compute_power(self, rows: np.ndarray, n_points: np.ndarray) -> BandPower:
        """Return the band power of the first ``n_points`` values of each row."""
        total, n_coefficients = np.empty((2, len(rows), len(self._band_starts)))
        for length in np.unique(n_points).tolist():
            row_indices = np.flatnonzero(n_points == length)
            coefficients = fft.dct(rows[row_indices, :length], norm="ortho")[:, 1:]
            increment_coefficients = coefficients * (
                2 * np.sin(_compute_dct_frequencies(length) / 2)
            )
            total[row_indices], n_coefficients[row_indices] = self._sum_by_band(
                increment_coefficients**2
            )
        return BandPower(total, n_coefficients)

    def compute_expected_power(self, autocovariance: np.ndarray) -> np.ndarray:
        """Return the mean power per coefficient, given the increments' ``autocovariance``.

        The input has shape (model, lag), and the result (model, band).
        """
        lags = np.arange(self.n - 1)
        two_sided = autocovariance[:, : self.n - 1] * np.where(lags == 0, 1, 2)
        even = fft.rfft(two_sided * (self.n - lags), 2 * self.n)[:, 1:-1].real
        odd = -fft.rfft(two_sided, 2 * self.n)[:, 1:-1].imag
        total, n_coefficients = self._sum_by_band(
            (even + odd / np.tan(_compute_dct_frequencies(self.n))) / self.n
        )
        return total / n_coefficients


def _compute_dct_frequencies(n: int) -> np.ndarray:
    return np.arange(1, n) * (np.pi / n)


class BandModels:
    """A set of models, each defined by its row of ``expected_power``, of shape (model, band)."""

    def __init__(self, expected_power: np.ndarray) -> None:
        self._inverse_power = 1 / expected_power.T
        self._log_power = np.log(expected_power.T)

    def compute_log_likelihood(self, power: BandPower) -> np.ndarray:
        """Return the log-likelihood over (path, model), maximised over the scale.

        A constant that depends only on the path is omitted.
        """
        # In place, as these are the largest arrays of the comparison.
        log_likelihood = power.total @ self._inverse_power
        np.log(log_likelihood, out=log_likelihood)
        log_likelihood *= -power.n_coefficients.sum(axis=1, keepdims=True) / 2
        log_likelihood -= (power.n_coefficients / 2) @ self._log_power
        return log_likelihood


class MotionModel(NamedTuple):
    family: str
    parameter_count: int  # excluding the scale


MODELS = {
    "fixed point + noise": MotionModel("fixed point", 0),
    "walk": MotionModel("walk", 0),
    "walk + noise": MotionModel("walk", 1),
    "AR(1)": MotionModel("AR(1)", 1),
    "AR(1) + noise": MotionModel("AR(1)", 2),
    "fBm": MotionModel("fBm", 1),
    "fBm + noise": MotionModel("fBm", 2),
}


class MotionFits(NamedTuple):
    """Each path's maximum log-likelihoods, up to a per-path constant."""

    by_model: np.ndarray  # over (path, ``MODELS``)
    by_hurst: np.ndarray  # of fBm + noise, over (path, ``HURST_GRID``)


def compute_ar1_step_autocovariance(n: int, phi: np.ndarray) -> np.ndarray:
    """Return the autocovariance of unit-variance AR(1) increments, over (``phi``, lag)."""
    autocovariance = np.ones((len(phi), n))
    autocovariance[:, 1:] = -(1 - phi[:, None]) / 2 * phi[:, None] ** np.arange(n - 1)
    return autocovariance


class CandidateModels(NamedTuple):
    bands: FrequencyBands
    noise: BandModels
    mixtures: BandModels  # each fBm and then each AR(1), at each noise variance


@lru_cache(maxsize=32)  # 2 MB each: enough for all lengths in a run of 30,000 snapshots
def build_candidate_models(n: int) -> CandidateModels:
    """Return the frequency bands and the grid of models for paths of ``n`` points."""
    bands = FrequencyBands(n)
    motions = np.vstack(
        [compute_step_autocovariance(n, HURST_GRID), compute_ar1_step_autocovariance(n, PHI_GRID)]
    )
    noise_power = bands.compute_expected_power(compute_noise_step_autocovariance(n)[None])
    mixture_power = (
        bands.compute_expected_power(motions)[:, None] + NOISE_GRID[:, None] * noise_power
    )
    return CandidateModels(bands, BandModels(noise_power), BandModels(np.vstack(mixture_power)))


def fit_motions(rows: np.ndarray, n_points: np.ndarray, quantized_length: int) -> MotionFits:
    """Maximise each model's likelihood by grid search, on the first ``n_points`` of each row."""
    bands, noise, mixtures = build_candidate_models(quantized_length)
    power = bands.compute_power(rows, n_points)
    log_likelihood = mixtures.compute_log_likelihood(power).reshape(len(rows), -1, len(NOISE_GRID))

    # Interpolate, since a long path's likelihood has a narrow peak between grid points.
    without_noise = log_likelihood[:, :, 0]
    with_noise = np.maximum(without_noise, interpolate_peak(log_likelihood[:, :, 1:]).value)
    max_by_model = {
        "fixed point + noise": noise.compute_log_likelihood(power)[:, 0],
        "walk": without_noise[:, _WALK_INDEX],
        "walk + noise": with_noise[:, _WALK_INDEX],
        "AR(1)": interpolate_peak(without_noise[:, _AR1_SLICE]).value,
        "AR(1) + noise": interpolate_peak(with_noise[:, _AR1_SLICE]).value,
        "fBm": interpolate_peak(without_noise[:, _FBM_SLICE]).value,
        "fBm + noise": interpolate_peak(with_noise[:, _FBM_SLICE]).value,
    }
    return MotionFits(
        np.column_stack([max_by_model[name] for name in MODELS]), with_noise[:, _FBM_SLICE]
    )
