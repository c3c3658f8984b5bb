"""``smooth``: fit all snapshots jointly, and return a Dataset in the format of ``track``."""

import math
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import xarray as xr
from tqdm import tqdm

from hypertraj._utils.checks import check_jobs
from hypertraj._utils.labels import to_labels
from hypertraj._utils.progress import report_compilation
from hypertraj.coordinates import Coordinates, angular_distance, wrap_angle
from hypertraj.embedding.degree_classes import compute_finite_size_mu
from hypertraj.embedding.fit import check_settings
from hypertraj.io.provenance import collect_network_attrs
from hypertraj.temporal.network import TemporalNetwork, check_network
from hypertraj.temporal.partial_dumps import find_partial_dumps
from hypertraj.tracking.steady.errors import TrackVariances
from hypertraj.tracking.steady.fit import ROUND_COUNT, UNIFORM_VARIANCE, JointFit
from hypertraj.tracking.steady.frames import Frames
from hypertraj.tracking.steady.walk import VarianceComponents
from hypertraj.trajectories.schema import DESCRIPTIONS, mark_signs
from hypertraj.trajectories.storage import record_settings

# A third of the fit is serial, so more threads gain little (Amdahl's law), and each needs memory.
_MAX_THREADS = 4
_DESCRIPTIONS = DESCRIPTIONS | {
    "theta_error": "standard error of θ",
    "log_kappa_error": "standard error of ln κ",
    "theta_offset_error": "the part of θ's standard error that is the same at all times",
    "log_kappa_offset_error": "the part of ln κ's standard error that is the same at all times",
    "n_nodes": "nodes placed",
    "n_links": "links",
    "mean_move": "mean |Δθ| since the last snapshot with links",
}


def _compute_standard_errors(
    frames: Frames, variances: VarianceComponents, max_variance: float
) -> np.ndarray:
    total = variances.motion + frames.broadcast_nodes(variances.offset)
    return frames.to_table(np.sqrt(np.minimum(total, max_variance)))


def _compute_frame_variables(fit: JointFit, variances: TrackVariances) -> dict[str, np.ndarray]:
    """Return the output variables, indexed by frame or by (frame, node)."""
    frames = fit.frames
    theta = wrap_angle(frames.to_table(fit.tracks.theta))
    scale = np.exp(frames.to_table(fit.tracks.log_kappa) + fit.tracks.log_density[:, None] / 2)
    # Link probabilities depend only on μκκ′. As in track, μ is chosen so that κ ≈ degree.
    mean_degree = 2 * frames.n_links / frames.n_active
    sizes = zip(mean_degree, frames.n_active, strict=True)
    mu = np.array([compute_finite_size_mu(fit.tracks.beta, degree, n) for degree, n in sizes])
    kappa = scale * np.sqrt(frames.n_active / (2 * math.pi * mu))[:, None]

    r = np.full_like(kappa, np.nan)
    radius = np.empty(frames.n_frames)
    n_common = np.zeros(frames.n_frames, np.int32)
    mean_move = np.full(frames.n_frames, np.nan)
    for frame in range(frames.n_frames):
        active_nodes = np.flatnonzero(~np.isnan(theta[frame]))
        coordinates = Coordinates.on_disc(
            active_nodes,
            kappa[frame, active_nodes],
            theta[frame, active_nodes],
            fit.tracks.beta,
            mu[frame],
        )
        r[frame, active_nodes] = coordinates.r
        radius[frame] = coordinates.radius
        common = active_nodes[frames.first_frame[active_nodes] < frame]
        n_common[frame] = len(common)
        if len(common):
            mean_move[frame] = angular_distance(*theta[frame - 1 : frame + 1, common]).mean()
    return {
        "kappa": kappa,
        "theta": theta,
        "r": r,
        "theta_error": _compute_standard_errors(frames, variances.theta, UNIFORM_VARIANCE),
        "log_kappa_error": _compute_standard_errors(frames, variances.log_kappa, np.inf),
        "beta": np.full(frames.n_frames, fit.tracks.beta),
        "mu": mu,
        "radius": radius,
        "n_links": frames.n_links,
        "n_nodes": frames.n_active.astype(int),
        "n_common": n_common,
        "mean_move": mean_move,
    }


