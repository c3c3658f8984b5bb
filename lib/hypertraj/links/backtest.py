"""``backtest_links``: rolling-origin evaluation of link forecasts and baselines on all pairs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj._utils.checks import check_integer
from hypertraj.graphs import encode_links
from hypertraj.links.features import PairBatch, PairState
from hypertraj.links.geometry import Geometry, resolve_geometry
from hypertraj.links.history import is_in_sorted
from hypertraj.links.model import LinkModel
from hypertraj.links.scores import CalibrationCounts, Ranking
from hypertraj.links.task import ForecastTask, build_validated_history, find_usable_origins
from hypertraj.temporal.network import TemporalNetwork

TASKS = ("appear", "never seen", "vanish")
# Heuristic: each origin trains two models and scores every pair.
DEFAULT_ORIGIN_COUNT = 5
_WEEK = pd.Timedelta(weeks=1)
# The window of the "same weekday, last four weeks" baseline.
_BASELINE_WEEK_COUNT = 4


class LinkScores(NamedTuple):
    """The result of :func:`backtest_links`.

    Attributes
    ----------
    ranking : pandas.DataFrame
        ``auc``, ``average_precision``, ``events`` and ``pairs``, for each task, method and origin.
        An origin is the number of snapshots before the forecast.
    calibration : pandas.DataFrame
        Each task's pairs, sorted into bins by forecast probability. It counts the ``pairs``, the
        events ``expected`` and those ``observed``, over all origins.

    Examples
    --------
    >>> net = ht.datasets.load("usair-2001")[:20]
    >>> scores = ht.backtest_links(net, 7, ht.track(net, jobs=1, progress=False), origins=1)
    >>> scores.calibration.columns.tolist()
    ['pairs', 'expected', 'observed']
    """

    ranking: pd.DataFrame
    calibration: pd.DataFrame


class _LabelledScores(NamedTuple):
    """One task's binary labels for a batch of pairs, and each method's scores for them."""

    task: str
    is_event: np.ndarray
    scores: dict[str, np.ndarray]


def _find_same_weekday_steps(forecast_task: ForecastTask) -> np.ndarray:
    """Return the latest non-empty snapshots that precede the target by a multiple of a week."""
    past_steps = slice(forecast_task.origin + 1)
    times = forecast_task.net.times
    lead = times[forecast_task.origin + forecast_task.horizon] - times[past_steps]
    in_phase = lead % _WEEK == pd.Timedelta(0)
    return np.flatnonzero(in_phase & forecast_task.has_links)[-_BASELINE_WEEK_COUNT:]


def _has_weekly_snapshots(times: pd.Index) -> bool:
    """Test whether at least half of ``times`` have another snapshot exactly a week later."""
    return isinstance(times, pd.DatetimeIndex) and (times + _WEEK).isin(times).mean() >= 0.5


class _OriginEvaluator:
    """Scores the forecasts from one origin against the links observed at the target time."""

    def __init__(self, forecast_task: ForecastTask, geometry: Geometry, seed: int) -> None:
        self._net = forecast_task.net
        self._model = LinkModel(forecast_task, geometry, seed)
        self._model_without_geometry = LinkModel(forecast_task, None, seed)
        self._future_link_ids = self._get_link_ids(forecast_task.origin + forecast_task.horizon)
        self._same_weekday_links: list[np.ndarray] | None = None
        if _has_weekly_snapshots(self._net.times):
            self._same_weekday_links = [
                self._get_link_ids(step) for step in _find_same_weekday_steps(forecast_task)
            ]

    def _get_link_ids(self, step: int) -> np.ndarray:
        return self._model.features.encode_link_keys(encode_links(self._net.links(step)))

    def _score_pairs(self, pairs: PairBatch) -> Iterator[_LabelledScores]:
        pairs_without_geometry = self._model_without_geometry.features.select_pairs(pairs.ids)
        probabilities = {
            "forecast": self._model.predict(pairs),
            "without geometry": self._model_without_geometry.predict(pairs_without_geometry),
        }
        scores = probabilities | pairs.compute_baseline_scores()
        if self._same_weekday_links is not None:
            weeks_linked = np.zeros(len(pairs.ids))
            for links in self._same_weekday_links:
                weeks_linked[is_in_sorted(links, pairs.ids)] += 1
            scores["same weekday, last four weeks"] = weeks_linked
        linked_now = pairs.state == PairState.LINKED
        linked_later = is_in_sorted(self._future_link_ids, pairs.ids)

        for task, is_selected in (
            ("appear", ~linked_now),
            ("never seen", pairs.state == PairState.UNSEEN),
        ):
            selected_scores = {method: score[is_selected] for method, score in scores.items()}
            yield _LabelledScores(task, linked_later[is_selected], selected_scores)
        vanish_scores = {
            method: 1 - score[linked_now] if method in probabilities else -score[linked_now]
            for method, score in scores.items()
        }
        yield _LabelledScores("vanish", ~linked_later[linked_now], vanish_scores)

    def compute_rankings(
        self, calibrations: dict[str, CalibrationCounts]
    ) -> dict[tuple[str, str], Ranking]:
        """Rank every pair for each task and method, and add to each task's calibration."""
        features = self._model.features
        changed_ids = np.setxor1d(self._future_link_ids, features.seen_ids[features.is_linked])
        rankings = {
            (task, method): Ranking(score[is_event])
            for task, is_event, scores in self._score_pairs(features.select_pairs(changed_ids))
            for method, score in scores.items()
        }
        for pairs in features.iter_pair_batches():
            for task, is_event, scores in self._score_pairs(pairs):
                calibrations[task].add_predictions(scores["forecast"], is_event)
                for method, score in scores.items():
                    rankings[task, method].add_negatives(score[~is_event])
        return rankings


