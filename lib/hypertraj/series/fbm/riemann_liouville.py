"""P1's model (App. G): Riemann-Liouville fBm with time-varying trend and volatility.

Time is counted in snapshots. The paper's step Δt multiplies the weights by Δt**H and the fitted
volatility by Δt**-H, so it cancels.
"""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage, special

from hypertraj._utils.checks import check_fraction, check_integer, check_result_size
from hypertraj.series.estimators.hurst import MIN_POINTS_FOR_EXPONENT, hurst_fit
from hypertraj.series.paths import Numbers, Paths, Seed
from hypertraj.series.rows import compute_ewma, iter_batch_slices


def rl_weights(n: int, hurst: float | Numbers) -> NDArray[np.float64]:
    """Return the weights that Riemann-Liouville fBm gives to the innovation at each lag.

    Parameters
    ----------
    n : int
        The number of weights, starting with the most recent innovation.
    hurst : float or array_like
        Between 0 and 1.

    Returns
    -------
    ndarray
        With the weights on a new last axis. They decay if H < 1/2, and grow if H > 1/2.

    References
    ----------
    P1, Eq. 23.

    Examples
    --------
    >>> ht.series.rl_weights(3, 0.5)  # a random walk weights all innovations equally
    array([1., 1., 1.])
    """
    exponent = np.asarray(hurst)[..., None]
    variance_increments = np.diff(np.arange(n + 1) ** (2 * exponent)) / (2 * exponent)
    return np.sqrt(variance_increments) / special.gamma(exponent + 0.5)


def compute_sigma_h(hurst: float) -> float:
    """Return σ_H of Eq. 28, as 1 / √(Γ(2H + 1) sin πH), which can be evaluated at H = 1/2."""
    return 1 / np.sqrt(special.gamma(2 * hurst + 1) * np.sin(np.pi * hurst))


