"""Explicit fractional Adams methods (Adams–Bashforth–Moulton) on a uniform grid.

The loops write into preallocated arrays and views: for a small system, allocating them at each step
would cost as much as the arithmetic.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hypertraj.models.caputo.kernel import compute_power_law_modes
from hypertraj.models.caputo.problem import CaputoProblem

# Indices of the quadrature rules: rectangle for the predictor, trapezoid for the corrector.
_RECTANGLE = 0
_TRAPEZOID = 1
# Maximum corrector residual, as a fraction of the solution's range, and the approximate number of
# times sampled to estimate that range. Heuristics: a lower tolerance sends more problems to the
# slower implicit solver. Exercised by tests/models/caputo/test_implicit.py.
_RESIDUAL_TOLERANCE = 2e-3
_RANGE_SAMPLE_COUNT = 200


class _AdamsStep(NamedTuple):
    """Views for one step of a block.

    ``y0`` plus the history integral is ``apply_weights(block_rates) + far_history``.
    """

    apply_weights: Callable[[np.ndarray, np.ndarray], np.ndarray]
    block_rates: np.ndarray  # the block's rates before this step
    far_history: np.ndarray  # y0 and earlier blocks, with shape ([rule,] equation)
    new_rate: np.ndarray  # output buffer for the rate at the end of the step


def _choose_block_length(time_count: int, equation_count: int) -> int:
    """Return the number of steps per block.

    A longer block amortises the per-block calls, but costs more to set up and to sum. The
    thresholds are heuristics; benchmarks/caputo.py times both block lengths.
    """
    return 64 if time_count > 500 and equation_count < 30 else 16


class _RateHistory:
    """The convolution of past rates with the kernel, evaluated one block of steps at a time.

    Rates in the current block are summed directly. Earlier rates are accumulated in the kernel's
    modes, which are read and updated by matrix products once per block.
    """

    def __init__(self, problem: CaputoProblem, *, trapezoid: bool) -> None:
        self._times = problem.t
        self._trapezoid = trapezoid
        equation_count = len(problem.y0)
        block_length = _choose_block_length(len(problem.t), equation_count)

        kernel = compute_power_law_modes(problem.alpha, len(problem.t) - 1)
        step_amplitudes = problem.h**problem.alpha * kernel.step_amplitudes
        start_amplitudes = problem.h**problem.alpha * kernel.start_amplitudes
        self._ratios = kernel.ratios
        self._end_amplitudes = step_amplitudes - start_amplitudes
        self.new_rate_weight = np.array(self._end_amplitudes.sum())
        # A past rate is at the start of one step and at the end of the previous step.
        trapezoid_amplitudes = start_amplitudes + self._end_amplitudes * kernel.ratios
        rule_amplitudes = np.array(
            [step_amplitudes, trapezoid_amplitudes] if trapezoid else [step_amplitudes]
        )

        powers = kernel.compute_powers(np.arange(block_length + 1))
        self._decay_to_step = powers[1:]
        self._decay_over_block = powers[-1][:, None]
        self._decay_from_step = powers[-2::-1].T.copy()

        # y0 and f0 are stacked below the mode sums, so that one matrix product includes all three.
        self._state = np.vstack(
            [np.zeros((len(step_amplitudes), equation_count)), problem.y0, problem.f0]
        )
        self._mode_sums = self._state[:-2]
        weights = np.zeros((block_length, len(rule_amplitudes), len(self._state)))
        weights[..., :-2] = self._decay_to_step[:, None] * rule_amplitudes
        weights[..., -2] = 1
        self._f0_weights = weights[..., -1]
        self._weights = weights.reshape(block_length * len(rule_amplitudes), -1)
        far_history = np.empty((block_length, len(rule_amplitudes), equation_count))
        self._far_history = far_history.reshape(len(self._weights), equation_count)

        self._rates = np.zeros((block_length + 1, equation_count))
        self._rates[0] = problem.f0
        self.new_rates = self._rates[1:]
        weights_by_age = rule_amplitudes @ powers.T
        if not trapezoid:
            weights_by_age = weights_by_age[_RECTANGLE]
            far_history = far_history[:, _RECTANGLE]
        self.steps = [
            _AdamsStep(
                apply_weights=weights_by_age[..., step::-1].copy().dot,
                block_rates=self._rates[: step + 1],
                far_history=far_history[step],
                new_rate=self._rates[step + 1],
            )
            for step in range(block_length)
        ]

    def iterate_blocks(self) -> Iterator[slice]:
        """Update ``steps`` for each block in turn, and yield the block's slice of the time grid."""
        block_length = len(self.steps)
        for start in range(0, len(self._times) - 1, block_length):
            if start:
                self._mode_sums *= self._decay_over_block
                self._mode_sums += self._decay_from_step @ self._rates[:-1]
                self._rates[0] = self._rates[-1]
            if self._trapezoid:  # no step ends at f0, so subtract that part of its weight
                excess_weight = self._decay_to_step @ (self._end_amplitudes * self._ratios**start)
                self._f0_weights[:, _TRAPEZOID] = -excess_weight
            np.dot(self._weights, self._state, out=self._far_history)
            yield slice(start + 1, start + 1 + block_length)


