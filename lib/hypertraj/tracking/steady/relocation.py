"""Discrete search for jumps in θ, which gradient steps cannot find.

For each node, the Viterbi algorithm chooses at every frame between its current track and fixed
candidate angles, sampled from its neighbours' tracks and its own. A candidate's cost depends only
on the lengths of the node's links, since the cost of its absent links is nearly constant in θ.
"""

from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import (
    WIDTH,
    borrow,
    inlined,
    kernel,
    load,
    log2,
    minimum,
    reduce_argmin,
    splat,
    store,
)
from hypertraj.coordinates import shorter_way
from hypertraj.tracking.steady.frames import Frames
from hypertraj.tracking.steady.likelihood import (
    LN2,
    LikelihoodContext,
    subtract_angles,
    unpack_bits,
)

# Heuristics that trade missed jumps for spurious ones; tests/tracking/steady/test_smooth.py checks
# both on networks with known jumps.
_JUMP_COST = 12.0  # nats
_CANDIDATE_PENALTY = 0.3  # nats per link, so that a candidate near the track never replaces it
_OWN_CANDIDATES = 4
# Neighbours sampled per candidate. The one of lowest degree locates the node best, and is used.
_DRAWS_PER_CANDIDATE = 3
_MAX_SEARCH_BETA = 2.0  # with a higher β, one outlying link could move a node


class _RowAdjacency(NamedTuple):
    """The links of every row, in CSR form."""

    start: np.ndarray
    neighbour: np.ndarray
    link_bits: np.ndarray


class _ViterbiWorkspace(NamedTuple):
    """Buffers for one node. State 0 is its current track, and states 1 to 15 are candidates."""

    cost: np.ndarray  # over (state, frame)
    backpointers: np.ndarray  # over (frame, state)
    path_cost: np.ndarray  # the lowest cost of a path to each state
    transition_cost: np.ndarray  # between the current track and each state


@inlined
def _compute_state_costs(
    context: LikelihoodContext,
    links: _RowAdjacency,
    start_row: int,
    stop_row: int,
    candidates: np.ndarray,
    jump_threshold: float,
    workspace: _ViterbiWorkspace,
) -> None:
    cost_scale = min(float(context.beta), _MAX_SEARCH_BETA) * LN2 / 2
    for row in range(start_row, stop_row):
        for state in range(WIDTH):
            theta = splat(candidates[state]) if state else load(context.theta, row * WIDTH)
            penalty = _CANDIDATE_PENALTY if state else 0.0
            cost = splat(0.0)
            for index in range(links.start[row], links.start[row + 1]):
                neighbour = links.neighbour[index] * WIDTH
                delta_theta = subtract_angles(theta, load(context.theta, neighbour))
                connection_range = 1.0 / (
                    load(context.inverse_kappa, row * WIDTH)
                    * load(context.inverse_kappa, neighbour)
                )
                connection_range = connection_range + jump_threshold * 0.25
                link_cost = (
                    log2(delta_theta * delta_theta + connection_range * connection_range)
                    * cost_scale
                    + penalty
                )
                cost = cost + link_cost * unpack_bits(links.link_bits[index])
            store(workspace.cost, state * workspace.cost.shape[1] + (row - start_row) * WIDTH, cost)


@inlined
def _decode_viterbi_path(
    track: np.ndarray,
    relocated: np.ndarray,
    candidates: np.ndarray,
    jump_threshold: float,
    jump_cost: float,
    workspace: _ViterbiWorkspace,
) -> None:
    path_cost = workspace.path_cost
    store(path_cost, 0, splat(0.0))
    for t in range(len(track)):
        # A jump that is already in the track costs the same as a new one.
        track_step = (track[t] - track[max(t - 1, 0)]) / jump_threshold
        delta_theta = subtract_angles(load(candidates, 0), splat(track[t])) * (1 / jump_threshold)
        store(workspace.transition_cost, 0, minimum(delta_theta * delta_theta, 1.0) * jump_cost)
        workspace.transition_cost[0] = (
            min(track_step * track_step, 1.0) * jump_cost if abs(track_step) > 1 else 0.0
        )
        track_predecessor = reduce_argmin(load(path_cost, 0) + load(workspace.transition_cost, 0))
        track_cost = path_cost[track_predecessor] + workspace.transition_cost[track_predecessor]
        best_state = reduce_argmin(load(path_cost, 0))
        min_cost = path_cost[best_state]
        for state in range(1, WIDTH):
            predecessor = state
            if path_cost[0] + workspace.transition_cost[state] < path_cost[state]:
                predecessor = 0
                path_cost[state] = path_cost[0] + workspace.transition_cost[state]
            if min_cost + jump_cost < path_cost[state]:
                predecessor = best_state
                path_cost[state] = min_cost + jump_cost
            workspace.backpointers[t, state] = predecessor
            path_cost[state] += workspace.cost[state, t] - min_cost
        workspace.backpointers[t, 0] = track_predecessor
        path_cost[0] = track_cost + workspace.cost[0, t] - min_cost

    state = int(reduce_argmin(load(path_cost, 0)))
    for t in range(len(track) - 1, -1, -1):
        relocated[t] = candidates[state] if state else track[t]
        state = workspace.backpointers[t, state]


