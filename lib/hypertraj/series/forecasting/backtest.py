"""``backtest``: rolling-origin evaluation of forecasts against the observed future."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hypertraj._utils.checks import check_integer
from hypertraj.series.forecasting.baselines import PaperSettings
from hypertraj.series.forecasting.forecast import (
    METHODS,
    Method,
    check_method,
    forecast_rows,
    infer_domain,
)
from hypertraj.series.forecasting.posterior import MAX_FORECAST_SPAN
from hypertraj.series.forecasting.predictive import Forecast
from hypertraj.series.paths import Paths, PathsLike
from hypertraj.series.rows import count_points

# Minimum number of points before an origin. Heuristic: it trades poorly fitted forecasts against
# fewer scored paths.
_MIN_HISTORY = 30


def _compute_scorable_mask(rows: np.ndarray, horizon: int) -> np.ndarray:
    """Return a mask over (path, origin) of the forecasts that can be scored.

    An origin is the number of time steps before the forecast, at most the row length minus
    ``horizon``. The path must be observed just before it, have ``_MIN_HISTORY`` points by then, and
    be observed again within ``horizon``.
    """
    last_origin = rows.shape[1] - horizon
    if last_origin < _MIN_HISTORY:
        raise ValueError(
            f"paths must span at least {_MIN_HISTORY} time steps plus horizon={horizon}, "
            f"got {rows.shape[1]}"
        )
    is_observed = np.pad(~np.isnan(rows), ((0, 0), (1, 0)))
    cumulative_count = is_observed.cumsum(axis=1, dtype=np.int32)
    count_at_origin = cumulative_count[:, : last_origin + 1]
    is_present = is_observed[:, : last_origin + 1]
    has_future_point = cumulative_count[:, horizon:] > count_at_origin
    history_count = count_at_origin.copy()
    # Forecasts ignore older points.
    history_count[:, MAX_FORECAST_SPAN:] -= count_at_origin[:, :-MAX_FORECAST_SPAN]
    return is_present & has_future_point & (history_count >= _MIN_HISTORY)


def _choose_origins(
    candidates: np.ndarray, n_times: int, horizon: int, origin_count: int
) -> list[int]:
    """Return the ``candidates`` nearest to evenly spaced origins in the second half of ``n_times``."""
    if len(candidates) == 0:
        raise ValueError(
            f"no path has {_MIN_HISTORY} points before an origin and one within "
            f"horizon={horizon} steps after it"
        )
    last_origin = n_times - horizon
    first_origin = min(max(n_times // 2, _MIN_HISTORY), last_origin)
    ideal_origins = np.linspace(last_origin, first_origin, min(origin_count, n_times)).round()
    midpoints = (candidates[1:] + candidates[:-1]) / 2
    return np.unique(candidates[midpoints.searchsorted(ideal_origins)]).tolist()


def _score_forecast(prediction: Forecast, future: np.ndarray) -> dict[str, float]:
    return {
        "crps": np.nanmean(prediction.crps(future)),
        "rmse": np.sqrt(np.nanmean(prediction.error(future) ** 2)),
        "coverage": np.nanmean(prediction.covers(future)),
        "points": count_points(future).sum(),
    }


def backtest(
    paths: PathsLike,
    horizon: int,
    *,
    origins: int = 5,
    methods: Sequence[Method] = METHODS,
    period: float | None = None,
    positive: bool | None = None,
    alpha: float = 0.01,
    max_lag: int = 10,
) -> pd.DataFrame:
    """Score forecasts made from origins spread evenly over the second half of the time.

    Each forecast uses only the points before its origin. All methods are scored on the same
    points: those within ``horizon`` of the origin, of each path that is present just before it and
    has 30 points by then. An origin with no such point, as in a long gap, is replaced by the
    nearest that has one.

    Test windows overlap if their origins are less than ``horizon`` apart. Their scores then
    share outcomes, and a standard error over origins is too small. For n times, a horizon of at
    most ``n // (2 * origins)`` avoids that.

    Parameters
    ----------
    paths, horizon, period, positive, alpha, max_lag : array_like, int, float, bool, float, int
        As for :func:`hypertraj.forecast`.
    origins : int
        The maximum number of origins. If it is 1, the origin is ``horizon`` before the end.
    methods : sequence of str
        Of :func:`hypertraj.forecast`. The default is all.

    Returns
    -------
    pandas.DataFrame
        A row for each ``method`` and ``origin`` (the number of past time steps): the mean
        ``crps``, the ``rmse``, the ``coverage`` of the 95% interval, and the ``points`` scored.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(100, 200))
    >>> scores = ht.backtest(noise, 20, methods=["fbm", "last"])
    >>> scores.rmse.groupby("method").mean().round(1).to_dict()
    {'fbm': 1.0, 'last': 1.4}
    """
    check_integer("horizon", horizon, 1, MAX_FORECAST_SPAN)
    check_integer("origins", origins, 1)
    check_integer("max_lag", max_lag, 2)
    if len(methods) == 0:
        raise ValueError(f"methods must name at least one method, got {methods!r}")
    for method in methods:
        check_method(method)
    batch = Paths.from_unsmoothed_input(paths, period)
    batch.check_time_is_last(_MIN_HISTORY)
    domain = infer_domain(batch, positive)
    rows = batch.to_regular_grid()
    is_scorable = _compute_scorable_mask(rows, horizon)
    candidates = np.flatnonzero(is_scorable.any(axis=0))
    paper_settings = PaperSettings(alpha, max_lag)
    scores = {}
    for origin in _choose_origins(candidates, rows.shape[1], horizon, origins):
        is_scored = is_scorable[:, origin]
        past = rows[is_scored, :origin]
        future = rows[is_scored, origin : origin + horizon]
        for method in methods:
            mean, std, hurst = forecast_rows(past, horizon, method, domain, paper_settings)
            prediction = Forecast(mean, std, hurst, domain.period, domain.positive)
            scores[method, origin] = _score_forecast(prediction, future)
    index = pd.MultiIndex.from_tuples(scores, names=["method", "origin"])
    return pd.DataFrame(list(scores.values()), index).loc[list(methods)]


def pool_origins(scores: pd.DataFrame) -> pd.DataFrame:
    """Reduce a backtest to one row per method, over all the points that it scored.

    Parameters
    ----------
    scores : pandas.DataFrame
        The result of :func:`hypertraj.backtest`.

    Returns
    -------
    pandas.DataFrame
        With the same columns. Each origin is weighted by its number of points.

    Examples
    --------
    >>> scores = ht.backtest(ht.fbm(100, 0.3, size=10), 4, methods=["last", "mean"])
    >>> ht.series.pool_origins(scores).points.to_dict()
    {'last': 200, 'mean': 200}
    """
    means = scores.assign(rmse=scores["rmse"] ** 2)
    totals = means.mul(scores["points"], axis=0).groupby("method", sort=False).sum()
    points = scores["points"].groupby("method", sort=False).sum()
    pooled = totals.div(points, axis=0)
    return pooled.assign(rmse=np.sqrt(pooled["rmse"]), points=points)
