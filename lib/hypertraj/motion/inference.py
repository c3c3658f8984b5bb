"""Inference from the lag curves: the test for motion, and the Hurst exponent with its interval."""

from typing import NamedTuple

import numpy as np
from scipy import special

from hypertraj.motion.curves import MIN_LAGS, LagCurves
from hypertraj.motion.fbm_model import (
    HURST_GRID,
    CurveFit,
    FbmCurveModel,
    compute_block_variogram,
    fit_curve_model,
)

SIGNIFICANCE_LEVEL = 0.05  # type I error rate over both coordinates (Bonferroni)
# The 97.5% quantile of the standard normal distribution.
_Z_95 = 1.96
# The rest are heuristics that trade power and interval width against type I error and coverage.
# benchmarks/motion_trials.py exercises them.
_TARGET_HURST = 0.4  # the test is most powerful at this H, and adequate at any
_TARGET_HURST_IN_GROWTH = 0.75
_CROSSTALK = 0.02  # the fraction of popularity's motion left in similarity after correction
_EPSILON = 1e-12
_BOOTSTRAP_SAMPLES = 400
# Links respond only approximately linearly to motion. These allow for that, in H and in the curve.
_SYSTEMATIC_ERROR = 0.015
_CURVE_TOLERANCE = 0.15
_SYSTEMATIC_ERROR_SLOPE = 0.1  # per unit of H above 1/2: such nodes leave their mean positions


class MotionTestResult(NamedTuple):
    """A one-sided t-test of whether cross terms grow with the lag. ``score`` is the t statistic."""

    score: float
    p_value: float
    moves: bool
    resolution: float  # the minimum excess at the longest lag that is detected with 90% power


class MotionExponent(NamedTuple):
    """The Hurst exponent of the motion, its 95% interval, and the fit that gave it."""

    h: float
    h_low: float
    h_high: float
    lags: slice
    is_good_fit: bool  # False if the model fits no range of lags, so that H is only a mean slope
    curve: np.ndarray
    drift_fraction: float  # of the variance of one step


def _compute_null_variance(curves: LagCurves) -> np.ndarray:
    """Return each node's variance at each lag, if its links are independent."""
    return (curves.cross_terms[1:] ** 2).mean(axis=0)


def _build_contrast(curves: LagCurves) -> tuple[np.ndarray, np.ndarray]:
    """Return generalised least squares lag weights for drift, orthogonal to jitter, and the drift curve."""
    jitter = curves.model.jitter
    drift = curves.model.get_drift(_TARGET_HURST_IN_GROWTH if curves.is_growing else _TARGET_HURST)
    surrogates = curves.cross_terms[1:].reshape(-1, len(curves.lags))
    # Standardise each lag, since in a growing network the scale spans several orders of magnitude.
    scale = np.sqrt((surrogates**2).mean(axis=0)) + _EPSILON
    correlation = (surrogates / scale).T @ (surrogates / scale) / len(surrogates)
    # The ridge term (a heuristic 0.2) stops the weights from amplifying small differences between
    # neighbouring lags.
    precision = np.linalg.inv(correlation + 0.2 * np.eye(len(scale))) / np.outer(scale, scale)
    orthogonal_drift = drift - jitter * (jitter @ precision @ drift) / (jitter @ precision @ jitter)
    return precision @ orthogonal_drift, drift


def _apply_contrast(curves: LagCurves, contrast: np.ndarray) -> np.ndarray:
    """Return the test statistic by (copy, node): the growth of cross terms with lag, net of jitter."""
    statistic = curves.cross_terms @ contrast
    if curves.is_growing:
        # A node's bursts follow its own self terms, which only approximate the mean over nodes.
        bursts = curves.cross_terms[:, :, 0] / np.maximum(curves.self_terms[:, 0], _EPSILON)
        statistic -= bursts * (curves.self_terms @ contrast)
    return statistic


def _compute_jitter_inflation(cross_terms: np.ndarray, self_terms: np.ndarray) -> np.ndarray:
    """Return an upper bound on the factor by which jitter, which surrogates lack, scales their error."""
    return 1 + np.maximum(cross_terms[..., 0], 0) / np.maximum(self_terms[..., 0], _EPSILON)


