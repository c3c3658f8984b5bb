"""``Forecast``: predictive distributions, with their intervals and CRPS."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from hypertraj._utils.checks import check_fraction
from hypertraj.coordinates import shorter_way
from hypertraj.series.paths import LikePaths, PathsLike


class Prediction(NamedTuple):
    """The output of a forecasting method, as unlabelled arrays."""

    mean: np.ndarray  # over (row, lead)
    std: np.ndarray
    hurst: np.ndarray  # over rows


def compute_folded_normal_mean(mean: np.ndarray, std: np.ndarray | float) -> np.ndarray:
    """Return the mean absolute value of a normal variable."""
    # The cap on z avoids overflow. At 30 the density is about 1e-196, so the result is unaffected.
    z = np.minimum(abs(mean), 30 * std) / np.maximum(std, 1e-300)
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return abs(mean) + 2 * std * (density - z * ndtr(-z))


def _compute_mean_arc_length(mean: np.ndarray, std: np.ndarray) -> np.ndarray:
    """Return the mean distance from 0 of a wrapped normal variable, on a circle of length 2π."""
    antipode_distance = np.pi - abs(mean)
    small_std_result = (
        compute_folded_normal_mean(mean, std)
        - compute_folded_normal_mean(antipode_distance, std)
        + antipode_distance
    )
    fourier_sum = sum(
        np.cos(k * mean) * np.exp(-((k * std) ** 2) / 2) / k**2 for k in range(1, 12, 2)
    )
    large_std_result = np.pi / 2 - 4 / np.pi * fourier_sum  # Fourier series of the arc length
    # Below 0.5, a second wrap is over 6 SD away. From 0.5, the first omitted term is under 1e-11.
    return np.where(std < 0.5, small_std_result, large_std_result)


def _compute_normal_crps(error: np.ndarray, std: np.ndarray) -> np.ndarray:
    return compute_folded_normal_mean(error, std) - std / np.sqrt(np.pi)


def _compute_wrapped_normal_crps(error: np.ndarray, std: np.ndarray, period: float) -> np.ndarray:
    units_per_radian = period / (2 * np.pi)
    observation_distance = _compute_mean_arc_length(
        error / units_per_radian, std / units_per_radian
    )
    pairwise_distance = _compute_mean_arc_length(
        np.zeros_like(std), np.sqrt(2) * std / units_per_radian
    )
    return units_per_radian * (observation_distance - pairwise_distance / 2)


def _compute_log_normal_crps(
    observed: np.ndarray, mean: np.ndarray, log_std: np.ndarray
) -> np.ndarray:
    log_std = np.maximum(log_std, 1e-12)
    z = np.log(np.maximum(observed / mean, 1e-300)) / log_std + log_std / 2
    mean_coefficient = ndtr(z - log_std) - ndtr(-log_std / np.sqrt(2))
    return observed * (2 * ndtr(z) - 1) - 2 * mean * mean_coefficient


@dataclass(frozen=True, eq=False)
class Forecast:
    """A distribution for each of the next points: normal, wrapped normal or log-normal.

    Attributes
    ----------
    mean, std : ndarray or DataArray
        Over the paths' own axes and then ``lead``, 1 to the horizon.
    hurst : float, ndarray or DataArray
        The mean H of the models used. They allow for noise, so it may exceed that of
        :func:`hypertraj.hurst`.
    period : float or None
        Set for angles. The mean then lies on the circle, and ``std`` is that before wrapping.
    positive : bool
        Whether the distribution is log-normal, with this mean and standard deviation.

    Examples
    --------
    >>> prediction = ht.forecast(ht.fbm(200, 0.3, size=4), 10)
    >>> prediction.mean.shape, prediction.hurst.shape
    ((4, 10), (4,))
    """

    mean: LikePaths
    std: LikePaths
    hurst: LikePaths = np.nan
    period: float | None = None
    positive: bool = False

    @property
    def _log_std(self) -> LikePaths:
        return np.sqrt(np.log1p((self.std / self.mean) ** 2))

    def interval(self, level: float = 0.95) -> tuple[LikePaths, LikePaths]:
        """Return the central interval.

        Parameters
        ----------
        level : float
            The interval's probability.

        Returns
        -------
        low, high : ndarray or DataArray
            For angles, the ends of an arc centred on the mean, which may extend past 0 or the period.

        Examples
        --------
        >>> low, high = ht.Forecast(np.zeros(1), np.ones(1)).interval()
        >>> low.round(2), high.round(2)
        (array([-1.96]), array([1.96]))
        """
        check_fraction("level", level)
        z = ndtri((1 + level) / 2)
        if self.positive:
            median = self.mean * np.exp(-(self._log_std**2) / 2)
            factor = np.exp(z * self._log_std)
            return median / factor, median * factor
        half_width = z * self.std
        if self.period:
            half_width = np.minimum(half_width, self.period / 2)
        return self.mean - half_width, self.mean + half_width

    def error(self, observed: PathsLike) -> NDArray[np.float64]:
        """Return ``observed`` minus the forecast mean.

        Parameters
        ----------
        observed : array_like or DataArray
            The next points, with the shape of ``mean`` or a ``time`` dimension, and NaN in gaps.

        Returns
        -------
        ndarray
            For angles, along the shorter arc.

        Examples
        --------
        >>> ht.Forecast(np.array([350.0]), np.ones(1), period=360).error([10])
        array([20.])
        """
        values: Any = observed
        if "time" in getattr(observed, "dims", ()):
            values = values.transpose(..., "time")
        if np.shape(values) != np.shape(self.mean):
            raise ValueError(
                f"observed must have shape {np.shape(self.mean)}, got {np.shape(values)}"
            )
        error = np.asarray(values, float) - np.asarray(self.mean)
        return shorter_way(error, self.period) if self.period else error

    def covers(self, observed: PathsLike, level: float = 0.95) -> NDArray[np.float64]:
        """Test whether the central interval contains each observed value.

        Parameters
        ----------
        observed : array_like or DataArray
            The next points, with the shape of ``mean`` or a ``time`` dimension, and NaN in gaps.
        level : float
            The interval's probability.

        Returns
        -------
        ndarray
            1 where it does, 0 where it does not, and NaN in gaps.

        Examples
        --------
        >>> ht.Forecast(np.zeros(3), np.ones(3)).covers([1, 3, np.nan])
        array([ 1.,  0., nan])
        """
        low, high = (np.asarray(bound - self.mean) for bound in self.interval(level))
        error = self.error(observed)
        return np.where(np.isnan(error), np.nan, (low <= error) & (error <= high))

    def crps(self, observed: PathsLike) -> NDArray[np.float64]:
        """Return the continuous ranked probability score, ``E|X - y| - E|X - X'| / 2``.

        X and X' are independent draws from the forecast, and y is the observed value.

        Parameters
        ----------
        observed : array_like or DataArray
            The next points, with the shape of ``mean`` or a ``time`` dimension, and NaN in gaps.

        Returns
        -------
        ndarray
            In the path's units; lower is better. Distances between angles are taken on the circle.

        Examples
        --------
        >>> ht.Forecast(np.zeros(2), np.ones(2)).crps([0, 3]).round(3)
        array([0.234, 2.437])
        """
        error = self.error(observed)
        if self.positive:
            mean = np.asarray(self.mean)
            return _compute_log_normal_crps(mean + error, mean, np.asarray(self._log_std))
        if self.period:
            return _compute_wrapped_normal_crps(error, np.asarray(self.std), self.period)
        return _compute_normal_crps(error, np.asarray(self.std))