@kernel
def _relocate_tracks(
    context: LikelihoodContext,
    flat_theta: np.ndarray,
    relocated: np.ndarray,
    links: _RowAdjacency,
    bounds: np.ndarray,
    candidates: np.ndarray,
    jump_threshold: float,
    jump_cost: np.ndarray,
    workspace: _ViterbiWorkspace,
) -> None:
    context, links, workspace = borrow((context, links, workspace))
    for node in range(len(jump_cost)):
        start_row = bounds[node]
        stop_row = bounds[node + 1]
        _compute_state_costs(
            context, links, start_row, stop_row, candidates[node], jump_threshold, workspace
        )
        track_slice = slice(start_row * WIDTH, stop_row * WIDTH)
        _decode_viterbi_path(
            flat_theta[track_slice],
            relocated[track_slice],
            candidates[node],
            jump_threshold,
            jump_cost[node],
            workspace,
        )


class JumpSearch:
    """The jump search, with the adjacency lists and buffers that it reuses across rounds."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        endpoints = frames.links.endpoints
        order = endpoints.ravel().argsort(kind="stable")
        start = np.searchsorted(endpoints.ravel()[order], np.arange(len(frames.node_of_row) + 1))
        neighbour = endpoints[:, ::-1].ravel()[order]
        self._links = _RowAdjacency(start, neighbour, frames.links.link_bits.repeat(2)[order])
        self._bounds = np.append(frames.first_row, len(frames.node_of_row))
        length = frames.n_blocks * WIDTH
        self._workspace = _ViterbiWorkspace(
            cost=np.empty((WIDTH, length), np.float32),
            backpointers=np.empty((length, WIDTH), np.uint8),
            path_cost=np.empty(WIDTH, np.float32),
            transition_cost=np.empty(WIDTH, np.float32),
        )

    def _sample_candidates(self, theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Sample each node's candidate angles, stratified over its lifetime."""
        frames = self._frames

        def sample_stratified(bounds: np.ndarray, count: int, draw_count: int) -> np.ndarray:
            fractions = (
                np.arange(count) + rng.random((draw_count, len(bounds) - 1, count))
            ) / count
            return bounds[:-1, None] + (fractions * np.diff(bounds)[:, None]).astype(int)

        own_angles = theta.ravel()[
            sample_stratified(self._bounds * WIDTH, _OWN_CANDIDATES + 1, 1)[0]
        ]
        drawn_links = sample_stratified(
            self._links.start[self._bounds], WIDTH - _OWN_CANDIDATES - 1, _DRAWS_PER_CANDIDATE
        )
        lowest_degree_draw = frames.mean_degree[
            frames.node_of_row[self._links.neighbour[drawn_links]]
        ].argmin(axis=0)
        selected_links = np.take_along_axis(drawn_links, lowest_degree_draw[None], axis=0)[0]
        _, bit_length = np.frexp(self._links.link_bits[selected_links])
        return np.hstack([own_angles, theta[self._links.neighbour[selected_links], bit_length - 1]])

    def relocate_nodes(
        self,
        context: LikelihoodContext,
        jump_threshold: float,
        correlation_time: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Return the Viterbi-optimal angles. A step above ``jump_threshold`` counts as a jump."""
        relocated = np.empty(context.theta.size, np.float32)
        _relocate_tracks(
            context,
            context.theta.ravel(),
            relocated,
            self._links,
            self._bounds,
            self._sample_candidates(context.theta, rng),
            jump_threshold,
            _JUMP_COST * correlation_time,
            self._workspace,
        )
        return _unwrap_tracks(self._frames, relocated)


def _unwrap_tracks(frames: Frames, flat_theta: np.ndarray) -> np.ndarray:
    """Unwrap each track, so that its first angle and all its steps lie within [-π, π]."""
    steps = np.diff(flat_theta, prepend=0)
    corrections = np.cumsum(shorter_way(steps) - steps, dtype=float).reshape(-1, WIDTH)
    theta = flat_theta.reshape(-1, WIDTH) + corrections
    start = theta[frames.first_row, 0]
    return theta + (shorter_way(start) - start)[frames.node_of_row, None]
