"""Detection of node absences, which switch all of a node's links at once but are not motion."""

from typing import NamedTuple

import numpy as np

from hypertraj.temporal.link_histories import LinkHistories

# A gap in a node's links is an absence if its surprisal (negative log probability) exceeds the
# threshold. Excluding likelier gaps makes a node's links negatively correlated, which masks motion.
# So the threshold is high, unless nodes clearly leave and return: then short absences must be
# excluded too. The values are heuristics, which the families "nodes that come and go" in
# benchmarks/still_networks.py exercise.
_ABSENCE_THRESHOLD = 6.0
_INTERMITTENT_ABSENCE_THRESHOLD = 3.0
_CERTAIN_ABSENCE_THRESHOLD = 12.0
_MIN_INTERMITTENT_FRACTION = 0.02  # of all node-snapshots, in certain absences


class Absences(NamedTuple):
    """Node row ``i`` is absent in ``first[k]:stop[k]``, for k in ``offsets[i]:offsets[i + 1]``."""

    offsets: np.ndarray
    first: np.ndarray
    stop: np.ndarray


def _score_isolation_gaps(histories: LinkHistories, nodes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the node, start, stop and surprisal of each run of zero degree.

    The last array is each node's index of dispersion: the variance of its gains over their mean,
    which is at most 1 for links that arrive independently.
    """
    gains, losses = histories.count_changes(nodes)
    degree = np.cumsum(gains - losses, axis=1, dtype=np.int32)
    linked = np.pad(degree > 0, ((0, 0), (1, 1)), constant_values=True)
    row, transitions = np.nonzero(linked[:, 1:] != linked[:, :-1])
    row, first, stop = row[::2], transitions[::2], transitions[1::2]

    # Poisson term: the gains expected during the gap, at the node's usual fraction of all gains.
    was_linked = linked[:, 1:-2]
    gain_fraction = (gains[:, 1:] * was_linked).sum(axis=1) / (was_linked @ histories.gains[1:] + 1)
    expected = gain_fraction[:, None].astype(np.float32) * histories.gains[1:].astype(np.float32)
    squared_residuals = ((gains[:, 1:] - expected) ** 2 * was_linked).sum(axis=1)
    dispersion = squared_residuals / np.maximum((expected * was_linked).sum(axis=1), 1)
    cumulative_gains = np.append(0, np.cumsum(histories.gains))
    surprisal = gain_fraction[row] * (cumulative_gains[stop] - cumulative_gains[first])

    # Add the terms for losing, or regaining, all of its links in one snapshot.
    has_departure = first > 0
    before = first[has_departure] - 1
    probability = histories.losses[before + 1] / histories.activity[before]
    surprisal[has_departure] -= (degree[row[has_departure], before] - 1) * np.log(probability)
    has_return = stop < histories.n_observed
    after = stop[has_return]
    probability = histories.gains[after] / histories.activity[after]
    surprisal[has_return] -= (degree[row[has_return], after] - 1) * np.log(probability)
    return nodes[row], first, stop, surprisal, dispersion


def _find_absences_in_growth(histories: LinkHistories, nodes: np.ndarray) -> Absences:
    """In a growing network, mark a node absent before its first new link and from its last on."""
    creation_time = histories.time[histories.offsets[:-1], None]
    earliest = np.full(histories.n_nodes, histories.n_observed)
    latest = np.zeros(histories.n_nodes, int)
    np.minimum.at(earliest, histories.links, creation_time)
    np.maximum.at(latest, histories.links, creation_time)
    first = np.column_stack([np.zeros_like(nodes), latest[nodes]])
    stop = np.column_stack([earliest[nodes], np.full_like(nodes, histories.n_observed)])
    return Absences(2 * np.arange(len(nodes) + 1), first.ravel(), stop.ravel())


def find_absences(histories: LinkHistories, nodes: np.ndarray, window: int) -> Absences:
    """Find the absences of sorted ``nodes``, padded by ``window``, over which their links expire."""
    if histories.is_growing:
        return _find_absences_in_growth(histories, nodes)
    gaps_by_batch = [
        _score_isolation_gaps(histories, batch) for batch in histories.split_into_batches(nodes)
    ]
    node, first, stop, surprisal, dispersion = map(np.concatenate, zip(*gaps_by_batch, strict=True))
    # Correct for overdispersion: links that arrive in bursts, as at a meeting, leave longer gaps.
    surprisal /= max(np.median(dispersion), 1)
    is_interior = (first > 0) & (stop < histories.n_observed)
    certain_absence_time = (stop - first)[
        is_interior & (surprisal > _CERTAIN_ABSENCE_THRESHOLD)
    ].sum()
    is_intermittent = (
        certain_absence_time > _MIN_INTERMITTENT_FRACTION * len(nodes) * histories.n_observed
    )
    is_absence = surprisal > (
        _INTERMITTENT_ABSENCE_THRESHOLD if is_intermittent else _ABSENCE_THRESHOLD
    )
    return Absences(
        np.append(node[is_absence].searchsorted(nodes), np.count_nonzero(is_absence)),
        np.maximum(first[is_absence] - window, 0),
        np.minimum(stop[is_absence] + window, histories.n_observed),
    )
