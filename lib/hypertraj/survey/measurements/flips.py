"""A sign-flip test of the mean Hurst exponent of a network's paths, against uncorrelated steps."""

import numpy as np
import pandas as pd

from hypertraj.series.estimators.hurst import Estimator, hurst_fit
from hypertraj.series.paths import Seed
from hypertraj.series.rows import average_observed
from hypertraj.survey.long_paths import measure_by_coordinate, select_long_paths
from hypertraj.survey.subject import Subject

SURROGATE_COUNT = 39  # a one-sided rank test at the level 1 / 40
JACKKNIFE_BLOCKS = (
    10  # a heuristic: longer blocks keep more dependence, and more give a steadier error
)


def against_flips(
    paths: np.ndarray, method: Estimator = "moments", max_lag: int = 10, rng: Seed = 0
) -> pd.Series:
    """Return the paths' mean H, and the minimum and average of that mean over sign-flip surrogates.

    All paths get the same sign at each time, which preserves their cross-correlation. ``margin`` is
    how far the observed mean lies below the minimum.
    """
    generator = np.random.default_rng(rng)
    steps = np.nan_to_num(pd.DataFrame(paths).ffill(axis=1).diff(axis=1).to_numpy())
    nan_mask = 0 * paths

    def compute_mean_exponent(rows: np.ndarray) -> float:
        return float(average_observed(hurst_fit(rows, method, max_lag=max_lag).h))

    sign_rows = generator.choice([-1.0, 1.0], (SURROGATE_COUNT, paths.shape[1]))
    flipped = np.array(
        [compute_mean_exponent((steps * signs).cumsum(axis=1) + nan_mask) for signs in sign_rows]
    )
    observed = compute_mean_exponent(paths)
    lowest = flipped.min()
    return pd.Series(
        {"real": observed, "lowest": lowest, "flipped": flipped.mean(), "margin": lowest - observed}
    )


def error_of_mean(paths: np.ndarray, max_lag: int = 10) -> float:
    """Return the standard error of the paths' mean H, by a block jackknife over time.

    Each block is deleted from all paths at once, so the paths need not be independent.
    """
    full_estimate = hurst_fit(
        paths, max_lag=max_lag
    ).raw  # a clipped estimate would seem to have no error
    deviations = []
    for block in np.array_split(np.arange(paths.shape[1]), JACKKNIFE_BLOCKS):
        masked_paths = paths.copy()
        masked_paths[:, block] = np.nan
        deviations.append(
            average_observed(hurst_fit(masked_paths, max_lag=max_lag).raw - full_estimate)
        )
    return float(np.sqrt((JACKKNIFE_BLOCKS - 1) * np.var(deviations)))


def measure(subject: Subject) -> pd.DataFrame:
    def measure_coordinate(coordinate: str) -> pd.Series:
        paths = select_long_paths(subject, coordinate)
        row = against_flips(paths, "moments", subject.max_lag, subject.seed)
        row["error"] = error_of_mean(paths, subject.max_lag)
        return row

    return measure_by_coordinate(measure_coordinate)
