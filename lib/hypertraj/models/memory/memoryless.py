"""P2's closed-form solutions for the memoryless case, α = 1."""

import math
from typing import overload

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray


@overload
def memoryless_activity(t: float, n: int, m: int, *, k0: float = 1, t0: float = 1) -> float: ...
@overload
def memoryless_activity(
    t: xr.DataArray, n: int, m: int, *, k0: float = 1, t0: float = 1
) -> xr.DataArray: ...
@overload
def memoryless_activity(
    t: ArrayLike, n: int, m: int, *, k0: float = 1, t0: float = 1
) -> NDArray[np.float64]: ...
def memoryless_activity(t: ArrayLike, n: int, m: int, *, k0: float = 1, t0: float = 1) -> ArrayLike:
    """Return ``2 m t / n + c √t``, the activity of a node that has ``k0`` at ``t0``.

    This solves P2's Eq. 1 if the activity of all nodes sums to ``2 m t``. So a network that starts
    with a total of S starts at ``t0 = S / (2 m)``.

    Parameters
    ----------
    t : float or array
        The times.
    n : int
        The number of nodes.
    m : int
        Events per step.
    k0, t0 : float
        The node's activity at the start, and the time of the start. They fix c.

    Returns
    -------
    float or array
        The activity at each time.

    References
    ----------
    Rabbani, Khraisha, Abbasi and Jafari, "Memory effects on link formation in temporal networks: a
    fractional calculus approach", arXiv:1908.01999 (2019), Eq. 2.

    Examples
    --------
    >>> print(ht.models.memoryless_activity(100, 1000, 10))
    11.8
    """
    return 2 * m * np.asarray(t) / n + _compute_integration_constant(n, m, k0, t0) * np.sqrt(t)


def crossover_time(n: int, m: int, *, k0: float = 1, t0: float = 1) -> float:
    """Return ``(c n / 2 m)²``, when the two terms of :func:`memoryless_activity` are equal in size.

    Parameters
    ----------
    n : int
        The number of nodes.
    m : int
        Events per step.
    k0, t0 : float
        The node's activity at the start, and the time of the start. They fix c.

    Returns
    -------
    float
        The time before which activity grows as √t, and after which it grows as t.

    References
    ----------
    Rabbani, Khraisha, Abbasi and Jafari, "Memory effects on link formation in temporal networks: a
    fractional calculus approach", arXiv:1908.01999 (2019), Sec. 1.

    Examples
    --------
    >>> round(ht.models.crossover_time(1000, 10))
    2401
    """
    return (_compute_integration_constant(n, m, k0, t0) * n / (2 * m)) ** 2


def _compute_integration_constant(n: int, m: int, k0: float, t0: float) -> float:
    """Return the constant c of Eq. 2."""
    if not (n > 0 and m > 0 and t0 > 0 and k0 >= 0):
        raise ValueError(
            f"n, m and t0 must be positive and k0 non-negative, got {n=}, {m=}, {t0=}, {k0=}"
        )
    return (k0 - 2 * m * t0 / n) / math.sqrt(t0)
