"""A Markov approximation of fBm, and a Kalman filter that conditions it on a path in linear time.

With p = 2H, t**p is the integral over λ of (1 - exp(-λt)) λ**(-1 - p) p / Γ(1 - p). On a geometric
grid of λ, each term is the variogram of an AR(1) process. The terms slower than the grid sum to a
random walk and a random drift, and those faster to white noise. For H > 1/2 the AR(1) weights are
negative. The filter remains valid, because the total covariance stays positive definite.

The filter processes many paths with the same gap pattern, under many models, in one pass. The drift
is not part of the state. Instead the filter is also applied to the ramp x(t) = t, which gives the
effect of any drift by linearity.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from hypertraj.compiled import cached

# Discount per point in ``KalmanResult.discounted_quadratic``: an effective window of 50 points.
# Heuristic: it trades tracking of changing volatility against the variance of the forecast's scale.
# benchmarks/forecasts.py measures the resulting coverage.
FORGETTING_FACTOR = 0.98

# In these kernels the innermost loop runs over models, so that it vectorises.
_kernel = cached(fastmath={"contract"})


class MarkovModels(NamedTuple):
    """Sums of a random walk, AR(1) states, white noise and a drift, with models on the last axis."""

    rates: np.ndarray  # decay rate of each state; the first is the random walk, with rate 0
    state_variances: np.ndarray  # of the random walk's increment, then of each AR(1) state
    noise_variance: np.ndarray  # of the white observation noise
    drift_variance: np.ndarray


def build_markov_fbm(hurst: ArrayLike, rates: np.ndarray) -> MarkovModels:
    """Approximate unit fBm for each H by AR(1) states with geometrically decreasing ``rates``."""
    p = 2 * np.asarray(hurst, float)
    max_rate = rates[0]
    min_rate = rates[-1]
    ratio = rates[0] / rates[1]
    log_spacing = np.log(ratio)
    weight = log_spacing * p * special.rgamma(1 - p) / 2
    walk_variance = (
        p * min_rate ** (1 - p) * special.rgamma(2 - p) / special.exprel(log_spacing * (1 - p))
    )
    return MarkovModels(
        rates=np.append(0, rates),
        state_variances=np.vstack([walk_variance, weight * rates[:, None] ** -p]),
        noise_variance=weight * max_rate**-p / (ratio**p - 1),
        drift_variance=np.maximum(-weight * min_rate ** (2 - p) / (ratio ** (2 - p) - 1), 0),
    )


def compute_process_noise_variance(
    models: MarkovModels, model_indices: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """Return the process noise variance accumulated in ``steps``, over (path, model, step count)."""
    growth = -np.expm1(-2 * models.rates[:, None] * steps[:, None, :])
    growth[:, 0, :] = steps
    return models.state_variances.T[model_indices] @ growth


class KalmanResult(NamedTuple):
    """Filter output at the last point of each path x, over (path, ..., model).

    W is the inverse covariance of x, and t is the ramp.
    """

    state: np.ndarray
    ramp_state: np.ndarray
    covariance: np.ndarray  # of the state
    path_quadratic: np.ndarray  # x'Wx
    cross_term: np.ndarray  # t'Wx
    ramp_quadratic: np.ndarray  # t'Wt
    log_det: np.ndarray  # of the path's covariance
    discounted_quadratic: np.ndarray  # x'Wx, with the terms of earlier times discounted


@_kernel
def _update_covariance(
    covariance: np.ndarray,
    decay: np.ndarray,
    process_noise: np.ndarray,
    noise_variance: np.ndarray,
    is_observed: bool,
    gain: np.ndarray,
    precision: np.ndarray,
) -> None:
    """Predict and update ``covariance`` in place, and fill ``gain`` and ``precision``.

    ``precision`` is the inverse innovation variance, or 0 in a gap. The Kalman gain is
    ``gain * precision``.
    """
    n_states, n_models = process_noise.shape
    variance = noise_variance.copy()
    for i in range(n_states):
        for m in range(n_models):
            gain[i, m] = process_noise[i, m]
        for j in range(n_states):
            decay_product = decay[i] * decay[j]
            for m in range(n_models):
                covariance[i, j, m] *= decay_product
                gain[i, m] += covariance[i, j, m]
        for m in range(n_models):
            covariance[i, i, m] += process_noise[i, m]
            variance[m] += gain[i, m]
    for m in range(n_models):
        precision[m] = 1 / variance[m] if is_observed else 0.0
    if not is_observed:
        return
    for i in range(n_states):
        for j in range(n_states):
            for m in range(n_models):
                covariance[i, j, m] -= gain[i, m] * gain[j, m] * precision[m]


@_kernel
def _update_state(
    state: np.ndarray,
    decay: np.ndarray,
    value: float,
    gain: np.ndarray,
    precision: np.ndarray,
    innovation: np.ndarray,
) -> None:
    """Predict ``state`` and update it with the observation ``value``, and fill ``innovation``."""
    for m in range(len(innovation)):
        innovation[m] = value
    for i, state_decay in enumerate(decay):
        for m in range(len(innovation)):
            innovation[m] -= state_decay * state[i, m]
    for i, state_decay in enumerate(decay):
        for m in range(len(innovation)):
            state[i, m] = state_decay * state[i, m] + gain[i, m] * precision[m] * innovation[m]


@_kernel
def _copy_array(source: np.ndarray, target: np.ndarray) -> None:
    """Equivalent to ``target[:] = source``, which takes numba seconds to compile."""
    for k in range(source.size):
        target.flat[k] = source.flat[k]


@_kernel
def _filter_rows(
    rows: np.ndarray,
    lengths: np.ndarray,
    decay: np.ndarray,
    process_noise: np.ndarray,
    noise_variance: np.ndarray,
    covariance: np.ndarray,
    result: KalmanResult,
) -> None:
    n_models = len(noise_variance)
    gain = np.zeros(process_noise.shape)
    precision = np.zeros(n_models)
    innovation = np.zeros(n_models)
    # These depend only on the gap pattern, so they are computed once for all rows.
    ramp_state = np.zeros(process_noise.shape)
    ramp_innovation = np.zeros(n_models)
    ramp_quadratic = np.zeros(n_models)
    log_det = np.zeros(n_models)
    for t in range(1, lengths[0]):
        is_observed = not np.isnan(rows[0, t])
        _update_covariance(
            covariance, decay, process_noise, noise_variance, is_observed, gain, precision
        )
        _update_state(ramp_state, decay, float(t), gain, precision, ramp_innovation)
        if is_observed:
            for m in range(n_models):
                ramp_quadratic[m] += ramp_innovation[m] ** 2 * precision[m]
                log_det[m] -= np.log(precision[m])
        for row in range(len(rows)):
            if t >= lengths[row]:
                break
            value = rows[row, t] if is_observed else 0.0
            _update_state(result.state[row], decay, value, gain, precision, innovation)
            if is_observed:
                for m in range(n_models):
                    quadratic_term = innovation[m] ** 2 * precision[m]
                    result.path_quadratic[row, m] += quadratic_term
                    result.cross_term[row, m] += innovation[m] * ramp_innovation[m] * precision[m]
                    result.discounted_quadratic[row, m] = (
                        FORGETTING_FACTOR * result.discounted_quadratic[row, m] + quadratic_term
                    )
            if t == lengths[row] - 1:
                _copy_array(ramp_quadratic, result.ramp_quadratic[row])
                _copy_array(log_det, result.log_det[row])
                _copy_array(ramp_state, result.ramp_state[row])
                _copy_array(covariance, result.covariance[row])


def run_kalman_filter(rows: np.ndarray, lengths: np.ndarray, models: MarkovModels) -> KalmanResult:
    """Filter ``rows`` under each of ``models``.

    Each row must start at 0, and have the first row's gap pattern up to its own length. ``lengths``
    must be in descending order.
    """
    n_states, n_models = models.state_variances.shape
    decay = np.exp(-models.rates)
    process_noise = models.state_variances * np.append(1, 1 - decay[1:] ** 2)[:, None]
    # Condition on the first point: the walk starts at minus the sum of the other components.
    covariance = np.eye(n_states)[..., None] * models.state_variances
    covariance[0] = -models.state_variances
    covariance[:, 0] = -models.state_variances
    covariance[0, 0] = models.state_variances[1:].sum(axis=0) + models.noise_variance

    def allocate_zeros(*axes: int) -> np.ndarray:
        return np.zeros((len(rows), *axes, n_models))

    result = KalmanResult(
        state=allocate_zeros(n_states),
        ramp_state=allocate_zeros(n_states),
        covariance=allocate_zeros(n_states, n_states),
        path_quadratic=allocate_zeros(),
        cross_term=allocate_zeros(),
        ramp_quadratic=allocate_zeros(),
        log_det=allocate_zeros(),
        discounted_quadratic=allocate_zeros(),
    )
    _filter_rows(rows, lengths, decay, process_noise, models.noise_variance, covariance, result)
    return result
