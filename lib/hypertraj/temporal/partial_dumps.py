"""Detection of partial dumps, whose dip and recovery would be mistaken for mean reversion."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hypertraj.coordinates import Coordinates
from hypertraj.graphs import encode_links

# Heuristics that trade missed dumps against flagging real bursts. tests/temporal/test_recipes.py
# exercises both cases.
DIP_RATIO = 0.85  # of the links on either side
MIN_OVERLAP = 0.7  # of the links, between the two sides
MAX_DIP_LENGTH = 60  # snapshots


class SnapshotSource(Protocol):
    """The part of ``TemporalNetwork`` that this module uses."""

    @property
    def coordinates(self) -> Sequence[Coordinates | None] | None: ...

    def links(self, index: int) -> np.ndarray: ...

    def sizes(self) -> np.ndarray: ...


def _has_link_overlap(net: SnapshotSource, first_index: int, second_index: int) -> bool:
    """Return whether ``MIN_OVERLAP`` of the first snapshot's links are also in the second."""
    if net.coordinates is not None:
        return True
    keys = encode_links(net.links(first_index))
    common_keys = np.intersect1d(keys, encode_links(net.links(second_index)), assume_unique=True)
    return len(common_keys) / len(keys) >= MIN_OVERLAP


def find_partial_dumps(net: SnapshotSource, sizes: np.ndarray | None = None) -> np.ndarray:
    """Return a mask of the runs of up to 60 snapshots with under 85% of the links on both sides.

    The two sides must have 70% of their links in common, so that a bursty network is not flagged. A
    first or last snapshot, which has one side, is flagged if it has under half the links of a
    stable neighbour. ``sizes`` are the link counts, if already computed.
    """
    if sizes is None:
        sizes = net.sizes()
    is_partial = np.zeros(len(sizes), bool)
    nonempty_steps = np.flatnonzero(sizes)

    for index in np.flatnonzero(sizes[nonempty_steps[1:]] < DIP_RATIO * sizes[nonempty_steps[:-1]]):
        before = nonempty_steps[index]
        following_steps = nonempty_steps[index + 1 : index + 2 + MAX_DIP_LENGTH]
        recovered = following_steps[sizes[following_steps] >= DIP_RATIO * sizes[before]]
        if (
            len(recovered)
            and not is_partial[before]
            and _has_link_overlap(net, before, recovered[0])
        ):
            dip = following_steps[following_steps < recovered[0]]
            is_partial[dip] = sizes[dip] < DIP_RATIO * sizes[recovered[0]]

    if len(nonempty_steps) > 2:
        for boundary, neighbour, second_neighbour in (nonempty_steps[:3], nonempty_steps[::-1][:3]):
            is_stable = DIP_RATIO < sizes[neighbour] / sizes[second_neighbour] < 1 / DIP_RATIO
            if (
                2 * sizes[boundary] < sizes[neighbour]
                and is_stable
                and _has_link_overlap(net, neighbour, second_neighbour)
            ):
                is_partial[boundary] = True
    return is_partial
