"""Forecasts of trajectories and links: calibration, speed, and backtests on real networks.

python benchmarks/forecasts.py          exact fBm and the two bundled networks
python benchmarks/forecasts.py DATA     the other networks in that directory, which takes longer
"""

import argparse
import tracemalloc
from functools import partial

import numpy as np
from scipy import linalg

import hypertraj as ht
from timing import measure_min_time, print_table

HORIZONS = {"usair-2001": 30, "pgp-debian": 200}
OTHER_HORIZONS = {"bitcoin-otc": 30, "as-733": 30}


def forecast_with_known_hurst(paths: np.ndarray, horizon: int, hurst: float) -> np.ndarray:
    """Return the exact conditional mean of fBm whose H is known."""
    steps = paths.shape[1] - 1
    covariance = linalg.toeplitz(ht.series.fgn_autocorrelation(np.arange(steps + horizon), hurst))
    weights = linalg.solve(covariance[:steps, :steps], covariance[:steps, steps:], assume_a="pos")
    return paths[:, -1:] + (np.diff(paths) @ weights).cumsum(axis=1)


def benchmark_exact_fbm() -> None:
    rows = []
    for hurst in (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5):
        past, future = np.split(ht.fbm(1000, hurst, size=3000), [800], axis=1)
        forecast = ht.forecast(past, 200)
        coverage = forecast.covers(future).mean()
        rmse_ratio = np.sqrt(
            np.mean(forecast.error(future) ** 2)
            / np.mean((forecast_with_known_hurst(past, 200, hurst) - future) ** 2)
        )
        met = 0.93 <= coverage <= 0.97 and rmse_ratio <= 1.05
        rows.append(
            {
                "H": hurst,
                "coverage": coverage,
                "RMSE / that with H known": f"{rmse_ratio:.3f}",
                "met": met,
            }
        )
    print_table("Exact fBm: 3,000 paths, 800 points forecast 200", rows)


def benchmark_speed() -> None:
    rows = []
    for n in (1_000, 10_000):
        run_forecast = partial(ht.forecast, ht.fbm(n, 0.1), 200)
        seconds = measure_min_time(run_forecast, repeats=2)
        tracemalloc.start()
        run_forecast()
        rows.append(
            {"points": n, "seconds": seconds, "peak MB": tracemalloc.get_traced_memory()[1] / 1e6}
        )
        tracemalloc.stop()
    print_table("Forecasting 1,000 paths 200 steps ahead", rows)


def benchmark_trajectories(name: str, tracks, horizon: int, origins: int) -> None:
    rows = []
    for coordinate in ("kappa", "theta", "r"):
        scores = ht.series.pool_origins(ht.backtest(tracks[coordinate], horizon, origins=origins))
        fbm_scores, baseline_crps = scores.loc["fbm"], scores.crps.drop(["fbm", "paper"])
        rows.append(
            {
                "coordinate": coordinate,
                "CRPS": fbm_scores.crps,
                "RMSE": fbm_scores.rmse,
                "coverage": fbm_scores.coverage,
                "CRPS / App. I's": fbm_scores.crps / scores.crps["paper"],
                "best simple": baseline_crps.idxmin(),
                "CRPS / its": f"{fbm_scores.crps / baseline_crps.min():.3f}",
                "met": fbm_scores.crps <= min(0.8 * scores.crps["paper"], baseline_crps.min()),
            }
        )
    print_table(f"{name}: trajectories, up to {horizon} ahead, {origins} origins", rows)


def report_link_scores(name: str, net, tracks, horizon: int, origins: int):
    ranking, calibration = ht.backtest_links(net, horizon, tracks, origins=origins)
    means, totals = ranking.groupby(["task", "method"]).mean(), calibration.groupby("task").sum()
    tasks = totals.index[totals.observed > 0]
    cells = means.auc.map("{:.3f}".format) + " / " + means.average_precision.map("{:.3g}".format)
    rows = [{"method": method, **row} for method, row in cells.unstack("task")[tasks].iterrows()]
    counts = {task: f"{totals.expected[task]:,.0f} / {totals.observed[task]:,}" for task in tasks}
    rows.append({"method": "events expected / observed", **counts})
    print_table(f"{name}: links {horizon} ahead, {origins} origins; AUC / average precision", rows)
    return means


def benchmark_links(name: str, net, tracks, horizon: int, origins: int) -> None:
    means = report_link_scores(name, net, tracks, horizon, origins)
    if name == "usair-2001":
        precision, auc = means.average_precision, means.auc["appear", "forecast"]
        appear_ratio = (
            precision["appear", "forecast"]
            / precision["appear"].drop(["forecast", "without geometry"]).max()
        )
        never_seen_ratio = (
            precision["never seen", "forecast"] / precision["never seen", "resource allocation"]
        )
        targets = [
            ("AUC of links that appear, at least 0.99", auc, auc >= 0.99),
            (
                "their average precision / the best baseline's, above 1",
                appear_ratio,
                appear_ratio > 1,
            ),
            (
                "never seen: average precision / resource allocation's, at least 2",
                never_seen_ratio,
                never_seen_ratio >= 2,
            ),
        ]
        print_table(
            "Targets", [dict(zip(("target", "found", "met"), row, strict=True)) for row in targets]
        )
    if name in HORIZONS:
        run_forecast = partial(ht.forecast_links, net, horizon, tracks)
        seconds = measure_min_time(lambda: run_forecast().appearing(), repeats=1)
        print(
            f"\nLearning, and ranking all pairs of {len(run_forecast().nodes):,} nodes: {seconds:.2f} s"
        )


def main(data_directory: str | None = None) -> None:
    if data_directory is None:
        benchmark_exact_fbm()
        benchmark_speed()
    for name, horizon in (OTHER_HORIZONS if data_directory else HORIZONS).items():
        if name not in ht.datasets.available(data_directory):
            print(f"\n{name} is not in {data_directory}; skipped")
            continue
        net = ht.datasets.load(name, folder=data_directory)
        net = net.without_partial_dumps() if name == "as-733" else net
        tracks, is_daily = ht.track(net, jobs=1, progress=False), name == "usair-2001"
        benchmark_trajectories(
            name, tracks, horizon, origins=10 if is_daily else 3 if data_directory else 5
        )
        benchmark_links(
            name, net, tracks, horizon, origins=31 if is_daily else 3 if data_directory else 5
        )
        if is_daily:  # the weekday matters most one day ahead
            report_link_scores(name, net, tracks, 1, origins=31)
    if data_directory and "usair-2013" in ht.datasets.available(data_directory):
        net = ht.datasets.load("usair-2013", folder=data_directory)
        report_link_scores("usair-2013", net, ht.track(net, jobs=1, progress=False), 1, origins=50)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", nargs="?", help="the directory that holds data sets")
    main(parser.parse_args().data)
