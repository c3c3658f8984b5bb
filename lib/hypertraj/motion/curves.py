"""Per-node self and cross terms of link changes by lag, net of cycles, absences and the window."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hypertraj._utils.errors import InsufficientDataError
from hypertraj.motion.blocks import split_into_blocks
from hypertraj.motion.fbm_model import FbmCurveModel
from hypertraj.motion.presence import find_absences
from hypertraj.motion.products import LagProducts, compute_lag_products, sample_sign_bits
from hypertraj.motion.similarity_weights import compute_side_weights
from hypertraj.temporal import cycles
from hypertraj.temporal.link_histories import LinkHistories

# Heuristics that trade the smallest measurable network against the reliability of the fit.
# benchmarks/motion_trials.py and tests/motion/test_measure_motion.py exercise them.
MIN_LAGS = 4
MIN_BLOCKS = 24  # of the shortest lag, which leaves six of the fourth
MIN_NODES = 20
_BLOCKS_AT_MAX_LAG = 12
_MIN_DEGREES_OF_FREEDOM = 2  # per node and lag, after regressing out the covariates
_MAX_SINUSOIDS = 3


@dataclass(frozen=True)
class LagCurves:
    """One coordinate's mean squares by lag. Each node's are scaled by its self terms at short lags."""

    nodes: np.ndarray
    lags: np.ndarray
    window: int
    is_growing: bool
    model: FbmCurveModel
    self_terms: np.ndarray  # (node, lag)
    cross_terms: np.ndarray  # (copy, node, lag); copy 0 is observed, the rest are surrogates
    by_segment: np.ndarray  # (segment, lag): each time segment's influence on the mean over nodes
    variance_inflation: float  # of that mean, due to correlation between nodes
    step_variance: np.ndarray  # per node: of the change from one snapshot to the next
    recurring_fraction: np.ndarray  # per node: the part of step_variance that recurs a cycle later


def _list_lag_multiples(block_count: int) -> np.ndarray:
    """Return 1, 2, 3, 4, 6, 8, 12 and so on, as far as ``block_count`` allows."""
    powers_of_two = 2 ** np.arange(block_count.bit_length())
    multiples = np.union1d(powers_of_two, 3 * powers_of_two)
    return multiples[multiples <= max(block_count // _BLOCKS_AT_MAX_LAG, MIN_LAGS)]


def _check_snapshot_count(histories: LinkHistories, block_length: int) -> None:
    if histories.n_observed < MIN_BLOCKS * block_length:
        raise InsufficientDataError(
            f"at least {MIN_BLOCKS * block_length} snapshots with links; "
            f"there are {histories.n_observed}"
        )


def _check_node_count(count: int) -> None:
    if count < MIN_NODES:
        raise InsufficientDataError(
            f"at least {MIN_NODES} nodes that stay for long and have two or more links that "
            f"change; there are {count}. If snapshots are sparse, a longer period for each may do"
        )


def _find_changing_nodes(histories: LinkHistories) -> np.ndarray:
    has_changed = histories.time[histories.offsets[1:] - 1] > 0
    return np.flatnonzero(histories.sum_at_nodes(has_changed) >= 2)


def _plan_blocks(
    lines: list[cycles.SpectralLine], window: int, snapshot_count: int
) -> tuple[int, list[float]]:
    """Return the shortest lag, and the frequencies to regress out as sinusoids.

    Averaging over full cycles removes a cycle of any shape, but some are too long for a block.
    """
    period = cycles.find_common_period(lines, snapshot_count // MIN_BLOCKS)
    block_length = period * math.ceil(window / period)
    residual_frequencies = [
        line.harmonic / line.period for line in lines if block_length % line.period
    ]
    return block_length, list(dict.fromkeys(residual_frequencies))[:_MAX_SINUSOIDS]


def _select_nodes_and_lags(products_by_lag: list[LagProducts]) -> tuple[np.ndarray, int]:
    """Return a mask of the nodes present at every usable lag, and the number of those lags.

    A lag is usable while half of the nodes, and at least ``MIN_NODES``, remain.
    """
    is_present = np.logical_and.accumulate(
        [products.degrees_of_freedom >= _MIN_DEGREES_OF_FREEDOM for products in products_by_lag]
    )
    node_counts = is_present.sum(axis=1)
    _check_node_count(node_counts[MIN_LAGS - 1])
    lag_count = int(np.count_nonzero(node_counts >= max(node_counts[MIN_LAGS - 1] / 2, MIN_NODES)))
    return is_present[lag_count - 1], lag_count


def measure_curves(
    histories: LinkHistories,
    window: int,
    known_cycles: Sequence[int],
    beyond_cycles: bool,
    seed: int,
) -> tuple[dict[str, LagCurves], tuple[int, ...]]:
    """Return the curves of popularity and of similarity, and the periods of the cycles.

    Raise ``InsufficientDataError`` if there are too few snapshots or nodes. Its message says what
    is needed, and becomes the ``needs`` column of ``measure_motion``.
    """
    window = max(window, histories.inferred_window)
    _check_snapshot_count(histories, window)
    nodes = _find_changing_nodes(histories)
    _check_node_count(len(nodes))
    side_weights = compute_side_weights(histories, seed)
    lines = cycles.find_spectral_lines(histories, side_weights)
    periods = cycles.list_fundamental_periods(lines, known_cycles)
    lines = cycles.build_known_lines(known_cycles) + lines
    snapshot_count = len(histories.observed)
    block_length, frequencies = _plan_blocks(lines if beyond_cycles else [], window, snapshot_count)
    lags = block_length * _list_lag_multiples(snapshot_count // block_length)

    compute_products = partial(
        compute_lag_products,
        link_index=histories.by_node,
        nodes=nodes,
        side_weights=side_weights,
        sign_bits=sample_sign_bits(len(histories.links), np.random.default_rng(seed)),
        absences=find_absences(histories, nodes, window),
    )
    blocks_by_lag = [split_into_blocks(histories, lag, frequencies) for lag in lags]
    products_by_lag = [compute_products(blocks) for blocks in blocks_by_lag]
    is_present, lag_count = _select_nodes_and_lags(products_by_lag)
    lags = lags[:lag_count]
    self_terms = np.stack(
        [products.self_terms for products in products_by_lag[:lag_count]], axis=-1
    )
    cross_terms = np.stack(
        [products.cross_terms for products in products_by_lag[:lag_count]], axis=-1
    )
    by_segment = np.stack(
        [products.by_segment for products in products_by_lag[:lag_count]], axis=-1
    )
    jitter_factors = np.array([blocks.jitter_factor for blocks in blocks_by_lag[:lag_count]])
    unit_blocks = split_into_blocks(histories, 1, [])
    step_products = compute_products(
        unit_blocks._replace(covariates=np.zeros_like(unit_blocks.covariates[:1]))
    )
    step_variance = step_products.self_terms + step_products.cross_terms[:, :, 0]
    recurring_fraction = cycles.compute_recurring_fractions(histories, nodes, side_weights, periods)

    curves = {}
    for index, coordinate in enumerate(("kappa", "theta")):
        scale = self_terms[:, index, :MIN_LAGS].mean(axis=1)
        selected = is_present & (scale > 1e-12)
        _check_node_count(selected.sum())
        scale = scale[selected]
        scaled_self_terms = self_terms[selected, index] / scale[:, None]
        if histories.is_growing:
            model = FbmCurveModel.for_growth(lags, scaled_self_terms.mean(axis=0))
        else:
            model = FbmCurveModel.for_lags(lags, window, jitter_factors)
        curves[coordinate] = LagCurves(
            nodes=nodes[selected],
            lags=lags,
            window=window,
            is_growing=histories.is_growing,
            model=model,
            self_terms=scaled_self_terms,
            cross_terms=cross_terms[selected, index].swapaxes(0, 1) / scale[:, None],
            by_segment=(by_segment[selected, index] / scale[:, None, None]).mean(axis=0),
            variance_inflation=products_by_lag[0].variance_inflation[index],
            step_variance=step_variance[selected, index] / scale,
            recurring_fraction=recurring_fraction[selected, index],
        )
    return curves, periods
