"""Simple undirected graphs as arrays of node indices, used by every layer.

*Links* are an ``(m, 2)`` integer array. They are *simple* when each row has its smaller index
first, no row is duplicated, and the rows are sorted.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hypertraj.compiled import cached

# Longer names sort as text. Any value below 640, the lowest setting of Python's limit on digits in
# int(str), avoids a ValueError.
_MAX_INTEGER_NAME_LENGTH = 100


def _make_sort_key(name: Hashable) -> tuple[int, int, str, str]:
    """Sort integers and integer strings by value, followed by all other names in string order."""
    text = str(name)
    digits = text.removeprefix("-")
    if digits.isascii() and digits.isdecimal() and len(text) < _MAX_INTEGER_NAME_LENGTH:
        return (0, int(text), text, type(name).__name__)
    return (1, 0, text, type(name).__name__)


def list_link_endpoints(graph: Any) -> list[Hashable]:
    """Return the endpoints of a networkx graph's links as a flat list. Undirected links appear twice."""
    endpoints: list[Hashable] = []
    for node, neighbours in graph.adjacency():
        for neighbour in neighbours:
            endpoints += (node, neighbour)
    return endpoints


def index_endpoints(
    endpoints: Sequence[Hashable], extra_names: Iterable[Hashable] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct names, including ``extra_names``, and ``endpoints`` as index pairs."""
    names, indices = sort_names([*endpoints, *extra_names])
    return names, indices[: len(endpoints)].reshape(-1, 2)


def sort_names(names: Sequence[Hashable]) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct names in the library's canonical order, and the index of each of ``names``."""
    distinct_names = sorted(set(names), key=_make_sort_key)
    if any(name is None or name != name for name in distinct_names):
        raise ValueError("a node's name is missing (None or NaN)")
    index_by_name = {name: index for index, name in enumerate(distinct_names)}
    indices = np.fromiter(map(index_by_name.get, names), np.int32, len(names))
    return np.fromiter(distinct_names, object), indices


def encode_links(links: np.ndarray) -> np.ndarray:
    """Encode each link as one int64 key that is independent of its direction."""
    smaller = np.minimum(links[:, 0], links[:, 1])
    larger = np.maximum(links[:, 0], links[:, 1])
    return smaller.astype(np.int64) << 32 | larger


def encode_directed_links(links: np.ndarray) -> np.ndarray:
    """Encode each link as one int64 key that preserves its direction."""
    return links[:, 0].astype(np.int64) << 32 | links[:, 1]


def decode_links(keys: np.ndarray) -> np.ndarray:
    """Decode int64 keys into an ``(m, 2)`` array of links."""
    links = np.empty((len(keys), 2), np.int32)
    links[:, 0] = keys >> 32
    links[:, 1] = keys & 0xFFFFFFFF
    return links


def mark_run_starts(sorted_values: np.ndarray) -> np.ndarray:
    """Return a mask of the first element of each run of equal values."""
    is_run_start = np.ones(len(sorted_values), bool)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_run_start[1:])
    return is_run_start


def simplify_links(links: np.ndarray) -> np.ndarray:
    """Return simple links: remove direction, duplicates and self-loops, and sort."""
    keys = np.sort(encode_links(links)[links[:, 0] != links[:, 1]])
    return decode_links(keys[mark_run_starts(keys)])


@cached()
def _run_union_find(links: np.ndarray, label: np.ndarray) -> None:
    """Replace ``label``, initially each node's index, with the lowest index in the node's component."""
    # scipy's connected_components takes ten times as long on a snapshot of 300 nodes.
    for link in range(len(links)):
        a = label[links[link, 0]]
        while a != label[a]:
            label[a] = label[label[a]]
            a = label[a]
        b = label[links[link, 1]]
        while b != label[b]:
            label[b] = label[label[b]]
            b = label[b]
        if a < b:
            label[b] = a
        else:
            label[a] = b
    for node in range(len(label)):
        label[node] = label[label[node]]


def label_components(links: np.ndarray) -> np.ndarray:
    """Return, for each node index up to ``links.max()``, the lowest index in its component."""
    label = np.arange(int(links.max()) + 1, dtype=np.int32)
    _run_union_find(links, label)
    return label


