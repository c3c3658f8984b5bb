"""Baseline forecasts: the model of P1's App. I, and model-free constant-level forecasts."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from hypertraj.coordinates import shorter_way
from hypertraj.series.estimators.hurst import HURST_CLIP_MARGIN
from hypertraj.series.estimators.moments import estimate_generalized_exponents
from hypertraj.series.fbm.riemann_liouville import RiemannLiouville
from hypertraj.series.forecasting.predictive import Prediction, compute_folded_normal_mean
from hypertraj.series.rows import average_observed, compact_rows, compute_ewma

# Each method's smoothing factor, the weight of the latest point. 0 means an unweighted mean.
ALPHA_BY_METHOD = {"last": 1.0, "mean": 0.0, "ewma-0.01": 0.01, "ewma-0.1": 0.1}
# Number of geometrically spaced leads at which past errors are measured; the rest are interpolated.
# Heuristic: each costs one pass over the paths. benchmarks/forecasts.py scores these baselines.
_MEASURED_LEAD_COUNT = 24


class PaperSettings(NamedTuple):
    """The parameters that P1 sets separately for each network."""

    alpha: float = 0.01
    max_lag: int = 10


def compute_smoothed_level(rows: np.ndarray, alpha: float, period: float | None) -> np.ndarray:
    """Return the EWMA at each time: circular if ``period`` is set, cumulative if ``alpha`` is 0."""
    if period and alpha < 1:
        angles = rows * (2 * np.pi / period)
        sine = compute_smoothed_level(np.sin(angles), alpha, None)
        cosine = compute_smoothed_level(np.cos(angles), alpha, None)
        return np.arctan2(sine, cosine) * (period / (2 * np.pi))
    if alpha > 0:
        return compute_ewma(rows, alpha)
    count = np.cumsum(~np.isnan(rows), axis=1)
    return np.nancumsum(rows, axis=1) / np.where(count > 0, count, np.nan)


def forecast_constant_level(
    rows: np.ndarray, horizon: int, alpha: float, period: float | None
) -> Prediction:
    """Forecast the last smoothed level at every lead.

    The standard deviation at a lead is the maximum in-sample RMS error over leads up to it.
    """
    level = compute_smoothed_level(rows, alpha, period)
    max_lead = min(horizon, rows.shape[1] // 2)
    leads = np.unique(np.geomspace(1, max_lead, _MEASURED_LEAD_COUNT).round().astype(int))
    mean_squared_errors = np.empty((len(rows), len(leads)))
    for column, lead in enumerate(leads):
        errors = rows[:, lead:] - level[:, :-lead]
        if period:
            errors = shorter_way(errors, period)
        mean_squared_errors[:, column] = average_observed(errors**2)
    mean_squared_errors[np.isnan(mean_squared_errors)] = 0
    rms_errors = np.sqrt(np.maximum.accumulate(mean_squared_errors, axis=1))
    return Prediction(
        mean=level[:, -1:].repeat(horizon, axis=1),
        std=np.array([np.interp(np.arange(1, horizon + 1), leads, row) for row in rms_errors]),
        hurst=np.full(len(rows), np.nan),
    )


def _compute_rectified_normal_moments(
    mean: np.ndarray, std: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and standard deviation of max(X, 0), for a normal X."""
    z = mean.clip(-30 * std, 30 * std) / np.maximum(std, 1e-300)
    unit_mean = (z + compute_folded_normal_mean(z, 1.0)) / 2
    unit_variance = (z * unit_mean + ndtr(z) - unit_mean**2).clip(0)
    return (mean + compute_folded_normal_mean(mean, std)) / 2, std * np.sqrt(unit_variance)


def forecast_paper_model(
    rows: np.ndarray, horizon: int, floor_at_zero: bool, settings: PaperSettings
) -> Prediction:
    """Return App. I's forecast, in the limit of many simulated paths.

    As in the paper's scripts, the model runs from the path's first point and is not conditioned on
    the others, gaps are removed, and each H_q is at least 1e-6.
    """
    hurst_by_order = estimate_generalized_exponents(compact_rows(rows), settings.max_lag).clip(1e-6)
    hurst = hurst_by_order.mean(axis=1).clip(max=1 - HURST_CLIP_MARGIN)
    mean, std = np.zeros((2, len(rows), horizon))
    # Use H = 0.5 for a path without an exponent: it is constant, or too short to estimate one.
    for i, exponent in enumerate(np.nan_to_num(hurst, nan=0.5)):
        fitted = RiemannLiouville.fit(rows[i], alpha=settings.alpha, hurst=exponent)
        model = fitted.extended(horizon)
        mean[i] = model.mean()[-horizon:]
        std[i] = model.std()[-horizon:]
    if floor_at_zero:
        mean, std = _compute_rectified_normal_moments(mean, std)
    return Prediction(mean, std, hurst)
