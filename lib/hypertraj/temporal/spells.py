"""Link spells (intervals of snapshots), and an interval index that lists one snapshot's links."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hypertraj.compiled import cached
from hypertraj.graphs import decode_links, encode_directed_links, mark_run_starts


class Spells(NamedTuple):
    """Directed links, each present from snapshot ``first`` to ``last`` inclusive."""

    links: np.ndarray
    first: np.ndarray
    last: np.ndarray


def find_spells(snapshots: Iterable[tuple[int, np.ndarray]]) -> Spells:
    """Convert (index, links) pairs to spells, with two snapshots in memory at a time."""
    active_keys = np.empty(0, np.int64)  # the sorted keys of the previous snapshot's links
    active_since = np.empty(0, np.int32)
    previous_step = -1
    ended_spells = []
    for step, links in snapshots:
        keys = np.sort(encode_directed_links(links))
        keys = keys[mark_run_starts(keys)]
        index = np.minimum(keys.searchsorted(active_keys), len(keys) - 1)
        continues = np.zeros(len(active_keys), bool)
        if step == previous_step + 1 and len(keys):
            continues = keys[index] == active_keys
        ended_spells.append(
            _make_spells(active_keys[~continues], active_since[~continues], previous_step)
        )

        since = np.full(len(keys), step, np.int32)
        since[index[continues]] = active_since[continues]
        active_keys = keys
        active_since = since
        previous_step = step
    ended_spells.append(_make_spells(active_keys, active_since, previous_step))
    return Spells(*map(np.concatenate, zip(*ended_spells, strict=True)))


def _make_spells(keys: np.ndarray, first: np.ndarray, last: int) -> Spells:
    return Spells(decode_links(keys), first, np.full(len(keys), last, np.int32))


def merge_overlapping_spells(spells: Spells) -> Spells:
    """Merge the spells of a link that overlap or touch."""
    keys = encode_directed_links(spells.links)
    order = np.argsort(keys)
    # The link's rank goes in the high 32 bits, so that sorting pairs its starts and ends.
    link_offset = (np.cumsum(mark_run_starts(keys[order])) - 1) << 32
    starts = np.sort(link_offset | spells.first[order])
    ends = np.sort(link_offset | spells.last[order])
    first_indices = np.flatnonzero(np.append(True, starts[1:] > ends[:-1] + 1))
    last_indices = np.append(first_indices[1:], len(keys)) - 1
    links = spells.links.take(order[first_indices], axis=0)
    return Spells(links, starts[first_indices] & 0xFFFFFFFF, ends[last_indices] & 0xFFFFFFFF)


@cached()
def _sort_by_duration_level(
    source: np.ndarray,
    target: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    weights: np.ndarray,
    snapshot_count: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Counting-sort spells by the bit length of their duration, and then by their start.

    ``weights`` is empty if there are none.
    """
    level_by_duration = np.zeros(snapshot_count + 1, np.int64)
    for duration in range(1, snapshot_count + 1):
        level_by_duration[duration] = level_by_duration[duration // 2] + 1

    # Counts are shifted by two: one for the prefix sum, and one that the scatter pass undoes.
    offsets = np.zeros((level_by_duration[-1] + 1) * snapshot_count + 2, np.int64)
    for spell in range(len(first)):
        bucket = level_by_duration[last[spell] - first[spell]] * snapshot_count + first[spell]
        offsets[bucket + 2] += 1
    offsets = np.cumsum(offsets)

    # Level 0 spells end where they start, so their ends are not stored.
    n_single_step = offsets[snapshot_count + 1]
    links = np.empty((len(first), 2), np.int32)
    ends = np.empty(len(first) - n_single_step, np.int32)
    sorted_weights = np.empty(len(weights))
    for spell in range(len(first)):
        bucket = level_by_duration[last[spell] - first[spell]] * snapshot_count + first[spell]
        index = offsets[bucket + 1]
        offsets[bucket + 1] += 1
        links[index, 0] = source[spell]
        links[index, 1] = target[spell]
        if index >= n_single_step:
            ends[index - n_single_step] = last[spell]
        if len(weights):
            sorted_weights[index] = weights[spell]
    return links, ends, sorted_weights, offsets


class SpellIndex:
    """An interval index over spells, for listing the links of any one snapshot.

    A spell is stored once, whatever its duration. Level ``s`` holds those that end fewer than
    ``2**s`` snapshots after they start. That bounds the range of starts to search, so that a query
    takes time about proportional to the snapshot's size.
    """

    def __init__(
        self, spells: Spells, snapshot_count: int, weights: np.ndarray | None = None
    ) -> None:
        links, first, last = spells
        if len(links) and not (
            first.min() >= 0 and last.max() < snapshot_count and (first <= last).all()
        ):
            raise ValueError(
                f"first and last must satisfy 0 <= first <= last < {snapshot_count} for every link, got "
                f"first from {first.min()} to {first.max()} and last from {last.min()} to {last.max()}"
            )
        source, target, first, last = (
            np.ascontiguousarray(column, np.int32) for column in (*links.T, first, last)
        )
        weight_column = np.ascontiguousarray(() if weights is None else weights, np.float64)
        if weights is not None and (
            weight_column.shape != first.shape or not np.isfinite(weight_column).all()
        ):
            raise ValueError(
                f"weights must hold one finite number for each of {len(first):,} links, got shape "
                f"{weight_column.shape} with {np.count_nonzero(~np.isfinite(weight_column)):,} not finite"
            )
        self._links, self._last, sorted_weights, self._offsets = _sort_by_duration_level(
            source, target, first, last, weight_column, snapshot_count
        )
        self.weights = None if weights is None else sorted_weights
        level_sizes = np.diff(self._offsets[: -1 : max(snapshot_count, 1)])
        self._multi_step_levels = [
            level for level in np.flatnonzero(level_sizes).tolist() if level > 0
        ]
        self.snapshot_count = snapshot_count

    def _select_rows(self, values: np.ndarray, step: int) -> np.ndarray:
        """Return the rows of ``values``, one per spell, for the spells present at ``step``."""
        if step < 0:
            return values[:0]
        parts = [values[self._offsets[step] : self._offsets[step + 1]]]
        n_single_step = self._offsets[self.snapshot_count]
        for level in self._multi_step_levels:
            earliest = max(step + 1 - 2**level, 0)
            low = self._offsets[level * self.snapshot_count + earliest]
            high = self._offsets[level * self.snapshot_count + step + 1]
            is_active = self._last[low - n_single_step : high - n_single_step] >= step
            parts.append(values[low:high].compress(is_active, axis=0))
        return np.concatenate(parts)

    def _get_all_weights(self) -> np.ndarray:
        return np.broadcast_to(1.0, len(self._links)) if self.weights is None else self.weights

    def get_links(self, step: int) -> np.ndarray:
        """Return the links that are present in a snapshot. A negative step has none."""
        return self._select_rows(self._links, step)

    def get_weights(self, step: int) -> np.ndarray:
        """Return the weight of each row of :meth:`get_links`, which is 1 if there are no weights."""
        return self._select_rows(self._get_all_weights(), step)

    def list_spells(self) -> tuple[Spells, np.ndarray]:
        """Return all spells, and their weights as :meth:`get_weights` does."""
        bucket_sizes = np.diff(self._offsets[:-1])
        first = np.repeat(np.arange(len(bucket_sizes)) % self.snapshot_count, bucket_sizes)
        last = np.append(first[: len(first) - len(self._last)], self._last)
        return Spells(self._links, first, last), self._get_all_weights()
