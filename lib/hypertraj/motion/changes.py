"""``change_points``: detection of persistent changes in links or in degrees.

The persistence of a change is the difference between the means over the windows after and before
it. A permanent change shifts that mean by its full size, and a transient one hardly at all. The
window is an integer number of cycles, so cycles cancel. Each snapshot's total is scored against a
rolling median.
"""

from collections.abc import Callable
from functools import partial, reduce
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from hypertraj._utils.errors import InsufficientDataError
from hypertraj.graphs import mark_run_starts
from hypertraj.temporal.cycles import find_common_period, find_spectral_lines
from hypertraj.temporal.density import describe_excess_density, is_too_dense
from hypertraj.temporal.link_histories import LinkHistories, build_link_histories
from hypertraj.temporal.network import TemporalNetwork, check_network

# Except for _POISSON_SPREAD, these are heuristics that trade power against false positives.
# benchmarks/changes.py exercises them.
MIN_SNAPSHOTS = 8
THRESHOLD = 4.0
_CYCLES_PER_WINDOW = 4
_MIN_WINDOWS = 4  # in the network, so that half of it gives the baseline
_MAX_CYCLE = 400
_BASELINE_WINDOWS = 10
_SPREAD_WINDOWS = 40
_SPREAD_QUANTILE = 0.9  # real turnover has a long upper tail
_POISSON_SPREAD = 0.5  # the asymptotic standard deviation of a Poisson count's square root
_OVERDISPERSION = 1.25  # since links are not quite independent
_MIN_PERSISTENCE = 0.4
_MAX_NODE_CONTRIBUTION = 3.0  # caps one node's influence on the network's score


class ChangeCounts(NamedTuple):
    """Each change's contribution to its snapshot, negative if the window mean moved the other way."""

    time: np.ndarray
    value: np.ndarray


def _compute_persistence(histories: LinkHistories, window: int) -> np.ndarray:
    """Return each change's persistence: the difference of window means, in the change's direction.

    That difference is a sum of the link's changes, weighted by a triangular kernel.
    """
    time = histories.time
    stop = histories.offsets[histories.link_index + 1]
    persistence = np.ones(len(time))
    earlier = np.arange(len(time))
    for offset in range(1, window):
        earlier = earlier[earlier + offset < stop[earlier]]
        earlier = earlier[time[earlier + offset] - time[earlier] < window]
        later = earlier + offset
        triangular_weight = 1 - (time[later] - time[earlier]) / window
        signed = triangular_weight * (-1) ** offset  # gains and losses take turns
        persistence[earlier] += signed
        persistence[later] += signed
    return persistence


def count_persistent_changes(histories: LinkHistories, window: int) -> np.ndarray:
    """Count each link's lasting changes, so that a seasonal link can count once in all."""
    is_persistent = (_compute_persistence(histories, window) > _MIN_PERSISTENCE) & (
        histories.time > 0
    )
    return np.maximum(np.bincount(histories.link_index, is_persistent), 1)


def compute_link_counts(
    histories: LinkHistories, window: int, persistent_counts: np.ndarray
) -> ChangeCounts:
    persistence = _compute_persistence(histories, window)
    return ChangeCounts(
        histories.time, persistence * np.abs(persistence) / persistent_counts[histories.link_index]
    )


