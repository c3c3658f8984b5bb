"""Link forecasts from steady positions, fitted to past snapshots only, against independent positions."""

from functools import cache

import numpy as np

import hypertraj as ht
from hypertraj.links.backtest import build_backtest_tasks, score_forecasts
from hypertraj.links.geometry import Geometry, Positions
from timing import print_table

WINDOW = 48  # snapshots; equals the look-back of a forecast from independent embeddings
ORIGIN_COUNT = 6


class SteadyGeometry(Geometry):
    """Refits the last ``WINDOW`` snapshots at each time, so that no future data leaks into a position."""

    def __init__(self, net: ht.TemporalNetwork) -> None:
        self._net = net
        self._fit_window_cached = cache(self._fit_window)

    def _fit_window(self, time: int) -> Geometry:
        past = self._net[max(time + 1 - WINDOW, 0) : time + 1]
        return Geometry(past, ht.smooth(past, progress=False).drop_attrs())

    def get_embeddings(self, time: int, nodes: np.ndarray) -> list[Positions]:
        return self._fit_window_cached(int(time)).get_embeddings(min(time, WINDOW - 1), nodes)


def compare_link_forecasts(
    name: str, net: ht.TemporalNetwork, horizon: int
) -> list[dict[str, object]]:
    forecast_tasks = build_backtest_tasks(net, horizon, ORIGIN_COUNT)
    independent = Geometry(net, ht.track(net, jobs=1, progress=False))
    track_precision, smooth_precision = (
        score_forecasts(forecast_tasks, geometry, seed=0).ranking.average_precision
        for geometry in (independent, SteadyGeometry(net))
    )
    rows = []
    for task in ("appear", "never seen", "vanish"):
        gain = (smooth_precision[task, "forecast"] - track_precision[task, "forecast"]).dropna()
        if len(gain):
            rows.append(
                {
                    "network": name,
                    "task": task,
                    "no geometry": track_precision[task, "without geometry"].mean(),
                    "track": track_precision[task, "forecast"].mean(),
                    "smooth": smooth_precision[task, "forecast"].mean(),
                    "gain": f"{gain.mean():.3f} ± {gain.sem():.3f}",
                }
            )
    return rows


if __name__ == "__main__":
    pgp = ht.datasets.load("pgp-debian")
    moving = ht.models.moving(
        0.5, n=200, steps=60, angle_step=0.02, renewal=0.1, temperature=0.5, rng=101
    )
    rows = [
        *compare_link_forecasts("flights, 30 days", ht.datasets.load("usair-2001"), 30),
        *compare_link_forecasts("PGP, 200 days", pgp[::100], 2),
        *compare_link_forecasts("moving S1, 5 steps", moving, 5),
    ]
    print_table(f"Average precision of link forecasts, from {ORIGIN_COUNT} origins", rows)
