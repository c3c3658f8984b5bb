"""One snapshot's coordinates in the S1 model and on the hyperbolic disc, and circular arithmetic."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Positions of some nodes, with the constants of the model that they belong to.

    Attributes
    ----------
    nodes : ndarray
        Names, in the order of the other arrays.
    kappa, theta, r : ndarray
        Hidden degree, angle in [0, 2π), and distance from the centre of the disc.
    beta, mu, radius : float
        Inverse temperature 1/T, the model's density constant, and the disc's radius R.

    Examples
    --------
    >>> truth = ht.models.s1_graph(300)
    >>> known = ht.Coordinates.on_disc(np.arange(300), truth.kappa, truth.theta, truth.beta, truth.mu)
    >>> bool(known.r.argmin() == known.kappa.argmax())  # the largest hub is nearest the centre
    True
    """

    nodes: np.ndarray
    kappa: np.ndarray
    theta: np.ndarray
    r: np.ndarray
    beta: float
    mu: float
    radius: float

    @classmethod
    def on_disc(
        cls, nodes: np.ndarray, kappa: np.ndarray, theta: np.ndarray, beta: float, mu: float
    ) -> Self:
        """Add the disc's radius and each node's distance from its centre.

        Parameters
        ----------
        nodes, kappa, theta : ndarray
            Each node's name, hidden degree and angle.
        beta, mu : float
            The model's inverse temperature and density constant.

        Returns
        -------
        Coordinates
            With R = 2 ln(N / (π μ κ₀²)) and r = R - 2 ln(κ / κ₀), where κ₀ is the smallest κ.

        References
        ----------
        P1, Eq. 6.

        Examples
        --------
        >>> kappa, theta = np.array([1.0, np.e]), np.array([0.0, 1.0])
        >>> pair = ht.Coordinates.on_disc(np.array(["a", "b"]), kappa, theta, beta=2, mu=0.01)
        >>> (pair.radius - pair.r).round(6)
        array([0., 2.])
        """
        min_kappa = float(kappa.min())
        radius = max(2 * math.log(len(kappa) / (math.pi * mu * min_kappa**2)), 0.0)
        # Clip at 0: a very large κ would give a negative r.
        r = np.maximum(radius - 2 * np.log(kappa / min_kappa), 0.0)
        return cls(nodes, kappa, theta, r, beta, mu, radius)


def wrap_angle(angle: Any, period: float = 2 * np.pi) -> Any:
    """Wrap angles into [0, period)."""
    # Two modulo operations, because the first rounds a tiny negative angle up to exactly period.
    return angle % period % period


def shorter_way(difference: Any, period: float = 2 * np.pi) -> Any:
    """Wrap an angular difference into [-period/2, period/2]."""
    return difference - period * np.rint(difference / period)  # several times faster than %


def angular_distance(a: ArrayLike, b: ArrayLike) -> Any:
    """Return the distance between angles on the circle.

    Parameters
    ----------
    a, b : array_like
        Angles in radians, of shapes that broadcast. They need not lie within one turn.

    Returns
    -------
    ndarray or float
        Distances from 0 to π. Labelled arrays keep their labels.

    Examples
    --------
    >>> ht.angular_distance(0.1, np.array([0.5, 2 * np.pi - 0.1])).round(6)
    array([0.4, 0.2])
    """
    return np.abs(shorter_way(np.subtract(a, b)))


def hyperbolic_distance(r_a: Any, r_b: Any, angle_between: Any) -> Any:
    """Return the distance between two points of the disc, by the hyperbolic law of cosines."""
    # The half-angle form avoids catastrophic cancellation when the points are close.
    radial_term = np.sinh((r_a - r_b) / 2) ** 2
    angular_term = np.sinh(r_a) * np.sinh(r_b) * np.sin(angle_between / 2) ** 2
    return 2 * np.arcsinh(np.sqrt(radial_term + angular_term))


def link_probability(
    distance: ArrayLike, kappa_product: ArrayLike, n: float, beta: float, mu: float
) -> Any:
    """Return the probability that the S1 model links two nodes.

    It is 1 / (1 + χ^β), where χ = N Δθ / (2π μ κ κ′) is their effective distance.

    Parameters
    ----------
    distance : array_like
        The angular distance Δθ, from 0 to π.
    kappa_product : array_like
        The product of the two hidden degrees.
    n : float
        The number of nodes, N.
    beta, mu : float
        The model's inverse temperature and density constant.

    Returns
    -------
    ndarray or float
        Probabilities, in the shape to which the first two arguments broadcast.

    References
    ----------
    P1, Eq. 31.

    Examples
    --------
    >>> ht.link_probability(np.array([0, 0.1, 0.2]) * np.pi, 25, n=100, beta=2, mu=0.2).round(6)
    array([1. , 0.5, 0.2])
    """
    with np.errstate(over="ignore"):
        return 1 / (1 + effective_distance(distance, kappa_product, n, mu) ** beta)


def effective_distance(distance: Any, kappa_product: Any, n: float, mu: float) -> Any:
    """Return the χ of Eq. 31, at which a link has probability 1 / (1 + χ^β)."""
    return np.multiply(n, distance) / np.multiply(2 * np.pi * mu, kappa_product)


def density_constant(beta: float, mean_degree: float) -> float:
    """Return the μ at which κ is a node's expected degree in an infinite graph."""
    return beta * math.sin(math.pi / beta) / (2 * math.pi * mean_degree)
