"""The initial value problem that the Caputo solvers take."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RateFunction = Callable[[float, np.ndarray], ArrayLike]


class CaputoProblem(NamedTuple):
    """``D^α y = f(t, y)`` on the uniform grid ``t`` with step size ``h``. ``f0`` is ``f(t[0], y0)``."""

    f: RateFunction
    y0: np.ndarray
    f0: np.ndarray
    alpha: float
    t: np.ndarray
    h: float

    def allocate_solution(self) -> np.ndarray:
        """Return an uninitialised (time, equation) array whose first row is ``y0``."""
        y = np.empty((len(self.t), len(self.y0)))
        y[0] = self.y0
        return y

    def evaluate_rates(self, time: float, y: np.ndarray) -> np.ndarray:
        """Return ``f(time, y)`` in a new array, filled with NaN if ``y`` is outside the domain."""
        rates = np.empty_like(y)
        try:
            rates[:] = self.f(time, y)
        except ArithmeticError, ValueError:  # as from math.exp and math.sqrt
            rates[:] = np.nan
        return rates
