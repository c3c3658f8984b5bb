"""A network's exponents by other estimators, by order, and over time."""

import numpy as np
import pandas as pd

from hypertraj.series.estimators.hurst import ESTIMATORS, hurst_fit
from hypertraj.series.estimators.multifractal import hurst_by_order, hurst_over_time
from hypertraj.series.rows import average_observed
from hypertraj.survey.long_paths import measure_by_coordinate, select_long_paths
from hypertraj.survey.measurements.flips import against_flips
from hypertraj.survey.subject import Subject

ORDERS = (0.5, 1.0, 2.0, 3.0, 4.0, 5.0)
WINDOW = 60  # points, which is three times P1's longest lag
# A heuristic minimum for a variance over windows. See tests/survey/test_path_measurements.py.
MIN_WINDOWS = 4


def lasting_change(paths: np.ndarray, max_lag: int = 10) -> float:
    """Return the standard deviation of H over time, corrected for the estimator's noise.

    The noise is independent between windows, so half the mean square difference of neighbouring
    windows estimates its variance. The remaining variance is change that outlasts a window.
    """
    if paths.shape[1] < MIN_WINDOWS * WINDOW:
        return np.nan
    local_hurst = pd.DataFrame(hurst_over_time(paths, WINDOW, max_lag=max_lag))
    local_hurst = local_hurst[local_hurst.count(axis=1) >= MIN_WINDOWS]
    noise_variance = (local_hurst.diff(axis=1) ** 2).mean(axis=1) / 2
    persistent_variance = (local_hurst.var(axis=1) - noise_variance).mean()
    return float(np.sqrt(np.clip(persistent_variance, 0, None)))


def mean_by_order(paths: np.ndarray, max_lag: int = 10) -> pd.Series:
    return pd.Series(average_observed(hurst_by_order(paths, ORDERS, max_lag), axis=0), ORDERS)


def measure(subject: Subject) -> pd.DataFrame:
    max_lag = subject.max_lag

    def measure_coordinate(coordinate: str) -> pd.Series:
        paths = select_long_paths(subject, coordinate)
        row: dict[str, float] = {
            method: float(average_observed(hurst_fit(paths, method, max_lag=max_lag).h))
            for method in ESTIMATORS
        }
        row["rs_margin"] = against_flips(paths, "rs", rng=subject.seed)["margin"]
        for order, mean in mean_by_order(paths, max_lag).items():
            row[f"order_{order:g}"] = mean
        event_paths = select_long_paths(subject, coordinate, event_time=True)
        by_event = mean_by_order(event_paths, max_lag)
        row["order_gap_event"] = by_event[1] - by_event[3]
        row["lasting_change"] = lasting_change(paths, max_lag)
        row["lasting_change_event"] = lasting_change(event_paths, max_lag)
        return pd.Series(row)

    return measure_by_coordinate(measure_coordinate)
