"""The link history of every pair, stored as spells, so that it can be aggregated at any time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hypertraj.graphs import encode_links, mark_run_starts
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.spells import find_spells

# The longest period to detect, which is a month of daily snapshots, and the number of recent
# snapshots compared with earlier ones. The latter is a heuristic: noise against memory and run
# time. Exercised by tests/links/test_link_forecast.py.
_MAX_CYCLE_LENGTH = 31
_CYCLE_SAMPLE_SIZE = 64


def find_sorted_indices(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the index of each of ``keys`` in ``sorted_keys``, or -1 if it is absent."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    indices = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[indices] == keys, indices, -1)


def is_in_sorted(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Test each of ``keys`` for membership in ``sorted_keys``, which ``numpy.isin`` would re-sort."""
    return find_sorted_indices(sorted_keys, keys) >= 0


class PairSpells(NamedTuple):
    """The spells, up to a reference time, of every pair that has been linked.

    ``keys`` and the result of each method have one entry per pair. The other fields have one per
    spell. Ages count snapshots before the reference time, so an ongoing spell has ``end_age`` 0.
    """

    keys: np.ndarray
    pair_index: np.ndarray
    start_age: np.ndarray
    end_age: np.ndarray

    def sum_by_pair(self, spell_values: np.ndarray) -> np.ndarray:
        return np.bincount(self.pair_index, spell_values, len(self.keys))

    def min_by_pair(self, spell_values: np.ndarray) -> np.ndarray:
        minimum = np.full(len(self.keys), np.inf)
        np.minimum.at(minimum, self.pair_index, spell_values.astype(float))
        return minimum

    def max_by_pair(self, spell_values: np.ndarray) -> np.ndarray:
        return -self.min_by_pair(-spell_values)

    def compute_linked_fraction(self, decay: float) -> np.ndarray:
        """Return the fraction of time that each pair was linked, weighted by ``decay**age``."""
        weight = self.sum_by_pair(decay**self.end_age - decay ** (self.start_age + 1))
        max_age = self.start_age.max(initial=0)
        return weight / (1 - decay ** (max_age + 1))

    def is_linked_at(self, age: int) -> np.ndarray:
        """Return 1 for the pairs that were linked ``age`` snapshots ago, and 0 for the rest."""
        return self.sum_by_pair((self.end_age <= age) & (age <= self.start_age))


@dataclass(frozen=True)
class History:
    """The spells of a network's links, sorted by key and then by time.

    An empty or skipped snapshot is forward-filled from the previous one. ``has_links`` marks the
    other snapshots, and ``steps`` maps each time to its snapshot index in the network.
    """

    _keys: np.ndarray
    _start_times: np.ndarray
    _end_times: np.ndarray
    has_links: np.ndarray
    steps: np.ndarray

    @property
    def last_time(self) -> int:
        return len(self.steps) - 1

    def select_steps(self, times: np.ndarray) -> History:
        """Return the history restricted to the increasing ``times``, renumbered from 0."""
        kept_count_before = times.searchsorted(np.arange(self.last_time + 2))
        first = kept_count_before[self._start_times]
        last = kept_count_before[self._end_times + 1] - 1
        is_kept = first <= last
        keys = self._keys[is_kept]
        first = first[is_kept]
        last = last[is_kept]
        # Merge two spells of a pair if only removed times separated them.
        starts = mark_run_starts(keys)
        starts[1:] |= first[1:] > last[:-1] + 1
        ends = np.roll(starts, -1)
        return History(
            keys[starts], first[starts], last[ends], self.has_links[times], self.steps[times]
        )

    def get_spells_until(self, time: int) -> PairSpells:
        """Return the spells that started by ``time``, truncated at ``time``."""
        has_started = self._start_times <= time
        keys, pair_index = np.unique(self._keys[has_started], return_inverse=True)
        start_age = time - self._start_times[has_started]
        end_age = np.maximum(time - self._end_times[has_started], 0)
        return PairSpells(keys, pair_index, start_age, end_age)

    def get_link_keys(self, time: int) -> np.ndarray:
        """Return the sorted keys of the links at ``time``."""
        return self._keys[(self._start_times <= time) & (time <= self._end_times)]

    def detect_cycle(self) -> int:
        """Return the lag at which recent snapshots differ least: 7 for a weekly schedule, or 1."""
        max_lag = min(_MAX_CYCLE_LENGTH, self.last_time // 3)
        if not max_lag:
            return 1
        linked = self._build_link_matrix(
            since=max(self.last_time - _CYCLE_SAMPLE_SIZE - max_lag, 0)
        )

        def count_differences(lag: int) -> int:
            return int(np.count_nonzero(linked[max_lag:] != linked[max_lag - lag : -lag]))

        return min(range(1, max_lag + 1), key=count_differences)

    def _build_link_matrix(self, since: int) -> np.ndarray:
        """Return the 0/1 link states over (time, pair) of the pairs that changed after ``since``."""
        is_always_linked = (self._start_times <= since) & (self._end_times >= self.last_time)
        is_changing = (self._end_times >= since) & ~is_always_linked
        keys, pair_index = np.unique(self._keys[is_changing], return_inverse=True)
        state_changes = np.zeros((self.last_time - since + 2, len(keys)), np.int8)
        state_changes[np.maximum(self._start_times[is_changing] - since, 0), pair_index] += 1
        state_changes[self._end_times[is_changing] - since + 1, pair_index] -= 1
        return state_changes.cumsum(axis=0, dtype=np.int8)[:-1]


def record_history(net: TemporalNetwork) -> History:
    has_links = np.zeros(len(net), bool)
    change_steps: list[int] = []

    def iter_changed_snapshots() -> Iterator[np.ndarray]:
        previous_links = np.empty((0, 2), np.int32)
        for step, links in enumerate(net.snapshots()):
            has_links[step] = len(links) > 0
            if has_links[step] and not np.array_equal(links, previous_links):
                change_steps.append(step)
                previous_links = links
                yield links

    # Find spells over the changed snapshots only; each lasts until the next change.
    links, first, last = find_spells(enumerate(iter_changed_snapshots()))
    starts = np.array([*change_steps, len(net)])
    keys = encode_links(links)
    order = np.argsort(keys, kind="stable")
    first_step = starts[first[order]]
    last_step = starts[last[order] + 1] - 1
    return History(keys[order], first_step, last_step, has_links, np.arange(len(net)))
