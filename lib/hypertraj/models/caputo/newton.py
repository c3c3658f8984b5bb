"""Newton's method for the equation of an implicit step, ``y = explicit_part + weight f(t, y)``.

scipy's root finders rebuild a dense Jacobian at every call. This solver reuses its
finite-difference Jacobian J across steps until convergence slows, and stores it as a diagonal or
sparse matrix where the equations allow.

Each iteration applies ``(I - weight J)⁻¹``. If ``weight J`` has an eigenvalue above 1, the
iteration converges to an unstable root, such as a negative population. A diagonal shift, which
scales up the identity until all eigenvalues are safely positive, restricts it to stable roots.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from hypertraj.models.caputo.problem import CaputoProblem

# Resource limit on densely coupled equations: their Jacobian takes 32 MB at this size.
MAX_DENSE_EQUATIONS = 2000
_DIFFERENCE_STEP = 1.5e-8  # relative finite-difference step: the square root of machine epsilon
# The constants below are heuristics that trade robustness for run time. They are exercised by
# tests/models/caputo/test_implicit.py.
_DENSE_LU_THRESHOLD = 0.1  # fraction of non-zero entries above which dense LU replaces sparse LU
_RESIDUAL_TOLERANCE = 1e-7  # residual relative to the error scale
_ROUNDING_ERROR = 16 * np.finfo(float).eps
_MAX_RESIDUAL_RATIO = 0.2  # new residual over old; a higher ratio counts as stalled
_MAX_ITERATIONS = 15
_MAX_ITERATIONS_AT_MIN_STEP = 300
_MAX_HALVINGS = 60  # in the backtracking line search

ArrayMap = Callable[[np.ndarray], np.ndarray]


class DiagonalJacobian:
    """The Jacobian of independent equations."""

    def __init__(self, derivatives: np.ndarray) -> None:
        self._derivatives = derivatives
        self.row_norms = np.abs(derivatives)

    def factorize(self, weight: float, *, shifted: bool) -> ArrayMap:
        eigenvalues = weight * self._derivatives
        # The shift costs nothing here, so it is applied regardless of ``shifted``.
        identity_scale = np.maximum(1, 2 * eigenvalues)
        return partial(np.multiply, 1 / (identity_scale - eigenvalues))


class CoupledJacobian:
    """The Jacobian of coupled equations, as a sparse matrix."""

    def __init__(self, matrix: sparse.csc_array) -> None:
        self._matrix = matrix
        self.row_norms = abs(matrix).sum(axis=1)

    @cached_property
    def _spectral_abscissa(self) -> float:
        return linalg.eigvals(self._matrix.toarray()).real.max()

    def _compute_identity_scale(self, weight: float) -> float:
        diagonal = self._matrix.diagonal()
        max_eigenvalue = (diagonal + self.row_norms - np.abs(diagonal)).max()  # Gershgorin's bound
        if 2 * weight * max_eigenvalue > 1 and len(diagonal) <= MAX_DENSE_EQUATIONS:
            max_eigenvalue = self._spectral_abscissa
        return max(1, 2 * weight * max_eigenvalue)

    def factorize(self, weight: float, *, shifted: bool) -> ArrayMap:
        n = self._matrix.shape[0]
        identity_scale = self._compute_identity_scale(weight) if shifted else 1
        matrix = identity_scale * sparse.eye_array(n, format="csc") - weight * self._matrix
        if matrix.nnz > _DENSE_LU_THRESHOLD * n**2:
            factors, pivots, _ = linalg.lapack.dgetrf(matrix.toarray())
            return lambda vector: linalg.lapack.dgetrs(factors, pivots, vector)[0]
        try:
            return splu(matrix).solve
        except RuntimeError:  # singular matrix: NaN fails the step, which is then halved
            return partial(np.multiply, np.nan)


class FiniteDifferences:
    """Forward differences of ``f`` at ``y``, whose entries have the typical magnitudes ``scale``."""

    def __init__(self, f: ArrayMap, y: np.ndarray, scale: np.ndarray) -> None:
        self._f = f
        self._y = y
        self._f_at_y = f(y)
        self._perturbations = _DIFFERENCE_STEP * scale

    def _compute_difference(self, indices: np.ndarray | slice | int) -> np.ndarray:
        y = self._y.copy()
        y[indices] += self._perturbations[indices]
        difference = self._f(y) - self._f_at_y
        difference[~np.isfinite(difference)] = 0  # the perturbed y is outside the domain of f
        return difference

    def estimate_diagonal_jacobian(self) -> DiagonalJacobian:
        """Perturb all entries at once. For coupled equations this is only a rough approximation."""
        return DiagonalJacobian(self._compute_difference(slice(None)) / self._perturbations)

    def has_coupling(self) -> bool:
        """Return whether any rate depends on another entry of ``y``, in 2 log₂ n evaluations."""
        indices = np.arange(len(self._y))
        for bit in range((len(indices) - 1).bit_length()):  # any two indices differ in some bit
            has_bit = indices & (1 << bit) > 0
            if (
                self._compute_difference(has_bit)[~has_bit].any()
                or self._compute_difference(~has_bit)[has_bit].any()
            ):
                return True
        return False

    def estimate_coupled_jacobian(self) -> CoupledJacobian | None:
        """Perturb one entry at a time. Return None if the Jacobian has too many non-zero entries."""
        rows = []
        derivatives = []
        column_starts = [0]
        for column, perturbation in enumerate(self._perturbations):
            difference = self._compute_difference(column)
            nonzero_rows = np.flatnonzero(difference != 0)
            rows.append(nonzero_rows)
            derivatives.append(difference[nonzero_rows] / perturbation)
            column_starts.append(column_starts[-1] + len(nonzero_rows))
            if column_starts[-1] > MAX_DENSE_EQUATIONS**2:
                return None
        n = len(self._y)
        entries = (np.concatenate(derivatives), np.concatenate(rows), column_starts)
        return CoupledJacobian(sparse.csc_array(entries, shape=(n, n)))


class ErrorScale:
    """The scale of each entry of the solution, against which its errors are measured."""

    def __init__(self, y0: np.ndarray) -> None:
        self.peak = np.zeros(len(y0))
        self.update_peak(y0)

    def update_peak(self, y: np.ndarray) -> None:
        self.peak = np.maximum(self.peak, np.abs(y))
        # Heuristic floor on the scale: an entry may cross zero, or consist only of rounding error
        # from the other entries.
        self._min_scale = 1e-3 * self.peak + (1e-9 * self.peak.max() + 1e-290)

    def compute_scale(self, y: np.ndarray) -> np.ndarray:
        return np.abs(y) + self._min_scale


class NewtonSolver:
    """A modified Newton solver for the consecutive steps of one problem."""

    def __init__(self, problem: CaputoProblem, error_scale: ErrorScale) -> None:
        self._problem = problem
        self._error_scale = error_scale
        self.is_too_dense = False
        self._set_jacobian(
            self._make_differences(problem.t[0], problem.y0).estimate_diagonal_jacobian()
        )

    def _make_differences(self, time: float, y: np.ndarray) -> FiniteDifferences:
        is_all_zero = not (y.any() or self._error_scale.peak.any())
        scale = (
            np.ones(len(y))
            if is_all_zero
            else self._error_scale.compute_scale(y) + 1e-9 * np.abs(y).max()
        )
        return FiniteDifferences(partial(self._problem.evaluate_rates, time), y, scale)

    def _set_jacobian(self, jacobian: DiagonalJacobian | CoupledJacobian) -> None:
        self._jacobian = jacobian
        self._inverse_key: tuple[float, bool] | None = None

    def _update_jacobian(self, time: float, y: np.ndarray) -> None:
        differences = self._make_differences(time, y)
        coupled_jacobian = None
        if not self.is_too_dense and differences.has_coupling():
            coupled_jacobian = differences.estimate_coupled_jacobian()
            self.is_too_dense = coupled_jacobian is None
        self._set_jacobian(coupled_jacobian or differences.estimate_diagonal_jacobian())

    def get_inverse(self, weight: float, *, shifted: bool) -> ArrayMap:
        """Return a function that multiplies by ``(I - weight J)⁻¹``, cached between calls."""
        if self._inverse_key != (weight, shifted):
            self._inverse = self._jacobian.factorize(weight, shifted=shifted)
            self._inverse_key = (weight, shifted)
            # f amplifies the rounding error of y, which puts a lower bound on the residual.
            self._residual_floor = (
                _ROUNDING_ERROR * weight * self._jacobian.row_norms * self._error_scale.peak
            )
        return self._inverse

    def find_root(
        self,
        time: float,
        explicit_part: np.ndarray,
        weight: float,
        y: np.ndarray,
        *,
        is_min_step: bool,
    ) -> np.ndarray | None:
        """Return the root reached from the initial guess ``y``, or None if there is no convergence.

        With ``is_min_step``, the step cannot be halved and its root may be far from ``y``, so the
        iteration limit is higher and the diagonal shift is applied.
        """

        def compute_residual(y: np.ndarray) -> np.ndarray:
            return explicit_part + weight * self._problem.evaluate_rates(time, y) - y

        residual = compute_residual(y)
        is_jacobian_current = False
        for _ in range(_MAX_ITERATIONS_AT_MIN_STEP if is_min_step else _MAX_ITERATIONS):
            update = self.get_inverse(weight, shifted=is_min_step)(residual)
            next_y = y + update
            next_residual = compute_residual(next_y)
            tolerance = (
                _RESIDUAL_TOLERANCE * self._error_scale.compute_scale(next_y) + self._residual_floor
            )
            error_ratio = (np.abs(next_residual) / tolerance).max()
            if error_ratio <= 1:
                return next_y
            if not error_ratio < _MAX_RESIDUAL_RATIO * (np.abs(residual) / tolerance).max():
                if not np.isfinite(residual).all():
                    return None
                if not is_jacobian_current:
                    self._update_jacobian(time, y)
                    is_jacobian_current = True
                    continue
                for _ in range(_MAX_HALVINGS):
                    if not _is_overshoot(residual / tolerance, next_residual / tolerance):
                        break
                    update /= 2
                    next_y = y + update
                    next_residual = compute_residual(next_y)
            y = next_y
            residual = next_residual
            is_jacobian_current = False
        return None


def _is_overshoot(residual: np.ndarray, next_residual: np.ndarray) -> bool:
    """Return whether an update left the domain of f, or reversed the residual without halving it."""
    if not np.isfinite(next_residual).all():
        return True
    return bool(
        residual @ next_residual < 0 and np.abs(next_residual).max() > np.abs(residual).max() / 2
    )
