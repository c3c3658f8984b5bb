"""The method of absolute moments (P1, App. D)."""

import numpy as np

from hypertraj.compiled import cached
from hypertraj.series.paths import LikePaths, Paths, PathsLike

ORDERS = np.array([1, 2, 3])
# Minimum number of point pairs for a lag's moments. Heuristic: it trades noisy moments against
# missing lags.
_MIN_PAIRS = 10

# Allow reassociation so that sums vectorise, but not the fast-math flags that assume no NaN.
_reduction_kernel = cached(fastmath={"reassoc", "contract"})


@_reduction_kernel
def _sum_first_three_powers(
    later: np.ndarray, earlier: np.ndarray
) -> tuple[int, float, float, float]:
    """Count the non-NaN increments, and sum their absolute values to the powers 1, 2 and 3."""
    pair_count = 0
    abs_sum = square_sum = cube_sum = 0.0
    for t in range(len(later)):
        abs_increment = abs(later[t] - earlier[t])
        if abs_increment >= 0:  # false for NaN
            pair_count += 1
            abs_sum += abs_increment
            square_sum += abs_increment * abs_increment
            cube_sum += abs_increment * abs_increment * abs_increment
    return pair_count, abs_sum, square_sum, cube_sum


@_reduction_kernel
def _sum_power(later: np.ndarray, earlier: np.ndarray, order: float) -> float:
    integer_order = int(order)  # an integer power is several times faster than a float power
    total = 0.0
    for t in range(len(later)):
        abs_increment = abs(later[t] - earlier[t])
        if abs_increment > 0:
            total += (
                abs_increment**integer_order if order == integer_order else abs_increment**order
            )
    return total


@cached()
def _fill_moments(rows: np.ndarray, orders: np.ndarray, moments: np.ndarray) -> None:
    for i in range(len(rows)):
        row = rows[i]  # with enumerate, numba would not know that it is contiguous
        for lag in range(1, min(moments.shape[2] + 1, len(row))):
            # Orders 1 to 3 share one fast pass; any other order needs its own slower pass.
            pair_count, abs_sum, square_sum, cube_sum = _sum_first_three_powers(row[lag:], row)
            if pair_count < _MIN_PAIRS:
                continue
            for j, order in enumerate(orders):
                if order == 1:
                    total = abs_sum
                elif order == 2:
                    total = square_sum
                elif order == 3:
                    total = cube_sum
                else:
                    total = _sum_power(row[lag:], row, order)
                moments[i, j, lag - 1] = total / pair_count


def compute_absolute_moments(
    rows: np.ndarray, max_lag: int, orders: np.ndarray = ORDERS
) -> np.ndarray:
    """Return S_q(l) over (row, order, lag). A lag with fewer than ten pairs of points gives NaN."""
    moments = np.full((len(rows), len(orders), max_lag), np.nan)
    _fill_moments(rows, orders.astype(float), moments)
    return moments


def structure_function(
    paths: PathsLike, max_lag: int = 10, *, period: float | None = None
) -> LikePaths:
    """Return S_q(l), the mean of ``|x(t + l) - x(t)|**q``. For fBm it grows as ``l**(q * H)``.

    Parameters
    ----------
    paths, period : array_like, float
        As for :func:`hypertraj.hurst`.
    max_lag : int
        The maximum lag l.

    Returns
    -------
    ndarray or DataArray
        With last axes ``q``, for 1, 2 and 3, and ``lag``, from 1. A lag with fewer than ten pairs
        of observed points gives NaN.

    References
    ----------
    P1, Eq. 12.

    Examples
    --------
    >>> ht.series.structure_function(np.arange(100), max_lag=3)
    array([[ 1.,  2.,  3.],
           [ 1.,  4.,  9.],
           [ 1.,  8., 27.]])
    """
    batch = Paths.from_unsmoothed_input(paths, period)
    moments = compute_absolute_moments(batch.to_regular_grid(), max_lag)
    return batch.wrap_per_path(moments, q=ORDERS, lag=np.arange(1, max_lag + 1))


def _has_enough_scales(log_x: np.ndarray, is_observed: np.ndarray) -> np.ndarray:
    """Test whether the observed scales in the increasing ``log_x`` suffice to fit a slope.

    At least half must be observed, and they must span a factor of 3, or the full range if that is
    smaller. Both thresholds are heuristics, exercised by tests/series/estimators/test_moments.py.
    """
    first_index = is_observed.argmax(axis=-1)
    last_index = len(log_x) - 1 - is_observed[..., ::-1].argmax(axis=-1)
    has_enough_count = np.count_nonzero(is_observed, axis=-1) >= len(log_x) / 2
    has_enough_range = (
        log_x[last_index] - log_x[first_index] >= min(np.log(3), log_x[-1] - log_x[0]) - 1e-9
    )
    return has_enough_count & has_enough_range


def fit_log_log_slope(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the least-squares slope of log y against log x along the last axis, ignoring NaN in y.

    It is NaN if the observed points are too few or span too narrow a range of x.
    """
    is_observed = ~np.isnan(y)
    count = np.count_nonzero(is_observed, axis=-1, keepdims=True)
    log_x = np.log(x)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.where(is_observed, log_x, 0).sum(axis=-1, keepdims=True) / count
        centred = np.where(is_observed, log_x - mean, 0)
        log_y = np.where(is_observed, np.log(y), 0)
        slope = (centred * log_y).sum(axis=-1) / (centred**2).sum(axis=-1)
    return np.where(np.isfinite(slope) & _has_enough_scales(log_x, is_observed), slope, np.nan)


def fit_scaling_exponents(moments: np.ndarray, orders: np.ndarray = ORDERS) -> np.ndarray:
    """Return H_q for each row and order: the slope of log S_q against log l, divided by q."""
    lags = np.arange(1, moments.shape[-1] + 1)
    return fit_log_log_slope(lags, moments) / orders


def estimate_generalized_exponents(
    rows: np.ndarray, max_lag: int, orders: np.ndarray = ORDERS
) -> np.ndarray:
    """Return the generalized Hurst exponents H_q, of shape (row, order)."""
    return fit_scaling_exponents(compute_absolute_moments(rows, max_lag, orders), orders)