def _build_dataset(net: TemporalNetwork, fit: JointFit, variances: TrackVariances) -> xr.Dataset:
    frames = fit.frames
    is_empty = frames.frame_of_snapshot < 0
    variables = _compute_frame_variables(fit, variances)
    for name, values in variables.items():
        variables[name] = values[frames.frame_of_snapshot]
        variables[name][is_empty] = np.nan if values.dtype.kind == "f" else 0

    is_repeat = ~is_empty
    is_repeat[frames.snapshot_of_frame] = False
    variables["mean_move"][is_repeat] = 0
    variables["n_common"][is_repeat] = variables["n_nodes"][is_repeat]
    variables |= {
        "n_left_out": np.zeros(len(net), int),
        "repeat": is_repeat,
        "partial": find_partial_dumps(net, variables["n_links"]),
        "status": np.select([net.skipped, is_empty], ["left out", "empty"], "ok").astype(object),
    }
    steady = xr.Dataset(
        {name: (("time", "node")[: values.ndim], values) for name, values in variables.items()},
        {"time": net.times, "node": to_labels(net.nodes[frames.nodes])},
    )
    theta_offset = np.minimum(variances.theta.offset, UNIFORM_VARIANCE)
    steady["theta_offset_error"] = ("node", np.sqrt(theta_offset))
    steady["log_kappa_offset_error"] = ("node", np.sqrt(variances.log_kappa.offset))
    for key, variable in steady.data_vars.items():
        variable.attrs["long_name"] = _DESCRIPTIONS[str(key)]
    steady["theta"].attrs |= {"units": "rad", "period": 2 * np.pi}
    for name in ("kappa", "theta", "r"):
        steady[name].attrs["smoothed"] = 1
    mark_signs(steady)
    return steady


def smooth(
    net: TemporalNetwork,
    *,
    beta: float | None = None,
    seed: int = 0,
    jobs: int = -1,
    progress: bool = True,
) -> xr.Dataset:
    """Fit steady tracks to all snapshots together, with standard errors.

    Each node's θ and ln κ follow a random walk with rare jumps, and each snapshot is an S1 graph of
    that moment's positions. The step variance is estimated from the links, and so is their
    correlation time, so that a persistent link does not count as an independent observation in
    every snapshot.

    A node has a position from its first link to its last, in whichever component it is. The
    random-walk prior shapes the tracks, so no Hurst exponent can be estimated from them:
    :func:`exponents` and :func:`diagnose` reject them. Use :func:`measure_motion` for that.

    Parameters
    ----------
    net : TemporalNetwork
        As from :func:`read_temporal`, with up to 30 million positions (snapshots times nodes).
    beta : float, optional
        The inverse temperature, which all snapshots share: above 1 and at most 25, as for
        :func:`track`. By default it is fitted, within the narrower range from 1.05 to 10.
    seed : int
        The same seed gives the same tracks.
    jobs : int
        Cores to use, up to four; -1 means all. The result does not depend on it.
    progress : bool
        Show a progress bar if the fit takes more than two seconds, and a notice when the first run
        after installation compiles the kernels.

    Returns
    -------
    xarray.Dataset
        As from :func:`track`, with the standard errors ``theta_error`` and ``log_kappa_error`` over
        (time, node); a 95% band is 1.96 of them on either side. ``theta_offset_error`` and
        ``log_kappa_offset_error`` are the parts that a node's whole track shares, which drop out of
        a move. The errors exclude a global rotation and a factor common to every κ, which the
        links do not identify. The attribute ``smoothed`` is 1.

    Raises
    ------
    InsufficientDataError
        If no snapshot has a link.
    ValueError
        If an argument is out of range, or ``net`` has more than 30 million positions.

    See Also
    --------
    track : P1's method, which embeds each snapshot alone.

    Examples
    --------
    >>> steady = ht.smooth(ht.datasets.load("usair-2001")[:14])
    >>> steady.theta_error.dims
    ('time', 'node')
    >>> bool(steady.mean_move.mean() < 0.05)
    True
    """
    check_network(net)
    check_settings(beta, seed)
    check_jobs(jobs)
    thread_count = min(joblib.effective_n_jobs(jobs), _MAX_THREADS)
    with (
        report_compilation(progress),
        tqdm(
            desc="Fitting steady tracks",
            total=ROUND_COUNT,
            unit=" rounds",
            delay=2,
            disable=not progress,
        ) as progress_bar,
        ThreadPoolExecutor(thread_count) as pool,
    ):
        fit = JointFit(Frames(net), beta, seed, pool.map if thread_count > 1 else map)
        variances = fit.run(progress_bar.update)
    steady = _build_dataset(net, fit, variances)
    settings = {"beta": "inferred" if beta is None else beta, "seed": seed, "smoothed": 1}
    record_settings(steady, collect_network_attrs(net) | settings)
    return steady
