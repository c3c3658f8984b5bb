"""Division of time into blocks of one lag, and the covariates that all nodes have in common."""

from typing import NamedTuple

import numpy as np

from hypertraj.temporal.link_histories import LinkHistories

# Time segments for the wild bootstrap. A heuristic: longer segments are closer to independent, and
# more of them estimate the error better. benchmarks/motion_trials.py checks the coverage.
SEGMENT_COUNT = 12


class LagBlocks(NamedTuple):
    """Difference ``d`` is from block ``d`` to block ``d + 1``. A final partial block is not used."""

    block_index: np.ndarray  # for each observed snapshot
    remaining_fraction: np.ndarray  # per observed snapshot: the fraction of its block from it on
    is_usable: np.ndarray  # per difference: both blocks contain a snapshot
    covariates: np.ndarray  # (term, difference): regressors for every node, activity first
    segment: np.ndarray  # per difference: the time segment that contains it
    jitter_factor: float  # the jitter variance of these blocks, relative to that of complete blocks


def _assign_segments(histories: LinkHistories, lag: int) -> np.ndarray:
    """Divide time into segments with equally many link changes, and return each difference's segment."""
    change_counts = np.zeros(len(histories.observed))
    change_counts[np.flatnonzero(histories.observed)[1:]] = (histories.gains + histories.losses)[1:]
    cumulative_fraction = np.cumsum(change_counts) / (change_counts.sum() + 1)
    block_count = len(change_counts) // lag
    return (SEGMENT_COUNT * cumulative_fraction[lag * np.arange(1, block_count)]).astype(np.int64)


def _compute_jitter_factor(
    histories: LinkHistories, block_index: np.ndarray, is_usable: np.ndarray, lag: int
) -> float:
    """Return the relative jitter variance, which rises with missing snapshots and with activity."""
    block_sizes = np.maximum(np.bincount(block_index, minlength=len(is_usable) + 1), 1)
    variance = np.bincount(block_index, histories.activity, len(block_sizes)) / block_sizes**2
    difference_variance = (variance[:-1] + variance[1:])[: len(is_usable)][is_usable]
    if not len(difference_variance):
        return 1.0
    return difference_variance.mean() / (2 * histories.activity.mean() / lag)


def split_into_blocks(histories: LinkHistories, lag: int, frequencies: list[float]) -> LagBlocks:
    """Split time into blocks of ``lag``. The covariates are the activity and some sinusoids."""
    observed_steps = np.flatnonzero(histories.observed)
    block_index = observed_steps // lag
    block_count = len(histories.observed) // lag
    block_sizes = np.bincount(block_index, minlength=block_count)
    remaining_fraction = (
        np.cumsum(block_sizes)[block_index] - np.arange(len(block_index))
    ) / block_sizes[block_index]
    is_usable = (block_sizes[: block_count - 1] > 0) & (block_sizes[1:block_count] > 0)

    # Links respond nonlinearly to activity, and saturate in a growing network.
    centred = histories.activity - histories.activity.mean()
    covariates = [centred**power for power in range(1, 4 if histories.is_growing else 3)]
    for frequency in frequencies:
        covariates += [
            sinusoid(2 * np.pi * frequency * observed_steps) for sinusoid in (np.cos, np.sin)
        ]
    sums = np.array([np.bincount(block_index, series, block_count) for series in covariates])
    means = sums / np.maximum(block_sizes, 1)
    differences = np.diff(means[:, :block_count])
    # A sinusoid whose period divides the lag averages to zero, up to rounding error.
    differences[np.abs(differences) < 1e-9] = 0
    return LagBlocks(
        block_index,
        remaining_fraction,
        is_usable,
        covariates=differences * is_usable,
        segment=_assign_segments(histories, lag),
        jitter_factor=_compute_jitter_factor(histories, block_index, is_usable, lag),
    )
