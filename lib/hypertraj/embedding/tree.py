"""A Barnes–Hut-style tree over the circle, which splits a node's pair sums into near and far terms.

Each cell covers an arc, stores the highest-degree nodes in that arc that no ancestor stores, and
passes the rest to its two children. Beyond its opening distance, a cell's subtree is approximated
by a single source (a monopole).
"""

import math
from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import (
    WIDTH,
    SimdVector,
    absolute,
    any_less,
    inlined,
    kernel,
    load,
    select_integer,
    store,
    to_float,
)
from hypertraj.embedding.units import LOG2_KAPPA_OFFSET, MASKED_LOG2_KAPPA, TICKS_PER_TURN

# Nodes per cell, at most WIDTH so that one SIMD load reads them. A heuristic that trades tree depth
# against near terms per opened cell; benchmarks/large_graphs.py times it.
CELL_SIZE = 8
# One float32 ulp at 2**31 ticks, which bounds the error of converting a distance to float32.
_ROUNDING_MARGIN = 256

# The fields that a traversal reads: the subtree's merged source, and its opening distances.
_CELL_DTYPE = np.dtype(
    [
        ("count", np.int32),  # nodes stored in this cell itself
        ("angle", np.int32),
        ("log2_kappa", np.float32),
        ("radius", np.float32),
        ("saturation_margin", np.float32),  # closer than this, odds overestimate p
        ("spread_margin", np.float32),  # closer than this, the angular spread matters
    ],
    align=True,
)
# Subtree aggregates, accumulated from the children to the parent.
_SUBTREE_TOTALS_DTYPE = np.dtype(
    [
        (name, np.float64)
        for name in ("weight", "moment", "min_angle", "max_angle", "max_log2_kappa")
    ],
    align=True,
)


class Sources(NamedTuple):
    """The terms of a pair sum: individual nodes, or merged cells."""

    angle: np.ndarray
    log2_kappa: np.ndarray


def allocate_sources(size: int) -> Sources:
    """Allocate ``size`` sources, padded by one SIMD vector for loads and stores past the end."""
    return Sources(np.zeros(size + WIDTH, np.int32), np.zeros(size + WIDTH, np.float32))


class CellTree(NamedTuple):
    """Cells in binary-heap order: 1 is the root, and cell ``c`` has children ``2c`` and ``2c + 1``."""

    cells: np.ndarray
    members: Sources  # CELL_SIZE slots per cell
    slot: np.ndarray  # each node's index in members


class TraversalBuffers(NamedTuple):
    """Preallocated queue and output lists for one breadth-first traversal of the tree."""

    queue: np.ndarray
    near: Sources
    far: Sources


def allocate_tree(n: int) -> CellTree:
    leaf_count = 1 << max(0, math.ceil(math.log2(n / CELL_SIZE)))
    cell_count = 4 * leaf_count  # includes a level of empty children below the leaves
    return CellTree(
        np.zeros(cell_count, _CELL_DTYPE),
        allocate_sources(cell_count * CELL_SIZE),
        np.zeros(n, np.uint32),
    )


def allocate_traversal_buffers(tree: CellTree) -> TraversalBuffers:
    return TraversalBuffers(
        queue=np.zeros(len(tree.cells) + 2, np.uint32),
        near=allocate_sources(len(tree.slot)),
        far=allocate_sources(len(tree.cells)),
    )


@kernel
def insert_nodes(tree: CellTree, rank: np.ndarray, nodes: Sources) -> None:
    """Insert each node, by descending degree, in the shallowest non-full cell that covers its rank."""
    cells = tree.cells
    leaf_count = len(cells) // 4
    for cell in range(len(cells)):
        cells[cell].count = 0
    for node in range(len(rank)):
        cell = leaf_count + rank[node] * leaf_count // len(rank)
        while cell > 1 and cells[cell >> 1].count < CELL_SIZE:
            cell >>= 1
        slot = cell * CELL_SIZE + cells[cell].count
        cells[cell].count += 1
        tree.slot[node] = slot
        tree.members.angle[slot] = nodes.angle[node]
        tree.members.log2_kappa[slot] = nodes.log2_kappa[node]


