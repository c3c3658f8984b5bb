"""App. I's forecast for many nodes: by its own protocol, and against others from many origins."""

import numpy as np
import pandas as pd
from scipy import stats

from hypertraj.series.forecasting.backtest import backtest
from hypertraj.series.forecasting.baselines import PaperSettings, forecast_paper_model
from hypertraj.series.forecasting.forecast import forecast
from hypertraj.series.forecasting.posterior import MAX_FORECAST_SPAN
from hypertraj.series.forecasting.predictive import Forecast
from hypertraj.survey.long_paths import measure_by_coordinate, select_long_paths
from hypertraj.survey.subject import Subject

TRAIN_FRACTION = 0.8  # of a path, as in App. I
# Heuristics: a definition of success, which tests/survey/test_path_measurements.py exercises, and
# two sizes that bound the run time.
MIN_COVERAGE = 0.8  # of the test points, by the prediction band
ORIGINS = 10
MAX_BACKTEST_NODES = 100


def last_fifth(
    paths: np.ndarray, alpha: float = 0.01, max_lag: int = 10, floor: bool = False
) -> pd.Series:
    """Forecast the last fifth of each path as App. I does, and return fractions of the paths.

    A forecast ``holds`` if two standard deviations cover 80% of the test points, ``beats``
    the last value if its CRPS is lower, and ``succeeds`` if it does both.
    """
    rows = []
    for path in paths:
        points = path[None, ~np.isnan(path)]
        past, future = np.split(points, [int(TRAIN_FRACTION * points.size)], axis=1)
        future = future[:, :MAX_FORECAST_SPAN]
        mean, std, _ = forecast_paper_model(past, future.size, floor, PaperSettings(alpha, max_lag))
        holds = np.mean(np.abs(future - mean) <= 2 * std) >= MIN_COVERAGE
        last = forecast(past, future.size, "last")
        beats = Forecast(mean, std).crps(future).mean() < last.crps(future).mean()
        rows.append({"holds": holds, "beats": beats, "succeeds": holds and beats})
    return pd.DataFrame(rows).mean()


def select_disjoint_origins(scores: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """Keep the origins of a backtest whose horizons do not overlap, greedily from the last."""
    selected_origins: list[int] = []
    origins = scores.index.get_level_values("origin")
    for origin in sorted(origins.unique(), reverse=True):
        if not selected_origins or origin + horizon <= selected_origins[-1]:
            selected_origins.append(origin)
    return scores[origins.isin(selected_origins)]


def relative_score(scores: pd.DataFrame, method: str, rival: str) -> pd.Series:
    """Return the geometric mean over origins of the CRPS ratio of ``method`` to ``rival``.

    Errors at one origin are correlated across nodes, so the 95% t interval counts origins, and not
    nodes or points.
    """
    crps = scores["crps"].where(scores["crps"] > 0)  # 0 where nothing had moved or did move
    log_ratios = np.log(crps.loc[method] / crps.loc[rival]).dropna()
    half_width = stats.t.ppf(0.975, len(log_ratios) - 1) * log_ratios.sem()
    return np.exp(
        log_ratios.mean() + pd.Series({"ratio": 0, "low": -half_width, "high": half_width})
    )


def from_many_origins(subject: Subject, horizon: int = 0, origins: int = ORIGINS) -> pd.DataFrame:
    """Backtest every method. By default the horizons tile the second half of the time range."""

    def measure_coordinate(name: str) -> pd.DataFrame:
        paths = select_long_paths(subject, name, MAX_BACKTEST_NODES)
        steps_ahead = horizon or int(np.clip(paths.shape[1] // (2 * origins), 1, MAX_FORECAST_SPAN))
        scores = backtest(
            paths,
            steps_ahead,
            origins=origins,
            period=2 * np.pi if name == "theta" else None,
            positive=name == "kappa",
            alpha=subject.alpha(name),
            max_lag=subject.max_lag,
        )
        return select_disjoint_origins(scores, steps_ahead).assign(horizon=steps_ahead)

    return measure_by_coordinate(measure_coordinate)


def evaluate_paper_protocol(subject: Subject) -> pd.DataFrame:
    def measure_coordinate(name: str) -> pd.Series:
        paths = select_long_paths(subject, name)
        return last_fifth(paths, subject.alpha(name), subject.max_lag, floor=name != "theta")

    return measure_by_coordinate(measure_coordinate)


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    return {"last-fifth": evaluate_paper_protocol(subject), "backtest": from_many_origins(subject)}