def largest_component(links: np.ndarray) -> np.ndarray:
    """Keep the links of the component with the most nodes; a tie goes to the lowest node number."""
    if not len(links):
        return links
    label = label_components(links)
    largest = np.bincount(label).argmax()
    return links.compress(label.take(links[:, 0]) == largest, axis=0)


@cached()
def _fill_adjacency(
    links: np.ndarray, write_offset: np.ndarray, neighbour: np.ndarray, link_at: np.ndarray
) -> None:
    """Fill the CSR arrays ``neighbour`` (ascending) and ``link_at``. ``write_offset`` is consumed."""
    for link in range(len(links)):
        for side in range(2):
            node = links[link, side]
            neighbour[write_offset[node]] = links[link, 1 - side]
            link_at[write_offset[node]] = link
            write_offset[node] += 1


@cached()
def _count_triangles(
    start: np.ndarray,
    neighbour: np.ndarray,
    link_at: np.ndarray,
    link_by_neighbour: np.ndarray,
    triangles: np.ndarray,
) -> None:
    """Count the triangles that contain each link.

    ``link_by_neighbour`` is scratch and must be filled with -1. It maps each neighbour of the
    current node to their link.
    """
    # Visiting only lower-numbered neighbours takes near-linear time, because nodes are numbered by
    # descending degree.
    for a in range(len(start) - 1):
        for ab in range(start[a], start[a + 1]):
            b = neighbour[ab]
            if b > a:
                break
            link_by_neighbour[b] = link_at[ab]
            for bc in range(start[b], start[b + 1]):
                c = neighbour[bc]
                if c > b:
                    break
                if link_by_neighbour[c] >= 0:
                    triangles[link_at[ab]] += 1
                    triangles[link_at[bc]] += 1
                    triangles[link_by_neighbour[c]] += 1
        for ab in range(start[a], start[a + 1]):
            link_by_neighbour[neighbour[ab]] = -1


class Graph:
    """A simple graph in CSR form, renumbered by descending degree and then by ``tie_break``.

    Attributes
    ----------
    nodes, number : ndarray
        The original indices of the nodes that have a link, and the new index of each.
    degree, links : ndarray
        In the new numbering.
    start, neighbour, link_at : ndarray
        Node ``i`` has the neighbours ``neighbour[start[i] : start[i + 1]]``, and ``link_at`` holds
        the row of ``links`` that leads to each.
    """

    def __init__(self, links: np.ndarray, tie_break: np.ndarray | None = None) -> None:
        degree = np.bincount(links.ravel())
        self.nodes = np.flatnonzero(degree)
        self.n = len(self.nodes)
        secondary_key = self.nodes if tie_break is None else tie_break
        order = self.nodes[np.argsort(secondary_key - (degree[self.nodes] << 32))]
        new_index = np.empty(len(degree), np.int32)
        new_index[order] = np.arange(self.n)
        self.number = new_index[self.nodes]
        self.degree = degree[order]
        self.links = simplify_links(new_index.take(links))

        self.start = np.zeros(self.n + 1, np.uint32)
        self.start[1:] = self.degree.cumsum()
        self.neighbour = np.empty(self.links.size, np.uint32)
        self.link_at = np.empty(self.links.size, np.uint32)
        _fill_adjacency(self.links, self.start.copy(), self.neighbour, self.link_at)

    @property
    def mean_degree(self) -> float:
        return self.links.size / self.n

    @cached_property
    def triangles(self) -> np.ndarray:
        """The number of triangles that contain each link."""
        triangles = np.zeros(len(self.links), np.int32)
        link_by_neighbour = np.full(self.n, -1, np.int32)
        _count_triangles(self.start, self.neighbour, self.link_at, link_by_neighbour, triangles)
        return triangles

    @cached_property
    def node_triangles(self) -> np.ndarray:
        """The number of triangles that contain each node."""
        return np.add.reduceat(self.triangles.take(self.link_at), self.start[:-1], dtype=int) // 2

    def mean_clustering(self, degree_power: float = 0.0) -> float:
        """Return the mean local clustering over degrees above 1, weighted by degree ** ``degree_power``."""
        degree = self.degree[self.degree > 1]
        if not len(degree):
            return 0.0
        closed_pairs = 2 * self.node_triangles[: len(degree)]
        weight = degree**degree_power
        return float((weight * closed_pairs / (degree * (degree - 1))).sum() / weight.sum())
