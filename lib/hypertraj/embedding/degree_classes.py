"""The S1 model of a degree sequence with unknown angles: hidden degrees and expected clustering.

Nodes are grouped into classes by degree, and angles are uniformly distributed. Distances in this
module are fractions of the half circle. A class's ``log_kappa`` is ln κ plus a constant, such that
two nodes link with probability 1/2 at distance ``exp(log_kappa[a] + log_kappa[b])``. Quadrature on
fixed points makes the results deterministic.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import (
    WIDTH,
    absolute,
    allocate_batch,
    borrow,
    inlined,
    kernel,
    load,
    log2,
    reduce_sum,
    select_integer,
    splat,
)
from hypertraj.embedding.likelihood import to_odds
from hypertraj.embedding.sweeps import INVERSE_GOLDEN_RATIO, clip_degrees

# Weighting nodes by the square root of their degree removes most of the bias of an unweighted mean,
# which is dominated by nodes of degree 2 and 3, whose κ is the least certain. The exponent is a
# heuristic; benchmarks/hard_graphs.py measures the bias of the inferred β.
DEGREE_POWER = 0.5
# The class width, the lattice size and the table grid are heuristics that trade quadrature error
# against time. tests/embedding/test_kernels.py compares the result with sampled graphs.
_CLASS_DEGREE_RATIO = 1.3
_SAMPLE_COUNT = 4 * WIDTH
_SAMPLES_PER_BATCH = 8  # 8 terms per sample, and a batch holds at most 120
# Functions of the effective distance χ are tabulated on a uniform grid in ln χ.
_MIN_LOG_CHI = -10.0
_LOG_CHI_STEP = 0.05
_TABLE_SIZE = 720
_LOG_CHI = _MIN_LOG_CHI + _LOG_CHI_STEP * np.arange(_TABLE_SIZE)
_CHI = np.exp(_LOG_CHI)
_LOG2_HALF_TURN = 31


class ProbabilityTables(NamedTuple):
    """The link probability p at each χ, and its integral and mean over [0, χ]."""

    p: np.ndarray
    integral: np.ndarray
    mean_p: np.ndarray


class NeighbourSamples(NamedTuple):
    """Buffers for two quasi-Monte Carlo samples of a node's neighbours."""

    distance: np.ndarray
    log2_kappa: np.ndarray
    target_integral: np.ndarray  # the integral of p up to each sample's χ
    upper_index: np.ndarray  # the first table index at or above target_integral
    cumulative_degree: np.ndarray  # expected neighbours, summed over classes
    distance_scale: np.ndarray  # the distance at which each link has p = 1/2


@functools.lru_cache(maxsize=16)  # 4 knots shared by all graphs, plus a per-graph β used twice
def _build_probability_tables(beta: float) -> ProbabilityTables:
    p = 1 / (1 + np.exp(np.minimum(beta * _LOG_CHI, 230.0)))
    trapezoid_areas = np.empty(_TABLE_SIZE)
    trapezoid_areas[0] = _CHI[0]
    trapezoid_areas[1:] = (p[1:] + p[:-1]) / 2 * (_CHI[1:] - _CHI[:-1])
    integral = trapezoid_areas.cumsum()
    return ProbabilityTables(p, integral, integral / _CHI)


@inlined
def _interpolate_table(table: np.ndarray, log_chi: float) -> float:
    position = max(0.0, min((log_chi - _MIN_LOG_CHI) / _LOG_CHI_STEP, _TABLE_SIZE - 1.001))
    lower_index = int(position)
    return table[lower_index] + (position - lower_index) * (
        table[lower_index + 1] - table[lower_index]
    )


@inlined
def _invert_integral(sample: NeighbourSamples, integral: np.ndarray) -> None:
    """Fill ``sample.distance`` by inverse transform, with branchless binary searches in lockstep."""
    for index in range(2 * _SAMPLE_COUNT):
        sample.upper_index[index] = 1
    step = 512
    while step > 0:
        for index in range(2 * _SAMPLE_COUNT):
            probe = np.uintp(min(sample.upper_index[index] + step, _TABLE_SIZE) - 1)
            sample.upper_index[index] += select_integer(
                integral[probe] < sample.target_integral[index], step, 0
            )
        step >>= 1
    for index in range(2 * _SAMPLE_COUNT):
        upper_index = min(sample.upper_index[index], _TABLE_SIZE - 1)
        lower_index = upper_index - 1
        fraction = (sample.target_integral[index] - integral[lower_index]) / (
            integral[upper_index] - integral[lower_index] + 1e-300
        )
        chi = _CHI[lower_index] + fraction * (_CHI[upper_index] - _CHI[lower_index])
        sample.distance[index] = chi * sample.distance_scale[index]


