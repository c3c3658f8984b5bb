"""What the embedder adds: H of the raw degree beside H of κ, and θ beside a null without geometry."""

from statistics import fmean

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.controls.exponents import exponents
from hypertraj.controls.null_model import without_geometry
from hypertraj.graphs import Graph
from hypertraj.series.estimators.hurst import hurst_fit
from hypertraj.series.velocities import velocity
from hypertraj.survey.subject import Subject
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.tracking.independent import track

# The null model must be embedded too, so only the middle snapshots are compared with it. The counts
# are heuristics that bound the run time.
COMPARED_SNAPSHOTS = 500
COMPARED_SNAPSHOTS_IF_LARGE = 120
LARGE_NODE_COUNT = 2000  # nodes in the middle snapshot
_SAMPLED_SNAPSHOTS = 10


def compute_degree_table(net: TemporalNetwork) -> pd.DataFrame:
    """Return the degrees, with a row per node and a column per snapshot."""
    counts = [np.bincount(links.ravel(), minlength=len(net.nodes)) for links in net.snapshots()]
    return pd.DataFrame(np.transpose(counts).astype(np.float32), net.nodes)


def _measure_popularity(subject: Subject) -> pd.DataFrame:
    """Return the mean H of the same nodes at the same times, for three measures of popularity."""
    tracks = subject.trajectories
    table = exponents(tracks, max_lag=subject.max_lag)
    nodes = table.index[table["h_kappa"].notna()]
    kappa = tracks["kappa"].sel(node=nodes).where(~tracks["partial"]).transpose("node", "time")
    degree = (
        compute_degree_table(subject.net).loc[nodes].where(kappa.notnull().values).to_numpy(float)
    )
    paths = {"degree": degree, "kappa": kappa.values, "log_kappa": np.log(kappa.values)}
    # A degree that never changes has no exponent, so its node is left out of all three.
    estimates = pd.DataFrame(
        {name: hurst_fit(values, max_lag=subject.max_lag).raw for name, values in paths.items()}
    ).dropna()
    row = estimates.mean().to_dict() | {"nodes": len(estimates)}
    is_unchanged = np.diff(degree) == 0
    squares = np.diff(np.log(kappa.values)) ** 2
    row["share_without_change"] = squares[is_unchanged].sum() / np.nansum(squares)
    return pd.DataFrame([row])


def _measure_angles(net: TemporalNetwork, tracks: xr.Dataset, max_lag: int) -> dict[str, float]:
    is_complete = ~tracks["partial"].values
    counts = net[is_complete].summary().iloc[1:]
    sampled = np.flatnonzero(is_complete & (net.sizes() > 0))
    sampled = sampled[:: max(len(sampled) // _SAMPLED_SNAPSHOTS, 1)]
    return {
        "h_theta": exponents(tracks, max_lag=max_lag)["h_theta"].mean(),
        "step": abs(velocity(tracks["theta"])).mean().item(),
        "turnover": counts["new_links"].sum() / counts["links"].sum(),
        "clustering": fmean(Graph(links).mean_clustering() for links in net[sampled].snapshots()),
    }


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    is_large = len(np.unique(subject.net.links(len(subject.net) // 2))) > LARGE_NODE_COUNT
    count = COMPARED_SNAPSHOTS_IF_LARGE if is_large else COMPARED_SNAPSHOTS
    first = max((len(subject.net) - count) // 2, 0)
    observed = subject.net[first : first + count]
    null = without_geometry(observed, subject.seed)
    angles = {
        name: _measure_angles(
            net, track(net, seed=subject.seed, jobs=subject.jobs, progress=False), subject.max_lag
        )
        for name, net in (("real", observed), ("null", null))
    }
    return {"popularity": _measure_popularity(subject), "angles": pd.DataFrame(angles).T}
