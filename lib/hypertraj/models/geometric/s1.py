"""The S1 model (P1, Eqs. 30 and 31): sampling of hidden variables and graphs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hypertraj._utils.checks import check_fraction, check_integer
from hypertraj.coordinates import angular_distance, density_constant, effective_distance
from hypertraj.embedding.sampling import sample_s1_links

# Resource limit, chosen rather than measured: this many int32 links take 400 MB.
MAX_LINKS = 50_000_000


class S1Variables(NamedTuple):
    """The hidden variables of the nodes, and the model's parameters β and μ."""

    kappa: np.ndarray
    theta: np.ndarray
    beta: float
    mu: float


class S1Graph(NamedTuple):
    """A graph over the nodes 0 to n - 1, with the hidden variables that made it.

    Attributes
    ----------
    links : ndarray
        A row for each link, with the smaller node number first.
    kappa, theta : ndarray
        Each node's hidden degree and angle.
    beta, mu : float
        The model's inverse temperature and density constant.

    Examples
    --------
    >>> graph = ht.models.s1_graph(300, temperature=0.5)
    >>> graph.theta.shape, graph.beta
    ((300,), 2.0)
    """

    links: NDArray[np.int32]
    kappa: NDArray[np.float64]
    theta: NDArray[np.float64]
    beta: float
    mu: float


def sample_hidden_variables(
    n: int, mean_degree: float, gamma: float, temperature: float, rng: np.random.Generator
) -> S1Variables:
    """Return κ from the power law of Eq. 30, uniform θ, and the model's β and μ."""
    check_integer("n", n, 2)
    check_fraction("temperature", temperature)
    if not 2 < gamma < math.inf:
        raise ValueError(f"gamma must be finite and greater than 2, got {gamma}")
    if not 0 < mean_degree < n:
        raise ValueError(f"mean_degree must be in (0, n = {n}), got {mean_degree}")
    if n * max(mean_degree, 2) > 2 * MAX_LINKS:
        raise ValueError(
            f"n and the expected link count must not exceed {MAX_LINKS:,}, "
            f"got n = {n:,} and mean_degree = {mean_degree}"
        )
    theta = rng.uniform(0, math.tau, n)
    min_kappa = mean_degree * (gamma - 2) / (gamma - 1)
    kappa = min_kappa * (1 - rng.random(n)) ** (-1 / (gamma - 1))
    beta = 1 / temperature
    return S1Variables(kappa, theta, beta, density_constant(beta, mean_degree))


def compute_pair_distances(
    pairs: np.ndarray, kappa: np.ndarray, theta: np.ndarray, mu: float
) -> np.ndarray:
    """Return the effective distance χ of Eq. 31 for each row of node indices in ``pairs``."""
    sources, targets = pairs.T
    delta_theta = angular_distance(theta.take(sources), theta.take(targets))
    return effective_distance(
        delta_theta, kappa.take(sources) * kappa.take(targets), len(kappa), mu
    )


def s1_graph(
    n: int = 300,
    *,
    mean_degree: float = 8,
    gamma: float = 2.5,
    temperature: float = 0.1,
    rng: int | np.random.Generator | None = 0,
) -> S1Graph:
    """Draw a random hyperbolic graph, in near-linear time. The defaults are the paper's.

    Parameters
    ----------
    n : int
        The number of nodes. It, and the expected number of links, may be up to 50 million.
    mean_degree : float
        The mean degree of an infinite graph. At small ``n`` the realised one falls short of it,
        because the tail of κ is cut off, and the graph is seldom connected.
    gamma : float
        The exponent of the power law of κ, above 2.
    temperature : float
        T = 1/β, between 0 and 1. The lower it is, the shorter the links and the more triangles.
    rng : int or numpy.random.Generator
        The random seed or generator.

    Returns
    -------
    S1Graph
        The links, and the hidden variables that made them.

    References
    ----------
    Papaefthymiou, Iordanou and Papadopoulos, "Fundamental dynamics of popularity-similarity
    trajectories in real networks", Phys. Rev. Lett. 132, 257401 (2024), App. J.1.

    Examples
    --------
    >>> graph = ht.models.s1_graph(100_000, gamma=3.5)
    >>> round(2 * len(graph.links) / 100_000)
    8
    """
    generator = np.random.default_rng(rng)
    kappa, theta, beta, mu = sample_hidden_variables(n, mean_degree, gamma, temperature, generator)
    return S1Graph(sample_s1_links(kappa, theta, beta, mu, generator), kappa, theta, beta, mu)
