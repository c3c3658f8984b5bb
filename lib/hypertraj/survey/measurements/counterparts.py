"""Goodness-of-fit checks of P1's model: whether simulations match statistics that were not fitted.

The fit is given H, which nearly determines the correlation of neighbouring steps, and the local speed
and trend. Agreement in those would show nothing.
"""

import numpy as np
import pandas as pd
from scipy import stats

from hypertraj.series.estimators.hurst import HURST_CLIP_MARGIN, hurst_fit
from hypertraj.series.fbm.riemann_liouville import RiemannLiouville
from hypertraj.series.paths import Seed
from hypertraj.survey.long_paths import (
    compute_column_medians,
    measure_by_coordinate,
    select_long_paths,
)
from hypertraj.survey.measurements.scaling import (
    CORRELATION_LIMIT,
    FACTOR_LIMIT,
    compute_step_autocorrelations,
    largest_factor,
    largest_gap,
)
from hypertraj.survey.subject import Subject

# Heuristics. tests/survey/test_path_measurements.py checks that LIMITS accept the model's own paths
# and reject three other processes.
SIMULATION_COUNT = 5
DISPLACEMENT_LAG = 50  # steps
LIMITS = {"rhythm": CORRELATION_LIMIT, "reach": FACTOR_LIMIT, "shape": 0.1}


def _compute_mean_displacement(paths: np.ndarray) -> float:
    """Return the mean absolute displacement over ``DISPLACEMENT_LAG`` steps, or NaN for short paths."""
    if paths.shape[1] < 3 * DISPLACEMENT_LAG:
        return np.nan
    return float(np.abs(paths[:, DISPLACEMENT_LAG:] - paths[:, :-DISPLACEMENT_LAG]).mean())


def _compute_mean_correlation(observed: np.ndarray, simulated: np.ndarray) -> float:
    return float(np.corrcoef(observed, simulated)[0, 1:].mean())


def misfit(
    paths: np.ndarray, alpha: float = 0.01, max_lag: int = 10, rng: Seed = 0, *, memory: bool = True
) -> pd.Series:
    """Fit each path with its gaps removed, simulate from the fit, and return medians over paths.

    - ``rhythm``: the largest difference between the steps' autocorrelations, at lags 2 to 10.
    - ``reach``: the ratio, at least 1, of the mean displacements over 50 steps.
    - ``shape``: the Kolmogorov–Smirnov distance between the distributions of the steps.
    - ``likeness`` and ``likeness_untrended``: the correlation of a simulation with its path, with and
      without the fitted trend.

    Without ``memory``, H is set to nearly 0, which makes a simulation white noise about the trend.
    """
    generator = np.random.default_rng(rng)
    exponents = hurst_fit(paths, max_lag=max_lag, gaps="close").h
    correlation_errors = []
    rows = []
    for path, hurst in zip(paths, exponents, strict=True):
        if np.isnan(hurst):
            continue
        observed = path[None, ~np.isnan(path)]
        model = RiemannLiouville.fit(
            path, alpha=alpha, hurst=hurst if memory else HURST_CLIP_MARGIN
        )
        simulated = model.simulate(SIMULATION_COUNT, generator)
        # Rounding must not split the steps that are 0 in both.
        mean_step = np.abs(np.diff(observed)).mean()
        steps = [
            np.round(np.diff(series).ravel() / mean_step, 6) for series in (observed, simulated)
        ]
        rho = compute_step_autocorrelations(np.vstack([observed, simulated]))[:, 1:]
        correlation_errors.append(rho[0] - rho[1:].mean(axis=0))
        rows.append(
            {
                "reach": _compute_mean_displacement(observed)
                / _compute_mean_displacement(simulated),
                "shape": stats.ks_2samp(*steps, method="asymp").statistic,
                "likeness": _compute_mean_correlation(observed, simulated),
                "likeness_untrended": _compute_mean_correlation(observed, simulated - model.mean()),
            }
        )
    columns = ["rhythm", "reach", "shape", "likeness", "likeness_untrended"]
    medians = pd.DataFrame(rows, columns=columns, dtype=float).median()
    medians["rhythm"] = largest_gap(pd.Series(compute_column_medians(np.array(correlation_errors))))
    medians["reach"] = largest_factor(medians[["reach"]])
    return medians


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    def build_table(event_time: bool = False, memory: bool = True) -> pd.DataFrame:
        def measure_coordinate(name: str) -> pd.Series:
            paths = select_long_paths(subject, name, event_time=event_time)
            return misfit(paths, subject.alpha(name), subject.max_lag, subject.seed, memory=memory)

        return measure_by_coordinate(measure_coordinate)

    calendar = build_table()
    has_repeats = bool(subject.trajectories["repeat"].any())
    return {
        "calendar": calendar,
        "events": build_table(event_time=True) if has_repeats else calendar,
        "memoryless": build_table(memory=False),
    }
