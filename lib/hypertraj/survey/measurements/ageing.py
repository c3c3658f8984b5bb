"""How fast old links stop attracting new ones: P2's order α, and the kernel that predicts best.

Each is measured on the arrivals of links as they came, and again with their steps shuffled.
"""

import numpy as np
import pandas as pd

from hypertraj.chapter.data import Data
from hypertraj.datasets import CATALOGUE
from hypertraj.io.options import ReadOptions
from hypertraj.models import compare_kernels, estimate_alpha, link_events
from hypertraj.survey.subject import Subject

# A heuristic that trades run time against the resolution of the permutation null.
SHUFFLES = 10
# Under P1's filters, a node's old links would all seem to arrive on the day that it qualifies.
_UNFILTERED_OPTIONS: ReadOptions = {
    "min_degree": 1,
    "reciprocal": False,
    "largest_component": False,
}


def unfiltered(data: Data) -> Data:
    """Remove P1's filters from a data set's recipe, keeping options that the user set."""
    if data.source in CATALOGUE:
        return Data(data.source, {**_UNFILTERED_OPTIONS, **data.options})
    return data


def arrivals(data: Data) -> np.ndarray:
    """List the links that the snapshot before lacked. The first snapshot's are of unknown age."""
    net = unfiltered(data).net.without_partial_dumps()
    events = link_events(net, new_links=True)
    step = events[:, 0]
    return events[step > step[0]] if len(events) else events


def shuffle_steps(events: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Permute the steps at random. Simultaneous events stay simultaneous."""
    steps, step_index = np.unique(events[:, 0], return_inverse=True)
    return np.column_stack([rng.permutation(steps)[step_index], events[:, 1:]])


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    events = arrivals(subject.data)
    rng = np.random.default_rng(subject.seed)
    shuffles = [shuffle_steps(events, rng) for _ in range(SHUFFLES)]
    kernels = {
        "real": compare_kernels(events),
        "both ends": compare_kernels(events, both_ends=True),
        "shuffled": compare_kernels(shuffles[0]),
    }
    return {
        "alpha": pd.DataFrame([estimate_alpha(events)]),
        "shuffled": pd.DataFrame([estimate_alpha(shuffled) for shuffled in shuffles]),
        "kernels": pd.concat(kernels, names=["test"]),
    }
