"""``forecast``: the predictive distribution of each path's future points."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from hypertraj._utils.checks import check_integer, check_result_size
from hypertraj.coordinates import wrap_angle
from hypertraj.series.forecasting import baselines
from hypertraj.series.forecasting.baselines import PaperSettings
from hypertraj.series.forecasting.posterior import MAX_FORECAST_SPAN, forecast_model_average
from hypertraj.series.forecasting.predictive import Forecast, Prediction
from hypertraj.series.paths import Paths, PathsLike
from hypertraj.series.rows import count_points
from hypertraj.series.unwrapping import unwrap_around_centre

Method = Literal["fbm", "paper", "last", "mean", "ewma-0.01", "ewma-0.1"]

METHODS: tuple[Method, ...] = get_args(Method)
# Heuristic: with fewer points, the scale and the model weights are poorly determined.
MIN_POINTS_TO_FORECAST = 12
# Smoothing factor of the centre around which angles are unwrapped. Heuristic: a smaller value
# resists outliers but follows rotation more slowly. Exercised by
# tests/series/forecasting/test_forecast.py.
_CENTRE_ALPHA = 0.02


class PathDomain(NamedTuple):
    """The range of values that the paths can take."""

    period: float | None
    positive: bool
    non_negative: bool  # true for r; used only by method="paper"


def infer_domain(batch: Paths, positive: bool | None) -> PathDomain:
    # Read the sign from ``encoding``, which survives selection but not arithmetic. The name and
    # attrs would also survive np.log.
    sign = None if batch.data_array is None else batch.data_array.encoding.get("sign")
    if positive is None:
        positive = sign == "positive"
    if positive and (batch.period or (batch.rows <= 0).any()):
        raise ValueError(
            "positive=True requires paths above 0 that are not angles, got "
            + (f"period={batch.period:g}" if batch.period else f"minimum {np.nanmin(batch.rows):g}")
        )
    return PathDomain(batch.period, positive, non_negative=positive or sign == "non-negative")


def check_method(method: Method) -> None:
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, got {method!r}")


def _forecast_angles(rows: np.ndarray, horizon: int, period: float) -> Prediction:
    """Forecast angles, unwrapped sequentially or around a moving centre, by marginal likelihood."""
    centre = baselines.compute_smoothed_level(rows, _CENTRE_ALPHA, period)
    centred = unwrap_around_centre(rows, centre, period)
    offsets = centred - rows
    ambiguous_rows = np.flatnonzero(
        np.nanmax(offsets, axis=1) - np.nanmin(offsets, axis=1) > period / 2
    )
    prediction, log_evidence = forecast_model_average(rows, horizon)
    centred_prediction, centred_log_evidence = forecast_model_average(
        centred[ambiguous_rows], horizon
    )
    prefers_centred = centred_log_evidence > log_evidence[ambiguous_rows]
    for values, centred_values in zip(prediction, centred_prediction, strict=True):
        values[ambiguous_rows[prefers_centred]] = centred_values[prefers_centred]
    return prediction


def _dispatch_forecast(
    rows: np.ndarray,
    horizon: int,
    method: Method,
    domain: PathDomain,
    paper_settings: PaperSettings,
) -> Prediction:
    if method == "paper":
        return baselines.forecast_paper_model(rows, horizon, domain.non_negative, paper_settings)
    if method != "fbm":
        alpha = baselines.ALPHA_BY_METHOD[method]
        return baselines.forecast_constant_level(rows, horizon, alpha, domain.period)
    if domain.period:
        return _forecast_angles(rows, horizon, domain.period)
    prediction, _ = forecast_model_average(rows, horizon)
    return prediction


def forecast_rows(
    rows: np.ndarray,
    horizon: int,
    method: Method,
    domain: PathDomain,
    paper_settings: PaperSettings,
) -> Prediction:
    """Forecast each row. A row with fewer than ``MIN_POINTS_TO_FORECAST`` points gets NaN."""
    check_result_size("the paths by the points", len(rows), horizon)
    if method == "fbm":
        rows = rows[:, -MAX_FORECAST_SPAN:]
    mean, std = np.full((2, len(rows), horizon), np.nan)
    hurst = np.full(len(rows), np.nan)
    is_usable = count_points(rows) >= MIN_POINTS_TO_FORECAST
    if is_usable.any():
        rows = rows[is_usable]
        mean[is_usable], std[is_usable], hurst[is_usable] = _dispatch_forecast(
            rows, horizon, method, domain, paper_settings
        )
        if domain.positive:
            min_observed = np.nanmin(rows, axis=1, keepdims=True)
            mean[is_usable] = np.maximum(mean[is_usable], min_observed / 2)
    if domain.period:
        mean = wrap_angle(mean, domain.period)
    return Prediction(mean, std, hurst)


def forecast(
    paths: PathsLike,
    horizon: int,
    method: Method = "fbm",
    *,
    period: float | None = None,
    positive: bool | None = None,
    alpha: float = 0.01,
    max_lag: int = 10,
) -> Forecast:
    """Forecast each path, conditional on its observed points.

    The default method models a path as fBm, plus a drift, plus measurement noise that may be
    autocorrelated. It uses Bayesian model averaging: the conditional forecasts of a fixed family of
    such models are weighted by posterior probability. Their scale is estimated mostly from the last
    50 or so points. A Kalman filter does this in time linear in the path's length, of which the
    last 10,000 points are used.

    Parameters
    ----------
    paths : array_like, Series, DataFrame or DataArray
        Positions, as for :func:`hypertraj.hurst`.
    horizon : int
        How many steps to forecast past the last time, up to 10,000.
    method : {"fbm", "paper", "last", "mean", "ewma-0.01", "ewma-0.1"}
        For comparison: P1's forecast, and the last value, the mean and two moving averages, whose
        standard deviation comes from their own past errors.
    period : float, optional
        Forecast on a circle of this length. ``theta`` from :func:`hypertraj.track` is known to
        need it.
    positive : bool, optional
        Keep the forecast above 0: the distribution is log-normal, and its mean at least half the
        minimum observed value. This is the default for ``kappa`` from :func:`hypertraj.track` and
        for selections of it, but not for anything computed from it.
    alpha, max_lag : float, int
        For ``method="paper"`` alone: the weight of the latest step in its trend, and the largest
        lag in its estimate of H.

    Returns
    -------
    Forecast
        With ``mean`` and ``std`` of shape ``(..., horizon)``. NaN for a path of under 12 points.

    References
    ----------
    P1, App. I, for ``method="paper"``.

    Examples
    --------
    >>> noisy_line = np.arange(500) + np.random.default_rng(0).normal(size=500)
    >>> prediction = ht.forecast(noisy_line, 3)
    >>> prediction.mean.round(), prediction.std.round()
    (array([500., 501., 502.]), array([1., 1., 1.]))
    """
    check_integer("horizon", horizon, 1, MAX_FORECAST_SPAN)
    check_integer("max_lag", max_lag, 2)
    check_method(method)
    batch = Paths.from_unsmoothed_input(paths, period)
    batch.check_time_is_last(MIN_POINTS_TO_FORECAST)
    domain = infer_domain(batch, positive)
    prediction = forecast_rows(
        batch.to_regular_grid(), horizon, method, domain, PaperSettings(alpha, max_lag)
    )
    leads = np.arange(1, horizon + 1)
    return Forecast(
        mean=batch.wrap_per_path(prediction.mean, lead=leads),
        std=batch.wrap_per_path(prediction.std, lead=leads),
        hurst=batch.wrap_per_path(prediction.hurst),
        period=domain.period,
        positive=domain.positive,
    )
