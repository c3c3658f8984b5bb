"""Procrustes alignment (App. C): resolves the rotation and reflection that an embedding leaves free."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hypertraj.coordinates import angular_distance, wrap_angle
from hypertraj.trajectories.schema import MIN_COMMON


class CircleIsometry(NamedTuple):
    """A rotation of the circle, after a reflection if ``reflected``."""

    rotation: float
    reflected: bool
    overlap: float  # weighted sum of the cosines of the residual angular distances

    def apply(self, theta: np.ndarray) -> np.ndarray:
        """Return the transformed angles, wrapped to [0, 2π)."""
        signed_theta = -theta if self.reflected else theta
        return wrap_angle(signed_theta + self.rotation)


def fit_isometries(theta: np.ndarray, targets: np.ndarray) -> tuple[CircleIsometry, CircleIsometry]:
    """Return the least-squares rotation of ``theta`` onto ``targets``, without and with reflection.

    Each target is a complex number whose argument is the node's reference angle and whose modulus
    is the node's weight.
    """
    points = np.exp(1j * theta)
    direct = (targets * points.conj()).sum()
    mirrored = (targets * points).sum()
    return (
        CircleIsometry(float(np.angle(direct)), reflected=False, overlap=float(abs(direct))),
        CircleIsometry(float(np.angle(mirrored)), reflected=True, overlap=float(abs(mirrored))),
    )


class Alignment(NamedTuple):
    """Angles aligned to a reference, as :func:`align` returns them.

    Attributes
    ----------
    theta : ndarray
        The aligned angles, from 0 to 2π.
    rotation : float
        The angle that was added, in radians.
    reflected : bool
        Whether the angles were negated first.
    distance : float
        The mean distance on the circle that remains, in radians.

    Examples
    --------
    >>> alignment = ht.align([0.1, 0.5, 3.0], [0.6, 1.0, 3.5])
    >>> round(alignment.rotation, 6), alignment.reflected
    (0.5, False)
    """

    theta: NDArray[np.float64]
    rotation: float
    reflected: bool
    distance: float


def align(theta: ArrayLike, reference: ArrayLike) -> Alignment:
    """Rotate angles and, if that brings them closer, reflect them, to match a reference.

    These are Eqs. 7 to 11 of the paper, which writes ``atan`` in Eq. 9 and compares the two mirror
    images on the line. This uses ``atan2`` and the circle, without which the result can be off by π.

    Parameters
    ----------
    theta : array_like
        One angle per node, in radians.
    reference : array_like
        The angles to match, for the same nodes in the same order. A node that is NaN in either
        array takes no part in the fit.

    Returns
    -------
    Alignment
        The aligned angles ``theta``, the ``rotation``, whether they were ``reflected``, and the
        mean ``distance`` that remains.

    References
    ----------
    Papaefthymiou, Iordanou and Papadopoulos, "Fundamental dynamics of popularity-similarity
    trajectories in real networks", Phys. Rev. Lett. 132, 257401 (2024), App. C.

    Examples
    --------
    >>> reference = np.array([0.1, 0.5, 3.0])
    >>> alignment = ht.align(1.0 - reference, reference)
    >>> alignment.theta.round(6), alignment.reflected
    (array([0.1, 0.5, 3. ]), True)
    """
    theta = np.asarray(theta, float)
    reference = np.asarray(reference, float)
    if theta.shape != reference.shape:
        raise ValueError(
            f"theta has shape {theta.shape} and reference has {reference.shape}; "
            "they must hold the same nodes in the same order"
        )
    common = ~np.isnan(theta) & ~np.isnan(reference)
    if not common.any():
        raise ValueError(
            "theta and reference have no node in common: every node is NaN in one of them"
        )

    def apply_isometry(isometry: CircleIsometry) -> Alignment:
        aligned = isometry.apply(theta)
        distance = angular_distance(aligned[common], reference[common]).mean()
        return Alignment(aligned, isometry.rotation, isometry.reflected, float(distance))

    isometries = fit_isometries(theta[common], np.exp(1j * reference[common]))
    return min(map(apply_isometry, isometries), key=lambda alignment: alignment.distance)


class AlignmentStatistics(NamedTuple):
    """Per-snapshot statistics of a sequential alignment."""

    n_common: np.ndarray  # number of nodes used in the fit
    distance: np.ndarray  # mean residual distance; NaN if n_common < MIN_COMMON


def align_sequentially(theta: np.ndarray, repeats: np.ndarray) -> AlignmentStatistics:
    """Align each row of ``theta`` to the previous row, in place.

    If the previous row has fewer than half of the row's nodes, every node's last known angle is the
    reference instead. Rows flagged in ``repeats`` are copied from the previous row.
    """
    n_common = np.zeros(len(theta), np.int32)
    distance = np.full(len(theta), np.nan)
    last_known = np.full(theta.shape[1], np.nan)
    previous = last_known
    for step, row in enumerate(theta):
        present = np.flatnonzero(~np.isnan(row))
        if not len(present):
            continue
        reference = previous[present]
        if np.isnan(reference).sum() > len(present) / 2:
            reference = last_known[present]
        n_common[step] = np.count_nonzero(~np.isnan(reference))
        if repeats[step]:
            row[:] = previous  # an exact copy, so that rounding error adds no motion
            distance[step] = 0.0
        elif n_common[step] >= MIN_COMMON:
            alignment = align(row[present], reference)
            row[present] = alignment.theta
            distance[step] = alignment.distance
        previous = row
        last_known[present] = row[present]
    return AlignmentStatistics(n_common, distance)