def _estimate_standard_error(curves: LagCurves, statistic: np.ndarray) -> float:
    """Return the standard error of the mean over nodes, as the larger of two estimates.

    One is from the sample variance over nodes, which guards against a few outlying nodes. The other
    is from the null variance, inflated for jitter and for correlation between nodes.
    """
    surrogate_variance = max((statistic[1:] ** 2).mean(), _EPSILON)
    variance = max(statistic[0].var(ddof=1), surrogate_variance)
    jitter_inflation = _compute_jitter_inflation(
        curves.cross_terms[0].mean(axis=0), curves.self_terms.mean(axis=0)
    )
    null_variance = curves.variance_inflation * min(
        variance, surrogate_variance * jitter_inflation**2
    )
    return np.sqrt(max(variance, null_variance) / len(curves.nodes))


def run_motion_test(curves: LagCurves, leak_source: LagCurves | None = None) -> MotionTestResult:
    """Test the mean over nodes, after subtracting crosstalk from the coordinate ``leak_source``."""
    contrast, drift = _build_contrast(curves)
    statistic = _apply_contrast(curves, contrast)
    node_count = len(curves.nodes)
    error = _estimate_standard_error(curves, statistic)
    leakage = (
        0.0
        if leak_source is None
        else _CROSSTALK * max(_apply_contrast(leak_source, contrast)[0].mean(), 0)
    )
    score = (statistic[0].mean() - leakage) / error
    critical_value = special.stdtrit(node_count - 1, 1 - SIGNIFICANCE_LEVEL / 2)
    min_detectable_amplitude = ((critical_value + special.ndtri(0.9)) * error + leakage) / (
        contrast @ drift
    )
    return MotionTestResult(
        score=score,
        p_value=special.stdtr(node_count - 1, -score),
        moves=bool(score > critical_value),
        resolution=min_detectable_amplitude * drift[-1] / curves.self_terms[:, -1].mean(),
    )


