"""The autocovariance of the increments of fractional Brownian motion."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hypertraj.series.paths import Numbers


def fgn_autocorrelation(lag: float | Numbers, hurst: float | Numbers) -> NDArray[np.float64]:
    """Return the autocorrelation of fractional Gaussian noise, the steps of fBm.

    At lag l it is ``(|l + 1|**(2 * H) - 2 * |l|**(2 * H) + |l - 1|**(2 * H)) / 2``.

    Parameters
    ----------
    lag, hurst : float or array_like
        Lags and exponents, of shapes that broadcast.

    Returns
    -------
    ndarray
        Negative at lags above 0 if H < 1/2, and positive if H > 1/2.

    References
    ----------
    P1, Eq. 2.

    Examples
    --------
    >>> ht.series.fgn_autocorrelation([0, 1, 2], 0.25).round(2)
    array([ 1.  , -0.29, -0.05])
    """
    lags = np.abs(np.asarray(lag, float))
    power = 2 * np.asarray(hurst)
    direct = (lags + 1) ** power - 2 * lags**power + np.abs(lags - 1) ** power
    # From lag 2 on, factor out lag**power to avoid catastrophic cancellation.
    large_lags = np.maximum(lags, 2)
    relative_terms = np.expm1(power * np.log1p(1 / large_lags)) + np.expm1(
        power * np.log1p(-1 / large_lags)
    )
    return np.where(lags < 2, direct, large_lags**power * relative_terms) / 2


def compute_noise_step_autocovariance(n: int) -> np.ndarray:
    """Return the autocovariance, at ``n`` lags, of the increments of unit white noise."""
    return np.append([2.0, -1.0], np.zeros(n))[:n]


def compute_step_autocovariance(n: int, hurst: ArrayLike, noise: ArrayLike = 0.0) -> np.ndarray:
    """Return the autocovariance, at ``n`` lags, of the increments of unit fBm plus white noise.

    ``hurst`` and the noise variance ``noise`` are broadcast together. Lags are a new last axis.
    """
    motion_term = fgn_autocorrelation(np.arange(n), np.asarray(hurst)[..., None])
    noise_term = np.asarray(noise)[..., None] * compute_noise_step_autocovariance(n)
    return motion_term + noise_term
