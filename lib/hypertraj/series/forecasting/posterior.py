"""Forecasts by Bayesian model averaging over a fixed family of models.

Each model is fBm plus a drift, with no observation noise, white noise or AR(1) noise.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from hypertraj.series.fbm.kalman import (
    FORGETTING_FACTOR,
    KalmanResult,
    MarkovModels,
    build_markov_fbm,
    compute_process_noise_variance,
    run_kalman_filter,
)
from hypertraj.series.forecasting.predictive import Prediction
from hypertraj.series.rows import count_points, iter_batch_slices

# Decay rates of the Markov approximation, and the maximum history and horizon. The variogram is
# accurate to 2.5% up to that span, and to 0.5% up to 3,000 steps (tests/series/fbm/test_kalman.py).
DECAY_RATES = 4.0 ** np.arange(1, -8, -1)
MAX_FORECAST_SPAN = 10_000

# The priors here and in ``_list_model_groups``, and ``_RECENT_SCALE_WEIGHT``, are heuristics chosen
# with the two bundled networks in view (book/benchmarks.md). benchmarks/forecasts.py scores them.
DRIFT_VARIANCES = np.array([0, 10, 1e3, 1e8])
# Prior probability of each drift variance, which is relative to the drift estimator's variance.
DRIFT_WEIGHTS = np.array([0.94, 0.03, 0.02, 0.01])
# Weight of the recent innovations in the scale estimate; the rest is from the full path.
_RECENT_SCALE_WEIGHT = 0.75

# Number of posterior samples per forecast. Heuristic: sampling error against run time.
_SAMPLE_COUNT = 32


class _ModelParameters(NamedTuple):
    hurst: float
    noise: float = 0  # variance added to an increment, relative to that of the fBm
    noise_state: int | None = None  # index of the AR(1) state of the noise; None for white noise


class ModelFamily(NamedTuple):
    hurst: np.ndarray
    models: MarkovModels
    log_prior: np.ndarray


def _list_model_groups() -> list[tuple[float, list[_ModelParameters]]]:
    """Return (prior probability, models) for each group. Its models are equally probable."""
    noiseless = np.r_[
        0.003, 0.01, 0.02, 0.04, 0.07, np.arange(2, 12) / 20, 0.62, 0.7, 0.8, 0.9, 0.97
    ]
    white_noise = product((0.1, 0.2, 0.3, 0.4, 0.5, 0.7), (0.3, 1, 3, 10, 30, 100, 1000))
    ar1_noise = product((0.1, 0.3, 0.5), (1, 4, 16, 100), (2, 3, 4, 5))
    return [
        (0.5, [_ModelParameters(hurst) for hurst in noiseless]),
        (0.1, [_ModelParameters(0.5)]),  # additional prior mass on the random walk
        (0.2, [_ModelParameters(hurst, noise) for hurst, noise in white_noise]),
        (0.2, [_ModelParameters(hurst, noise, state) for hurst, noise, state in ar1_noise]),
    ]


@cache
def build_model_family() -> ModelFamily:
    parameter_sets: list[_ModelParameters] = []
    prior: list[float] = []
    for weight, group in _list_model_groups():
        parameter_sets += group
        prior += [weight / len(group)] * len(group)
    hurst = np.array([parameters.hurst for parameters in parameter_sets])
    models = build_markov_fbm(hurst, DECAY_RATES)
    for column, parameters in enumerate(parameter_sets):
        if parameters.noise_state is None:
            models.noise_variance[column] += parameters.noise
        else:
            decay = np.exp(-models.rates[parameters.noise_state])
            models.state_variances[parameters.noise_state, column] += parameters.noise / (
                2 - 2 * decay
            )
    return ModelFamily(hurst, models, np.log(prior))


class _ModelPosterior(NamedTuple):
    """The posterior of each model, with fields over (row, drift prior, model)."""

    log_weight: np.ndarray
    drift: np.ndarray
    drift_variance: np.ndarray
    scale: np.ndarray


def _compute_posterior(filtered: KalmanResult, n_steps: np.ndarray) -> _ModelPosterior:
    """Integrate out the drift and the scale."""
    _, models, log_prior = build_model_family()
    steps = n_steps[:, None, None]
    # The floor avoids log(0) for a constant path.
    path_quadratic = np.maximum(filtered.path_quadratic[:, None], 1e-200)
    cross_term = filtered.cross_term[:, None]
    ramp_quadratic = filtered.ramp_quadratic[:, None]

    prior_variance = models.drift_variance + DRIFT_VARIANCES[:, None] / ramp_quadratic
    drift_variance = prior_variance / (1 + prior_variance * ramp_quadratic)
    residual_quadratic = path_quadratic - cross_term**2 * drift_variance
    log_det = filtered.log_det[:, None] + np.log1p(prior_variance * ramp_quadratic)
    log_likelihood = -(steps * np.log(residual_quadratic) + log_det) / 2

    recent_mean = (
        filtered.discounted_quadratic[:, None]
        * (1 - FORGETTING_FACTOR)
        / (1 - FORGETTING_FACTOR**steps)
    )
    recent_variance_ratio = recent_mean / (path_quadratic / steps)
    return _ModelPosterior(
        log_weight=log_prior + np.log(DRIFT_WEIGHTS)[:, None] + log_likelihood,
        drift=cross_term * drift_variance,
        drift_variance=drift_variance,
        scale=residual_quadratic
        / (steps - 2)
        * (_RECENT_SCALE_WEIGHT * recent_variance_ratio + 1 - _RECENT_SCALE_WEIGHT),
    )


def _sample_models(log_weight: np.ndarray, log_evidence: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return (drift prior, model) indices by systematic sampling at fixed posterior quantiles."""
    weight = np.exp(log_weight.reshape(len(log_evidence), -1) - log_evidence[:, None])
    quantiles = (np.arange(_SAMPLE_COUNT) + 0.5) / _SAMPLE_COUNT
    flat_indices = [cdf.searchsorted(quantiles) for cdf in weight.cumsum(axis=1)]
    return np.unravel_index(np.array(flat_indices), log_weight.shape[1:])


