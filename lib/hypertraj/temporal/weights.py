"""Link weights: summing them over rows, directions and spells, and thresholding the sums."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from hypertraj.graphs import decode_links, encode_directed_links, encode_links, mark_run_starts
from hypertraj.temporal.spells import Spells, find_spells

_RELATIVE_TOLERANCE = 1e-9  # in floating point, 0.7 + 0.1 < 0.8


class WeightedLinks(NamedTuple):
    """One snapshot's directed links, with a weight each."""

    links: np.ndarray
    weights: np.ndarray


def has_repeated_links(links: np.ndarray) -> bool:
    """Return whether any directed link is listed twice."""
    return not mark_run_starts(np.sort(encode_directed_links(links))).all()


def sum_link_weights(links: np.ndarray, rows: WeightedLinks) -> np.ndarray:
    """Return, for each of the simple ``links``, the total weight of ``rows`` in both directions."""
    keys = encode_links(links)
    if not len(keys):
        return np.empty(0)
    row_keys = encode_links(rows.links)
    indices = np.minimum(keys.searchsorted(row_keys), len(keys) - 1)
    is_match = keys[indices] == row_keys
    return np.bincount(indices[is_match], rows.weights[is_match], len(keys))


def sum_spell_weights(
    spells: Spells, weights: np.ndarray, directed: bool
) -> tuple[Spells, np.ndarray]:
    """Split each pair's spells into disjoint runs of snapshots, and return each run's total weight.

    Weights keep their signs. Unless ``directed``, a pair's two directions add up too.
    """
    pairs = encode_directed_links(spells.links) if directed else encode_links(spells.links)
    # Sweep line: each spell adds its weight at its start, and subtracts it after its end.
    keys = np.tile(pairs, 2)
    steps = np.concatenate([spells.first, spells.last + 1])
    signs = np.repeat(np.array([1, -1], np.int8), len(pairs))
    order = np.lexsort(
        (signs, steps, keys)
    )  # ends first, so that consecutive spells restart the sum
    keys = keys[order]
    steps = steps[order]
    n_present = signs[order].cumsum()
    # Restart the sum wherever no spell is active, so that rounding errors do not accumulate.
    segment = np.append(0, np.cumsum(n_present[:-1] == 0))[: len(keys)]
    running_weight = pd.Series(np.concatenate([weights, -weights])[order]).groupby(segment).cumsum()

    selected = np.flatnonzero(np.roll(mark_run_starts(steps), -1) & (n_present > 0))
    runs = Spells(decode_links(keys[selected]), steps[selected], steps[selected + 1] - 1)
    return runs, running_weight.to_numpy()[selected]


def filter_spells_by_weight(
    spells: Spells, weights: np.ndarray, min_weight: float, directed: bool
) -> tuple[Spells, np.ndarray]:
    """Return the runs of :func:`sum_spell_weights` whose total is at least ``min_weight``."""
    runs, totals = sum_spell_weights(spells, weights, directed)
    is_kept = totals >= min_weight - _RELATIVE_TOLERANCE * abs(min_weight)
    return Spells(*(column[is_kept] for column in runs)), totals[is_kept]


def _split_into_single_steps(spells: Spells) -> Spells:
    lengths = spells.last - spells.first + 1
    offsets = np.cumsum(lengths) - lengths
    steps = np.arange(lengths.sum()) + np.repeat(spells.first - offsets, lengths)
    return Spells(np.repeat(spells.links, lengths, axis=0), steps, steps)


def collect_weighted_spells(
    snapshots: Iterable[tuple[int, WeightedLinks]],
) -> tuple[Spells, np.ndarray | None]:
    """Convert (period index, links) pairs, in order, to spells and their weights.

    If every link has weight 1 and none repeats within a period, the weights are None, and a
    lasting link is stored once. Otherwise each row is a spell of one period.
    """
    weighted_parts: list[tuple[Spells, np.ndarray]] = []

    def iter_unweighted_periods() -> Iterator[tuple[int, np.ndarray]]:
        for step, group in groupby(snapshots, key=itemgetter(0)):
            parts = [snapshot for _, snapshot in group]
            links = np.concatenate([part.links for part in parts])
            weights = np.concatenate([part.weights for part in parts])
            if (weights == 1).all() and not has_repeated_links(links):
                yield step, links
            else:
                steps = np.full(len(links), step, np.int32)
                weighted_parts.append((Spells(links, steps, steps), weights))

    unweighted = find_spells(iter_unweighted_periods())
    if not weighted_parts:
        return unweighted, None
    unweighted = _split_into_single_steps(unweighted)
    spells, weights = zip(
        (unweighted, np.ones(len(unweighted.links))), *weighted_parts, strict=True
    )
    return Spells(*map(np.concatenate, zip(*spells, strict=True))), np.concatenate(weights)


def find_constant_weight_spells(snapshots: Iterable[WeightedLinks]) -> tuple[Spells, np.ndarray]:
    """Return the longest spells in which a link keeps one weight, and that weight.

    No link may repeat within a snapshot. Two snapshots are in memory at a time.
    """
    active = pd.DataFrame({"weight": [], "first": []}, pd.Index([], np.int64))
    ended = []
    step = -1
    for step, (links, weights) in enumerate(snapshots):
        keys = encode_directed_links(links)
        previous = active.reindex(keys)
        continues = previous["weight"].to_numpy() == weights
        ended.append(active.drop(keys[continues]).assign(last=step - 1))
        first = np.where(continues, previous["first"], step)
        active = pd.DataFrame({"weight": weights, "first": first}, keys)
    rows = pd.concat([*ended, active.assign(last=step)])
    first, last = rows[["first", "last"]].to_numpy(np.int32).T
    return Spells(decode_links(rows.index.to_numpy()), first, last), rows["weight"].to_numpy()
