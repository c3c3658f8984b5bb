"""The lowest eigenpairs of a weighted graph Laplacian, by a multilevel method.

The eigenproblem is solved densely on a coarsened graph. Each finer level refines a block of 16
vectors by Gauss-Seidel smoothing and Rayleigh-Ritz projection. This takes linear time, whereas
Lanczos slows down as the eigenvalue gaps shrink.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from hypertraj._utils.simd import WIDTH, kernel, load, minimum, reduce_sum, splat, store
from hypertraj.graphs import Graph

# Heuristics that trade eigenvector accuracy against time. tests/embedding/test_kernels.py compares
# the result with a dense solver's.
_MAX_DENSE_NODES = 48
_SMOOTHING_SWEEPS = 8
_REFINEMENT_ROUNDS = 2
_RIDGE = 1e-4


class LaplacianLevel(NamedTuple):
    """The generalised eigenproblem ``L v = λ diag(mass) v``, for a weighted graph in CSR form."""

    start: np.ndarray
    neighbour: np.ndarray
    weight: np.ndarray
    mass: np.ndarray


class LaplacianEigenpairs(NamedTuple):
    """Up to 16 lowest eigenvalues in ascending order, with one column of ``vectors`` each."""

    values: np.ndarray
    vectors: np.ndarray  # column 0 is the constant eigenvector


def _build_finest_level(graph: Graph, weight: np.ndarray) -> LaplacianLevel:
    weight = weight.astype(np.float32, copy=False).take(graph.link_at)
    return LaplacianLevel(graph.start, graph.neighbour, weight, graph.degree.astype(np.float32))


@kernel
def _aggregate_nodes(level: LaplacianLevel, group: np.ndarray) -> int:
    """Group each node, by ascending degree, with its neighbour along the heaviest link.

    Links to nodes that already have a group count half. ``group`` must be filled with -1. Return
    the number of groups.
    """
    group_count = 0
    for node in range(len(group) - 1, -1, -1):
        if group[node] >= 0:
            continue
        best_neighbour: Any = node
        max_affinity = 0.0
        for index in range(level.start[node], level.start[node + 1]):
            adjacent = np.intp(level.neighbour[index])
            affinity = level.weight[index] * (0.5 if group[adjacent] >= 0 else 1.0)
            if affinity > max_affinity:
                best_neighbour = adjacent
                max_affinity = affinity
        if group[best_neighbour] < 0:
            group[best_neighbour] = group_count
            group_count += 1
        group[node] = group[best_neighbour]
    return group_count


@kernel
def _contract_groups(
    level: LaplacianLevel,
    group: np.ndarray,
    members: np.ndarray,
    last_entry: np.ndarray,
    coarse: LaplacianLevel,
) -> None:
    """Contract each group to a node of ``coarse``, summing its members' masses and link weights.

    ``members`` lists the nodes sorted by group. ``last_entry`` must be filled with -1; it records
    the CSR entry last written for each target group.
    """
    entry_count = 0
    for node in members:
        source_group = group[node]
        coarse.mass[source_group] += level.mass[node]
        for index in range(level.start[node], level.start[node + 1]):
            target_group = group[level.neighbour[index]]
            if target_group == source_group:
                continue
            if last_entry[target_group] < coarse.start[source_group]:
                last_entry[target_group] = entry_count
                coarse.neighbour[entry_count] = target_group
                entry_count += 1
            coarse.weight[last_entry[target_group]] += level.weight[index]
        coarse.start[source_group + 1] = entry_count


def _coarsen_level(level: LaplacianLevel) -> tuple[LaplacianLevel, np.ndarray]:
    """Return a level with at most half the nodes, and the coarse node of each fine node."""
    n = len(level.mass)
    group = np.full(n, -1, np.int32)
    group_count = _aggregate_nodes(level, group)
    members = n - 1 - (-group[::-1]).argsort(kind="stable")
    group = group_count - 1 - group  # reverse the numbering, so that hubs come first
    coarse = LaplacianLevel(
        start=np.zeros(group_count + 1, np.uint32),
        neighbour=np.empty_like(level.neighbour),
        weight=np.zeros(len(level.weight), np.float32),
        mass=np.zeros(group_count, np.float32),
    )
    _contract_groups(level, group, members, np.full(group_count, -1), coarse)
    used_entries = slice(coarse.start[-1])
    return coarse._replace(
        neighbour=coarse.neighbour[used_entries], weight=coarse.weight[used_entries]
    ), group


@kernel
def _smooth_vectors(
    level: LaplacianLevel, vectors: np.ndarray, values: np.ndarray, sweep_count: int
) -> None:
    """Run Gauss-Seidel on the eigenvalue equation of every column."""
    for _ in range(sweep_count):
        for node in range(len(level.mass)):
            neighbour_sum = splat(0.0)
            weighted_degree = np.float32(0)
            for index in range(level.start[node], level.start[node + 1]):
                neighbour_sum = (
                    neighbour_sum
                    + load(vectors, level.neighbour[index] * WIDTH) * level.weight[index]
                )
                weighted_degree += level.weight[index]
            # The cap prevents an eigenvector from localising on a weakly connected node.
            mass_term = minimum(
                load(values, 0) * level.mass[node], weighted_degree * np.float32(0.5)
            )
            store(
                vectors,
                node * WIDTH,
                (neighbour_sum + mass_term * load(vectors, node * WIDTH)) / weighted_degree,
            )


@kernel
def _project_matrices(
    level: LaplacianLevel,
    vectors: np.ndarray,
    projected_laplacian: np.ndarray,
    projected_mass: np.ndarray,
) -> None:
    """Accumulate VᵀLV in ``projected_laplacian`` and VᵀMV in ``projected_mass``."""
    for node in range(len(level.mass)):
        node_values = load(vectors, node * WIDTH)
        laplacian_product = splat(0.0)
        for index in range(level.start[node], level.start[node + 1]):
            difference = node_values - load(vectors, level.neighbour[index] * WIDTH)
            laplacian_product = laplacian_product + difference * level.weight[index]
        mass_product = node_values * level.mass[node]
        for column in range(WIDTH):
            row = column * WIDTH
            store(
                projected_laplacian,
                row,
                load(projected_laplacian, row) + laplacian_product * vectors[node, column],
            )
            store(
                projected_mass,
                row,
                load(projected_mass, row) + mass_product * vectors[node, column],
            )


@kernel
def _normalise_pencil(projected: np.ndarray, pencil: np.ndarray, scale: np.ndarray) -> None:
    """Write VᵀLV and VᵀMV to ``pencil``, with each column of V scaled by ``scale`` to unit M-norm."""
    for row in range(WIDTH):
        scale[row] = 1 / math.sqrt(projected[1, row, row] + 1e-30)
    trace = 0.0
    for row in range(WIDTH):
        for column in range(WIDTH):
            pencil[0, row, column] = projected[0, row, column] * (scale[row] * scale[column])
            pencil[1, row, column] = projected[1, row, column] * (scale[row] * scale[column])
        trace += pencil[0, row, row]
    # Ridge regularisation: linearly dependent columns get a large eigenvalue instead of making the
    # pencil singular.
    for row in range(WIDTH):
        pencil[0, row, row] += trace * _RIDGE
        pencil[1, row, row] += _RIDGE


@kernel
def _multiply_in_place(vectors: np.ndarray, matrix: np.ndarray) -> None:
    """Compute ``vectors @= matrix`` without BLAS, whose summation order may depend on its threads."""
    for node in range(len(vectors)):
        product = splat(0.0)
        for column in range(WIDTH):
            product = product + load(matrix, column * WIDTH) * vectors[node, column]
        store(vectors, node * WIDTH, product)


def _apply_rayleigh_ritz(level: LaplacianLevel, vectors: np.ndarray) -> np.ndarray:
    """Replace the columns of ``vectors`` with their Ritz vectors, and return the Ritz values."""
    projected = np.zeros((2, WIDTH, WIDTH), np.float32)
    _project_matrices(level, vectors, projected[0], projected[1])
    pencil = np.empty((2, WIDTH, WIDTH))
    scale = np.empty(WIDTH)
    _normalise_pencil(projected, pencil, scale)
    values, coefficients, _ = lapack.dsygv(pencil[0], pencil[1])
    _multiply_in_place(vectors, (coefficients * scale[:, None]).astype(np.float32, order="C"))
    return values.astype(np.float32)


def _solve_dense(level: LaplacianLevel) -> LaplacianEigenpairs:
    n = len(level.mass)
    sqrt_mass = np.sqrt(level.mass, dtype=float)
    laplacian = np.zeros((n, n))
    rows = np.arange(n).repeat(level.start[1:] - level.start[:-1])
    laplacian[rows, level.neighbour] = -level.weight
    np.fill_diagonal(laplacian, -laplacian.sum(axis=1))
    # numpy.linalg.eigh wakes the BLAS thread pool, which then busy-waits for longer than the
    # embedding takes.
    values, vectors, _ = lapack.dsyevd(laplacian / (sqrt_mass[:, None] * sqrt_mass), lower=True)
    return LaplacianEigenpairs(values[:WIDTH], vectors[:, :WIDTH] / sqrt_mass[:, None])


def _solve_multilevel(level: LaplacianLevel, rng: np.random.Generator) -> LaplacianEigenpairs:
    if len(level.mass) <= _MAX_DENSE_NODES:
        return _solve_dense(level)
    coarse, group = _coarsen_level(level)
    values, vectors = _solve_multilevel(coarse, rng)
    vectors = vectors.take(group, axis=0)
    if missing_count := WIDTH - len(values):
        noise = rng.standard_normal((len(group), missing_count)) / np.sqrt(level.mass.sum())
        values = np.append(values, np.zeros(missing_count))
        vectors = np.hstack([vectors, noise])
    # Aggregation overestimates the eigenvalues, so halve them as the initial guess.
    values = values.astype(np.float32) / 2
    vectors = np.ascontiguousarray(vectors, np.float32)
    for _ in range(_REFINEMENT_ROUNDS):
        _smooth_vectors(level, vectors, values, _SMOOTHING_SWEEPS)
        values = _apply_rayleigh_ritz(level, vectors)
    return LaplacianEigenpairs(values, vectors)


def compute_lowest_eigenpairs(
    graph: Graph, weight: np.ndarray, rng: np.random.Generator
) -> LaplacianEigenpairs:
    """Return the lowest Laplacian eigenpairs of a connected graph, given a ``weight`` per link."""
    return _solve_multilevel(_build_finest_level(graph, weight), rng)


@kernel
def _write_link_energies(
    links: np.ndarray,
    weight: np.ndarray,
    vectors: np.ndarray,
    scale: np.ndarray,
    link_energy: np.ndarray,
) -> None:
    """Write each link's Dirichlet energy, normalised per eigenvector and summed over eigenvectors."""
    total_energy = splat(1e-30)
    for link in range(len(links)):
        difference = load(vectors, links[link, 0] * WIDTH) - load(vectors, links[link, 1] * WIDTH)
        total_energy = total_energy + difference * difference * weight[link]
    normaliser = load(scale, 0) / total_energy
    for link in range(len(links)):
        difference = load(vectors, links[link, 0] * WIDTH) - load(vectors, links[link, 1] * WIDTH)
        link_energy[link] = reduce_sum(difference * difference * normaliser) * weight[link]


def compute_link_energies(
    graph: Graph, weight: np.ndarray, eigenpairs: LaplacianEigenpairs
) -> np.ndarray:
    """Return each link's Dirichlet energy in the 16 eigenvectors, normalised to a mean of 1."""
    scale = np.full(WIDTH, len(graph.links) / (WIDTH - 1), np.float32)
    scale[0] = 0  # the constant eigenvector has zero energy
    link_energy = np.empty(len(graph.links), np.float32)
    _write_link_energies(graph.links, weight, eigenpairs.vectors, scale, link_energy)
    return link_energy
