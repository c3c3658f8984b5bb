"""``diagnose``: per-node model selection and noise floor, to interpret the Hurst exponents."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.controls.exponents import COORDINATES
from hypertraj.controls.floor import noise_floor
from hypertraj.controls.snapshots import (
    get_coordinate_values,
    iter_node_blocks,
    select_distinct_steps,
)
from hypertraj.controls.variants import align_to_moving_average
from hypertraj.series.estimators.compare import CANNOT_TELL, compare_models
from hypertraj.series.estimators.motion_models import MODELS
from hypertraj.series.paths import Array
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.tracking.executors import Scheduler


def _compare_coordinate_models(
    trajectories: xr.Dataset, name: str, steps: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the model-comparison columns for the coordinate ``name``, over the snapshots ``steps``."""
    values = get_coordinate_values(trajectories, name)
    period = None
    if name == "theta":
        values = values[steps]
        align_to_moving_average(values)
        steps = np.arange(len(steps))
        period = 2 * np.pi
    n_nodes = values.shape[1]
    verdict = np.empty(n_nodes, object)
    h, h_error = np.empty((2, n_nodes))
    for nodes in iter_node_blocks(np.arange(n_nodes), len(steps)):
        paths = xr.DataArray(values[np.ix_(steps, nodes)], dims=("time", "node"))
        comparison = compare_models(np.log(paths) if name == "kappa" else paths, period=period)
        verdict[nodes] = comparison.verdict
        h[nodes] = comparison.h
        h_error[nodes] = comparison.h_error
    return {f"model_{name}": verdict, f"h_{name}_corrected": h, f"h_{name}_error": h_error}


def diagnose(
    net: TemporalNetwork,
    trajectories: xr.Dataset,
    *,
    keep_partial: bool = False,
    samples: int | None = None,
    jobs: int = -1,
    scheduler: Scheduler | None = None,
    cache: bool | str | PathLike[str] = True,
    progress: bool = False,
) -> pd.DataFrame:
    """Tell, for each node and coordinate, which simple model describes its trajectory best.

    This joins :func:`hypertraj.controls.noise_floor` and :func:`hypertraj.series.compare_models`.
    Snapshots that are empty or repeat the one before are skipped, κ is taken by its logarithm,
    and θ goes through :func:`hypertraj.controls.steadied` first.

    A verdict is about coordinates, which mix the nodes' motion with links that flicker and with
    any window or accumulation. By itself it shows neither memory in the network nor its absence.

    Parameters
    ----------
    net : TemporalNetwork
        The network.
    trajectories : xarray.Dataset
        The result of :func:`hypertraj.track` for it. That of :func:`hypertraj.smooth` is rejected,
        since its memory is the smoother's.
    keep_partial : bool
        Count the snapshots that look like partial dumps, which by default are skipped too.
    samples, jobs, scheduler, cache, progress : int, int, str, bool or path, bool
        As for :func:`hypertraj.controls.noise_floor`.

    Returns
    -------
    pandas.DataFrame
        One row per node, to join to :func:`hypertraj.exponents`. For each of ``kappa``, ``theta`` and
        ``r``:

        - ``model_…``: the model that explains the trajectory, or "cannot tell", which is always
          the answer below 100 points.
        - ``h_…_corrected`` and ``h_…_error``: the H of fBm plus noise, and its standard error.
          They are NaN unless the node is clearly more than a fixed point seen through noise.
        - ``floor_…`` and ``above_floor_…``: the embedder's noise, and the fraction of the velocity's
          variance above it. They are NaN for coordinates that were read from files.

    Examples
    --------
    >>> still = ht.models.moving(0.5, n=100, steps=150, angle_step=0, degree_spread=0)
    >>> ht.diagnose(still, ht.track(still, progress=False)).model_kappa.mode().item()
    'fixed point + noise'
    """
    noise = noise_floor(
        net,
        trajectories,
        keep_partial=keep_partial,
        samples=samples,
        jobs=jobs,
        scheduler=scheduler,
        cache=cache,
        progress=progress,
    )
    steps = select_distinct_steps(trajectories, keep_partial)
    columns: dict[str, np.ndarray] = {}
    for name in COORDINATES:
        columns |= _compare_coordinate_models(trajectories, name, steps)
        columns[f"floor_{name}"] = noise["floor"].sel(coordinate=name).values
        columns[f"above_floor_{name}"] = noise["above"].sel(coordinate=name).values
    return pd.DataFrame(columns, trajectories.indexes["node"])


def tally(verdicts: Sequence[str] | Array) -> pd.Series:
    """Return the fraction of verdicts in each family of models.

    Parameters
    ----------
    verdicts : sequence of str
        From :func:`hypertraj.series.compare_models`, or a column ``model_…`` of
        :func:`hypertraj.diagnose`.

    Returns
    -------
    pandas.Series
        The fractions of the four families and of "cannot tell".

    Examples
    --------
    >>> ht.controls.tally(["walk", "walk + noise", "fBm", "cannot tell"]).to_dict()
    {'fixed point': 0.0, 'walk': 0.5, 'AR(1)': 0.0, 'fBm': 0.25, 'cannot tell': 0.25}
    """
    family_by_model = {name: model.family for name, model in MODELS.items()}
    family_by_model[CANNOT_TELL] = CANNOT_TELL
    families = pd.Series(np.ravel(verdicts)).map(family_by_model)
    family_order = list(dict.fromkeys(family_by_model.values()))
    return families.value_counts(normalize=True).reindex(family_order, fill_value=0.0).rename(None)
