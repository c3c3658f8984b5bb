import numpy as np
import pytest

import hypertraj as ht
from hypertraj.coordinates import density_constant
from hypertraj.tracking.steady.chains import Chains, find_jumps
from hypertraj.tracking.steady.frames import Frames
from hypertraj.tracking.steady.likelihood import DistanceSmoothing, compute_log_likelihood
from hypertraj.tracking.steady.pairs import select_pairs
from hypertraj.tracking.steady.posterior import TrackParameters
from hypertraj.tracking.steady.shifts import find_best_shifts


def test_chains_match_inverse_of_precision_matrix():
    rng = np.random.default_rng(0)
    weight, step_precision = rng.uniform(0.5, 3, (2, 2, 16)).astype(np.float32)
    weighted_values = rng.normal(size=(2, 16))
    weight[0, 4] = 0
    step_precision[0, 0] = step_precision[1, 3] = 0
    steps = np.diff(np.eye(32), axis=0)
    covariance = np.linalg.inv(
        np.diag(weight.ravel()) + steps.T * step_precision.ravel()[1:] @ steps
    )
    chains = Chains(weight, step_precision)
    np.testing.assert_allclose(
        chains.mean(weighted_values).ravel(), covariance @ weighted_values.ravel(), atol=1e-6
    )
    np.testing.assert_allclose(chains.variance().ravel(), covariance.diagonal(), rtol=1e-5)


def test_find_jumps_detects_level_shift_and_ignores_noise():
    observations = np.random.default_rng(0).normal(size=(4, 16))
    observations.ravel()[41:] += 8
    step_precision = np.full((4, 16), 100, np.float32)
    step_precision[::2, 0] = 0
    jumps = find_jumps(
        np.ones_like(step_precision),
        observations,
        step_precision,
        np.array([0, 32]),
        np.full(2, 30.0),
    )
    assert np.flatnonzero(jumps).tolist() == [41]


def test_log_likelihood_and_gradient_match_s1_model():
    net = ht.models.moving(0.5, n=30, steps=20, temperature=0.5, mean_degree=3)
    frames = Frames(net)
    rng = np.random.default_rng(0)
    theta = rng.uniform(-7, 7, frames.active.shape)
    log_kappa = rng.normal(-1, 0.3, frames.active.shape)
    left, right = np.triu_indices(len(frames.nodes), 1)

    def compute_reference(theta, log_kappa):
        total = 0.0
        tables = zip(frames.to_table(theta), np.exp(frames.to_table(log_kappa)), strict=True)
        for step, (angle, scale) in enumerate(tables):
            chi = ht.angular_distance(angle[left], angle[right]) / (scale[left] * scale[right])
            probability = 1 / (1 + (chi**2 + 0.1**2) ** 1.25)
            adjacency = np.zeros((30, 30), bool)
            adjacency[tuple(net.links(step).T)] = True
            is_link = adjacency[frames.nodes[left], frames.nodes[right]]
            total += np.nansum(np.log(np.where(is_link, probability, 1 - probability)))
        return total

    tracks = TrackParameters(theta, log_kappa, np.zeros(frames.n_frames), beta=2.5)
    context = tracks.build_context(
        frames, DistanceSmoothing(np.zeros_like(frames.active), softening=0.1)
    )
    value, gradient, _ = compute_log_likelihood(context, select_pairs(frames, theta, rng))
    # The logarithms are approximate.
    assert value == pytest.approx(compute_reference(theta, log_kappa), rel=1e-3)
    perturbation = 1e-6 * np.sign(gradient)
    theta_change = compute_reference(theta + perturbation[0], log_kappa) - compute_reference(
        theta, log_kappa
    )
    log_kappa_change = compute_reference(theta, log_kappa + perturbation[1]) - compute_reference(
        theta, log_kappa
    )
    assert (gradient * perturbation).sum(axis=(1, 2)) == pytest.approx(
        [theta_change, log_kappa_change], rel=1e-3
    )


def test_find_best_shifts_restores_only_displaced_segments():
    net = ht.models.moving(0.5, n=120, steps=32, angle_step=0, degree_spread=0, temperature=0.4)
    frames = Frames(net)
    hidden = net.hidden.isel(time=0, node=frames.nodes)
    ones = np.ones(frames.active.shape)
    true_theta = frames.broadcast_nodes(hidden.theta.values) * ones
    log_kappa = frames.broadcast_nodes(np.log(hidden.kappa.values)) * ones
    mu = density_constant(2.5, hidden.kappa.mean().item())
    log_density = np.full(frames.n_frames, np.log(2 * np.pi * mu / 120))
    # Every twentieth node has a false jump into its second block.
    displaced = (frames.node_of_row % 20 == 0) & (frames.block_of_row == 1)
    step_precisions = ones.copy()
    step_precisions[frames.first_row, 0] = step_precisions[displaced, 0] = 0
    theta = true_theta + 2.0 * displaced[:, None]

    rng = np.random.default_rng(0)
    pairs = select_pairs(frames, theta, rng)
    for max_shift in (np.pi, np.pi, 1, 0.3):
        context = TrackParameters(theta, log_kappa, log_density, 2.5).build_context(
            frames, DistanceSmoothing(0 * frames.active, 0.03)
        )
        theta = theta + find_best_shifts(frames, context, pairs, step_precisions, max_shift, rng)
    errors = ht.angular_distance(theta, true_theta)
    assert errors[displaced].max() < 2 * np.pi / 120 * 3  # three times the mean spacing
    assert errors[~displaced].mean() < 2 * np.pi / 120
