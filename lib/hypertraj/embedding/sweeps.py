"""Coordinate-ascent sweeps: update each node's angle or κ in turn, with all other nodes fixed."""

import math
from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import (
    WIDTH,
    SimdVector,
    borrow,
    exp2,
    inlined,
    kernel,
    load,
    reduce_argmin,
    reduce_sum,
    splat,
    store,
    to_float,
    to_int,
)
from hypertraj.embedding.likelihood import (
    compute_far_cell_cost,
    compute_non_link_cost,
    sum_link_probabilities,
)
from hypertraj.embedding.tree import (
    CellTree,
    Sources,
    TraversalBuffers,
    allocate_sources,
    allocate_traversal_buffers,
    allocate_tree,
    collect_sources,
)
from hypertraj.embedding.units import (
    MASKED_LOG2_KAPPA,
    MAX_LOG2_KAPPA,
    MIN_LOG2_KAPPA,
    TICKS_PER_TURN,
)
from hypertraj.graphs import Graph

INVERSE_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
# Offsets of the local grid search. Lane 0 has offset 0, so a tie leaves the angle unchanged.
_LOCAL_GRID = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6, 7, -7, 8], np.float32) / 8
# Golden-ratio low-discrepancy sequence: any 16 consecutive values cover [-1, 1] evenly.
_JUMP_OFFSETS = (np.arange(2 * WIDTH) * INVERSE_GOLDEN_RATIO % 1 * 2 - 1).astype(np.float32)
_LOG2_QUARTER_TURN = 30.0
# One-sided penalty on small κ: for each bit that log2_kappa lies more than _PENALTY_THRESHOLD below
# its prior, the target degree rises by _PENALTY_SLOPE. Heuristics that trade exact degree matching
# for a stable κ; the κ factor in benchmarks/hard_graphs.py measures the latter.
_PENALTY_THRESHOLD = 1.5
_PENALTY_SLOPE = 0.5


class SweepState(NamedTuple):
    """A graph in CSR form, its current coordinates, and scratch buffers for updating one node."""

    start: np.ndarray
    neighbour: np.ndarray
    target_degree: np.ndarray  # the expected degree that each κ is fitted to
    prior_log2_kappa: np.ndarray  # the model's value for a node of that degree
    nodes: Sources
    tree: CellTree
    buffers: TraversalBuffers
    linked_nodes: Sources  # the current node's neighbours
    trial_angles: np.ndarray
    trial_costs: np.ndarray


class AngleEvaluation(NamedTuple):
    """The lowest-cost lane of ``trial_angles``, and the source counts in ``SweepState.buffers``."""

    best_lane: int
    near_count: int
    far_count: int


class DegreeTarget(NamedTuple):
    """A node's penalised target degree, and its decrease per bit of ``log2_kappa``."""

    degree: float
    penalty_slope: float


def clip_degrees(degree: np.ndarray) -> np.ndarray:
    """Cap degrees at n - 1.5, because no finite κ has an expected degree of n - 1."""
    return np.minimum(degree, len(degree) - 1.5)


def create_sweep_state(graph: Graph, angle: np.ndarray, prior_log2_kappa: np.ndarray) -> SweepState:
    tree = allocate_tree(graph.n)
    return SweepState(
        start=graph.start,
        neighbour=graph.neighbour,
        target_degree=clip_degrees(graph.degree),
        prior_log2_kappa=prior_log2_kappa,
        nodes=Sources(
            angle, prior_log2_kappa.clip(MIN_LOG2_KAPPA, MAX_LOG2_KAPPA).astype(np.float32)
        ),
        tree=tree,
        buffers=allocate_traversal_buffers(tree),
        linked_nodes=allocate_sources(graph.degree[0]),
        trial_angles=np.zeros(WIDTH, np.int32),
        trial_costs=np.zeros(WIDTH, np.float32),
    )


@inlined
def _compute_degree_target(state: SweepState, node: int, log2_kappa: float) -> DegreeTarget:
    """Return the node's target degree, raised if ``log2_kappa`` is far below its prior.

    If a node's neighbours are very close, almost any small κ gives the observed degree. Without the
    penalty, κ would track those distances, and vary tenfold while the node's links are unchanged.
    """
    deficit = state.prior_log2_kappa[node] - _PENALTY_THRESHOLD - log2_kappa
    if deficit > 0:
        return DegreeTarget(state.target_degree[node] + _PENALTY_SLOPE * deficit, _PENALTY_SLOPE)
    return DegreeTarget(state.target_degree[node], 0.0)


