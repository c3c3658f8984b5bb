"""Exact simulation of fractional Brownian motion by circulant embedding (Davies-Harte)."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from hypertraj._utils.checks import check_fraction, check_integer, check_result_size
from hypertraj.compiled import cached
from hypertraj.series.fbm.covariance import fgn_autocorrelation
from hypertraj.series.paths import Seed
from hypertraj.series.rows import iter_batch_slices


@cached()
def _sample_spectra(amplitude: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    spectra = np.empty((size, len(amplitude)), np.complex128)
    for row in spectra:
        for k, scale in enumerate(amplitude):
            row[k] = complex(scale * rng.standard_normal(), scale * rng.standard_normal())
    return spectra


@cached()
def _accumulate_increments(increments: np.ndarray, paths: np.ndarray) -> None:
    for i, path in enumerate(paths):
        position = 0.0
        for t in range(len(path)):
            path[t] = position
            position += increments[i, t]


def fbm(n: int, hurst: float, size: int = 1000, rng: Seed = 0) -> NDArray[np.float64]:
    """Draw paths of fractional Brownian motion, exact in distribution.

    The method is Davies and Harte's circulant embedding: the increments' covariance matrix is the
    leading block of a circulant matrix, whose square root is applied by one FFT. A path starts at 0
    and has variance ``t**(2 * hurst)`` after t steps.

    Parameters
    ----------
    n : int
        Points in a path.
    hurst : float
        Between 0 and 1.
    size : int
        The number of paths; ``size * n`` may be up to 250 million.
    rng : int or numpy.random.Generator
        The seed or generator of the increments.

    Returns
    -------
    ndarray
        Of shape ``(size, n)``.

    Examples
    --------
    >>> paths = ht.fbm(17, 0.25, size=100_000)
    >>> print(paths[:, 16].var().round(1))
    4.0
    """
    check_integer("n", n, 1)
    check_integer("size", size, 0)
    check_fraction("hurst", hurst)
    check_result_size("the paths by the points", max(size, 1), n)
    half_length = fft.next_fast_len(max(n, 2), real=True)
    eigenvalues = fft.dct(fgn_autocorrelation(np.arange(half_length + 1), hurst), 1)
    amplitude = np.sqrt(half_length * eigenvalues.clip(0))  # only rounding can make one negative
    amplitude[[0, -1]] *= np.sqrt(2)  # these two frequencies have no imaginary part
    generator = np.random.default_rng(rng)
    paths = np.empty((size, n))
    for batch in iter_batch_slices(size, 2 * half_length):
        spectra = _sample_spectra(amplitude, len(paths[batch]), generator)
        _accumulate_increments(fft.irfft(spectra), paths[batch])
    return paths