def _bootstrap_nodes(cross_terms: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return bootstrap replicates of the mean curve, resampling nodes with replacement."""
    node_count = len(cross_terms)
    draws = (rng.integers(node_count, size=node_count) for _ in range(_BOOTSTRAP_SAMPLES))
    return (
        np.array([np.bincount(draw, minlength=node_count) @ cross_terms for draw in draws])
        / node_count
    )


def _bootstrap_segments(curves: LagCurves, rng: np.random.Generator) -> np.ndarray:
    """Return wild bootstrap replicates of the mean curve, with Gaussian weights on time segments.

    This captures the error from events that affect many nodes, which resampling nodes does not.
    """
    segment_count = len(curves.by_segment)
    weights = rng.normal(size=(_BOOTSTRAP_SAMPLES, segment_count)) * np.sqrt(
        segment_count / (segment_count - 1)
    )
    return curves.cross_terms[0].mean(axis=0) + weights @ curves.by_segment


def _fit_longest_lag_range(
    model: FbmCurveModel, means: np.ndarray, weight: np.ndarray
) -> tuple[slice, CurveFit, bool]:
    """Fit the longest range of lags that the model describes, and return whether any range fits.

    Row 0 of ``means`` is the data. The node bootstrap follows, and then the segment bootstrap.
    """
    lag_count = len(weight)
    for length in range(lag_count, MIN_LAGS - 1, -1):
        runs = [slice(first, first + length) for first in range(lag_count - length + 1)]
        fits = [fit_curve_model(model.select_lags(run), means[:, run], weight[run]) for run in runs]
        scaled_residuals = []
        for run, fit in zip(runs, fits, strict=True):
            residual = means[:, run] - fit.curve
            error = residual[1:].reshape(2, _BOOTSTRAP_SAMPLES, length).std(axis=1).max(axis=0)
            tolerance = 3 * error + _CURVE_TOLERANCE * fit.curve[0] + _EPSILON
            scaled_residuals.append((np.abs(residual[0]) / tolerance).max())
        best = int(np.argmin(scaled_residuals))
        if scaled_residuals[best] < 1:
            break
    return runs[best], fits[best], scaled_residuals[best] < 1


def _compute_unit_step_variance(curves: LagCurves, hurst: np.ndarray) -> np.ndarray:
    return compute_block_variogram(hurst, np.ones(1, int), curves.window)[:, 0]


def estimate_exponent(curves: LagCurves, rng: np.random.Generator) -> MotionExponent:
    """Fit H to the mean over nodes. The interval covers both bootstraps, plus systematic error."""
    mean = curves.cross_terms[0].mean(axis=0)
    means = np.vstack(
        [mean, _bootstrap_nodes(curves.cross_terms[0], rng), _bootstrap_segments(curves, rng)]
    )
    excess = np.maximum(mean, 0) / np.maximum(curves.self_terms.mean(axis=0), _EPSILON)
    weight = 1 / (_compute_null_variance(curves).mean(axis=0) * (1 + 2 * excess) ** 2 + _EPSILON)

    lags, fit, is_good_fit = _fit_longest_lag_range(curves.model, means, weight)
    h = fit.hurst[0]
    bootstrap_hurst = fit.hurst[1:].reshape(2, _BOOTSTRAP_SAMPLES)
    low = np.quantile(bootstrap_hurst, 0.025, axis=1).min()
    high = np.quantile(bootstrap_hurst, 0.975, axis=1).max()
    systematic_error = _Z_95 * (_SYSTEMATIC_ERROR + _SYSTEMATIC_ERROR_SLOPE * max(h - 0.5, 0))
    step_variance = curves.step_variance.mean()
    drift_variance = fit.amplitude[0] * _compute_unit_step_variance(curves, fit.hurst[:1]).item()
    return MotionExponent(
        h=h,
        h_low=max(h - np.hypot(h - low, systematic_error), 0.0),
        h_high=min(h + np.hypot(high - h, systematic_error), 1.0),
        lags=lags,
        is_good_fit=is_good_fit,
        curve=fit.curve[0],
        drift_fraction=drift_variance / step_variance if step_variance > 0 else 0.0,
    )


def compute_node_p_values(curves: LagCurves) -> np.ndarray:
    """Return p-values of the studentised node statistics, against the pooled surrogates of all nodes."""
    statistic = _apply_contrast(curves, _build_contrast(curves)[0])
    squares = statistic[1:] ** 2
    leave_one_out_std = np.sqrt(np.maximum(squares.sum(axis=0) - squares, 0) / (len(squares) - 1))
    null_ratios = np.sort(
        statistic[1:] / np.where(leave_one_out_std > 0, leave_one_out_std, np.inf), axis=None
    )
    # Floor the scale at the median. A node with one dominant link has surrogates near zero, against
    # which any small bias would be significant.
    surrogate_std = np.sqrt(squares.mean(axis=0))
    node_scale = np.maximum(surrogate_std, np.median(surrogate_std)) * _compute_jitter_inflation(
        curves.cross_terms[0], curves.self_terms
    )
    ratio = statistic[0] / np.where(node_scale > 0, node_scale, np.inf)
    return (1 + len(null_ratios) - null_ratios.searchsorted(ratio)) / (1 + len(null_ratios))


def estimate_node_exponents(curves: LagCurves, selected: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return H, its 95% profile interval and the drift fraction of the ``selected`` nodes.

    Only the lags that are the shortest times a power of two are used.
    """
    multiple = curves.lags // curves.lags[0]
    is_power_of_two = multiple % 3 > 0
    model = curves.model.select_lags(is_power_of_two)
    cross_terms, self_terms, variance = (
        values[selected][:, is_power_of_two]
        for values in (curves.cross_terms[0], curves.self_terms, _compute_null_variance(curves))
    )
    curve = np.maximum(cross_terms, 0)
    for _ in range(3):
        # Iteratively reweighted least squares, since the variance grows with the fitted motion.
        excess = curve / np.maximum(self_terms, 1e-9)
        weight = 1 / np.maximum(variance * (1 + excess) ** 2, 1e-12)
        fit = fit_curve_model(model, cross_terms, weight)
        curve = fit.curve
    in_interval = fit.chi_square <= fit.chi_square.min(axis=1, keepdims=True) + _Z_95**2
    low = HURST_GRID[in_interval.argmax(axis=1)]
    high = HURST_GRID[::-1][in_interval[:, ::-1].argmax(axis=1)]
    unit_step_variance = _compute_unit_step_variance(curves, fit.hurst)
    return (
        fit.hurst,
        low,
        high,
        fit.amplitude * unit_step_variance / np.maximum(curves.step_variance[selected], 1e-9),
    )