@kernel
def _match_degrees(
    degree: np.ndarray, class_size: np.ndarray, log_kappa: np.ndarray, tables: ProbabilityTables
) -> None:
    """Update ``log_kappa`` by Newton's method until each class's expected degree equals ``degree``."""
    for _ in range(40):
        has_changed = False
        for a in range(len(degree)):
            expected_degree = 0.0
            slope = 1e-9
            for b in range(len(degree)):
                log_chi = -log_kappa[a] - log_kappa[b]
                mean_probability = _interpolate_table(tables.mean_p, log_chi)
                derivative = mean_probability - _interpolate_table(tables.p, log_chi)
                if a == b:  # exclude the node itself; both endpoints share this log_kappa
                    expected_degree += (class_size[b] - 1) * mean_probability
                    slope += (class_size[b] - 1) * derivative * 2
                else:
                    expected_degree += class_size[b] * mean_probability
                    slope += class_size[b] * derivative
            log_residual = math.log(degree[a] / expected_degree)
            if abs(log_residual) > 1e-3:
                log_kappa[a] += max(-1.0, min(log_residual * expected_degree / slope, 1.0))
                has_changed = True
        if not has_changed:
            break


@inlined
def _sample_neighbours(
    a: int,
    class_size: np.ndarray,
    log_kappa: np.ndarray,
    tables: ProbabilityTables,
    sample: NeighbourSamples,
) -> None:
    """Sample the neighbours of a class-``a`` node on two (class, distance) quasi-Monte Carlo lattices."""
    expected_degree = 0.0
    for b in range(len(class_size)):
        candidate_count = class_size[b] - 1 if a == b else class_size[b]
        expected_degree += candidate_count * _interpolate_table(
            tables.mean_p, -log_kappa[a] - log_kappa[b]
        )
        sample.cumulative_degree[b] = expected_degree
    for lattice in range(2):
        point = 0
        for b in range(len(class_size)):
            distance_scale = math.exp(min(log_kappa[a] + log_kappa[b], -_MIN_LOG_CHI))
            total_integral = _interpolate_table(tables.integral, -log_kappa[a] - log_kappa[b])
            while point < _SAMPLE_COUNT:
                if (
                    sample.cumulative_degree[b]
                    < (point + 0.25 + lattice / 2) / _SAMPLE_COUNT * expected_degree
                ):
                    break
                quantile = point * INVERSE_GOLDEN_RATIO + (2 * a + lattice + 1) * math.sqrt(2)
                index = lattice * _SAMPLE_COUNT + point
                sample.target_integral[index] = (quantile - int(quantile)) * total_integral
                sample.distance_scale[index] = distance_scale
                sample.log2_kappa[index] = log_kappa[b] / math.log(2)
                point += 1
    _invert_integral(sample, tables.integral)


