"""Features of each pair at one time: its link history, its neighbourhood, and geometry.

The offset inside each logarithm keeps it finite, and sets the scale below which values are
indistinguishable. The offsets are heuristics; benchmarks/forecasts.py scores the result.
"""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np
from scipy import sparse

from hypertraj.compiled import cached
from hypertraj.graphs import decode_links
from hypertraj.links.geometry import Geometry, compute_last_and_mean_probability
from hypertraj.links.history import History, PairSpells, find_sorted_indices

# Heuristics, scored by benchmarks/forecasts.py: the minimum length of the recent window in
# snapshots, the per-snapshot decay of the short-term linked fraction and of the "decayed history"
# baseline, and the number of past cycles in the in-phase features.
_MIN_RECENT_WINDOW = 10
_FAST_DECAY = 0.8
_BASELINE_DECAY = 0.95
_CYCLE_COUNT = 4
# Smaller weights are dropped from adjacency matrices. Heuristic: sparsity against lost history.
_MIN_LINK_WEIGHT = 0.01
# Heuristic: memory against per-batch overhead. It does not change the features.
_PAIRS_PER_BATCH = 2**16


@cached()
def _sum_paths_csr(
    indptr: np.ndarray, neighbours: np.ndarray, weight: np.ndarray, i: np.ndarray, j: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    n = len(indptr) - 1
    degree = np.zeros(n)
    for node in range(n):
        for link in range(indptr[node], indptr[node + 1]):
            degree[node] += weight[link]
    inverse_degree = 1 / np.maximum(degree, 1.0)
    inverse_sqrt_degree = np.sqrt(inverse_degree)

    # Per node two links from the source: the weight of the two-step paths that end there, and of
    # those paths as prefixes of three-step paths.
    two_step_weights = np.zeros(n)
    partial_three_step_weights = np.zeros(n)
    two_step_sums = np.zeros(len(i))
    three_step_sums = np.zeros(len(i))
    for pair in range(len(i)):
        source = i[pair]
        target = j[pair]
        if pair == 0 or source != i[pair - 1]:
            two_step_weights[:] = 0
            partial_three_step_weights[:] = 0
            for first_link in range(indptr[source], indptr[source + 1]):
                intermediate = neighbours[first_link]
                for second_link in range(indptr[intermediate], indptr[intermediate + 1]):
                    endpoint = neighbours[second_link]
                    path_weight = weight[first_link] * weight[second_link]
                    two_step_weights[endpoint] += path_weight * inverse_degree[intermediate]
                    partial_three_step_weights[endpoint] += (
                        path_weight
                        * inverse_sqrt_degree[intermediate]
                        * inverse_sqrt_degree[endpoint]
                    )
            partial_three_step_weights[source] = 0
        two_step_sums[pair] = two_step_weights[target]
        for third_link in range(indptr[target], indptr[target + 1]):
            three_step_sums[pair] += (
                weight[third_link] * partial_three_step_weights[neighbours[third_link]]
            )
    return two_step_sums, three_step_sums


def sum_short_paths(
    graph: sparse.csr_array, i: np.ndarray, j: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the degree-normalised sums of the paths of length 2 and 3 from ``i`` to ``j``.

    The first is the resource allocation index. For speed, pairs with equal ``i`` should be
    consecutive.
    """
    return _sum_paths_csr(graph.indptr, graph.indices, graph.data, i, j)


class PairState(IntEnum):
    """Whether a pair is linked now, was linked only earlier, or has never been linked."""

    LINKED = 0
    LAPSED = 1
    UNSEEN = 2


def _get_recent_window(horizon: int) -> int:
    """Return the number of snapshots in the recent window."""
    return max(horizon, _MIN_RECENT_WINDOW)


def find_recent_nodes(spells: PairSpells, horizon: int) -> np.ndarray:
    """Return the indices of the nodes with a link in the recent window."""
    recent_pairs = spells.pair_index[spells.end_age < _get_recent_window(horizon)]
    return np.flatnonzero(np.bincount(decode_links(spells.keys[recent_pairs]).ravel()))


class NetworkFeatures:
    """Features of the recently active nodes, indexed 0 to ``len(nodes) - 1``, and of their pairs.

    A pair i < j has the ID ``i * len(nodes) + j``. ``seen_ids`` holds the sorted IDs of the pairs
    that have ever been linked. ``is_linked``, ``decayed_history`` and ``pair_features`` are aligned
    with it.
    """

    def __init__(
        self, history: History, geometry: Geometry | None, time: int, horizon: int, cycle: int
    ) -> None:
        spells = history.get_spells_until(time)
        slow_decay = 1 - 1 / (2 * _get_recent_window(horizon))
        time_unlinked = spells.min_by_pair(spells.end_age)
        self.nodes = find_recent_nodes(spells, horizon)
        step = history.steps[time]
        self.embeddings = None if geometry is None else geometry.get_embeddings(step, self.nodes)

        endpoints = self._find_endpoints(spells.keys)
        is_included = (endpoints >= 0).all(axis=1)
        self._seen_endpoints = endpoints[is_included]
        self.seen_ids = self.encode_pairs(*self._seen_endpoints.T)
        self.decayed_history = spells.compute_linked_fraction(_BASELINE_DECAY)[is_included]
        history_features = _compute_history_features(spells, time, slow_decay, horizon, cycle)
        history_features["log time unlinked"] = np.log1p(time_unlinked)
        self.pair_features = {
            name: values[is_included] for name, values in history_features.items()
        }

        time_unlinked = time_unlinked[is_included]
        first_link_age = spells.max_by_pair(spells.start_age)[is_included]
        recency_weight = slow_decay**time_unlinked
        self.is_linked = time_unlinked == 0
        self.current_adjacency = self._build_adjacency(self.is_linked.astype(float))
        self.decayed_adjacency = self._build_adjacency(recency_weight)
        self.degree = self.current_adjacency.sum(axis=1)
        # Links in the first snapshot do not count as gains.
        gains = self._build_adjacency(
            np.where(first_link_age < time, slow_decay**first_link_age, 0)
        )
        losses = self._build_adjacency(np.where(self.is_linked, 0, recency_weight))
        self.node_features = {
            "log degree": np.log(self.decayed_adjacency.sum(axis=1) + 1),
            "log gains": np.log(gains.sum(axis=1) + 0.3),
            "log losses": np.log(losses.sum(axis=1) + 0.3),
        }

    def _find_endpoints(self, keys: np.ndarray) -> np.ndarray:
        """Return the indices in ``nodes`` of each link key's endpoints, or -1 if absent."""
        return find_sorted_indices(self.nodes, decode_links(keys).ravel()).reshape(-1, 2)

    def _build_adjacency(self, weights: np.ndarray) -> sparse.csr_array:
        """Return the symmetric adjacency matrix for ``weights``, aligned with ``seen_ids``."""
        is_kept = weights > _MIN_LINK_WEIGHT
        i, j = self._seen_endpoints[is_kept].T
        symmetric_indices = (np.append(i, j), np.append(j, i))
        n = len(self.nodes)
        return sparse.csr_array((np.tile(weights[is_kept], 2), symmetric_indices), shape=(n, n))

    def encode_pairs(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return i * len(self.nodes) + j

    def encode_link_keys(self, keys: np.ndarray) -> np.ndarray:
        """Return the pair IDs of the link ``keys`` whose endpoints are both in ``nodes``."""
        endpoints = self._find_endpoints(keys)
        return self.encode_pairs(*endpoints[(endpoints >= 0).all(axis=1)].T)

    def select_pairs(self, pair_ids: np.ndarray) -> PairBatch:
        i, j = np.divmod(pair_ids, len(self.nodes))
        return PairBatch(self, i, j)

    def iter_pair_batches(self) -> Iterator[PairBatch]:
        """Yield all pairs in ID order, in batches of about ``_PAIRS_PER_BATCH`` at most."""
        n = len(self.nodes)
        rows_per_batch = max(_PAIRS_PER_BATCH // n, 1)
        for first_row in range(0, n - 1, rows_per_batch):
            sources = np.arange(first_row, min(first_row + rows_per_batch, n))
            row, j = np.nonzero(sources[:, None] < np.arange(n))
            yield PairBatch(self, first_row + row, j)


def _compute_history_features(
    spells: PairSpells, time: int, slow_decay: float, horizon: int, cycle: int
) -> dict[str, np.ndarray]:
    linked_fraction = spells.compute_linked_fraction(slow_decay)
    # Ages of the latest snapshots at the same cycle phase as the target snapshot.
    ages_in_phase = range(-horizon % cycle, _CYCLE_COUNT * cycle, cycle)
    in_phase = np.array([spells.is_linked_at(age) for age in ages_in_phase])
    spell_weights = np.where(spells.start_age < time, slow_decay**spells.start_age, 0)
    return {
        "recent linked fraction": spells.compute_linked_fraction(_FAST_DECAY),
        "linked fraction": linked_fraction,
        "log linked fraction": np.log(linked_fraction + 0.01),
        "log unlinked fraction": np.log(1.01 - linked_fraction),
        "last in phase": in_phase[0],
        "fraction in phase": in_phase.mean(axis=0),
        "log age of spell": np.log1p(spells.min_by_pair(spells.start_age)),
        "log recent spells": np.log1p(spells.sum_by_pair(spell_weights)),
    }


class PairBatch:
    """A batch of pairs i < j, with their states, features and baseline scores."""

    def __init__(self, features: NetworkFeatures, i: np.ndarray, j: np.ndarray) -> None:
        self.i = i
        self.j = j
        self.ids = features.encode_pairs(i, j)
        self._features = features
        self._seen_index = find_sorted_indices(features.seen_ids, self.ids)
        self._is_seen = self._seen_index >= 0
        self.state = np.full(len(i), PairState.UNSEEN)
        is_linked = features.is_linked[self._seen_index[self._is_seen]]
        self.state[self._is_seen] = np.where(is_linked, PairState.LINKED, PairState.LAPSED)

        two_step_sums, three_step_sums = sum_short_paths(features.decayed_adjacency, i, j)
        self._common_features = {
            "log two-step paths": np.log(two_step_sums + 0.003),
            "log three-step paths": np.log(three_step_sums + 0.003),
        }
        for name, node_values in features.node_features.items():
            source_values = node_values.take(i)
            target_values = node_values.take(j)
            self._common_features[f"min {name}"] = np.minimum(source_values, target_values)
            self._common_features[f"max {name}"] = np.maximum(source_values, target_values)
        if features.embeddings is not None:
            self._last_probability, mean_probability = compute_last_and_mean_probability(
                features.embeddings, i, j
            )
            self._common_features["log last p"] = np.log(self._last_probability + 1e-5)
            self._common_features["log mean p"] = np.log(mean_probability + 1e-5)
            self._common_features["mean p"] = mean_probability

    def get_feature_names(self, state: PairState) -> list[str]:
        """Return the column names of :meth:`build_feature_matrix`."""
        if state == PairState.UNSEEN:
            return list(self._common_features)
        return [*self._common_features, *self._features.pair_features]

    def build_feature_matrix(self, state: PairState) -> np.ndarray:
        """Return the features of the pairs in one state, over (pair, feature)."""
        indices = np.flatnonzero(self.state == state)
        columns = [values.take(indices) for values in self._common_features.values()]
        if state != PairState.UNSEEN:
            seen_index = self._seen_index[indices]
            columns += [values.take(seen_index) for values in self._features.pair_features.values()]
        return np.array(columns).T

    def compute_baseline_scores(self) -> dict[str, np.ndarray]:
        """Return each baseline's scores; a higher score means that a link is more likely."""
        features = self._features
        decayed_history = np.zeros(len(self.i))
        decayed_history[self._is_seen] = features.decayed_history[self._seen_index[self._is_seen]]
        resource_allocation, _ = sum_short_paths(features.current_adjacency, self.i, self.j)
        scores = {
            "persistence": np.where(self.state == PairState.LINKED, 1.0, 0.0),
            "decayed history": decayed_history,
            "resource allocation": resource_allocation,
            "preferential attachment": features.degree.take(self.i) * features.degree.take(self.j),
        }
        if features.embeddings is not None:
            scores["last embedding"] = self._last_probability
        return scores
