"""The debiased Whittle likelihood of fBm.

The increments' periodogram is compared with its exact expectation for the path's length and gap
pattern. The standard Whittle likelihood uses the spectrum of an infinite series instead.
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from hypertraj.series.fbm.covariance import compute_step_autocovariance
from hypertraj.series.rows import group_by_gap_pattern, iter_batch_slices

# Heuristic: with fewer observed increments, the periodogram has too few frequencies to fit.
_MIN_INCREMENTS = 10


class _ExpectedPeriodograms:
    """The expected periodogram of mean-centred fBm increments, for each value in ``hurst``."""

    def __init__(self, hurst: np.ndarray, max_length: int) -> None:
        self._autocovariances = compute_step_autocovariance(max_length + 1, hurst)
        self._get_spectra = lru_cache(maxsize=1)(self._compute_circulant_spectra)

    def _compute_circulant_spectra(self, n: int) -> np.ndarray:
        return fft.dct(self._autocovariances[:, : n + 1], 1)

    def compute_without_gaps(self, n: int) -> np.ndarray:
        """Return periodograms of ``n`` increments. Centring affects only the unused frequency 0."""
        return 2 * fft.rfft(self._autocovariances[:, :n] * np.arange(n, 0, -1)).real - n

    def compute_with_gaps(self, is_observed: np.ndarray) -> np.ndarray:
        """Return periodograms with unobserved increments set to 0. Centring affects every frequency."""
        n = len(is_observed)
        observed_count = np.count_nonzero(is_observed)
        mask_spectrum = fft.rfft(is_observed, 2 * n)
        pair_counts = fft.irfft(np.abs(mask_spectrum) ** 2)[:n]
        expected = fft.rfft(self._autocovariances[:, :n] * (2 * pair_counts)).real - observed_count

        weights = np.where(is_observed, 1 / observed_count, 0)
        covariance_with_mean = fft.irfft(self._get_spectra(n) * mask_spectrum)[:, :n] * weights
        variance_of_mean = covariance_with_mean.sum(axis=1, keepdims=True) / observed_count
        leakage = mask_spectrum[::2]
        expected -= (fft.rfft(covariance_with_mean) * (2 * leakage.conj())).real
        expected += variance_of_mean * np.abs(leakage) ** 2
        return expected


def _compute_periodogram(rows: np.ndarray, is_observed: np.ndarray, n: int) -> np.ndarray:
    increments = np.diff(rows)
    increments[:, ~is_observed] = 0
    increments -= increments.sum(axis=1, keepdims=True) / is_observed.sum()
    increments[:, ~is_observed] = 0
    return np.abs(fft.rfft(increments, n)) ** 2


def compute_whittle_log_likelihood(rows: np.ndarray, hurst: np.ndarray) -> np.ndarray:
    """Return the log-likelihood over (row, ``hurst``), maximised over the scale.

    A constant that depends only on the row is omitted.
    """
    periodograms = _ExpectedPeriodograms(hurst, fft.next_fast_len(rows.shape[1], real=True))
    log_likelihood = np.full((len(rows), len(hurst)), np.nan)
    # Sort by length, so that consecutive groups reuse the cached spectra.
    for row_indices, group in sorted(group_by_gap_pattern(rows), key=lambda pair: pair[1].shape[1]):
        is_observed = ~np.isnan(np.diff(group[0]))
        if is_observed.sum() < _MIN_INCREMENTS:
            continue
        if is_observed.all():
            n = len(is_observed)
            expected = periodograms.compute_without_gaps(n)
        else:  # pad with a trailing gap, which loses no data, to a fast FFT length
            n = fft.next_fast_len(len(is_observed), real=True)
            expected = periodograms.compute_with_gaps(
                np.append(is_observed, np.zeros(n - len(is_observed), bool))
            )
        interior_frequencies = slice(1, (n + 1) // 2)
        weights = 1 / expected[:, interior_frequencies].T
        log_det = np.log(expected[:, interior_frequencies]).sum(axis=1)
        for batch in iter_batch_slices(len(group), n):
            scale = (
                _compute_periodogram(group[batch], is_observed, n)[:, interior_frequencies]
                @ weights
            )
            scale[scale.min(axis=1) < 1e-26 * n] = np.nan  # linear up to rounding error
            log_likelihood[row_indices[batch]] = -len(weights) * np.log(scale) - log_det
    return log_likelihood
