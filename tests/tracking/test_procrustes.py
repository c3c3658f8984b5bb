import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import orthogonal_procrustes

from hypertraj.coordinates import angular_distance
from hypertraj.tracking.procrustes import align, fit_isometries

ANGLES = np.random.default_rng(0).uniform(0, 2 * np.pi, 200)


@given(st.floats(0, 2 * np.pi), st.booleans())
def test_align_inverts_any_rotation_and_reflection(rotation, mirrored):
    transformed = (-ANGLES if mirrored else ANGLES) + rotation
    reference = np.where(np.arange(200) < 50, np.nan, ANGLES)
    actual = align(transformed % (2 * np.pi), reference)
    assert actual.reflected == mirrored
    assert angular_distance(actual.theta, ANGLES).max() < 1e-9
    assert ((actual.theta >= 0) & (actual.theta < 2 * np.pi)).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_align_matches_scipy_procrustes_on_noisy_angles(sign):
    noisy = sign * ANGLES + 2.5 + np.random.default_rng(1).normal(0, 0.4, 200)
    points, targets = (np.column_stack([np.cos(a), np.sin(a)]) for a in (noisy, ANGLES))
    x, y = (points @ orthogonal_procrustes(points, targets)[0]).T
    assert angular_distance(align(noisy, ANGLES).theta, np.arctan2(y, x)).max() < 1e-9


def test_align_rejects_disjoint_or_mismatched_nodes():
    with pytest.raises(ValueError, match="no node in common"):
        align(np.array([1, np.nan]), np.array([np.nan, 1]))
    with pytest.raises(ValueError, match="same nodes in the same order"):
        align([1.0, 2.0], [1.0])


def test_fit_isometries_treats_integer_weights_as_repeated_nodes():
    rng = np.random.default_rng(2)
    noisy = ANGLES + 1 + rng.normal(0, 0.4, 200)
    weights = rng.integers(0, 4, 200)
    direct, mirrored = fit_isometries(noisy, weights * np.exp(1j * ANGLES))
    repeated = align(noisy.repeat(weights), ANGLES.repeat(weights))
    assert direct.rotation == pytest.approx(repeated.rotation)
    assert direct.overlap > mirrored.overlap