@inlined
def _compute_newton_step(
    target: DegreeTarget, near_degree: float, variance: float, far_degree: float, beta: float
) -> float:
    """Return the clipped Newton step in ``log2_kappa`` that takes the expected degree to ``target``."""
    expected_degree = near_degree + far_degree
    # Far cells are stale by one sweep and their κ changes in the same direction, so they count
    # twice in the slope.
    slope = variance + 2 * far_degree + target.penalty_slope / (beta * math.log(2)) + 1e-9
    step = math.log2(target.degree / expected_degree) * expected_degree / slope
    return max(-3.0, min(step, 3.0)) / beta


@inlined
def _set_log2_kappa(state: SweepState, node: int, log2_kappa: float) -> None:
    state.nodes.log2_kappa[node] = max(MIN_LOG2_KAPPA, min(log2_kappa, MAX_LOG2_KAPPA))
    state.tree.members.log2_kappa[state.tree.slot[node]] = state.nodes.log2_kappa[node]


@kernel
def update_kappas(state: SweepState, nodes: np.ndarray, beta: float) -> float:
    """Take one Newton step on each κ of ``nodes``. Return the earlier Σ|expected - target degree|."""
    state = borrow(state)
    tree = state.tree
    residual_sum = 0.0
    for node in nodes:
        angle = state.nodes.angle[node]
        log2_kappa = state.nodes.log2_kappa[node]
        target = _compute_degree_target(state, node, log2_kappa)
        tree.members.log2_kappa[tree.slot[node]] = MASKED_LOG2_KAPPA
        near_count, far_count = collect_sources(tree, state.buffers, splat(angle), log2_kappa, beta)
        near = sum_link_probabilities(angle, log2_kappa, state.buffers.near, near_count, beta)
        far = sum_link_probabilities(angle, log2_kappa, state.buffers.far, far_count, beta)
        residual_sum += abs(near.expected_degree + far.odds - target.degree)
        step = _compute_newton_step(target, near.expected_degree, near.variance, far.odds, beta)
        _set_log2_kappa(state, node, log2_kappa + step)
    return residual_sum


@inlined
def mask_neighbourhood(state: SweepState, node: int) -> int:
    """Mask ``node`` and its neighbours in the tree, fill ``state.linked_nodes``, and return the degree."""
    tree = state.tree
    row_start = np.intp(state.start[node])
    degree = np.intp(state.start[node + 1]) - row_start
    tree.members.log2_kappa[tree.slot[node]] = MASKED_LOG2_KAPPA
    for index in range(degree):
        neighbour = state.neighbour[row_start + index]
        state.linked_nodes.angle[index] = state.nodes.angle[neighbour]
        state.linked_nodes.log2_kappa[index] = state.nodes.log2_kappa[neighbour]
        tree.members.log2_kappa[tree.slot[neighbour]] = MASKED_LOG2_KAPPA
    return int(degree)


@inlined
def unmask_neighbourhood(state: SweepState, node: int, angle: int, log2_kappa: float) -> None:
    """Undo :func:`mask_neighbourhood`, and store the node's new ``angle`` and ``log2_kappa``."""
    tree = state.tree
    state.nodes.angle[node] = angle
    tree.members.angle[tree.slot[node]] = angle
    _set_log2_kappa(state, node, log2_kappa)
    for index in range(state.start[node], state.start[node + 1]):
        neighbour = state.neighbour[index]
        tree.members.log2_kappa[tree.slot[neighbour]] = state.nodes.log2_kappa[neighbour]


@inlined
def _compute_link_cost(
    state: SweepState, angles: SimdVector, log2_kappa: float, degree: int, beta: float
) -> SimdVector:
    """Return -Σ log2 p over ``state.linked_nodes``, at each of ``angles``."""
    return compute_non_link_cost(angles, log2_kappa, state.linked_nodes, degree, -beta)


@inlined
def evaluate_trial_angles(
    state: SweepState, log2_kappa: float, degree: int, beta: float
) -> AngleEvaluation:
    """Write the negative log2-likelihood of a masked node at ``trial_angles`` to ``trial_costs``."""
    angles = load(state.trial_angles, 0)
    near_count, far_count = collect_sources(state.tree, state.buffers, angles, log2_kappa, beta)
    costs = (
        compute_non_link_cost(angles, log2_kappa, state.buffers.near, near_count, beta)
        + _compute_link_cost(state, angles, log2_kappa, degree, beta)
        + compute_far_cell_cost(angles, log2_kappa, state.buffers.far, far_count, beta)
    )
    store(state.trial_costs, 0, costs)
    return AngleEvaluation(reduce_argmin(costs), near_count, far_count)


