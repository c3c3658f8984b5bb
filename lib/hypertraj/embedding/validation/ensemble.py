"""Degree and triangle statistics of a graph, compared with graphs sampled from its fitted model."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hypertraj.coordinates import Coordinates
from hypertraj.embedding.sampling import sample_s1_links
from hypertraj.graphs import Graph

NODE_MEASURES = (
    "degree",
    "neighbour_degree_sum",
    "neighbour_degree",
    "triangles",
    "clustering",
)
DEGREE_MEASURES = ("share", "share_at_least", *NODE_MEASURES[1:])
GRAPH_MEASURES = ("mean_degree", "clustering")


class RunningMoments:
    """The running elementwise mean and standard deviation of a sequence of arrays, ignoring NaN."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._count, self._sum, self._sum_of_squares = np.zeros((3, *shape))

    def add(self, values: np.ndarray) -> None:
        is_valid = ~np.isnan(values)
        valid_values = np.where(is_valid, values, 0)
        self._count += is_valid
        self._sum += valid_values
        self._sum_of_squares += valid_values**2

    @property
    def mean(self) -> np.ndarray:
        return _divide_or_default(self._sum, self._count, np.nan)

    @property
    def std(self) -> np.ndarray:
        squared_deviations = np.maximum(self._sum_of_squares - self._sum * self.mean, 0)
        return np.sqrt(_divide_or_default(squared_deviations, self._count - 1, np.nan))


class EnsembleComparison(NamedTuple):
    """Tables with the columns ``x``, ``x_sampled`` and ``x_std`` for each measure x."""

    nodes: pd.DataFrame
    degrees: pd.DataFrame
    graph: pd.Series


def _divide_or_default(
    numerator: np.ndarray, denominator: np.ndarray, default: float
) -> np.ndarray:
    return np.divide(
        numerator, denominator, out=np.full(np.shape(numerator), default), where=denominator > 0
    )


def _measure_nodes(links: np.ndarray, n: int) -> np.ndarray:
    """Return a row for each of ``NODE_MEASURES``. An undefined mean is 0."""
    degree = np.bincount(links.ravel(), minlength=n)
    neighbour_sum = np.bincount(links.ravel(), degree[links[:, ::-1].ravel()], n)
    triangles = np.zeros(n)
    if len(links):
        graph = Graph(links)
        triangles[graph.nodes] = graph.node_triangles[graph.number]
    neighbour_degree = _divide_or_default(neighbour_sum, degree, 0.0)
    clustering = _divide_or_default(2 * triangles, degree * (degree - 1), 0.0)
    return np.array([degree, neighbour_sum, neighbour_degree, triangles, clustering])


def _measure_degrees(node_measures: np.ndarray, degree_bin_count: int) -> np.ndarray:
    """Return a row for each of ``DEGREE_MEASURES``, and a column for each degree from 0."""
    degree = node_measures[0].astype(np.intp).clip(max=degree_bin_count - 1)
    count = np.bincount(degree, minlength=degree_bin_count)
    fraction = count / len(degree)
    means = [
        _divide_or_default(np.bincount(degree, row, degree_bin_count), count, np.nan)
        for row in node_measures[1:]
    ]
    return np.array([fraction, fraction[::-1].cumsum()[::-1], *means])


def _measure_graph(node_measures: np.ndarray) -> np.ndarray:
    degree, *_, clustering = node_measures
    has_wedges = degree > 1
    return np.array([degree.mean(), clustering[has_wedges].mean() if has_wedges.any() else 0])


def _build_columns(
    names: tuple[str, ...], observed: np.ndarray, moments: RunningMoments
) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {}
    for name, observed_values, mean, std in zip(
        names, observed, moments.mean, moments.std, strict=True
    ):
        columns |= {name: observed_values, f"{name}_sampled": mean, f"{name}_std": std}
    return columns


def compare_with_samples(
    links: np.ndarray, coordinates: Coordinates, sample_count: int, rng: np.random.Generator
) -> EnsembleComparison:
    """Measure simple ``links``, which index ``coordinates.nodes``, and ``sample_count`` model graphs."""
    n = len(coordinates.nodes)
    node_measures = _measure_nodes(links, n)
    # Heuristic bound, far above the degrees that a fitted model samples. Higher degrees are
    # clipped.
    degree_bin_count = min(n, 2 * int(node_measures[0].max()) + 50)

    def measure_all_levels(node_measures: np.ndarray) -> list[np.ndarray]:
        return [
            node_measures,
            _measure_degrees(node_measures, degree_bin_count),
            _measure_graph(node_measures),
        ]

    observed = measure_all_levels(node_measures)
    moments_by_level = [RunningMoments(values.shape) for values in observed]
    for _ in range(sample_count):
        sampled_measures = _measure_nodes(
            sample_s1_links(
                coordinates.kappa, coordinates.theta, coordinates.beta, coordinates.mu, rng
            ),
            n,
        )
        for moments, values in zip(
            moments_by_level, measure_all_levels(sampled_measures), strict=True
        ):
            moments.add(values)

    names = (NODE_MEASURES, DEGREE_MEASURES, GRAPH_MEASURES)
    by_node, by_degree, by_graph = map(
        _build_columns, names, observed, moments_by_level, strict=True
    )
    index = pd.Index(coordinates.nodes.tolist(), name="node", tupleize_cols=False)
    degrees = pd.DataFrame(by_degree).rename_axis("degree")
    is_present = (degrees["share"] > 0) | (degrees["share_sampled"] > 0)
    return EnsembleComparison(
        pd.DataFrame(by_node, index), degrees[is_present], pd.Series(by_graph)
    )
