"""Geometric features of a pair: its connection probability in past embeddings."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from hypertraj._utils.labels import find_labels
from hypertraj.coordinates import angular_distance, link_probability
from hypertraj.temporal.network import TemporalNetwork

# Ages of the embeddings used, where 0 is the latest: 12 distinct, geometrically spaced values.
# Heuristic: time span against the cost per pair. benchmarks/forecasts.py scores the result.
_EMBEDDING_AGES = np.unique(np.geomspace(1, 48, 14).round().astype(int)) - 1


class Positions(NamedTuple):
    """Node coordinates in one embedding, and its S1 parameters. Missing nodes have NaN."""

    kappa: np.ndarray
    theta: np.ndarray
    n: float
    beta: float
    mu: float

    def compute_link_probability(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        angular_separation = angular_distance(self.theta.take(i), self.theta.take(j))
        kappa_product = self.kappa.take(i) * self.kappa.take(j)
        return link_probability(angular_separation, kappa_product, self.n, self.beta, self.mu)


def compute_last_and_mean_probability(
    embeddings: list[Positions], i: np.ndarray, j: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return P1's Eq. 31 in the latest embedding, and its mean over those that have both nodes."""
    last = np.zeros(len(i), np.float32)
    total = np.zeros(len(i), np.float32)
    missing_count = np.zeros(len(i), np.float32)
    for age, positions in enumerate(embeddings):
        p = positions.compute_link_probability(i, j)
        missing_indices = np.flatnonzero(np.isnan(p))
        p[missing_indices] = 0
        missing_count[missing_indices] += 1
        total += p
        if age == 0:
            last = p
    return last, total / np.maximum(len(embeddings) - missing_count, 1)


class Geometry:
    """Trajectories, indexed by the node indices of ``net``."""

    def __init__(self, net: TemporalNetwork, trajectories: xr.Dataset) -> None:
        if trajectories.attrs.get("smoothed"):
            raise ValueError(
                "trajectories must come from ht.track, not ht.smooth: a smoothed position depends on "
                "later snapshots, so a forecast trained on it would have seen its answers"
            )
        if not trajectories.indexes["time"][: len(net)].equals(net.times):
            raise ValueError(
                f"the first times of trajectories must equal the {len(net)} snapshot times of net"
            )
        labels = trajectories["node"].values.tolist()
        self._node_columns = find_labels(labels, net.nodes)
        if labels and (self._node_columns < 0).all():
            raise ValueError(
                f"trajectories must contain a node of net, but none of its {len(labels)} nodes match"
            )
        self._kappa = trajectories["kappa"].transpose("time", "node").values
        self._theta = trajectories["theta"].transpose("time", "node").values
        self._n = trajectories["n_nodes"].values
        self._beta = trajectories["beta"].values
        self._mu = trajectories["mu"].values
        self._distinct_steps = np.flatnonzero((self._n > 0) & ~trajectories["repeat"].values)

    def get_embeddings(self, time: int, nodes: np.ndarray) -> list[Positions]:
        """Return ``nodes`` in the last embedding up to ``time`` and in earlier ones, latest first."""
        past_steps = self._distinct_steps[self._distinct_steps <= time][::-1]
        ages = _EMBEDDING_AGES[: _EMBEDDING_AGES.searchsorted(len(past_steps))]
        columns = self._node_columns[nodes]
        is_tracked = columns >= 0

        def select_nodes(row: np.ndarray) -> np.ndarray:
            values = np.full(len(nodes), np.nan, np.float32)
            values[is_tracked] = row[columns[is_tracked]]
            return values

        return [
            Positions(
                kappa=select_nodes(self._kappa[step]),
                theta=select_nodes(self._theta[step]),
                n=float(self._n[step]),
                beta=float(self._beta[step]),
                mu=float(self._mu[step]),
            )
            for step in past_steps[ages]
        ]


def resolve_geometry(net: TemporalNetwork, trajectories: xr.Dataset | None) -> Geometry:
    """Wrap ``trajectories``, or the result of ``track(net)`` if it is None."""
    if trajectories is None:
        from hypertraj.tracking.independent import track

        trajectories = track(net)
    return Geometry(net, trajectories)