@inlined
def _propose_jumps(
    state: SweepState, angle: int, log2_kappa: float, degree: int, jitter: float
) -> None:
    """Fill ``trial_angles`` with the current angle and 15 angles near the node's neighbours.

    Low-degree neighbours are preferred, because they constrain the angle most.
    """
    # Reuse trial_costs as scratch for log2 of the distance, in ticks, at which p = 1/2.
    log2_range = state.trial_costs
    for lane in range(1, WIDTH):
        if degree < WIDTH:
            degree_rank = (lane - 1) % degree
        else:
            quantile = (lane - 1 + jitter) / (WIDTH - 1)
            degree_rank = int(quantile * quantile * degree)
        neighbour_index = degree - 1 - degree_rank
        state.trial_angles[lane] = state.linked_nodes.angle[neighbour_index]
        log2_range[lane] = min(
            np.float64(log2_kappa + state.linked_nodes.log2_kappa[neighbour_index]),
            _LOG2_QUARTER_TURN,
        )
    offsets = load(_JUMP_OFFSETS, int(jitter * WIDTH)) * exp2(load(log2_range, 0))
    store(state.trial_angles, 0, load(state.trial_angles, 0) + to_int(offsets))
    state.trial_angles[0] = angle


@inlined
def _estimate_link_length(state: SweepState, log2_kappa: float, degree: int) -> float:
    """Return the harmonic mean of the distances, in ticks, at which the node's links have p = 1/2."""
    store(state.linked_nodes.log2_kappa, degree, splat(-MASKED_LOG2_KAPPA))
    reciprocal_sum = splat(0.0)
    for offset in range(0, degree, WIDTH):
        reciprocal_sum = reciprocal_sum + exp2(0.0 - load(state.linked_nodes.log2_kappa, offset))
    return np.exp2(log2_kappa) * degree / reduce_sum(reciprocal_sum)


@inlined
def _compute_softmax_offset(state: SweepState, best_lane: int, softmax_temperature: float) -> int:
    """Return the softmax-weighted mean offset of the trial angles from the one in ``best_lane``."""
    weight = exp2(
        (state.trial_costs[best_lane] - load(state.trial_costs, 0)) * (1 / softmax_temperature)
    )
    offset = to_float(load(state.trial_angles, 0) - state.trial_angles[best_lane])
    return int(reduce_sum(weight * offset) / reduce_sum(weight))


@kernel
def move_nodes(
    state: SweepState,
    nodes: np.ndarray,
    beta: float,
    jitter: np.ndarray,
    window_scale: float,
    softmax_temperature: float,
) -> None:
    """Update the angle of each of ``nodes`` in turn, and take half a Newton step on its κ.

    The global step selects the best of 16 candidates: the current angle and 15 proposed jumps.
    The local step evaluates a 16-point grid within ``window_scale`` typical link lengths. It takes
    the grid's mean weighted by the likelihood to the power ``1 / softmax_temperature``, or the best
    grid point if ``softmax_temperature`` is 0.
    """
    state = borrow(state)
    for node in nodes:
        angle = state.nodes.angle[node]
        log2_kappa = state.nodes.log2_kappa[node]
        degree = mask_neighbourhood(state, node)
        window = min(
            window_scale * _estimate_link_length(state, log2_kappa, degree), TICKS_PER_TURN / 4
        )

        _propose_jumps(state, angle, log2_kappa, degree, jitter[node])
        # Screen the jumps by the link terms alone, which are cheap. For most nodes the best lies
        # inside the local window, so the full evaluation is skipped.
        link_costs = _compute_link_cost(
            state, load(state.trial_angles, 0), log2_kappa, degree, beta
        )
        best_jump = state.trial_angles[reduce_argmin(link_costs)]
        if abs(np.int32(best_jump - angle)) > window / 2:
            angle = state.trial_angles[
                evaluate_trial_angles(state, log2_kappa, degree, beta).best_lane
            ]

        offsets = load(_LOCAL_GRID, 0) * (window * (0.75 + jitter[node] / 2))
        store(state.trial_angles, 0, to_int(offsets) + angle)
        evaluation = evaluate_trial_angles(state, log2_kappa, degree, beta)
        angle = state.trial_angles[evaluation.best_lane]
        if softmax_temperature > 0:
            angle = np.int32(
                angle + _compute_softmax_offset(state, evaluation.best_lane, softmax_temperature)
            )

        near = sum_link_probabilities(
            angle, log2_kappa, state.buffers.near, evaluation.near_count, beta
        )
        linked = sum_link_probabilities(angle, log2_kappa, state.linked_nodes, degree, beta)
        far = sum_link_probabilities(
            angle, log2_kappa, state.buffers.far, evaluation.far_count, beta
        )
        expected_degree = near.expected_degree + linked.expected_degree
        variance = near.variance + linked.variance
        step = _compute_newton_step(
            _compute_degree_target(state, node, log2_kappa),
            expected_degree,
            variance,
            far.odds,
            beta,
        )
        unmask_neighbourhood(state, node, angle, log2_kappa + step / 2)
