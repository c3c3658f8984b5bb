import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hypertraj as ht
from hypertraj.controls import snapshots
from hypertraj.tracking.procrustes import align_sequentially

PATHS = ht.fbm(400, 0.3, 12).T


def build_trajectories(positions, **flags):
    """Give all three coordinates the same positions over (time, node)."""
    variables = dict.fromkeys(("kappa", "theta", "r"), (("time", "node"), positions))
    variables["n_nodes"] = ("time", np.isfinite(positions).sum(axis=1))
    variables |= {name: ("time", flag) for name, flag in flags.items()}
    return xr.Dataset(variables, {"time": range(len(positions)), "node": range(positions.shape[1])})


@pytest.mark.parametrize(
    ("length", "requested", "expected_min_points"),
    [
        (400, None, 300),
        (300, None, 240),
        (299, None, 240),
        (12, None, 30),
        (300, "paper", 300),
        (181, "paper", 145),
        (181, 50, 50),
    ],
)
def test_exponents_reports_min_points_used(length, requested, expected_min_points):
    positions = PATHS[:length, :3].copy()
    positions[expected_min_points:, 1] = np.nan
    positions[expected_min_points - 1 :, 2] = np.nan
    table = ht.exponents(build_trajectories(positions), min_points=requested)
    assert list(table.columns[:4]) == ["n_points", "h_kappa", "h_theta", "h_r"]
    assert (table.min_points == expected_min_points).all()
    assert list(table.h_r.notna()) == [
        length >= expected_min_points,
        length >= expected_min_points,
        False,
    ]


def test_exponents_in_event_time_skip_repeats_and_have_surrogates():
    table = ht.exponents(
        build_trajectories(PATHS.repeat(3, axis=0), repeat=np.arange(1200) % 3 > 0)
    )
    np.testing.assert_allclose(table.h_r_event, ht.hurst(PATHS.T))
    assert table.h_r_event_random.mean() == pytest.approx(0.5, abs=4 * 0.04 / np.sqrt(12))
    assert table.attrs["min_points_event"] == 300


@pytest.mark.parametrize("spacings", [[9, 11, 10, 10, 9], [3, 4], [7], [1, 1, 1, 1, 3]])
def test_exponents_are_invariant_to_snapshot_spacing(spacings):
    days = np.resize(spacings, len(PATHS)).cumsum()
    positions = np.full((days[-1] + 1, 12), np.nan)
    positions[days] = PATHS
    actual, expected = (ht.exponents(build_trajectories(paths)) for paths in (positions, PATHS))
    pd.testing.assert_frame_equal(actual, expected)


def test_exponents_treat_random_empty_snapshots_as_gaps():
    with_gaps = np.where(np.random.default_rng(0).random((400, 1)) < 0.1, np.nan, PATHS)
    np.testing.assert_allclose(
        ht.exponents(build_trajectories(with_gaps)).h_r, ht.hurst(with_gaps.T)
    )


def test_exponents_treat_deselected_snapshots_as_gaps():
    is_selected = np.arange(400) % 7 < 5
    table = ht.exponents(build_trajectories(PATHS).isel(time=is_selected))
    np.testing.assert_allclose(table.h_r, ht.hurst(np.where(is_selected, PATHS.T, np.nan)))


def test_exponents_ignore_partial_dumps_unless_keep_partial():
    rng = np.random.default_rng(0)
    is_dump = np.isin(np.arange(400), [0, 50, 200, 201, 300])
    positions = rng.uniform(0, 2 * np.pi, 12) + 0.02 * PATHS
    runs = []
    for dump in (rng.uniform(0, 2 * np.pi, (5, 12)), np.nan):
        positions[is_dump] = dump
        tracks = build_trajectories(positions.copy(), partial=is_dump)
        tracks["theta"] = tracks.theta.copy().assign_attrs(period=2 * np.pi)
        align_sequentially(tracks.theta.values, np.zeros(400, bool))
        runs.append(tracks)
    with_dumps, without_dumps = runs
    expected = ht.exponents(without_dumps, keep_partial=True)
    pd.testing.assert_frame_equal(ht.exponents(with_dumps), expected)
    assert ht.exponents(with_dumps, keep_partial=True).h_r.max() < expected.h_r.min()


def test_exponents_are_independent_of_block_size(monkeypatch):
    expected = ht.exponents(build_trajectories(PATHS[:-2]))
    monkeypatch.setattr(snapshots, "_BLOCK_POSITIONS", 1)
    pd.testing.assert_frame_equal(ht.exponents(build_trajectories(PATHS[:-2])), expected)


@pytest.mark.parametrize(
    "option", [{"min_points": 29}, {"min_points": "all"}, {"max_lag": 1}, {"gaps": "fill"}]
)
def test_exponents_rejects_invalid_options_when_all_paths_are_short(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be"):
        ht.exponents(build_trajectories(PATHS[:5]), **option)


def test_memory_estimators_reject_smoothed_tracks():
    net = ht.models.rewired("rhg", n=40, steps=6)
    steady = ht.smooth(net)
    for measure in (
        lambda: ht.exponents(steady),
        lambda: ht.diagnose(net, steady),
        lambda: ht.controls.noise_floor(net, steady),
        lambda: ht.controls.shuffled(steady),
        lambda: ht.hurst(steady.theta.isel(node=0)),
        lambda: ht.hurst(ht.controls.radial_variants(steady)),
    ):
        with pytest.raises(ValueError, match="the smoother's memory"):
            measure()
