"""The mutable coordinates of a graph during fitting, and the scheduling of sweeps on one or two cores.

A large graph is partitioned into two halves of the circle. Each half reads the other's coordinates
from the start of the sweep (a block Jacobi update), so parallel and serial runs give the same
result.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from hypertraj.embedding.sweeps import SweepState, create_sweep_state, move_nodes, update_kappas
from hypertraj.embedding.tree import insert_nodes, update_cell_summaries
from hypertraj.embedding.units import MAX_LOG2_KAPPA, MIN_LOG2_KAPPA, rank_angles
from hypertraj.graphs import Graph

# Heuristic: smaller graphs gain too little from a second thread to justify stale coordinates.
# benchmarks/large_graphs.py times one core and two.
MIN_NODES_TO_PARTITION = 20_000
# Error bound per merged tree cell: for angle sweeps, and for the final κ. Heuristics that trade
# accuracy for speed; tests/embedding/test_kernels.py checks both against exact sums.
COARSE_TOLERANCE = 0.1
FINE_TOLERANCE = 0.002
# Stopping rule of match_degrees: mean absolute degree residual, and iteration limit. Heuristics;
# the "gap" column of benchmarks/embedder.py reports the resulting residual.
DEGREE_TOLERANCE = 0.005
_MAX_DEGREE_SWEEPS = 40


class LayoutOptimizer:
    """The angles (in ticks) and ``log2_kappa`` of the nodes of ``graph``, optimised in place.

    ``prior_log2_kappa`` holds the model's value for each node's degree. It is both the initial
    value and the reference for the penalty on small κ.
    """

    def __init__(
        self,
        graph: Graph,
        angle: np.ndarray,
        prior_log2_kappa: np.ndarray,
        use_two_cores: bool = False,
    ) -> None:
        self.graph = graph
        self._use_two_cores = use_two_cores
        prior_log2_kappa = prior_log2_kappa.copy()
        self._state = create_sweep_state(graph, angle, prior_log2_kappa)
        self.angle, self.log2_kappa = self._state.nodes
        self._partitions = [(self._state, np.arange(graph.n))]
        if graph.n >= MIN_NODES_TO_PARTITION:
            second_state = create_sweep_state(graph, angle.copy(), prior_log2_kappa)
            second_state = second_state._replace(
                tree=self._state.tree._replace(members=second_state.tree.members)
            )
            self._partitions = [
                (self._state, np.flatnonzero(angle >= 0)),
                (second_state, np.flatnonzero(angle < 0)),
            ]

    def _run_sweep(self, kernel: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Run ``kernel`` on each partition's nodes, merge the coordinates, and return the results."""

        def run_partition(partition: tuple[SweepState, np.ndarray]) -> Any:
            return kernel(*partition, *arguments)

        if len(self._partitions) == 1:
            return [run_partition(self._partitions[0])]
        state = self._state
        second_state, second_nodes = self._partitions[1]
        array_pairs = zip(
            (*second_state.nodes, *second_state.tree.members),
            (*state.nodes, *state.tree.members),
            strict=True,
        )
        for destination, source in array_pairs:
            destination[:] = source
        with ThreadPoolExecutor(2 if self._use_two_cores else 1) as pool:
            results = list(pool.map(run_partition, self._partitions))
        self.angle[second_nodes] = second_state.nodes.angle[second_nodes]
        self.log2_kappa[second_nodes] = second_state.nodes.log2_kappa[second_nodes]
        state.tree.members.log2_kappa[state.tree.slot] = self.log2_kappa
        return results

    def _rebuild_tree(self, beta: float, tolerance: float) -> None:
        insert_nodes(self._state.tree, rank_angles(self.angle), self._state.nodes)
        update_cell_summaries(self._state.tree, beta, tolerance)

    def _update_kappas(self, beta: float) -> float:
        """Take one Newton step on every κ, and return the mean absolute degree residual before it."""
        return sum(self._run_sweep(update_kappas, np.float32(beta))) / self.graph.n

    def update_angles(
        self, beta: float, jitter: np.ndarray, window_scale: float, softmax_temperature: float
    ) -> None:
        """Run one sweep of :func:`~hypertraj.embedding.sweeps.move_nodes`, by descending degree."""
        self._rebuild_tree(beta, COARSE_TOLERANCE)
        self._run_sweep(move_nodes, np.float32(beta), jitter, window_scale, softmax_temperature)

    def shift_log2_kappa(self, shift: np.ndarray) -> None:
        """Add ``shift`` to each node's ``log2_kappa`` and to its prior."""
        self._state.prior_log2_kappa[:] += shift
        self.log2_kappa[:] = (self.log2_kappa + shift).clip(MIN_LOG2_KAPPA, MAX_LOG2_KAPPA)

    def match_degrees_coarsely(self, beta: float) -> None:
        """Run one iteration of :meth:`match_degrees`, with ``COARSE_TOLERANCE``."""
        self._rebuild_tree(beta, COARSE_TOLERANCE)
        self._update_kappas(beta)

    def match_degrees(self, beta: float, tolerance: float = DEGREE_TOLERANCE) -> None:
        """Iterate on κ until the mean absolute degree residual is below ``tolerance``."""
        self._rebuild_tree(beta, FINE_TOLERANCE)
        for _ in range(_MAX_DEGREE_SWEEPS):
            if self._update_kappas(beta) < tolerance:
                break
            update_cell_summaries(self._state.tree, beta, FINE_TOLERANCE)
