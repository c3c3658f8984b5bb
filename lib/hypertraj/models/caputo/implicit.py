"""An adaptive implicit method, for equations on which the explicit method fails.

Within a step, the rate is interpolated linearly between two *stages*: one at a fraction γ of the
step, and one at its end. The rate at the start of the step is not used, so a fast transient is
damped within one step, where the implicit trapezoid rule would oscillate. At α = 1 this is an
L-stable Runge-Kutta method of order 2.

The step size is the grid's, halved until the error estimate is within tolerance. It is counted in
*ticks*, the minimum step size.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize

from hypertraj.models.caputo.kernel import (
    approximate_kernel,
    compute_step_integrals,
    fractional_time,
)
from hypertraj.models.caputo.newton import MAX_DENSE_EQUATIONS, ErrorScale, NewtonSolver
from hypertraj.models.caputo.problem import CaputoProblem

# The step-size control constants below are heuristics that trade accuracy for run time.
# tests/models/caputo/test_implicit.py and the stiff cases of benchmarks/caputo.py exercise them.
_TICKS_PER_GRID_STEP = 2**24
_STEP_TOLERANCE = 2e-4  # relative error per step
_MAX_STEP_TOLERANCE = 1e-2  # applies near t[0]
_DOUBLING_THRESHOLD = 0.12  # fraction of the tolerance; doubling multiplies the error by up to 8
_MAX_ATTEMPTS = 50_000  # per grid step


def _compute_first_stage_fraction(alpha: float) -> float:
    """Return the γ at which both stages have the same diagonal weight, and so one Newton matrix."""
    alpha = max(alpha, 1e-6)  # below this, γ has converged and rounding error dominates
    return optimize.brentq(lambda g: g**alpha * (1 - g) + g - 1 / (1 + alpha), 0.2, 0.4)


class _StepCoefficients(NamedTuple):
    """The coefficients that depend only on the step size."""

    history: np.ndarray  # maps the mode sums to each stage's history term
    diagonal: float  # weight of a stage's own rate
    off_diagonal: float  # weight of the first stage's rate in the second stage
    decay: np.ndarray  # decay factor of each mode sum over the step
    mode_update: np.ndarray  # maps the two stage rates to increments of the mode sums


class _ImplicitStep(NamedTuple):
    """A solved step, with an estimate of its relative error."""

    y: np.ndarray
    rates: np.ndarray  # shape (stage, equation)
    error: float


class _ImplicitStepper:
    """Integrator state: the current ``y``, and a running sum for each exponential of the kernel."""

    def __init__(self, problem: CaputoProblem) -> None:
        self._problem = problem
        self._gamma = _compute_first_stage_fraction(problem.alpha)
        self._tick_size = problem.h / _TICKS_PER_GRID_STEP
        # The kernel's minimum lag is the offset of the first stage in a step of one tick.
        min_lag = self._gamma * self._tick_size
        kernel = approximate_kernel(problem.alpha, (problem.t[-1] - problem.t[0]) / min_lag)
        self._decay_rates = kernel.rates / min_lag
        self._amplitudes = kernel.weights * min_lag ** (problem.alpha - 1)
        self._get_coefficients = cache(self._compute_coefficients)

        self._mode_sums = np.zeros((len(self._decay_rates), len(problem.y0)))
        self._error_scale = ErrorScale(problem.y0)
        self._last_rate = problem.f0
        self.newton = NewtonSolver(problem, self._error_scale)
        self.y = problem.y0

    def _compute_coefficients(self, ticks: int) -> _StepCoefficients:
        step_size = ticks * self._tick_size
        decay_exponents = self._decay_rates * step_size
        decay = np.exp(-np.outer([self._gamma, 1], decay_exponents))
        decay[decay < 1e-100] = 0  # avoid slow subnormal arithmetic
        diagonal = fractional_time(self._gamma * step_size, self._problem.alpha)
        zeroth_moments, first_moments = compute_step_integrals(decay_exponents)
        first_stage_weights = first_moments / (1 - self._gamma)
        return _StepCoefficients(
            history=self._amplitudes * decay,
            diagonal=diagonal,
            off_diagonal=fractional_time(step_size, self._problem.alpha) - diagonal,
            decay=decay[1][:, None],
            mode_update=step_size
            * np.column_stack([first_stage_weights, zeroth_moments - first_stage_weights]),
        )

    def try_step(self, ticks: int, end_time: float) -> _ImplicitStep | None:
        """Solve a step of ``ticks`` ending at ``end_time``. Return None if Newton's method fails."""
        coefficients = self._get_coefficients(ticks)
        is_min_step = ticks == 1
        explicit_part = self._problem.y0 + coefficients.history @ self._mode_sums
        times = (end_time - (1 - self._gamma) * ticks * self._tick_size, end_time)
        rates = np.empty_like(explicit_part)
        y = self.y
        for stage, time in enumerate(times):
            if stage:
                explicit_part[stage] += coefficients.off_diagonal * rates[0]
            root = self.newton.find_root(
                time, explicit_part[stage], coefficients.diagonal, y, is_min_step=is_min_step
            )
            if root is None:
                return None
            y = root
            # Evaluating f instead would amplify the root's error by the stiffness.
            rates[stage] = (y - explicit_part[stage]) / coefficients.diagonal

        # Estimate the error from the jump in the interpolated rate between consecutive steps.
        start_rate = (rates[0] - self._gamma * rates[1]) / (1 - self._gamma)
        apply_inverse = self.newton.get_inverse(coefficients.diagonal, shifted=is_min_step)
        error = apply_inverse(coefficients.diagonal * (start_rate - self._last_rate))
        return _ImplicitStep(y, rates, (np.abs(error) / self._error_scale.compute_scale(y)).max())

    def accept_step(self, ticks: int, step: _ImplicitStep) -> None:
        coefficients = self._get_coefficients(ticks)
        self._mode_sums *= coefficients.decay
        self._mode_sums += coefficients.mode_update @ step.rates
        self._error_scale.update_peak(step.y)
        self._last_rate = step.rates[1]
        self.y = step.y


