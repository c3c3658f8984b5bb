"""The embedder's noise floor, measured by embedding the same graph twice."""

import functools
from collections.abc import Callable
from os import PathLike

import numpy as np
import xarray as xr

from hypertraj._utils.checks import check_integer
from hypertraj._utils.labels import find_labels
from hypertraj.controls.exponents import COORDINATES
from hypertraj.controls.snapshots import get_coordinate_values, select_distinct_steps
from hypertraj.coordinates import angular_distance
from hypertraj.series.paths import check_not_smoothed
from hypertraj.series.rows import average_observed
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.tracking.executors import Scheduler
from hypertraj.tracking.independent import track
from hypertraj.tracking.procrustes import align

# Numbers of snapshots to re-embed. Heuristics that trade embedding time for the precision of the
# floor; benchmarks/controls.py times the diagnosis that uses them.
MIN_SAMPLES = 5
_MIN_DEFAULT_SAMPLES = 10
_MAX_DEFAULT_SAMPLES = 48


def get_network_indices(net: TemporalNetwork, trajectories: xr.Dataset) -> np.ndarray:
    """Return the index in ``net.nodes`` of each node of ``trajectories``."""
    column = find_labels(trajectories["node"].values.tolist(), net.nodes)
    tracked = np.flatnonzero(column >= 0)
    if len(net) != trajectories.sizes["time"] or len(tracked) != trajectories.sizes["node"]:
        raise ValueError(
            "trajectories are not those of this network: their snapshots or nodes differ from "
            "net's; pass track(net)"
        )
    return tracked[np.argsort(column[tracked])]


def _get_positions(trajectories: xr.Dataset) -> dict[str, np.ndarray]:
    """Return ln κ, θ and r over (time, node)."""
    positions = {name: get_coordinate_values(trajectories, name) for name in COORDINATES}
    return positions | {"kappa": np.log(positions["kappa"])}


def _reembed_permuted(
    net: TemporalNetwork,
    trajectories: xr.Dataset,
    steps: np.ndarray,
    run_track: Callable[..., xr.Dataset],
) -> dict[str, np.ndarray]:
    """Return the positions at ``steps``, re-embedded with permuted node indices and another seed."""
    seed = int(trajectories.attrs.get("seed", 0))
    beta = trajectories.attrs.get("beta", "inferred")
    rng = np.random.default_rng(seed)
    nodes = range(len(net.nodes))
    permutations = np.array([rng.permutation(len(nodes)) for _ in steps])
    snapshots = [
        permutation[net.links(step)] for permutation, step in zip(permutations, steps, strict=True)
    ]
    reembedded = run_track(
        TemporalNetwork.from_snapshots(nodes, snapshots),
        beta=None if beta == "inferred" else float(beta),
        seed=seed ^ 1,
    )
    columns = permutations[:, get_network_indices(net, trajectories)]
    return {
        name: np.take_along_axis(values, columns, axis=1)
        for name, values in _get_positions(reembedded.reindex(node=nodes)).items()
    }


def _compute_squared_distance(name: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    distance = angular_distance(a, b) if name == "theta" else a - b
    return distance**2


def _average_over_samples(values: np.ndarray) -> np.ndarray:
    return average_observed(values, axis=0, min_count=MIN_SAMPLES)


def _compute_fraction_above_floor(noise: np.ndarray, motion: np.ndarray) -> np.ndarray:
    # Both means are over the same snapshots, so that rare jumps are as likely in either.
    either_missing = np.isnan(noise) | np.isnan(motion)
    mean_noise = _average_over_samples(np.where(either_missing, np.nan, noise))
    mean_motion = _average_over_samples(np.where(either_missing, np.nan, motion))
    return (mean_motion - mean_noise).clip(0) / mean_motion.clip(np.finfo(float).tiny)


def noise_floor(
    net: TemporalNetwork,
    trajectories: xr.Dataset,
    *,
    keep_partial: bool = False,
    samples: int | None = None,
    jobs: int = -1,
    scheduler: Scheduler | None = None,
    cache: bool | str | PathLike[str] = True,
    progress: bool = False,
) -> xr.Dataset:
    """Measure how far each node moves when its graph does not change at all.

    Some snapshots are embedded again, with the nodes renumbered and another seed. If d is the
    distance between a node's two positions and v is its step into the same snapshot, the floor is
    √(mean d² / 2), and the fraction above it is 1 - mean d² / mean v².

    This is the optimiser's noise alone. Links that come and go by chance move a node too, and
    count as above the floor.

    Parameters
    ----------
    net : TemporalNetwork
        The network.
    trajectories : xarray.Dataset
        The result of :func:`hypertraj.track` for it.
    keep_partial : bool
        Count the snapshots that look like partial dumps.
    samples : int, optional
        Snapshots to embed again, spread evenly over those that differ from the one before. The
        default is a fifth of them, but from 10 to 48.
    jobs, scheduler, cache, progress : int, str, bool or path, bool
        As for :func:`hypertraj.track`.

    Returns
    -------
    xarray.Dataset
        Over (coordinate, node): ``floor``, a standard deviation of ln κ, θ in radians or r, and
        ``above``, from 0 to 1. They are NaN for a node in fewer than five samples, and for
        coordinates that were read from files.

    Examples
    --------
    >>> net = ht.models.rewired("rhg", n=100, steps=12)
    >>> ht.controls.noise_floor(net, ht.track(net, progress=False)).floor.dims
    ('coordinate', 'node')
    """
    check_not_smoothed(trajectories)
    n_nodes = len(get_network_indices(net, trajectories))
    steps = select_distinct_steps(trajectories, keep_partial)
    if samples is None:
        samples = int(np.clip(len(steps) // 5, _MIN_DEFAULT_SAMPLES, _MAX_DEFAULT_SAMPLES))
    check_integer("samples", samples, MIN_SAMPLES)
    floor, above = np.full((2, len(COORDINATES), n_nodes), np.nan)

    if net.coordinates is None and len(steps) > MIN_SAMPLES:
        last_index = len(steps) - 1
        sampled = np.linspace(1, last_index, min(samples, last_index)).round().astype(int)
        current = _get_positions(trajectories.isel(time=steps[sampled]))
        previous = _get_positions(trajectories.isel(time=steps[sampled - 1]))
        run_track = functools.partial(
            track, jobs=jobs, scheduler=scheduler, cache=cache, progress=progress
        )
        reembedded = _reembed_permuted(net, trajectories, steps[sampled], run_track)
        for theta, reference in zip(reembedded["theta"], current["theta"], strict=True):
            if (~np.isnan(theta) & ~np.isnan(reference)).any():
                theta[:] = align(theta, reference).theta
        for row, name in enumerate(COORDINATES):
            noise = _compute_squared_distance(name, reembedded[name], current[name])
            motion = _compute_squared_distance(name, previous[name], current[name])
            floor[row] = np.sqrt(_average_over_samples(noise) / 2)
            above[row] = _compute_fraction_above_floor(noise, motion)

    dims = ("coordinate", "node")
    return xr.Dataset(
        {"floor": (dims, floor), "above": (dims, above)},
        {"coordinate": list(COORDINATES), "node": trajectories["node"]},
    )
