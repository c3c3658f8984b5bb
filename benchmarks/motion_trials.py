"""Statistical validation of ``measure_motion``: type I error, power, error of H and interval coverage.

The tables are stored for the chapter on motion. The method was tuned on seeds below 1,000. All
parts take about ten minutes; pass part names as arguments to run only those.
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

import hypertraj as ht
from hypertraj.survey.simulations import store_simulation
from still_networks import FAMILIES, StaticNetworkGenerator
from timing import report_target

FIRST_SEED = 1000
STATIC_RUN_COUNT = 60
MOVING_RUN_COUNT = 20
EDGE_CASE_RUN_COUNT = 10
ANGLE_STEPS = {0.1: 0.05, 0.3: 0.02, 0.5: 0.008, 0.8: 0.002}  # rad, by Hurst exponent
DEGREE_SPREAD = 0.4
RENEWALS = (1, 0.03)
MAX_RMS_ERROR = {"kappa": 0.05, "theta": 0.1}


def measure_false_alarms() -> pd.DataFrame:
    rows = []
    for family_index, (name, family) in enumerate(FAMILIES.items()):
        generators = (
            np.random.default_rng([FIRST_SEED + run_index, family_index])
            for run_index in range(STATIC_RUN_COUNT)
        )
        studies = [
            ht.controls.study_motion(family(StaticNetworkGenerator(rng))) for rng in generators
        ]
        moves = pd.DataFrame([study.summary.moves for study in studies])
        false_alarm_count = int(moves.any(axis=1).sum())
        rows.append(
            {
                "family": name,
                "runs": STATIC_RUN_COUNT,
                **moves.sum(),
                "either": false_alarm_count,
                "undecided": sum(
                    study.summary.verdict.eq("cannot tell").any() for study in studies
                ),
                "with_a_node": sum(study.by_node.moves.any() for study in studies),
                "with_a_cycle": sum(bool(study.summary.cycles["kappa"]) for study in studies),
            }
        )
        max_false_alarms = stats.binom.ppf(0.99, STATIC_RUN_COUNT, 0.05)
        report_target(
            f"{name}: false alarms in {STATIC_RUN_COUNT}, at a level of 5%",
            false_alarm_count,
            false_alarm_count <= max_false_alarms,
        )
    return pd.DataFrame(rows)


def is_covered(estimates: pd.DataFrame, hurst: float) -> pd.Series:
    return (estimates.h_low <= hurst) & (hurst <= estimates.h_high)


def run_trials(
    hurst: float, renewal: float, kappa_scale: float, theta_scale: float, run_count: int
) -> pd.DataFrame:
    """Return one row per coordinate and run. A scale of 1 is the standard motion."""
    tables = []
    for seed in range(FIRST_SEED, FIRST_SEED + run_count):
        net = ht.models.moving(
            hurst,
            n=300,
            steps=600,
            angle_step=theta_scale * ANGLE_STEPS[hurst],
            degree_spread=kappa_scale * DEGREE_SPREAD,
            temperature=0.4,
            renewal=renewal,
            rng=seed,
        )
        study = ht.controls.study_motion(net)
        by_node = study.by_node
        summary = study.summary[["moves", "h", "h_low", "h_high", "nodes"]].assign(
            nodes_found=by_node.moves.groupby("coordinate").sum(),
            nodes_covered=is_covered(by_node, hurst).groupby("coordinate").sum(),
            size=[kappa_scale, theta_scale],
        )
        tables.append(summary.reset_index().assign(true_h=hurst, renewal=renewal, seed=seed))
    return pd.concat(tables)


def measure_power() -> pd.DataFrame:
    runs = pd.concat(
        run_trials(hurst, renewal, 1, 1, MOVING_RUN_COUNT)
        for renewal in RENEWALS
        for hurst in ANGLE_STEPS
    )
    for (renewal, hurst, coordinate), estimates in runs.groupby(
        ["renewal", "true_h", "coordinate"]
    ):
        case = f"{coordinate}, H = {hurst}, renewal {renewal}"
        rms_error = np.sqrt(((estimates.h - hurst) ** 2).mean())
        coverage = is_covered(estimates, hurst).mean()
        report_target(
            f"{case}: found nine times in ten",
            estimates.moves.mean(),
            estimates.moves.mean() >= 0.9,
        )
        if hurst <= 0.5:  # a higher H may be unidentifiable, so only its coverage is checked
            report_target(
                f"{case}: rms error of H", rms_error, rms_error <= MAX_RMS_ERROR[coordinate]
            )
        report_target(f"{case}: intervals cover 90%", coverage, coverage >= 0.9)
    return runs


def measure_edge_cases() -> pd.DataFrame:
    """Run trials with small motion, and with motion in one coordinate only."""
    scale_pairs = [(0.25, 0.25), (1, 0), (0, 1)]
    return pd.concat(run_trials(0.3, 0.03, *scales, EDGE_CASE_RUN_COUNT) for scales in scale_pairs)


PARTS = {
    "false-alarms": measure_false_alarms,
    "power": measure_power,
    "edge-cases": measure_edge_cases,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        store_simulation(f"motion-{part}", PARTS[part]())
