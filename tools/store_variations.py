"""Vary P1's static networks, one parameter at a time, for the chapter on synthetic networks."""

from typing import Any

import pandas as pd

import hypertraj as ht
from hypertraj.survey.simulations import store_simulation
from store_turnover import measure_exponents, track_uncached

VARIATIONS: dict[str, dict[str, Any]] = {
    "as in P1": {},
    "T = 0.5": {"temperature": 0.5},
    "T = 0.8": {"temperature": 0.8},
    "nearly equal degrees": {"gamma": 10},
    "nearly equal degrees, T = 0.5": {"gamma": 10, "temperature": 0.5},
    "the uniform rule": {"rule": "uniform"},
    "the odds rule": {"rule": "odds"},
    "T = 0.5, six communities": {"temperature": 0.5, "communities": 6},
    "CM": {"model": "cm"},
    "CM, six communities": {"model": "cm", "communities": 6},
}
REPLICATE_COUNT = 6
BURN_IN_STEPS = 300  # heuristic: rewiring steps that are discarded before embedding
SNAPSHOT_COUNT = 60

if __name__ == "__main__":
    rows = []
    for name, options in VARIATIONS.items():
        for seed in range(REPLICATE_COUNT):
            net = ht.models.rewired(**options, steps=BURN_IN_STEPS + SNAPSHOT_COUNT, rng=seed)[
                BURN_IN_STEPS:
            ]
            tracks = track_uncached(net)
            embedded = {"nodes": tracks["n_nodes"].mean().item()}
            rows.append(
                {"variation": name, "draw": seed} | embedded | measure_exponents(net, tracks)
            )
    store_simulation("variations", pd.DataFrame(rows))
