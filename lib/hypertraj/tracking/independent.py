"""``track``: embed each snapshot independently, align the angles, and build the Dataset."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr
from tqdm import tqdm

from hypertraj._utils.checks import check_jobs
from hypertraj._utils.progress import report_compilation
from hypertraj.embedding import ALGORITHM_VERSION
from hypertraj.embedding.fit import check_settings
from hypertraj.io.provenance import collect_network_attrs
from hypertraj.temporal.network import TemporalNetwork, check_network
from hypertraj.temporal.partial_dumps import find_partial_dumps
from hypertraj.tracking.cache import EmbeddingCache, compute_cache_key
from hypertraj.tracking.executors import EmbedFunction, Scheduler, run_distributed, run_local
from hypertraj.tracking.records import NOT_EMBEDDED, build_dataset, embed_snapshot, pack_record
from hypertraj.trajectories.schema import check_size
from hypertraj.trajectories.storage import record_settings

# In snapshots. Heuristic: trades the cost of counting nodes for how early an oversized run fails.
_SIZE_CHECK_INTERVAL = 64


class _SnapshotIndex(NamedTuple):
    """Cache keys and sizes of a network's snapshots, collected before any embedding."""

    steps_by_key: dict[str, list[int]]  # indices of the snapshots that have each cache key
    node_mask: np.ndarray  # True for the nodes that occur in any snapshot
    n_nodes: np.ndarray
    sizes: np.ndarray  # as TemporalNetwork.sizes counts them


def _index_snapshots(net: TemporalNetwork, beta: float | None, seed: int) -> _SnapshotIndex:
    """Scan the snapshots once, and raise as soon as the result would exceed ``MAX_POSITIONS``."""
    steps_by_key = defaultdict(list)
    node_mask = np.zeros(len(net.nodes), bool)
    n_nodes = np.zeros(len(net), int)
    sizes = np.zeros(len(net), int)
    for step in range(len(net)):
        if net.coordinates is None:
            links = net.links(step)
            key = compute_cache_key(links, beta, seed)
            present = np.flatnonzero(np.bincount(links.ravel()))
            sizes[step] = len(links)
        else:
            coordinates = net.coordinates[step]
            key = str(step)
            present = coordinates.nodes if coordinates else np.empty(0, int)
            sizes[step] = len(present)
        steps_by_key[key].append(step)
        node_mask[present] = True
        n_nodes[step] = len(present)
        if step % _SIZE_CHECK_INTERVAL == 0 or step == len(net) - 1:
            check_size(len(net), int(np.count_nonzero(node_mask)))
    return _SnapshotIndex(steps_by_key, node_mask, n_nodes, sizes)


def _embed_snapshots(
    net: TemporalNetwork,
    snapshot_index: _SnapshotIndex,
    embed: EmbedFunction,
    cache: EmbeddingCache | None,
    jobs: int,
    scheduler: Scheduler | None,
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield (key, record) for each distinct snapshot, reading from ``cache`` where possible."""
    uncached_steps = {}
    for key, steps in snapshot_index.steps_by_key.items():
        if cache and (record := cache.read(key)) is not None:
            yield key, record
        else:
            uncached_steps[key] = steps[0]
    if not uncached_steps:
        return
    tasks = ((key, net.links(step)) for key, step in uncached_steps.items())
    if scheduler is None:
        total_links = int(snapshot_index.sizes[list(uncached_steps.values())].sum())
        results = run_local(embed, tasks, jobs, total_links)
    else:
        results = run_distributed(embed, tasks, scheduler)
    for key, record in results:
        if cache:
            cache.write(key, record)
        yield key, record


def _open_cache(cache: bool | str | PathLike[str]) -> EmbeddingCache | None:
    if not cache:
        return None
    return EmbeddingCache.from_home() if cache is True else EmbeddingCache.from_home(Path(cache))


def track(
    net: TemporalNetwork,
    *,
    beta: float | None = None,
    seed: int = 0,
    jobs: int = -1,
    scheduler: Scheduler | None = None,
    cache: bool | str | PathLike[str] = True,
    progress: bool = True,
) -> xr.Dataset:
    """Embed each snapshot independently, and align the angles in time.

    This is the pipeline of Apps. B and C of the paper. Identical snapshots are embedded once. One whose
    largest component has fewer than 10 nodes is not embedded. The result does not depend on
    ``jobs``, ``scheduler`` or ``cache``.

    Parameters
    ----------
    net : TemporalNetwork
        As from :func:`read_temporal`.
    beta : float, optional
        The inverse temperature of every snapshot. By default each one's is inferred.
    seed : int
        As for :func:`embed`. Every snapshot gets the same seed, as in the paper.
    jobs : int
        Cores to use; -1 means all.
    scheduler : str or dask.distributed.Client, optional
        A cluster to run on instead, whose workers have this version of hypertraj.
    cache : bool or path
        Keep embeddings on disk, in the default directory or the one given.
    progress : bool
        Show a progress bar if the run takes more than half a second, and a notice when the first run
        after installation compiles the kernels.

    Returns
    -------
    xarray.Dataset
        ``kappa``, ``theta`` and ``r`` over (time, node), NaN where a node is absent, with each
        snapshot's parameters, statistics and ``status`` over time.

    Warns
    -----
    CacheWarning
        If the cache cannot be written.
    ClusterWarning
        If the cluster has no workers yet.

    References
    ----------
    Papaefthymiou, Iordanou and Papadopoulos, "Fundamental dynamics of popularity-similarity
    trajectories in real networks", Phys. Rev. Lett. 132, 257401 (2024).

    Examples
    --------
    >>> week = ht.datasets.load("usair-2001")[:7]
    >>> tr = ht.track(week)
    >>> tr.theta.dims
    ('time', 'node')
    >>> tr.kappa.sel(node="ORD").count().item()
    7
    """
    check_network(net)
    check_settings(beta, seed)
    check_jobs(jobs)

    snapshot_index = _index_snapshots(net, beta, seed)
    settings: dict[str, str | float]
    if net.coordinates is None:
        embed = partial(embed_snapshot, beta=beta, seed=seed)
        records = _embed_snapshots(net, snapshot_index, embed, _open_cache(cache), jobs, scheduler)
        settings = {
            "beta": "inferred" if beta is None else beta,
            "seed": seed,
            "algorithm": str(ALGORITHM_VERSION),
        }
    else:
        records = (
            (
                str(step),
                pack_record(coordinates, np.nan, np.nan, np.nan) if coordinates else NOT_EMBEDDED,
            )
            for step, coordinates in enumerate(net.coordinates)
        )
        settings = {"algorithm": "read from .inf_coord files"}

    record_count = len(snapshot_index.steps_by_key)
    with (
        report_compilation(progress),
        tqdm(
            records, "Embedding", record_count, unit=" snapshots", delay=0.5, disable=not progress
        ) as progress_bar,
    ):
        trajectories = build_dataset(
            net,
            snapshot_index.node_mask,
            snapshot_index.n_nodes,
            find_partial_dumps(net, snapshot_index.sizes),
            ((snapshot_index.steps_by_key[key], record) for key, record in progress_bar),
        )
    record_settings(trajectories, collect_network_attrs(net) | settings)
    return trajectories
