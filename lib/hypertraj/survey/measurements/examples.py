"""The tracks of a few nodes, selected by a rule that is independent of their motion."""

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.controls.exponents import COORDINATES
from hypertraj.survey.subject import Subject

# P1's airports, with the numbers by which some of the Bureau's tables name them.
AIRPORTS = {"LAX": "12892", "BOS": "10721", "SAN": "14679", "LGA": "12953", "CLT": "11057"}
# Arbitrary choices that give long tracks over a range of degrees.
MIN_LENGTH_FRACTION = 0.9  # of the longest track
RANK_QUANTILES = (0, 0.1, 0.25, 0.5)  # in descending order of mean hidden degree


def _find_airport_columns(nodes: pd.Index) -> dict[str, int]:
    """Find P1's airports by either name, or return nothing unless all are there."""
    for names in (list(AIRPORTS), list(AIRPORTS.values())):
        columns = nodes.astype(str).get_indexer(names)
        if (columns >= 0).all():
            return dict(zip(AIRPORTS, columns.tolist(), strict=True))
    return {}


def _select_by_degree_rank(trajectories: xr.Dataset) -> dict[str, int]:
    lengths = trajectories["kappa"].count("time").values
    long_columns = np.flatnonzero(lengths >= MIN_LENGTH_FRACTION * lengths.max())
    mean_degree = trajectories["kappa"].isel(node=long_columns).mean("time").values
    ranking = long_columns[np.argsort(-mean_degree, kind="stable")]
    columns = [int(ranking[int(quantile * len(ranking))]) for quantile in RANK_QUANTILES]
    return {str(trajectories["node"].values[column]): column for column in columns}


def measure(subject: Subject) -> pd.DataFrame:
    """Return a row for each node and time, with the nodes in the order of the rule."""
    trajectories = subject.trajectories
    selected = _find_airport_columns(trajectories.get_index("node")) or _select_by_degree_rank(
        trajectories
    )
    tracks = trajectories[list(COORDINATES)].isel(node=list(selected.values()))
    return tracks.assign_coords(node=list(selected)).to_dataframe(["node", "time"])