def _compute_tolerance(elapsed_grid_steps: float) -> float:
    """Return the tolerance, relaxed early in the first grid step, whose errors decay by its end."""
    return min(_STEP_TOLERANCE / min(elapsed_grid_steps, 1), _MAX_STEP_TOLERANCE)


def _make_convergence_error(time: float, reason: str, stepper: _ImplicitStepper) -> ValueError:
    if stepper.newton.is_too_dense:
        reason += (
            f". A stiff system may have at most {MAX_DENSE_EQUATIONS:,} densely coupled equations, "
            "and this one has more"
        )
    return ValueError(f"no solution was found past t = {time:.6g}: {reason}")


def solve_implicitly(problem: CaputoProblem) -> np.ndarray:
    y = problem.allocate_solution()
    stepper = _ImplicitStepper(problem)
    tick_size = problem.h / _TICKS_PER_GRID_STEP
    ticks = 1  # the solution starts as t^α, which only the minimum step resolves
    for row, grid_time in enumerate(problem.t[1:].tolist(), start=1):
        remaining_ticks = _TICKS_PER_GRID_STEP
        for _ in range(_MAX_ATTEMPTS):
            end_time = grid_time - (remaining_ticks - ticks) * tick_size
            step = stepper.try_step(ticks, end_time)
            elapsed_grid_steps = row - (remaining_ticks - ticks) / _TICKS_PER_GRID_STEP
            error_ratio = (
                math.inf if step is None else step.error / _compute_tolerance(elapsed_grid_steps)
            )
            if ticks > 1 and not error_ratio <= 1:
                ticks //= 2
                continue
            if step is None:
                problem.f(end_time, stepper.y)  # propagate any exception that f itself raises
                reason = "the solution diverges there, or f is not finite or not continuous in y"
                raise _make_convergence_error(
                    grid_time - remaining_ticks * tick_size, reason, stepper
                )
            # A step of one tick is accepted whatever its error: it skips unresolvable transients.
            stepper.accept_step(ticks, step)
            remaining_ticks -= ticks
            if (
                error_ratio < _DOUBLING_THRESHOLD
                and ticks < _TICKS_PER_GRID_STEP
                and remaining_ticks % (2 * ticks) == 0
            ):
                ticks *= 2
            if not remaining_ticks:
                break
        else:
            reason = f"one interval of t needs more than {_MAX_ATTEMPTS:,} step attempts"
            raise _make_convergence_error(grid_time - remaining_ticks * tick_size, reason, stepper)
        y[row] = stepper.y
    return y