def _make_divergence_error(time: float) -> ValueError:
    return ValueError(
        f"the solution diverges: y is not finite at t = {time:g}. "
        "If the exact solution is finite, use a smaller step size or the default method"
    )


def _check_finite(times: np.ndarray, y: np.ndarray) -> None:
    is_finite = np.isfinite(y)
    if not is_finite.all():
        raise _make_divergence_error(times[is_finite.all(axis=1).argmin()])


def solve_predictor(problem: CaputoProblem) -> np.ndarray:
    """Solve by the rectangle rule, which is P2's Eq. 9."""
    f = problem.f
    y = problem.allocate_solution()
    history = _RateHistory(problem, trapezoid=False)
    near_history = np.empty(len(problem.y0))
    for block in history.iterate_blocks():
        times = problem.t[block]
        for time, row, step in zip(times.tolist(), y[block], history.steps, strict=False):
            apply_weights, block_rates, far_history, new_rate = step
            apply_weights(block_rates, near_history)
            np.add(near_history, far_history, row)
            try:
                new_rate[:] = f(time, row)
            except OverflowError as error:
                raise _make_divergence_error(time) from error
        _check_finite(times, y[block])
    return y


def solve_predictor_corrector(problem: CaputoProblem) -> np.ndarray | None:
    """Solve by the trapezoid rule, with the end-of-step rate from the rectangle rule (PECE).

    Return None if a predicted rate differs too much from the rate at the corrected value. The
    implicit trapezoid equation then has a large residual, which indicates the onset of instability.
    """
    f = problem.f
    y = problem.allocate_solution()
    history = _RateHistory(problem, trapezoid=True)
    weight = history.new_rate_weight
    sums = np.empty((2, len(problem.y0)))
    predicted = sums[_RECTANGLE]
    explicit_part = sums[_TRAPEZOID]
    predicted_terms = np.zeros_like(history.new_rates)
    predicted_term_rows = list(predicted_terms)
    max_residual = np.zeros_like(predicted_terms)
    for block in history.iterate_blocks():
        times = problem.t[block].tolist()
        for time, row, predicted_term, step in zip(
            times, y[block], predicted_term_rows, history.steps, strict=False
        ):
            apply_weights, block_rates, far_history, new_rate = step
            apply_weights(block_rates, sums)
            sums += far_history
            try:
                np.multiply(weight, f(time, predicted), predicted_term)
                np.add(explicit_part, predicted_term, row)
                new_rate[:] = f(time, row)
            except ArithmeticError, ValueError:  # a diverging y is outside the domain of f
                return None
        if not math.isfinite(row.sum()):  # a non-finite rate propagates to all later rows
            return None
        predicted_terms -= weight * history.new_rates
        predicted_terms[len(times) :] = 0
        np.maximum(max_residual, np.abs(predicted_terms, out=predicted_terms), out=max_residual)

    sample = y[:: max(len(y) // _RANGE_SAMPLE_COUNT, 1)]
    max_y = sample.max(axis=0)
    y_range = max_y - sample.min(axis=0)
    rounding_error = 1e-12 * np.abs(max_y)
    is_converged = max_residual.max(axis=0) <= _RESIDUAL_TOLERANCE * y_range + rounding_error
    return y if is_converged.all() else None