def update_cell_summaries(tree: CellTree, beta: float, tolerance: float) -> None:
    """Compute each cell's merged source, and the distance beyond which its error is below ``tolerance``.

    The source has the subtree's total weight κ**β, at the weighted centroid. It has two error
    terms. Substituting the odds x for p and for ln(1 + x) errs by at most Σx times the largest x.
    Ignoring the spread of the angles drops a second-order term in their variance.
    """
    _aggregate_subtrees(
        tree, np.empty(len(tree.cells) // 2, _SUBTREE_TOTALS_DTYPE), float(beta), tolerance
    )


@kernel
def _aggregate_subtrees(tree: CellTree, totals: np.ndarray, beta: float, tolerance: float) -> None:
    for index in range(len(totals) - 1, 0, -1):
        cell = tree.cells[index]
        if cell.count == 0:
            continue
        weight = 0.0
        moment = 0.0
        min_angle = TICKS_PER_TURN
        max_angle = -TICKS_PER_TURN
        max_log2_kappa = MASKED_LOG2_KAPPA
        for slot in range(index * CELL_SIZE, index * CELL_SIZE + cell.count):
            angle = np.float64(tree.members.angle[slot])
            log2_kappa: float = np.float64(tree.members.log2_kappa[slot])
            node_weight = np.exp2(beta * (log2_kappa - LOG2_KAPPA_OFFSET))
            weight += node_weight
            moment += node_weight * angle
            min_angle = min(min_angle, angle)
            max_angle = max(max_angle, angle)
            max_log2_kappa = max(max_log2_kappa, log2_kappa)
        for child in range(2 * index, 2 * index + 2):
            if tree.cells[child].count > 0:
                child_totals = totals[child]
                weight += child_totals.weight
                moment += child_totals.moment
                min_angle = min(min_angle, child_totals.min_angle)
                max_angle = max(max_angle, child_totals.max_angle)
                max_log2_kappa = max(max_log2_kappa, child_totals.max_log2_kappa)
        totals[index].weight = weight
        totals[index].moment = moment
        totals[index].min_angle = min_angle
        totals[index].max_angle = max_angle
        totals[index].max_log2_kappa = max_log2_kappa

        centroid = moment / weight
        log2_kappa = math.log2(weight) / beta + LOG2_KAPPA_OFFSET
        max_variance = max((centroid - min_angle) * (max_angle - centroid), 1.0)
        log2_spread_error = math.log2(max_variance * beta * (beta + 1) / (2 * tolerance))
        cell.angle = centroid
        cell.log2_kappa = log2_kappa
        cell.radius = max(centroid - min_angle, max_angle - centroid) + _ROUNDING_MARGIN
        cell.saturation_margin = np.exp2(
            (log2_kappa + max_log2_kappa - math.log2(tolerance) / beta) / 2
        )
        cell.spread_margin = np.exp2((beta * log2_kappa + log2_spread_error) / (beta + 2))


@inlined
def collect_sources(
    tree: CellTree, buffers: TraversalBuffers, angles: SimdVector, log2_kappa: float, beta: float
) -> tuple[int, int]:
    """List the near nodes and far cells for a node at any of ``angles``, and return both counts."""
    saturation_scale = np.exp2(log2_kappa)
    spread_scale = np.exp2(log2_kappa * beta / (beta + np.float32(2)))
    buffers.queue[0] = 1
    queue_head = 0
    queue_tail = 1
    near_count = 0
    far_count = 0
    # Unsigned indices skip numba's wraparound check for negative indices.
    while queue_head < queue_tail:
        index = buffers.queue[np.uintp(queue_head)]
        queue_head += 1
        cell = tree.cells[index]
        count = np.intp(cell.count)
        margin = max(saturation_scale * cell.saturation_margin, spread_scale * cell.spread_margin)
        is_opened = any_less(absolute(to_float(angles - cell.angle)), cell.radius + margin)
        # Branchless, because is_opened is unpredictable: write every output, then advance only the
        # counters that apply.
        store(buffers.near.angle, near_count, load(tree.members.angle, index * CELL_SIZE))
        store(buffers.near.log2_kappa, near_count, load(tree.members.log2_kappa, index * CELL_SIZE))
        buffers.far.angle[np.uintp(far_count)] = cell.angle
        buffers.far.log2_kappa[np.uintp(far_count)] = cell.log2_kappa
        buffers.queue[np.uintp(queue_tail)] = 2 * index
        buffers.queue[np.uintp(queue_tail + 1)] = 2 * index + 1
        is_merged = (count > 0) & (not is_opened)
        has_children_to_visit = is_opened & (count == CELL_SIZE)
        near_count += select_integer(is_opened, count, 0)
        far_count += select_integer(is_merged, 1, 0)
        queue_tail += select_integer(has_children_to_visit, 2, 0)
    return near_count, far_count
