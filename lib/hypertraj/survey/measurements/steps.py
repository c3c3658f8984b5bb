"""What P1 says of the steps: they are not Gaussian, their variance changes, and angles jump."""

import numpy as np
import pandas as pd
from scipy import stats

from hypertraj.coordinates import shorter_way
from hypertraj.series.rows import count_points
from hypertraj.survey.long_paths import measure_by_coordinate, select_long_paths
from hypertraj.survey.subject import Subject

# Heuristics that trade power against false positives. tests/survey/test_path_measurements.py
# exercises them on paths with known properties.
SIGNIFICANCE_LEVEL = 0.01
SEGMENT_LENGTH = 30  # steps; short, to detect brief bursts as well as slow changes
THINNING = 3  # neighbouring steps have a point in common, so their sizes are correlated
MIN_STEPS = 100
MIN_JUMP = 0.5  # radians
JUMP_WINDOW = 30  # snapshots on each side of a jump
MIN_JUMP_TO_SPREAD = 5  # relative to the median absolute deviation on either side


def _compute_step_statistics(steps: np.ndarray) -> dict[str, float]:
    sizes = np.abs(steps[::THINNING])
    segments = np.array_split(sizes, len(steps) // SEGMENT_LENGTH)
    is_heteroscedastic = np.ptp(sizes) > 0 and stats.kruskal(*segments).pvalue < SIGNIFICANCE_LEVEL
    return {
        "kurtosis": stats.kurtosis(steps),
        "not_gaussian": stats.jarque_bera(steps).pvalue < SIGNIFICANCE_LEVEL,
        "variance_changes": is_heteroscedastic,
    }


def describe_steps(paths: np.ndarray) -> pd.Series:
    """Return the median excess kurtosis, and the fraction of paths that each test rejects.

    The Jarque–Bera test is for normality of the steps. The Kruskal–Wallis test compares their sizes
    across segments of 30 steps; it is rank-based, and so robust to heavy tails.
    """
    valid_steps = [steps[~np.isnan(steps)] for steps in np.diff(paths)]
    usable = [steps for steps in valid_steps if len(steps) >= MIN_STEPS and np.ptp(steps) > 0]
    columns = ["kurtosis", "not_gaussian", "variance_changes"]
    statistics = pd.DataFrame(
        [_compute_step_statistics(steps) for steps in usable], columns=columns, dtype=float
    )
    summary = statistics.mean()
    summary["kurtosis"] = statistics["kurtosis"].median()
    return summary


def find_jumps(path: np.ndarray) -> dict[int, float]:
    """Return the size of each abrupt and persistent level shift of an unwrapped angle, by index.

    Both the single step and the shift of the median around it must exceed the threshold. So neither
    an isolated outlier nor a fast random walk is a jump. NaN values are dropped first.
    """
    points = path[~np.isnan(path)]
    jumps: dict[int, float] = {}
    min_index = JUMP_WINDOW
    for index in (np.flatnonzero(np.abs(np.diff(points)) > MIN_JUMP) + 1).tolist():
        if not min_index <= index <= len(points) - JUMP_WINDOW:
            continue
        sides = points[index - JUMP_WINDOW : index + JUMP_WINDOW].reshape(2, JUMP_WINDOW)
        levels = np.median(sides, axis=1)
        spread = np.median(np.abs(sides - levels[:, None]), axis=1).max()
        shift = levels[1] - levels[0]
        aligned_step = np.sign(shift) * (points[index] - points[index - 1])
        if min(abs(shift), aligned_step) > max(MIN_JUMP, MIN_JUMP_TO_SPREAD * spread):
            jumps[index] = float(shift)
            min_index = index + JUMP_WINDOW
    return jumps


def count_jumps(paths: np.ndarray) -> pd.Series:
    """Return the jumps per 1,000 points, the fraction of paths with any, and that of full turns.

    A full turn is a jump of the unwrapped angle only: the node's position is unchanged.
    """
    by_path = [list(find_jumps(path).values()) for path in paths]
    sizes = pd.Series(np.concatenate(by_path))
    searched_count = (count_points(paths) - 2 * JUMP_WINDOW).clip(0).sum()
    return pd.Series(
        {
            "rate": 1000 * len(sizes) / searched_count if searched_count else np.nan,
            "paths": np.mean([len(jumps) > 0 for jumps in by_path]),
            "whole_turns": (shorter_way(sizes).abs() < MIN_JUMP).mean(),
        }
    )


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    """Steps are taken in event time, or repeated snapshots alone would settle both tests."""
    steps = measure_by_coordinate(
        lambda name: describe_steps(select_long_paths(subject, name, event_time=True))
    )
    jumps = count_jumps(select_long_paths(subject, "theta"))
    return {"steps": steps, "jumps": jumps.to_frame("theta").T}
