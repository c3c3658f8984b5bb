"""Test whether snapshots are dense enough to embed, and suggest a period at which they would be."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from hypertraj import graphs
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.periods import DAY, PER_FILE, SECOND, Period, parse_period

# The thresholds and sample sizes are heuristics: higher thresholds suggest longer periods, and
# larger samples cost time. tests/temporal/test_cohesion.py exercises them.
MIN_COMPONENT_SIZE = 10  # nodes
MIN_MEAN_DEGREE = 3  # closer to a tree's 2, there are too few triangles to locate a node
_MIN_WINDOW_COUNT = 5  # disjoint windows that a suggested window must leave
_MIN_COHESIVE_FRACTION = 2 / 3
# A suggestion must pass by a margin, because the run that follows it samples other snapshots.
_MIN_SUGGESTED_FRACTION = 0.85
_ROW_SAMPLE_SIZE = 15  # snapshots, while reading
_SNAPSHOT_SAMPLE_SIZE = 60
_PROBE_COUNT = 64
_INVERSE_GOLDEN_RATIO = (5**0.5 - 1) / 2  # irrational, so samples do not alias with a calendar

_ROUND_SECONDS = (
    *(1, 2, 5, 10, 20, 30),
    *(minutes * 60 for minutes in (1, 2, 5, 10, 20, 30)),
    *(hours * 3600 for hours in (1, 2, 3, 6, 12)),
    *(days * DAY // SECOND for days in (1, 2, 4, 7, 14, 28, 91, 364)),
)
_ROUND_MONTHS = (2, 3, 6, 12, 24, 60)
_FALLBACK_FACTORS = (2, 4, 8, 16, 32)


class PeriodSuggestion(NamedTuple):
    """Two alternative options that give cohesive snapshots. At most one is None."""

    every: str | None
    window: int | None


def _is_cohesive_snapshot(links: np.ndarray) -> bool:
    """Return whether the largest component is large, dense and holds half of the linked nodes."""
    component = graphs.largest_component(links)
    size = len(np.unique(component))
    return (
        size >= MIN_COMPONENT_SIZE
        and 2 * size >= len(np.unique(links))
        and 2 * len(component) >= MIN_MEAN_DEGREE * size
    )


def _are_mostly_cohesive(snapshots: Iterable[np.ndarray]) -> bool:
    cohesive_flags = [_is_cohesive_snapshot(links) for links in snapshots]
    return sum(cohesive_flags) > _MIN_COHESIVE_FRACTION * len(cohesive_flags)


def sample_quasirandom_indices(count: int, total: int) -> np.ndarray:
    """Return ``count`` indices below ``total`` from the golden-ratio low-discrepancy sequence."""
    return (np.arange(1, count + 1) * _INVERSE_GOLDEN_RATIO % 1 * total).astype(np.int64)


def list_period_multiples(period: Period) -> dict[int, Period]:
    """Return the round periods that are integer multiples of ``period``, keyed by factor."""
    # Numeric times that need binning are usually seconds.
    round_lengths: Iterable[float] = _ROUND_SECONDS
    if period.months:
        round_lengths = _ROUND_MONTHS
    elif period.microseconds:
        round_lengths = [seconds * SECOND for seconds in _ROUND_SECONDS]
    base_length = max(period)  # the other two fields are zero
    factors = [
        int(length // base_length)
        for length in round_lengths
        if length > base_length and length % base_length == 0
    ]
    return {
        factor: Period(period.microseconds * factor, period.months * factor, period.steps * factor)
        for factor in factors or _FALLBACK_FACTORS
    }


def find_shortest_cohesive_period(
    links: np.ndarray, times: np.ndarray, periods: Iterable[Period]
) -> Period | None:
    """Return the first of ``periods`` that bins ``links``, at integer ``times``, cohesively."""
    order = np.argsort(times, kind="stable")
    sorted_times = times[order]
    # Sampling rows rather than times skips nights and weekends.
    sample = sorted_times[sample_quasirandom_indices(_ROW_SAMPLE_SIZE, len(sorted_times))]
    for period in periods:
        length = period.microseconds or int(period.steps)
        starts = sample // length * length
        bounds = zip(
            sorted_times.searchsorted(starts),
            sorted_times.searchsorted(starts + length),
            strict=True,
        )
        if _are_mostly_cohesive(
            graphs.simplify_links(links[order[low:high]]) for low, high in bounds
        ):
            return period
    return None


def _merge_snapshots(net: TemporalNetwork, steps: range) -> np.ndarray:
    """Return the links of one snapshot that merges ``steps``, under the recipe of ``net``."""
    if len(steps) == 1:
        return net.links(steps[0])
    if not net.recipe.has_backbone:
        return net.recipe.apply(np.concatenate([net.directed_links(step) for step in steps]))
    # Weights are available only for undirected links, to which `reciprocal` was already applied.
    full = net.without_backbone().unfiltered()
    links = np.concatenate([full.links(step) for step in steps])
    weights = np.concatenate([np.asarray(full.get_weights(step)) for step in steps])
    return replace(net.recipe, reciprocal=False).apply(links, weights)


def _are_groups_cohesive(
    net: TemporalNetwork, groups: Sequence[range], min_fraction: float
) -> bool:
    """Return whether over ``min_fraction`` of ``groups`` of snapshots are cohesive once merged.

    Groups are sampled with probability proportional to their link counts.
    """
    if len(groups) > _PROBE_COUNT:
        probes = np.sort(sample_quasirandom_indices(_PROBE_COUNT, len(groups)))
        groups = [groups[probe] for probe in probes]
    count_rows = cache(lambda step: len(net.directed_links(step)))
    cumulative_sizes = np.cumsum([sum(map(count_rows, steps)) for steps in groups])
    if not cumulative_sizes.any():
        return False
    sampled_rows = sample_quasirandom_indices(_SNAPSHOT_SAMPLE_SIZE, cumulative_sizes[-1])
    remaining_count = _SNAPSHOT_SAMPLE_SIZE
    for index, count in Counter(cumulative_sizes.searchsorted(sampled_rows, "right")).items():
        if not _is_cohesive_snapshot(_merge_snapshots(net, groups[index])):
            remaining_count -= count
        if remaining_count <= min_fraction * _SNAPSHOT_SAMPLE_SIZE:
            return False
    return True


def _list_windows(snapshot_count: int, length: int) -> list[range]:
    return [range(max(step + 1 - length, 0), step + 1) for step in range(snapshot_count)]


def _list_blocks(snapshot_count: int, length: int) -> list[range]:
    return [
        range(snapshot_count)[start : start + length] for start in range(0, snapshot_count, length)
    ]


def is_cohesive(net: TemporalNetwork) -> bool:
    """Return whether over two thirds of a sample of the snapshots are cohesive.

    A snapshot is cohesive if its largest component has at least ten nodes, half of the linked
    nodes, and a mean degree of three. A network given as coordinates always counts as cohesive.
    """
    return net.coordinates is not None or _are_groups_cohesive(
        net, _list_windows(len(net), 1), _MIN_COHESIVE_FRACTION
    )


def is_cohesive_if_cumulative(net: TemporalNetwork) -> bool:
    """Return whether ``net`` is not cumulative, and would be cohesive from halfway if it were."""
    if net.recipe.cumulative or len(net) < 2:
        return False
    return _is_cohesive_snapshot(_merge_snapshots(net, range(len(net) // 2)))


def suggest_period(net: TemporalNetwork, min_snapshots: int) -> PeriodSuggestion | None:
    """Return the shortest round period, and the shortest window, that give cohesive snapshots.

    The period must leave ``min_snapshots`` snapshots with links. Return None if the snapshots are
    cohesive already, or if merging them does not help.
    """
    if net.recipe.cumulative or is_cohesive(net):
        return None
    # The reader of P1's own snapshots, which sets "gaps", accepts no period.
    has_period = net.attrs.get("every") not in (None, PER_FILE) and "gaps" not in net.attrs
    periods = list_period_multiples(parse_period(net.attrs["every"] if has_period else 1))

    def find_factor(list_groups: Callable[[int, int], list[range]]) -> int | None:
        for factor in periods:
            if factor * _MIN_WINDOW_COUNT <= len(net) and _are_groups_cohesive(
                net, list_groups(len(net), factor), _MIN_SUGGESTED_FRACTION
            ):
                return factor
        return None

    every = window = None
    if has_period and (factor := find_factor(_list_blocks)):
        nonempty_blocks = {
            step // factor for step in range(len(net)) if len(net.directed_links(step))
        }
        every = str(periods[factor]) if len(nonempty_blocks) >= min_snapshots else None
    if factor := find_factor(_list_windows):
        window = net.recipe.window + factor - 1
    return PeriodSuggestion(every, window) if every or window else None