@inlined
def _compute_closure_probability(sample: NeighbourSamples, beta: float) -> float:
    """Return the mean link probability between the two lattices, on the same and on opposite sides."""
    non_link_sum = splat(0.0)
    terms = allocate_batch()
    log2_kappa_sums = allocate_batch()
    for block in range(0, _SAMPLE_COUNT, _SAMPLES_PER_BATCH):
        term_count = 0
        for first_sample in range(block, block + _SAMPLES_PER_BATCH):
            for offset in range(_SAMPLE_COUNT, 2 * _SAMPLE_COUNT, WIDTH):
                second_distance = load(sample.distance, offset)
                same_side = absolute(second_distance - sample.distance[first_sample])
                opposite_side = absolute(
                    1.0 - absolute(1.0 - second_distance - sample.distance[first_sample])
                )
                terms[term_count] = same_side
                terms[term_count + 1] = opposite_side
                log2_kappa_sums[term_count // 2] = (
                    load(sample.log2_kappa, offset) + sample.log2_kappa[first_sample]
                )
                term_count += 2
        for term in range(term_count):
            terms[term] = (log2_kappa_sums[term // 2] - log2(terms[term])) * beta
        for term in range(term_count):
            terms[term] = to_odds(terms[term])
        for term in range(term_count):
            non_link_sum = non_link_sum + 1.0 / (terms[term] + 1.0)
    return 1 - reduce_sum(non_link_sum) / (2 * _SAMPLE_COUNT * _SAMPLE_COUNT)


@kernel
def _compute_expected_clustering(
    class_weight: np.ndarray,
    class_size: np.ndarray,
    log_kappa: np.ndarray,
    beta: float,
    tables: ProbabilityTables,
    sample: NeighbourSamples,
) -> float:
    class_size, log_kappa, tables, sample = borrow((class_size, log_kappa, tables, sample))
    clustering = 0.0
    for a in range(len(class_size)):
        if class_weight[a] > 0:
            _sample_neighbours(a, class_size, log_kappa, tables, sample)
            clustering += class_weight[a] * _compute_closure_probability(sample, beta)
    return clustering


def compute_finite_size_mu(beta: float, mean_degree: float, n: int) -> float:
    """Return the μ at which κ is the expected degree among ``n`` nodes of equal κ.

    It converges to :func:`hypertraj.coordinates.density_constant` as n grows. That limit tends to
    zero as β nears 1, and a finite graph must compensate with κ, so a small change of β would
    rescale every κ.
    """
    mean_p = _build_probability_tables(beta).mean_p
    # ln χ at an angular distance of π.
    log_chi = np.interp(-math.log(mean_degree / n), -np.log(mean_p), _LOG_CHI)
    return n / (2 * math.exp(log_chi) * mean_degree**2)


class DegreeClasses:
    """The S1 model of a degree sequence."""

    def __init__(self, degree: np.ndarray) -> None:
        self._log_degree = np.log(clip_degrees(degree))
        class_index = (self._log_degree.clip(0) / math.log(_CLASS_DEGREE_RATIO)).astype(np.intp)
        class_size = np.bincount(class_index)
        is_nonempty = class_size > 0
        self._class_size = class_size[is_nonempty].astype(float)
        self._degree = (
            np.bincount(class_index, clip_degrees(degree))[is_nonempty] / self._class_size
        )
        node_weight = np.where(degree > 1, degree**DEGREE_POWER, 0)
        class_weight = np.bincount(class_index, node_weight)[is_nonempty]
        self._class_weight = class_weight / max(class_weight.sum(), 1)
        self._log_kappa = np.log(self._degree / math.sqrt(degree.sum()))
        self._sample = NeighbourSamples(
            distance=np.empty(2 * _SAMPLE_COUNT, np.float32),
            log2_kappa=np.empty(2 * _SAMPLE_COUNT, np.float32),
            target_integral=np.empty(2 * _SAMPLE_COUNT),
            upper_index=np.empty(2 * _SAMPLE_COUNT, np.intp),
            cumulative_degree=np.empty(len(self._class_size)),
            distance_scale=np.empty(2 * _SAMPLE_COUNT),
        )

    def compute_clustering(self, beta: float) -> float:
        """Return the model's expectation of ``Graph.mean_clustering(DEGREE_POWER)`` at ``beta``."""
        tables = _build_probability_tables(beta)
        _match_degrees(self._degree, self._class_size, self._log_kappa, tables)
        return _compute_expected_clustering(
            self._class_weight, self._class_size, self._log_kappa, beta, tables, self._sample
        )

    def fit_log2_kappa(self, beta: float) -> np.ndarray:
        """Return each node's ``log2_kappa`` at ``beta``, as defined in :mod:`hypertraj.embedding.units`."""
        _match_degrees(
            self._degree, self._class_size, self._log_kappa, _build_probability_tables(beta)
        )
        log_kappa = np.interp(self._log_degree, np.log(self._degree), self._log_kappa)
        return log_kappa / math.log(2) + _LOG2_HALF_TURN / 2
