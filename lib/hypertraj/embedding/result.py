"""The ``Embedding`` result: a graph's coordinates, with queries by node name."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hypertraj._utils.labels import LabelIndex
from hypertraj.coordinates import (
    Coordinates,
    angular_distance,
    hyperbolic_distance,
    link_probability,
)
from hypertraj.embedding.sampling import sample_s1_links

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

_MAX_NAMES_IN_WARNING = 10


class EmbeddingWarning(UserWarning):
    """The coordinates are usable, but omit part of the input or have uninformative angles.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("ignore", ht.EmbeddingWarning)
    """


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(Coordinates):
    """Coordinates of a graph's largest component.

    Attributes
    ----------
    nodes : ndarray
        Names, in the order of the other arrays.
    kappa, theta, r : ndarray
        Hidden degree, angle in [0, 2π), and distance from the centre of the disc.
    beta, mu, radius : float
        Inverse temperature 1/T, the model's density constant, and the disc's radius R.
    left_out : ndarray
        Names of the nodes outside the largest component.
    geometric : bool
        Whether the graph has more triangles among its low-degree nodes than random graphs with the
        same degrees. If it does not, its angles are uninformative.

    Examples
    --------
    >>> e = ht.embed(ht.datasets.load("usair-2001")[0])
    >>> e.geometric, len(e.left_out)
    (True, 0)
    """

    left_out: np.ndarray
    geometric: bool

    def __repr__(self) -> str:
        return (
            f"Embedding({len(self.nodes)} nodes, {len(self.left_out)} left out, "
            f"beta={self.beta:.3g}, radius={self.radius:.3g}, geometric={self.geometric})"
        )

    @cached_property
    def _label_index(self) -> LabelIndex:
        return LabelIndex(self.nodes.tolist())

    def _get_index(self, name: Hashable) -> int:
        if (index := self._label_index.find_index(name)) >= 0:
            return index
        if LabelIndex(self.left_out.tolist()).find_index(name) >= 0:
            raise KeyError(f"{name!r} is outside the largest component, and has no coordinates")
        raise KeyError(f"no node is called {name!r}")

    def _get_indices(self, names: Any) -> np.ndarray:
        is_tuple_name = isinstance(names, tuple) and self._label_index.find_index(names) >= 0
        if is_tuple_name or np.isscalar(names):
            return np.array(self._get_index(names))
        if isinstance(names, list) and any(isinstance(name, tuple) for name in names):
            names = np.fromiter(names, object)  # otherwise numpy treats each tuple as a row
        return np.vectorize(self._get_index, otypes=[np.intp])(np.asarray(names, object))

    def distance(self, u: Hashable | ArrayLike, v: Hashable | ArrayLike) -> Any:
        """Return the hyperbolic distance between nodes on the disc.

        Parameters
        ----------
        u, v : name or array_like of names
            Arrays broadcast against each other.

        Returns
        -------
        float or ndarray
            The exact distance, by the hyperbolic law of cosines. Nodes much nearer than ``radius``
            are likely to be linked.

        Raises
        ------
        KeyError
            If a node is unknown, or was left out.

        Examples
        --------
        >>> e = ht.embed(ht.datasets.load("usair-2001")[0])
        >>> bool(e.distance("ORD", "ATL") < e.radius < e.distance("BRW", "EYW"))
        True
        >>> e.distance("ORD", ["LAX", "BOS", "ORD"]).shape
        (3,)
        """
        i, j = self._get_indices(u), self._get_indices(v)
        return hyperbolic_distance(self.r[i], self.r[j], self.theta[i] - self.theta[j])

    def probability(self, u: Hashable | ArrayLike, v: Hashable | ArrayLike) -> Any:
        """Return the probability that the fitted model links two nodes.

        Parameters
        ----------
        u, v : name or array_like of names
            Arrays broadcast against each other.

        Returns
        -------
        float or ndarray
            As :func:`~hypertraj.link_probability` gives it, and 0 for a node with itself.

        Raises
        ------
        KeyError
            If a node is unknown, or was left out.

        Examples
        --------
        A node's probabilities add up to its degree.

        >>> graph = ht.datasets.load("usair-2001")[0]
        >>> e = ht.embed(graph)
        >>> round(e.probability("ORD", e.nodes).sum()) == graph.degree["ORD"]
        True
        """
        i, j = self._get_indices(u), self._get_indices(v)
        angular_separation = angular_distance(self.theta[i], self.theta[j])
        kappa_product = self.kappa[i] * self.kappa[j]
        probability = link_probability(
            angular_separation, kappa_product, len(self.nodes), self.beta, self.mu
        )
        return np.where(i == j, 0.0, probability)[()]

    def sample(self, rng: int | np.random.Generator | None = 0) -> "nx.Graph":  # noqa: UP037
        """Draw a graph from the fitted model, exactly and in near-linear time.

        Parameters
        ----------
        rng : int or numpy.random.Generator
            The seed, or the generator, of the random choices.

        Returns
        -------
        networkx.Graph
            All of ``nodes``, with each pair linked independently by its :meth:`probability`.

        Examples
        --------
        >>> graph = ht.datasets.load("usair-2001")[0]
        >>> sampled = ht.embed(graph).sample(rng=0)
        >>> abs(sampled.number_of_edges() / graph.number_of_edges() - 1) < 0.05
        True
        """
        import networkx as nx

        links = sample_s1_links(self.kappa, self.theta, self.beta, self.mu, rng)
        graph = nx.Graph()
        graph.add_nodes_from(self.nodes.tolist())
        graph.add_edges_from(self.nodes[links].tolist())
        return graph

    def to_frame(self) -> "pd.DataFrame":  # noqa: UP037
        """Return the coordinates as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each node, with the columns ``kappa``, ``theta`` and ``r``. Its ``attrs`` hold
            ``beta``, ``mu`` and ``radius``.

        Examples
        --------
        >>> table = ht.embed(ht.datasets.load("usair-2001")[0]).to_frame()
        >>> "ORD" in table.nsmallest(5, "r").index
        True
        """
        import pandas as pd

        index = pd.Index(self.nodes.tolist(), name="node", tupleize_cols=False)
        table = pd.DataFrame({"kappa": self.kappa, "theta": self.theta, "r": self.r}, index)
        table.attrs = {"beta": self.beta, "mu": self.mu, "radius": self.radius}
        return table

    def notes(self) -> list[str]:
        """Return the caveats that apply to these coordinates.

        Returns
        -------
        list of str
            The texts of the warnings that :func:`~hypertraj.embed` gave about them.

        Examples
        --------
        >>> ht.embed(ht.datasets.load("usair-2001")[0]).notes()
        []
        """
        notes = []
        if len(self.left_out):
            names = ", ".join(map(str, self.left_out[:_MAX_NAMES_IN_WARNING]))
            if len(self.left_out) > _MAX_NAMES_IN_WARNING:
                names += ", …"
            count = len(self.left_out)
            notes.append(f"{count:,} nodes outside the largest component are left out: {names}")
        if not self.geometric:
            notes.append(
                "the graph has too little clustering, beyond what its degrees give, to show "
                "geometry: its angles mean little"
            )
        return notes
