"""P2's power-law memory kernel: exact weights and a sum-of-exponentials approximation."""

import math
from functools import cache
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from hypertraj._utils.checks import check_integer, check_result_size

if TYPE_CHECKING:
    import xarray as xr

# Upper limit of the quadrature over decay rates: at t = 1, exp(-30 t) is about 1e-13.
_MAX_DECAY_RATE = 30
_get_gauss_legendre_rule = cache(special.roots_legendre)


def check_alpha(alpha: object) -> None:
    if isinstance(alpha, bool) or not isinstance(alpha, Real) or not 0 < float(alpha) <= 1:
        raise ValueError(f"alpha must be a number in (0, 1], got {alpha!r}")


@overload
def fractional_time(t: float, alpha: float) -> float: ...
@overload
def fractional_time(t: xr.DataArray, alpha: float) -> xr.DataArray: ...
@overload
def fractional_time(t: ArrayLike, alpha: float) -> NDArray[np.float64]: ...
def fractional_time(t: ArrayLike, alpha: float) -> ArrayLike:
    """Return ``t**α / Γ(1 + α)``: the kernel's integral from 0 to ``t``.

    This is the activity at ``t`` of a node that has one event per step.

    Parameters
    ----------
    t : float or array
        Non-negative times.
    alpha : float
        The order, above 0 and at most 1. At 1 there is no decay, and the result is ``t``.

    Returns
    -------
    float or array
        One value for each time.

    References
    ----------
    Rabbani, Khraisha, Abbasi and Jafari, "Memory effects on link formation in temporal networks: a
    fractional calculus approach", arXiv:1908.01999 (2019), Fig. 4.

    Examples
    --------
    >>> ht.models.fractional_time([1, 100], 0.5).round(2)
    array([ 1.13, 11.28])
    """
    check_alpha(alpha)
    if not np.all(np.greater_equal(t, 0)):
        raise ValueError(f"t must be non-negative, got a minimum of {np.min(np.asarray(t))}")
    return np.power(t, float(alpha)) / math.gamma(1 + alpha)


def memory_weights(steps: int, alpha: float) -> NDArray[np.float64]:
    """Return ``b[n] = ((n + 1)**α - n**α) / Γ(1 + α)``, the weight of an event at each age n.

    Parameters
    ----------
    steps : int
        The number of ages, starting at 0.
    alpha : float
        The order, above 0 and at most 1. At 1 every weight is 1.

    Returns
    -------
    ndarray
        The weights, of length ``steps``.

    References
    ----------
    Rabbani, Khraisha, Abbasi and Jafari, "Memory effects on link formation in temporal networks: a
    fractional calculus approach", arXiv:1908.01999 (2019), Eq. 9.

    Examples
    --------
    >>> ht.models.memory_weights(3, 0.5).round(2)
    array([1.13, 0.47, 0.36])
    """
    check_integer("steps", steps, 1)
    check_result_size("the weights", steps)
    return np.diff(fractional_time(np.arange(steps + 1), alpha))


class ExponentialSum(NamedTuple):
    """The function ``weights @ exp(-rates * t)`` of time t."""

    rates: np.ndarray
    weights: np.ndarray


def approximate_kernel(alpha: float, max_time: float) -> ExponentialSum:
    """Approximate t^(α-1)/Γ(α) by a sum of exponentials, for t from 1 to ``max_time``.

    The terms are quadrature nodes of t^(α-1)/Γ(α) = (sin πα / π) ∫ s^-α exp(-st) ds. The node
    counts are heuristics that trade accuracy for speed; tests/models/caputo/test_solve.py checks
    the resulting weights to a relative error of 1e-10.
    """
    if alpha > 1 - 1e-13:
        return ExponentialSum(rates=np.zeros(1), weights=np.ones(1))
    split_rate = 1 / max_time

    # Below split_rate, Gauss-Jacobi quadrature handles the singularity at s = 0.
    quadrature_nodes, quadrature_weights = special.roots_jacobi(6, 0, -alpha)
    slow_rates = split_rate * (1 + quadrature_nodes) / 2
    slow_weights = (
        quadrature_weights / quadrature_weights.sum() * split_rate ** (1 - alpha) / (1 - alpha)
    )

    # Above split_rate, the integrand is smooth in ln s: use Gauss-Legendre quadrature.
    log_span = math.log(_MAX_DECAY_RATE / split_rate)
    quadrature_nodes, quadrature_weights = _get_gauss_legendre_rule(math.ceil(4.5 * log_span) + 6)
    fast_rates = split_rate * np.exp(log_span * (1 + quadrature_nodes) / 2)
    fast_weights = quadrature_weights * log_span / 2 * fast_rates ** (1 - alpha)

    factor = math.sin(math.pi * min(alpha, 1 - alpha)) / math.pi
    return ExponentialSum(
        np.append(slow_rates, fast_rates), factor * np.append(slow_weights, fast_weights)
    )


def compute_step_integrals(rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ∫ exp(-rate age) and ∫ age exp(-rate age), over ages from 0 to 1."""
    return special.exprel(-rates), special.hyp1f1(2, 3, -rates) / 2


class KernelModes(NamedTuple):
    """Kernel weights at age n as ``amplitudes @ ratios**n``: one running sum per mode.

    ``step_amplitudes`` give b(n), the kernel's integral over one step. ``start_amplitudes`` give
    the part of b(n) that the trapezoid rule assigns to the start of the step.
    """

    ratios: np.ndarray
    step_amplitudes: np.ndarray
    start_amplitudes: np.ndarray

    def compute_powers(self, ages: np.ndarray) -> np.ndarray:
        """Return ``ratios**age``, with shape (age, mode)."""
        powers = self.ratios ** ages[:, None]
        powers[powers < 1e-100] = 0  # avoid slow subnormal arithmetic
        return powers


def compute_power_law_modes(alpha: float, steps: int) -> KernelModes:
    """Approximate b(n) for n up to ``steps`` to about ten digits, with O(log steps) modes."""
    rates, weights = approximate_kernel(alpha, steps + 1)
    zeroth_moments, first_moments = compute_step_integrals(rates)
    step_amplitudes = weights * zeroth_moments
    start_amplitudes = weights * first_moments
    # The kernel is singular at age 0. An extra mode with ratio 0 makes b(0) exact.
    first_weight = 1 / math.gamma(1 + alpha)
    return KernelModes(
        ratios=np.append(np.exp(-rates), 0),
        step_amplitudes=np.append(step_amplitudes, first_weight - step_amplitudes.sum()),
        start_amplitudes=np.append(
            start_amplitudes, first_weight * alpha / (1 + alpha) - start_amplitudes.sum()
        ),
    )


def compute_exponential_mode(half_life: float) -> KernelModes:
    """Return the kernel 2^(-t / half_life), which is a single mode."""
    rates = np.array([math.log(2) / half_life])
    zeroth_moments, first_moments = compute_step_integrals(rates)
    return KernelModes(
        ratios=np.exp(-rates), step_amplitudes=zeroth_moments, start_amplitudes=first_moments
    )
