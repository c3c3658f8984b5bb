"""The one-mode projection of a two-mode (bipartite) temporal network."""

import numpy as np

from hypertraj._utils.errors import SizeLimitError
from hypertraj.temporal.spells import Spells, merge_overlapping_spells

# A resource limit, equal to the embedder's limit on links: building this many takes about 3 GB.
MAX_PROJECTED_PAIRS = 50_000_000


def check_project(project: object) -> None:
    if project not in (None, "source", "target"):
        raise ValueError(f"project must be 'source' or 'target', got {project!r}")


def project_spells(spells: Spells) -> Spells:
    """Link the sources that share a target, with one spell for each target that they share.

    Sources and targets are different nodes, even if their indices are equal. A projected spell is
    the overlap of two spells at one target.
    """
    if not len(spells.links):
        return spells
    links, first, last = merge_overlapping_spells(spells)
    target_offsets = links[:, 1].astype(np.int64) << 32
    order = np.argsort(target_offsets | first, kind="stable")
    sources, first, last = (column[order].astype(np.int32) for column in (links[:, 0], first, last))
    target_offsets = target_offsets[order]

    # A spell overlaps the following spells of its target that start before it ends.
    next_indices = np.arange(1, len(sources) + 1)
    stop_indices = (target_offsets | first).searchsorted(target_offsets | last, side="right")
    pair_counts = stop_indices - next_indices
    pair_count = int(pair_counts.sum())
    if pair_count > MAX_PROJECTED_PAIRS:
        raise SizeLimitError(
            f"the projection has {pair_count:,} pairs, and the limit is {MAX_PROJECTED_PAIRS:,}; "
            "use a shorter period (every), remove the most popular items, or project onto the "
            "other column"
        )
    pair_offsets = np.cumsum(pair_counts) - pair_counts
    later = np.arange(pair_count) + np.repeat(next_indices - pair_offsets, pair_counts)
    pairs = np.column_stack([np.repeat(sources, pair_counts), sources[later]])
    pairs.sort(axis=1)
    return Spells(pairs, first[later], np.minimum(np.repeat(last, pair_counts), last[later]))
