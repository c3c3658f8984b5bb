"""Ground truth: an S1 network whose hidden variables move as fBm with a known exponent."""

from collections.abc import Iterator

import numpy as np

from hypertraj.models.geometric.s1 import compute_pair_distances, sample_hidden_variables
from hypertraj.models.geometric.synthetic import (
    SyntheticNetwork,
    build_synthetic_network,
    check_network_size,
    list_node_pairs,
)
from hypertraj.series.fbm.generate import fbm
from hypertraj.temporal.spells import find_spells

# Heuristic limit on run time, which is proportional to node pairs times steps.
MAX_PAIR_STEPS = 2_000_000_000


def _check_range(name: str, value: float, max_value: float) -> None:
    if not 0 <= value <= max_value:
        raise ValueError(f"{name} must be in [0, {max_value:.3g}], got {value}")


def _sample_thresholds(count: int, temperature: float, rng: np.random.Generator) -> np.ndarray:
    """Sample by inverting Eq. 31: P(threshold > χ) equals the link probability at χ."""
    probability = 1 - rng.random(count)
    return (1 / probability - 1) ** temperature


def moving(
    hurst: float,
    n: int = 300,
    steps: int = 300,
    *,
    angle_step: float = 0.1,
    degree_spread: float = 0.5,
    renewal: float = 1.0,
    mean_degree: float = 8,
    gamma: float = 2.5,
    temperature: float = 0.1,
    rng: int | np.random.Generator | None = 0,
) -> SyntheticNetwork:
    """Generate an S1 network in which each node's θ and ln κ are independent fBm.

    A pair is linked while its effective distance χ is below a threshold of its own, which is random
    in such a way that every snapshot is an exact S1 graph (Eq. 31) of that moment's variables.

    Parameters
    ----------
    hurst : float
        The true Hurst exponent of θ and ln κ.
    n, steps : int
        Nodes, up to 5,000, and snapshots; pairs of nodes times ``steps`` may be up to 2 billion.
    angle_step : float
        The root mean square of a step in θ, in radians.
    degree_spread : float
        The root mean square distance of ln κ from its mean over the run, up to 3. This is fixed
        instead of the step size, because a persistent κ with a fixed step size diverges quickly.
    renewal : float
        The fraction of pairs that draw a new threshold at each step. At 1, snapshots are
        independent given the hidden variables. At 0, links change only because nodes move.
    mean_degree, gamma, temperature : float
        As for :func:`s1_graph`.
    rng : int or numpy.random.Generator
        The random seed or generator.

    Returns
    -------
    SyntheticNetwork
        A temporal network with the attribute ``hidden``, a Dataset of ``kappa`` and ``theta`` over
        (time, node).

    Examples
    --------
    >>> net = ht.models.moving(0.3, n=50)
    >>> round(ht.hurst(net.hidden.theta).mean().item(), 1)
    0.3
    """
    check_network_size(n, steps)
    if n * (n - 1) // 2 * steps > MAX_PAIR_STEPS:
        raise ValueError(
            f"node pairs times steps must not exceed {MAX_PAIR_STEPS:,}, "
            f"got n = {n:,} and steps = {steps:,}"
        )
    _check_range("angle_step", angle_step, np.pi)
    _check_range("degree_spread", degree_spread, 3)
    _check_range("renewal", renewal, 1)
    generator = np.random.default_rng(rng)
    initial = sample_hidden_variables(n, mean_degree, gamma, temperature, generator)
    theta = initial.theta + angle_step * fbm(steps, hurst, n, generator).T
    log_factor = fbm(steps, hurst, n, generator).T
    log_factor -= log_factor.mean(axis=0)
    if log_factor_std := log_factor.std():
        log_factor *= degree_spread / log_factor_std
    factor = np.exp(log_factor)
    kappa = initial.kappa * factor / factor.mean()
    pairs = list_node_pairs(n)

    def generate_snapshots() -> Iterator[np.ndarray]:
        for step in range(steps):
            if step == 0 or renewal == 1:
                threshold = _sample_thresholds(len(pairs), temperature, generator)
            else:
                renewed_indices = np.flatnonzero(generator.random(len(pairs)) < renewal)
                threshold[renewed_indices] = _sample_thresholds(
                    len(renewed_indices), temperature, generator
                )
            distance = compute_pair_distances(pairs, kappa[step], theta[step], initial.mu)
            yield pairs[distance < threshold]

    spells = find_spells(enumerate(generate_snapshots()))
    return build_synthetic_network(spells, steps, kappa, theta, name="moving S1", true_hurst=hurst)
