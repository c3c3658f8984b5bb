"""``solve_caputo``: fractional differential equations, in time nearly linear in the step count."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hypertraj._utils.checks import check_result_size
from hypertraj.models.caputo.adams import solve_predictor, solve_predictor_corrector
from hypertraj.models.caputo.kernel import check_alpha
from hypertraj.models.caputo.problem import CaputoProblem

Method = Literal["predictor-corrector", "predictor"]
METHODS = get_args(Method)


def _to_real_vector(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or array.ndim > 1 or not array.size:
        raise ValueError(f"{name} must be non-empty, real and at most 1-D, got {values!r:.60}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, got {values!r:.60}")
    return np.atleast_1d(array).astype(float)


def _get_step_size(t: np.ndarray) -> float:
    step_sizes = np.diff(t)
    if len(t) < 2 or not (step_sizes > 0).all():
        raise ValueError(f"t must contain two or more strictly increasing times, got {t!r:.60}")
    h = (t[-1] - t[0]) / len(step_sizes)
    rounding_error = 4 * np.spacing(np.abs(t).max())
    if np.abs(step_sizes - h).max() > 1e-6 * h + rounding_error:
        raise ValueError(
            "t must be a uniform grid, as from numpy.linspace, "
            f"got step sizes from {step_sizes.min():g} to {step_sizes.max():g}"
        )
    return float(h)


def solve_caputo(
    f: Callable[[float, NDArray[np.float64]], ArrayLike],
    y0: ArrayLike,
    alpha: float,
    t: ArrayLike,
    *,
    method: Method = "predictor-corrector",
) -> NDArray[np.float64]:
    r"""Solve a system of Caputo fractional differential equations.

    The equation :math:`D^\alpha y = f(t, y)` is solved in its integral form,

    .. math:: y(t) = y_0 + \frac{1}{\Gamma(\alpha)} \int_{t_0}^t (t-s)^{\alpha-1} f(s, y(s))\,ds.

    The kernel is approximated by a sum of exponentials, accurate to about ten digits, so n steps
    cost O(n log n).

    The default method first takes explicit steps on the grid ``t``, and checks each. Where they
    fail, as on stiff equations and at low orders, it restarts with implicit steps, which it halves
    until each is accurate to about four digits. An implicit step costs about fifteen times as much.
    A stiff system may be large if its equations are independent or sparsely coupled; at most 2,000
    may be densely coupled.

    Parameters
    ----------
    f : callable
        ``f(t, y)`` returns one rate for each equation, and leaves ``y`` unchanged. It may be
        called at any time from the first of ``t`` to the last, in any order.
    y0 : float or array
        The values at ``t[0]``, which is where memory starts.
    alpha : float
        The order, above 0 and at most 1. At 1 there is no memory.
    t : array
        Increasing, evenly spaced times.
    method : {"predictor-corrector", "predictor"}
        The predictor is Eq. 9, a rectangle rule of order 1. Correcting it with the trapezoid rule
        gives order 1 + α where the rates are smooth. At α = 1 the orders are 1 and 2. The
        predictor is there to study Eq. 9: it is never checked, and on a stiff equation it is wrong.

    Returns
    -------
    ndarray
        The solution, of shape ``(len(t), len(y0))``; at most 250 million values.

    Raises
    ------
    ValueError
        If an argument is invalid, the solution diverges, or no implicit step converges.

    References
    ----------
    Rabbani, Khraisha, Abbasi and Jafari, "Memory effects on link formation in temporal networks: a
    fractional calculus approach", arXiv:1908.01999 (2019), Eqs. 8 and 9.

    Examples
    --------
    The solution of this equation is ``exp(t) * erfc(sqrt(t))``:

    >>> y = ht.solve_caputo(lambda t, y: -y, [1.0], 0.5, np.linspace(0, 1, 1001))
    >>> print(y[-1].round(5))
    [0.42758]

    A stiff one, whose solution ends at ``exp(392) * erfc(sqrt(392))``:

    >>> y = ht.solve_caputo(lambda t, y: -14 * y, 1, 0.5, np.linspace(0, 2, 201))
    >>> print(y[-1].round(4))
    [0.0285]
    """
    check_alpha(alpha)
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, got {method!r}")
    y0 = _to_real_vector("y0", y0)
    t = _to_real_vector("t", t)
    h = _get_step_size(t)
    check_result_size("the times by the equations", len(t), len(y0))
    f0 = _to_real_vector("f(t[0], y0)", f(float(t[0]), y0.copy()))
    if f0.shape != y0.shape:
        raise ValueError(f"f must return {len(y0)} rates, one for each entry of y0, got {len(f0)}")

    problem = CaputoProblem(f, y0, f0, float(alpha), t, h)
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        if method == "predictor":
            return solve_predictor(problem)
        explicit_solution = solve_predictor_corrector(problem)
        if explicit_solution is not None:
            return explicit_solution
        # Most equations never need scipy's linear algebra, which is slow to import.
        from hypertraj.models.caputo.implicit import solve_implicitly

        return solve_implicitly(problem)
