"""The Hurst exponents of each trajectory that is long enough, estimated as in P1."""

from functools import partial

import pandas as pd

from hypertraj.controls.exponents import COORDINATES, exponents
from hypertraj.survey.subject import Subject


def measure(subject: Subject) -> pd.DataFrame:
    """``h_…_whole`` is without the partial dumps, if there are any."""
    trajectories = subject.trajectories
    estimate_as_in_paper = partial(
        exponents, trajectories, min_points="paper", max_lag=subject.max_lag, seed=subject.seed
    )
    nodes = estimate_as_in_paper(keep_partial=True)
    if trajectories["partial"].any():
        without_partial = estimate_as_in_paper(keep_partial=False)
        nodes = nodes.assign(
            **{f"h_{name}_whole": without_partial[f"h_{name}"] for name in COORDINATES}
        )
    return nodes[nodes["n_points"] >= nodes["min_points"]]