def _forecast_mixture(
    rows: np.ndarray, length: np.ndarray, lead: np.ndarray
) -> tuple[Prediction, np.ndarray]:
    """Return the mixture forecast at ``lead`` steps past each row's end, and the log evidence.

    ``rows`` and ``length`` must meet the conditions of :func:`run_kalman_filter`.
    """
    hurst, models, _ = build_model_family()
    filtered = run_kalman_filter(rows, length, models)
    posterior = _compute_posterior(filtered, count_points(rows) - 1)
    log_evidence = logsumexp(posterior.log_weight, axis=(1, 2))
    drift_prior, model = _sample_models(posterior.log_weight, log_evidence)
    row = np.arange(len(rows))[:, None]
    sample_index = (row, drift_prior, model, None)

    # Over (row, draw, lead).
    decay = np.exp(-models.rates[:, None] * lead[:, None])
    time = length[:, None] - 1 + lead
    drift_sensitivity = time[:, None] - filtered.ramp_state[row, :, model] @ decay
    mean = filtered.state[row, :, model] @ decay + posterior.drift[sample_index] * drift_sensitivity
    half_decayed = filtered.covariance[row, :, :, model] @ decay[:, None]
    variance = (
        np.einsum("rmil,ril->rml", half_decayed, decay)
        + compute_process_noise_variance(models, model, lead)
        + models.noise_variance[model, None]
        + posterior.drift_variance[sample_index] * drift_sensitivity**2
    )
    within_model_variance = (posterior.scale[sample_index] * variance).mean(axis=1)
    std = np.sqrt(within_model_variance + mean.var(axis=1))
    return Prediction(mean.mean(axis=1), std, hurst[model].mean(axis=1)), log_evidence


def _group_by_gap_offsets(
    is_observed: np.ndarray, first_index: np.ndarray, length: np.ndarray
) -> Iterator[np.ndarray]:
    """Group row indices by the offsets of their gaps from ``first_index``, longest row first."""
    groups = defaultdict(list)
    for row in np.argsort(-length, kind="stable"):
        gaps = np.flatnonzero(~is_observed[row, first_index[row] : first_index[row] + length[row]])
        groups[gaps.tobytes()].append(row)
    return map(np.array, groups.values())


def _left_align_rows(rows: np.ndarray, first_index: np.ndarray, length: int) -> np.ndarray:
    """Return ``length`` values of each row, starting at its ``first_index``."""
    padded = np.pad(rows, ((0, 0), (0, length)), constant_values=np.nan)
    return np.take_along_axis(padded, first_index[:, None] + np.arange(length), axis=1)


def forecast_model_average(rows: np.ndarray, horizon: int) -> tuple[Prediction, np.ndarray]:
    """Forecast rows of at least four points. Also return each row's log marginal likelihood."""
    is_observed = ~np.isnan(rows)
    first_index = is_observed.argmax(axis=1)
    trailing_gap = is_observed[:, ::-1].argmax(axis=1)
    length = rows.shape[1] - first_index - trailing_gap
    mean, std = np.empty((2, len(rows), horizon))
    hurst, log_evidence = np.empty((2, len(rows)))
    for group in _group_by_gap_offsets(is_observed, first_index, length):
        for batch in iter_batch_slices(len(group), max(horizon, 256), max_elements=2**14):
            row_indices = group[batch]
            shifted = _left_align_rows(
                rows[row_indices], first_index[row_indices], length[row_indices[0]]
            )
            start = shifted[:, :1]
            displacements = shifted - start
            max_displacement = np.nanmax(np.abs(displacements), axis=1, keepdims=True)
            divisor = np.where(max_displacement > 0, max_displacement, 1)
            lead = trailing_gap[row_indices, None] + np.arange(1, horizon + 1)
            scaled, scaled_log_evidence = _forecast_mixture(
                displacements / divisor, length[row_indices], lead
            )
            mean[row_indices] = start + max_displacement * scaled.mean
            std[row_indices] = max_displacement * scaled.std
            hurst[row_indices] = np.where(max_displacement[:, 0] > 0, scaled.hurst, np.nan)
            log_evidence[row_indices] = scaled_log_evidence - (
                count_points(displacements) - 1
            ) * np.log(divisor[:, 0])
    return Prediction(mean, std, hurst), log_evidence
