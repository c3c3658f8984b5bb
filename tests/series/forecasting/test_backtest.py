import numpy as np
import pytest

import hypertraj as ht
from hypertraj.series.forecasting.forecast import METHODS


def test_backtest_matches_forecasts_from_past_points():
    paths = ht.fbm(100, 0.2, 30)
    scores = ht.backtest(paths, 10, origins=3)
    assert scores.loc["fbm"].index.tolist() == [50, 70, 90]
    for method in METHODS:
        crps = ht.forecast(paths[:, :70], 10, method).crps(paths[:, 70:80]).mean()
        assert scores.crps[method, 70] == pytest.approx(crps)
    errors = [paths[:, t : t + 10] - paths[:, t - 1 : t] for t in (50, 70, 90)]
    assert ht.series.pool_origins(scores).rmse["last"] == pytest.approx(
        np.mean(np.square(errors)) ** 0.5
    )


def test_backtest_moves_origin_in_gap_to_nearest_scorable_time():
    paths = ht.fbm(200, 0.2, 5)
    paths[:, 90:] = np.nan
    scores = ht.backtest(paths, 10, methods=["last"])
    assert scores.index.tolist() == [("last", 89)] and scores.points.item() == 5
    assert scores.rmse.item() == pytest.approx(np.sqrt(np.mean((paths[:, 89] - paths[:, 88]) ** 2)))


def test_backtest_skips_path_with_history_older_than_max_span():
    paths = ht.fbm(10_100, 0.2, 2)
    paths[0, 50:-10] = np.nan
    assert ht.backtest(paths, 5, origins=1, methods=["fbm"]).points.item() == 5