def _convolve_causally(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return, at each time, the sum of the strictly earlier ``values``, weighted by lag."""
    # scipy.signal.fftconvolve would add 0.4 s of imports to every forecast.
    n = values.shape[-1]
    fft_length = fft.next_fast_len(2 * n, real=True)
    sums = fft.irfft(fft.rfft(values, fft_length) * fft.rfft(weights, fft_length), fft_length)
    return np.insert(sums[..., : n - 1], 0, 0, axis=-1)


def _compute_local_speed(velocity: np.ndarray, window: int) -> np.ndarray:
    """Return S_k of Eq. 26: the mean speed within half a window of each time."""
    box_kernel = np.ones(min(window, 2 * len(velocity)) + 1)
    total = ndimage.convolve1d(np.abs(velocity), box_kernel, mode="constant")
    count = ndimage.convolve1d(np.ones(len(velocity)), box_kernel, mode="constant")
    return total / count


@dataclass(frozen=True, eq=False)
class RiemannLiouville:
    """Fractional Brownian motion with a trend and a volatility that change in time.

    The path is X(j) = B₀ + Σ (μᵢ + σᵢ ξᵢ w(j - i)), summed over the times i before j. The ξᵢ are
    standard normal, and the w are :func:`hypertraj.series.rl_weights`.

    Attributes
    ----------
    start, hurst : float
        B₀ and H.
    trend, volatility : ndarray
        μᵢ and σᵢ, one for each point of the path.

    References
    ----------
    P1, App. G, Eq. 24.

    Examples
    --------
    >>> walk = ht.series.RiemannLiouville(0.0, 0.5, trend=np.full(5, 0.5), volatility=np.ones(5))
    >>> walk.mean(), walk.std().round(2)
    (array([0. , 0.5, 1. , 1.5, 2. ]), array([0.  , 1.  , 1.41, 1.73, 2.  ]))
    """

    start: float
    hurst: float
    trend: np.ndarray
    volatility: np.ndarray

    def __post_init__(self) -> None:
        check_fraction("hurst", self.hurst)
        shape = np.shape(self.trend)
        if len(shape) != 1 or shape[0] == 0 or np.shape(self.volatility) != shape:
            raise ValueError(
                "trend and volatility must be non-empty 1-D arrays of the same length, "
                f"got shapes {shape} and {np.shape(self.volatility)}"
            )
        if not np.isfinite(self.start + self.trend + self.volatility).all():
            raise ValueError("start, trend and volatility must be finite, got NaN or infinity")

    @classmethod
    def fit(
        cls,
        path: Numbers,
        *,
        alpha: float = 0.01,
        window: int = 8,
        hurst: float | None = None,
        period: float | None = None,
    ) -> Self:
        """Fit one path, with its gaps removed as in P1's scripts.

        Parameters
        ----------
        path, period : array_like, float
            One path, as for :func:`hypertraj.hurst`.
        alpha : float
            The trend is the velocity's moving average, which gives this weight to the latest step.
        window : int
            The volatility comes from the mean speed in a window of this even length.
        hurst : float, optional
            The default is the estimate of :func:`hypertraj.hurst`.

        Returns
        -------
        RiemannLiouville
            With a trend and a volatility for each observed point.

        References
        ----------
        P1, Eqs. 25 to 29.

        Examples
        --------
        >>> model = ht.series.RiemannLiouville.fit(ht.fbm(10_000, 0.3, size=1)[0])
        >>> round(model.hurst, 1), model.trend.shape
        (0.3, (10000,))
        """
        if not (isinstance(alpha, Real) and 0 <= alpha <= 1):
            raise ValueError(f"alpha must be in [0, 1], got {alpha!r}")
        check_integer("window", window, 0)
        if window % 2 == 1:
            raise ValueError(f"window must be even, got {window}")
        batch = Paths.from_unsmoothed_input(path, period)
        if batch.shape:
            raise ValueError(f"path must be a single series, got a batch of shape {batch.shape}")
        points = batch.rows[~np.isnan(batch.rows)]
        if hurst is None:
            hurst = float(hurst_fit(points).h)
        if np.isnan(hurst) or len(points) == 0:
            raise ValueError(
                "path has no Hurst exponent: it must be non-constant and have at least "
                f"{MIN_POINTS_FOR_EXPONENT} points, got {len(points)} points"
            )
        check_fraction("hurst", hurst)
        velocity = np.diff(points, prepend=points[0])
        trend = compute_ewma(velocity[None], float(alpha))[0]
        volatility = (
            np.sqrt(np.pi / 2) * _compute_local_speed(velocity, window) / compute_sigma_h(hurst)
        )
        return cls(points[0], hurst, trend, volatility)

    def extended(self, horizon: int, *, recent: int | None = None) -> Self:
        """Continue the model with its average trend and volatility.

        Parameters
        ----------
        horizon : int
            How many points to add.
        recent : int, optional
            Average the trend over this many of the last points only, as P1's Fig. 42(c) does over a
            year. The default is all.

        Returns
        -------
        RiemannLiouville
            The longer model.

        References
        ----------
        P1, App. I.

        Examples
        --------
        >>> model = ht.series.RiemannLiouville(0.0, 0.5, np.zeros(2), np.array([1.0, 3.0]))
        >>> model.extended(2).volatility
        array([1., 3., 2., 2.])
        """
        check_integer("horizon", horizon, 0)
        check_result_size("the paths by the points", 1, horizon)
        trend_history = self.trend[1:]  # v(1) is 0 by definition
        if recent is not None:
            check_integer("recent", recent, 1)
            trend_history = trend_history[-recent:]
        trend = trend_history.mean() if len(trend_history) else 0.0
        return replace(
            self,
            trend=np.append(self.trend, np.full(horizon, trend)),
            volatility=np.append(self.volatility, np.full(horizon, self.volatility.mean())),
        )

    def mean(self) -> NDArray[np.float64]:
        """Return the mean of all the model's paths.

        Returns
        -------
        ndarray
            At each time, the start plus the trend so far.

        Examples
        --------
        >>> ht.series.RiemannLiouville(10.0, 0.3, np.full(3, 2.0), np.ones(3)).mean()
        array([10., 12., 14.])
        """
        return self.start + np.append(0, self.trend[:-1].cumsum())

    def std(self) -> NDArray[np.float64]:
        """Return the standard deviation of the model's paths.

        Returns
        -------
        ndarray
            At each time. With a constant volatility it grows as ``t**hurst``.

        Examples
        --------
        >>> std = ht.series.RiemannLiouville(0.0, 0.25, np.zeros(17), np.ones(17)).std()
        >>> print((std[16] / std[1]).round(6))
        2.0
        """
        weights = rl_weights(len(self.trend), self.hurst)
        variance = _convolve_causally(self.volatility**2, weights**2)
        return np.sqrt(variance.clip(0))

    def simulate(self, size: int = 1, rng: Seed = 0) -> NDArray[np.float64]:
        """Draw paths, in O(n log n) each.

        Parameters
        ----------
        size : int
            The number of paths.
        rng : int or numpy.random.Generator
            The seed or generator of the innovations.

        Returns
        -------
        ndarray
            Of shape ``(size, n)``, where n is the length of the trend.

        Examples
        --------
        >>> ht.series.RiemannLiouville(0.0, 0.3, np.zeros(50), np.ones(50)).simulate(4).shape
        (4, 50)
        """
        n = len(self.trend)
        check_integer("size", size, 0)
        check_result_size("the paths by the points", size, n)
        generator = np.random.default_rng(rng)
        weights = rl_weights(n, self.hurst)
        mean = self.mean()
        paths = np.empty((size, n))
        for batch in iter_batch_slices(size, n, max_elements=2**19):
            innovations = self.volatility * generator.standard_normal(paths[batch].shape)
            paths[batch] = mean + _convolve_causally(innovations, weights)
        return paths
