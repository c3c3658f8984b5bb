"""Tabulate the Hurst exponent of θ against link turnover and geometry in P1's static networks."""

import itertools
from typing import Any

import pandas as pd
import xarray as xr

import hypertraj as ht
from hypertraj.survey.simulations import store_simulation

MODELS: dict[str, dict[str, Any]] = {
    "cold RHG": {"model": "rhg", "temperature": 0.1},
    "warm RHG": {"model": "rhg", "temperature": 0.6},
    "CM": {"model": "cm"},
    "RG": {"model": "rg"},
}
REWIRINGS = (1, 3, 10, 30, 100)
REPLICATE_COUNT = 3
SNAPSHOT_COUNT = 60


def track_uncached(net: ht.TemporalNetwork) -> xr.Dataset:
    return ht.track(net, jobs=1, cache=False, progress=False)


def measure_exponents(net: ht.TemporalNetwork, tracks: xr.Dataset) -> dict[str, float]:
    counts = net.summary().iloc[1:]
    return {
        "turnover": counts["new_links"].sum() / counts["links"].sum(),
        "h_theta": ht.hurst_fit(tracks["theta"]).h.mean().item(),
        "h_kappa": ht.hurst_fit(tracks["kappa"]).h.mean().item(),
        "step": abs(ht.series.velocity(tracks["theta"])).mean().item(),
    }


def build_turnover_table() -> pd.DataFrame:
    rows = []
    for name, rewirings, seed in itertools.product(MODELS, REWIRINGS, range(REPLICATE_COUNT)):
        net = ht.models.rewired(**MODELS[name], steps=SNAPSHOT_COUNT, rewirings=rewirings, rng=seed)
        rows.append(
            {"model": name, "rewirings": rewirings} | measure_exponents(net, track_uncached(net))
        )
    return pd.DataFrame(rows)


if __name__ == "__main__":
    store_simulation("turnover", build_turnover_table())
