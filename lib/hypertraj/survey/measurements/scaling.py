"""P1's Eqs. 1 and 2 for every trajectory, each with its own exponent."""

import numpy as np
import pandas as pd

from hypertraj.controls.exponents import COORDINATES
from hypertraj.series.estimators.hurst import hurst_fit
from hypertraj.series.fbm.covariance import compute_step_autocovariance
from hypertraj.series.rows import count_points, iter_batch_slices
from hypertraj.series.scaling import autocorrelation, variance_time
from hypertraj.survey.long_paths import compute_column_medians, select_long_paths
from hypertraj.survey.subject import Subject

LAGS = np.arange(1, 11)
BLOCKS = 2 ** np.arange(1, 7)
# Heuristics. tests/survey/test_path_measurements.py checks that the limits accept fBm and reject an
# AR(1) process.
MIN_BLOCKS = 10
CORRELATION_LIMIT = 0.05
FACTOR_LIMIT = 1.5


def compute_step_autocorrelations(paths: np.ndarray) -> np.ndarray:
    """Return the autocorrelation of the steps over (path, ``LAGS``)."""
    parts = [
        autocorrelation(paths[batch], int(LAGS[-1])) for batch in iter_batch_slices(*paths.shape)
    ]
    return np.vstack(parts)[:, LAGS]


def compute_variance_ratios(paths: np.ndarray) -> np.ndarray:
    """Return Var(m) / Var(1) over (path, ``BLOCKS``), where a path has ten blocks of m steps."""
    sizes = np.append(1, BLOCKS)
    variances = np.vstack(
        [variance_time(paths[batch], sizes) for batch in iter_batch_slices(*paths.shape)]
    )
    is_short = count_points(paths)[:, None] <= MIN_BLOCKS * sizes
    variances[is_short | (variances == 0)] = np.nan
    return variances[:, 1:] / variances[:, :1]


def departures(paths: np.ndarray, max_lag: int = 10) -> dict[str, pd.Series]:
    """Return how far the median path lies from each equation, given the path's own H.

    ``correlation`` is measured minus predicted, by lag. ``variance`` is measured over predicted, by
    the size of the blocks.
    """
    hurst = hurst_fit(paths, max_lag=max_lag).h
    paths, hurst = paths[~np.isnan(hurst)], hurst[~np.isnan(hurst)]
    differences = np.full((1, len(LAGS)), np.nan)
    ratios = np.full((1, len(BLOCKS)), np.nan)
    if len(paths):
        differences = (
            compute_step_autocorrelations(paths)
            - compute_step_autocovariance(len(LAGS) + 1, hurst)[:, LAGS]
        )
        ratios = compute_variance_ratios(paths) / BLOCKS ** (2 * hurst[:, None] - 2)
    return {
        "correlation": pd.Series(compute_column_medians(differences), pd.Index(LAGS, name="lag")),
        "variance": pd.Series(compute_column_medians(ratios), pd.Index(BLOCKS, name="block")),
    }


def largest_gap(gaps: pd.Series) -> float:
    return float(gaps.abs().max())


def largest_factor(ratios: pd.Series) -> float:
    """Return the factor by which ratios are furthest from 1, either way."""
    return float(np.maximum(ratios, 1 / ratios).max())


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    departures_by_coordinate = {
        name: departures(select_long_paths(subject, name, max_nodes=None), subject.max_lag)
        for name in COORDINATES
    }
    tables = {}
    for part in ("correlation", "variance"):
        by_name = {name: parts[part] for name, parts in departures_by_coordinate.items()}
        tables[part] = pd.DataFrame(by_name)
    return tables