def build_backtest_tasks(
    net: TemporalNetwork, horizon: int, origins: int = DEFAULT_ORIGIN_COUNT
) -> list[ForecastTask]:
    """Return tasks with origins spread over the last third. All input validation is done here."""
    check_integer("origins", origins, 1)
    history = build_validated_history(net, horizon, horizon_count=2)
    usable_origins = find_usable_origins(history.has_links, horizon)
    forecast_tasks = []
    if len(usable_origins):
        # An origin needs an earlier training origin whose outcome is known by then.
        min_origin = max(usable_origins[0] + horizon, min(2 * len(net) // 3, usable_origins[-1]))
        candidates = usable_origins[usable_origins >= min_origin]
        indices = (
            np.linspace(len(candidates) - 1, 0, min(origins, len(candidates))).round().astype(int)
        )
        forecast_tasks = [
            ForecastTask(net, history, time, horizon) for time in candidates[indices[::-1]].tolist()
        ]
    forecast_tasks = [
        forecast_task for forecast_task in forecast_tasks if len(forecast_task.usable_origins)
    ]
    if not forecast_tasks:
        raise ValueError(f"too many snapshots are empty or skipped to backtest horizon={horizon}")
    for forecast_task in forecast_tasks:
        forecast_task.check_node_count()
    return forecast_tasks


def score_forecasts(
    forecast_tasks: list[ForecastTask], geometry: Geometry, seed: int
) -> LinkScores:
    calibrations = {task: CalibrationCounts() for task in TASKS}
    rows = []
    for forecast_task in forecast_tasks:
        evaluator = _OriginEvaluator(forecast_task, geometry, seed)
        for (task, method), ranking in evaluator.compute_rankings(calibrations).items():
            rows.append(
                {
                    "task": task,
                    "method": method,
                    "origin": forecast_task.origin + 1,
                    "auc": ranking.compute_auc(),
                    "average_precision": ranking.compute_average_precision(),
                    "events": ranking.positive_count,
                    "pairs": ranking.positive_count + ranking.negative_count,
                }
            )
    tables = {task: calibration.to_frame() for task, calibration in calibrations.items()}
    return LinkScores(
        ranking=pd.DataFrame(rows).set_index(["task", "method", "origin"]).sort_index(),
        calibration=pd.concat(tables, names=["task"]),
    )


def backtest_links(
    net: TemporalNetwork,
    horizon: int,
    trajectories: xr.Dataset | None = None,
    *,
    origins: int = DEFAULT_ORIGIN_COUNT,
    seed: int = 0,
) -> LinkScores:
    """Score :func:`forecast_links` on all pairs, from origins in the last third of the time.

    The tasks are to find the links that ``"appear"`` among pairs unlinked at the origin, those
    among pairs ``"never seen"`` linked, and the links that ``"vanish"``. The methods are the
    forecast, the forecast without geometry, persistence, the pair's history decayed by 0.95 a
    snapshot, resource allocation, preferential attachment, and Eq. 31 in the last embedding.
    Where the snapshots are dated and at most a week apart, there is also the number of links
    that the pair had on the ``"same weekday, last four weeks"``.

    Links to nodes that were not active before the origin are not scored. An origin is skipped if
    its snapshot, or the one that it forecasts, is empty or was left out.

    Parameters
    ----------
    net : TemporalNetwork
        With more than twice ``horizon`` snapshots.
    horizon : int
        How many snapshots past each origin.
    trajectories : xarray.Dataset, optional
        The result of :func:`track`, computed if omitted.
    origins : int
        The maximum number of origins. If it is 1, the latest usable origin is chosen.
    seed : int
        The seed for sampling the training pairs.

    Returns
    -------
    LinkScores
        Two tables, ``ranking`` and ``calibration``.

    Examples
    --------
    >>> net = ht.datasets.load("usair-2001")[:20]
    >>> scores = ht.backtest_links(net, 7, ht.track(net, jobs=1, progress=False), origins=1)
    >>> print(scores.ranking.auc["appear", "persistence", 13])
    0.5
    """
    forecast_tasks = build_backtest_tasks(net, horizon, origins)
    return score_forecasts(forecast_tasks, resolve_geometry(net, trajectories), seed)