def _compute_minmod(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the value that is nearer to zero, or 0 where the signs differ."""
    return first.clip(np.minimum(second, 0), np.maximum(second, 0))


class DegreeChanges:
    """Every change of every node's degree, node by node."""

    def __init__(self, histories: LinkHistories, cycle: int) -> None:
        ends = histories.links[histories.link_index].astype(np.int64)
        self._steps = histories.n_observed
        keys = (ends * self._steps + histories.time[:, None]).ravel()
        order = keys.argsort()
        starts = np.flatnonzero(mark_run_starts(keys[order]))
        signs = np.where(histories.is_gain, 1, -1).repeat(2)
        self._keys = keys[order[starts]]
        self._size = np.add.reduceat(signs[order], starts)
        self._time = self._keys % self._steps
        self._cumulative_sizes = np.append(0, self._size.cumsum())
        self._cumulative_moments = np.append(0, (self._size * self._time).cumsum())
        self._acyclic_size = self._size
        if cycle > 1:  # a change that also comes a cycle earlier, or later, is routine
            for lag in (-cycle, cycle):
                self._acyclic_size = _compute_minmod(
                    self._acyclic_size, self._size - self._get_change_at_lag(lag)
                )

    def _get_change_at_lag(self, lag: int) -> np.ndarray:
        """Return the change of each change's node ``lag`` snapshots later, which may be 0."""
        index = self._keys.searchsorted(self._keys + lag).clip(max=len(self._keys) - 1)
        same_node = self._time[index] == self._time + lag
        return np.where(same_node & (self._keys[index] == self._keys + lag), self._size[index], 0)

    def _sum_degree_until(self, lag: int) -> np.ndarray:
        """Add up the degree of each change's node, over the snapshots before ``lag`` after it."""
        at_start = self._keys - self._time
        until = (self._time + lag).clip(0, self._steps)
        first = self._keys.searchsorted(at_start)
        stop = self._keys.searchsorted(at_start + until)
        size = self._cumulative_sizes[stop] - self._cumulative_sizes[first]
        return until * size - (self._cumulative_moments[stop] - self._cumulative_moments[first])

    def compute_counts(self, window: int) -> ChangeCounts:
        """Return each change's squared persistent part, divided by the degree's Poisson variance."""
        earlier, now, later = (self._sum_degree_until(lag) for lag in (-window, 0, window))
        before = (now - earlier) / window
        after = (later - now) / window
        persistence = np.minimum(np.abs(self._acyclic_size), np.abs(after - before))
        agreement = np.sign(self._acyclic_size * (after - before))
        chi_square = np.minimum(persistence**2 / (before + after + 1), _MAX_NODE_CONTRIBUTION)
        return ChangeCounts(self._time, agreement * chi_square)


def _find_cycle_length(histories: LinkHistories) -> int:
    """Return the length of the network's cycle in snapshots with links, or 1."""
    # With random signs, links that take turns show even if the degree stays the same.
    signs = np.random.default_rng(0).choice([-1.0, 1.0], histories.links.shape)
    max_length = min(len(histories.observed) // _MIN_WINDOWS, _MAX_CYCLE)
    period = find_common_period(find_spectral_lines(histories, signs), max_length)
    observed = np.append(0, np.cumsum(histories.observed))
    in_period = observed[period:] - observed[:-period]
    return int(np.median(in_period[in_period > 0]))


def _estimate_null_spread(counts: np.ndarray) -> float:
    """Return the spread of the root of a sum of such counts, if they come independently."""
    if not counts.any():
        return _POISSON_SPREAD
    typical_count = np.sum(counts**2) / np.sum(np.abs(counts))
    return _POISSON_SPREAD * min(_OVERDISPERSION * typical_count**0.5, 1.0)


def _compute_rolling_quantile(values: pd.Series, span: int, quantile: float) -> pd.Series:
    """Take a quantile of the nearest ``span`` values, which near an end all lie to one side."""
    nearest = values.rolling(min(span, len(values)), center=True)
    return nearest.quantile(quantile, interpolation="lower").bfill().ffill()


def _score_snapshots(counts: ChangeCounts, steps: int, window: int) -> pd.DataFrame:
    """Score the snapshots at which the window fits on both sides."""
    turnover = pd.Series(np.bincount(counts.time, counts.value, steps)).clip(lower=0)
    root = turnover.loc[window : steps - window] ** 0.5
    baseline = _compute_rolling_quantile(root, _BASELINE_WINDOWS * window + 1, 0.5)
    excess = root - baseline
    high = _compute_rolling_quantile(excess, _SPREAD_WINDOWS * window + 1, _SPREAD_QUANTILE)
    null_spread = _estimate_null_spread(counts.value[counts.time > 0])
    spread = (high / NormalDist().inv_cdf(_SPREAD_QUANTILE)).clip(lower=null_spread)
    return pd.DataFrame({"score": excess / spread, "turnover": root**2, "usual": baseline**2})


def _score_with_shrinking_windows(
    count: Callable[[int], ChangeCounts], steps: int, windows: range
) -> pd.DataFrame:
    """Score each snapshot with the first of the windows that fits on both sides."""
    return reduce(
        pd.DataFrame.combine_first, (_score_snapshots(count(w), steps, w) for w in windows)
    )


def change_points(net: TemporalNetwork) -> pd.DataFrame:
    """Find when the links changed by more than their usual turnover and cycle.

    A snapshot's *turnover* counts the links that came or went at it for good. Each counts by the
    squared difference between its occupancies of the windows before and after, divided by the number of
    such changes that it ever makes. A window has four snapshots, or four cycles if the network has
    one, such as a week. So Saturdays are not events, and seasonal links count little. Lasting
    changes of the nodes' degrees are counted likewise, which shows a change of popularity even if
    every link flickers. Nothing is embedded. A drift over many snapshots is no change point.

    Parameters
    ----------
    net : TemporalNetwork
        With links in 8 snapshots or more. Empty snapshots are passed over. Partial dumps are not,
        since a real collapse looks the same; ``net.without_partial_dumps()`` removes them.

    Returns
    -------
    pandas.DataFrame
        A row for each time. ``usual`` is the running median of ``turnover``, and ``link_score``
        is how many robust standard deviations the turnover's square root lies above it.
        ``degree_score`` is the same for degrees, and ``score`` is the higher of the two.
        ``changed`` marks a score above 4, at the first snapshot of the new state. Empty snapshots
        have no score, nor have the first and last cycle. ``attrs`` holds the ``window`` and the
        ``cycle``, in snapshots with links.

    Raises
    ------
    InsufficientDataError
        If fewer than 8 snapshots have links, or if the recipe's ``min_degree`` removes all links.

    See Also
    --------
    movers : Which nodes moved.

    Examples
    --------
    >>> still = {"steps": 20, "angle_step": 0, "degree_spread": 0}
    >>> before, after = (ht.models.moving(0.5, rng=seed, **still) for seed in (1, 2))
    >>> snapshots = [*before.snapshots(), *after.snapshots()]
    >>> scores = ht.change_points(ht.TemporalNetwork.from_snapshots(range(300), snapshots))
    >>> scores.index[scores.changed].tolist()
    [20]
    """
    check_network(net)
    if is_too_dense(net):
        raise InsufficientDataError(describe_excess_density(net))
    histories = build_link_histories(net, keep_partial=True)
    if histories.n_observed < MIN_SNAPSHOTS:
        raise InsufficientDataError(
            f"change points need {MIN_SNAPSHOTS} snapshots with links, to learn what is usual, "
            f"and this network has {histories.n_observed}"
        )
    if not len(histories.links):
        raise InsufficientDataError(
            f"change points need links, and min_degree={net.recipe.min_degree} removes them all"
        )
    cycle = _find_cycle_length(histories)
    cycles = int(np.clip(histories.n_observed // (_MIN_WINDOWS * cycle), 1, _CYCLES_PER_WINDOW))
    windows = range(cycles * cycle, 0, -cycle)
    count_link_changes = partial(
        compute_link_counts,
        histories,
        persistent_counts=count_persistent_changes(histories, windows[0]),
    )
    scores = _score_with_shrinking_windows(count_link_changes, histories.n_observed, windows)
    degrees = DegreeChanges(histories, cycle)
    degree_scores = _score_with_shrinking_windows(
        degrees.compute_counts, histories.n_observed, windows
    )
    scores = scores.assign(link_score=scores["score"], degree_score=degree_scores["score"])
    scores["score"] = np.maximum(scores["link_score"], scores["degree_score"])

    scores.index = pd.Index(np.flatnonzero(histories.observed)[scores.index])
    scores = scores.reindex(range(len(net))).set_axis(net.times)
    scores["changed"] = scores["score"] > THRESHOLD
    scores = scores[["score", "changed", "link_score", "degree_score", "turnover", "usual"]]
    scores.attrs = {"window": cycles * cycle, "cycle": cycle}
    return scores
