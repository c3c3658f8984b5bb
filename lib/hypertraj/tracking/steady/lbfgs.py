"""Preconditioned L-BFGS maximisation. SciPy's L-BFGS does not accept a preconditioner."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import kernel

# Heuristics; benchmarks/steady_speed.py times the fit. A longer history costs memory and time per
# iteration, and a smaller step bound costs iterations.
_HISTORY_SIZE = 5
_MAX_STEP_RMS = 0.5  # root mean square; the likelihood is far from quadratic beyond it

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
Preconditioner = Callable[[np.ndarray], np.ndarray]


def dot(left: np.ndarray, right: np.ndarray) -> float:
    """Return the dot product without BLAS, whose threads stall on a loaded machine."""
    return float(np.einsum("i,i", left.ravel(), right.ravel()))


@kernel
def _add_multiple(vector: np.ndarray, factor: float, addend: np.ndarray) -> None:
    for index in range(len(vector)):
        vector[index] += factor * addend[index]


class _CorrectionPair(NamedTuple):
    step: np.ndarray
    gradient_decrease: np.ndarray
    curvature: float


def _compute_direction(
    gradient: np.ndarray, history: deque[_CorrectionPair], precondition: Preconditioner
) -> np.ndarray:
    """Multiply ``gradient`` by the approximate inverse Hessian (two-loop recursion)."""
    residual = gradient.copy()
    coefficients = []
    for correction in reversed(history):
        coefficients.append(dot(correction.step, residual) / correction.curvature)
        _add_multiple(residual, -coefficients[-1], correction.gradient_decrease)
    direction = precondition(residual) / 2  # halved, since both nodes of a pair take the step
    for correction, coefficient in zip(history, reversed(coefficients), strict=True):
        _add_multiple(
            direction,
            coefficient - dot(correction.gradient_decrease, direction) / correction.curvature,
            correction.step,
        )
    return direction


def maximize_lbfgs(
    objective: Objective, precondition: Preconditioner, start: np.ndarray, iterations: int
) -> np.ndarray:
    """Run ``iterations`` L-BFGS iterations, rejecting steps that do not increase ``objective``.

    ``objective`` returns its value and gradient, and ``precondition`` maps a gradient to an
    approximate Newton step.
    """
    point = start
    value, gradient = objective(point)
    history: deque[_CorrectionPair] = deque(maxlen=_HISTORY_SIZE)
    step_scale = 1.0  # fraction of the full step to try
    for _ in range(iterations):
        step = _compute_direction(gradient, history, precondition)
        step_rms = np.sqrt(dot(step, step) / len(step))
        step *= step_scale * _MAX_STEP_RMS / max(step_rms, _MAX_STEP_RMS)
        trial_point = point + step
        new_value, new_gradient = objective(trial_point)
        if not new_value > value:
            step_scale /= 4
            continue
        step_scale = min(2 * step_scale, 1.0)
        gradient_decrease = gradient - new_gradient
        if (curvature := dot(step, gradient_decrease)) > 0:
            history.append(_CorrectionPair(step, gradient_decrease, curvature))
        point = trial_point
        value = new_value
        gradient = new_gradient
    return point
