"""Motion in airport popularity, with and without weekly and yearly cycles and changes of airlines."""

import pandas as pd

from hypertraj.motion.study import study_motion
from hypertraj.series.estimators.hurst import hurst_fit
from hypertraj.survey.measurements.instrument import compute_degree_table
from hypertraj.survey.subject import Subject

NETWORKS = ("usair-2013",)
WEEK = 7
YEAR = 365


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    net = subject.net
    # The airlines that report changed on 1 January of 2014 and of 2016.
    same_airlines = net[(net.times >= "2014-01-01") & (net.times < "2016-01-01")]
    studies = {
        "the week left in": study_motion(net, beyond_cycles=False, seed=subject.seed),
        "beyond the week": study_motion(net, seed=subject.seed),
        "beyond week and year": study_motion(net, cycles=[YEAR], seed=subject.seed),
        "2014 and 2015 only": study_motion(same_airlines, seed=subject.seed),
        "2014 and 2015, beyond the year": study_motion(
            same_airlines, cycles=[YEAR], seed=subject.seed
        ),
    }

    tracks = subject.trajectories
    persistent_nodes = tracks["node"].values[tracks["kappa"].notnull().all("time")]
    paths = {
        "degree": compute_degree_table(net).loc[persistent_nodes].to_numpy(),
        "kappa": tracks["kappa"].sel(node=persistent_nodes).transpose("node", "time").to_numpy(),
    }
    exponents = {
        name: {
            "daily": pd.Series(hurst_fit(values).raw).mean(),
            "weekly": pd.concat(
                pd.Series(hurst_fit(values[:, day::WEEK]).raw) for day in range(WEEK)
            ).mean(),
        }
        for name, values in paths.items()
    }
    return {
        "summary": pd.DataFrame(
            [study.summary.loc["kappa"] for study in studies.values()], list(studies)
        ),
        "by_lag": pd.concat({name: study.by_lag.loc["kappa"] for name, study in studies.items()}),
        "exponents": pd.DataFrame(exponents),
    }
