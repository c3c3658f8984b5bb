"""The motion test on a network, and on the same periods in a random order."""

import numpy as np
import pandas as pd

from hypertraj.motion.study import measure_motion, study_motion
from hypertraj.survey.subject import Subject


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    net = subject.net
    study = study_motion(net, seed=subject.seed)
    moving_node_counts = study.by_node["moves"].groupby("coordinate").sum()
    order = np.random.default_rng(subject.seed).permutation(len(net.before_recipe()))
    shuffled = net.permute_periods(order)
    return {
        "summary": study.summary.assign(nodes_found=moving_node_counts),
        "by_lag": study.by_lag,
        "shuffled": measure_motion(shuffled, seed=subject.seed),
    }
