from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from hypertraj.trajectories.selection import get_snapshot_coordinates

TRACK_OPTIONS = {"cache": False, "progress": False}


def test_diagnose_distinguishes_random_walk_angle_from_constant_degree(random_walk_fit):
    net, tracks = random_walk_fit
    table = ht.diagnose(net, tracks, jobs=1, **TRACK_OPTIONS)
    theta, kappa = (ht.controls.tally(table[f"model_{name}"]) for name in ("theta", "kappa"))
    assert theta["fixed point"] == 0 and theta["walk"] > 3 * theta["fBm"] and kappa["walk"] < 0.1
    assert table.h_theta_corrected.median() == pytest.approx(0.5, abs=0.1)
    assert table.above_floor_theta.median() > 0.5
    pd.testing.assert_frame_equal(table, ht.diagnose(net, tracks, jobs=2, **TRACK_OPTIONS))


def test_diagnose_does_not_attribute_persistent_links_to_fbm():
    net = ht.models.moving(0.5, 120, angle_step=0, degree_spread=0, renewal=0.01)
    tracks = ht.track(net, **TRACK_OPTIONS)
    table = ht.exponents(tracks).join(ht.diagnose(net, tracks, **TRACK_OPTIONS))
    assert table.h_kappa.mean() < table.h_kappa_random.mean() - 0.05
    for name in ("kappa", "theta"):
        assert ht.controls.tally(table[f"model_{name}"])["fBm"] < 2 / 3


def test_diagnose_ignores_repeated_and_empty_snapshots(random_walk_fit):
    net, tracks = random_walk_fit
    snapshots = [snapshot for links in net.snapshots() for snapshot in (links, links)]
    snapshots[100:100] = [np.empty((0, 2), int)] * 3
    padded = ht.TemporalNetwork.from_snapshots(net.nodes, snapshots)
    actual = ht.diagnose(padded, ht.track(padded, **TRACK_OPTIONS), **TRACK_OPTIONS)
    pd.testing.assert_frame_equal(actual, ht.diagnose(net, tracks, **TRACK_OPTIONS))


def test_diagnose_gives_verdicts_but_no_floor_for_imported_coordinates(random_walk_fit):
    net, tracks = random_walk_fit
    imported = replace(
        net, coordinates=[get_snapshot_coordinates(tracks, step) for step in range(len(net))]
    )
    table = ht.diagnose(imported, ht.track(imported, **TRACK_OPTIONS))
    assert table.filter(like="floor").isna().all(axis=None)
    assert table.model_theta.equals(ht.diagnose(net, tracks, **TRACK_OPTIONS).model_theta)


@pytest.mark.parametrize("steps", [1, 12])
def test_diagnose_is_inconclusive_for_short_network(steps):
    net = ht.models.rewired("rg", 20, steps, rewirings=3)
    table = ht.diagnose(net, ht.track(net, **TRACK_OPTIONS), **TRACK_OPTIONS)
    assert (table.filter(like="model") == "cannot tell").all(axis=None)
    assert table.floor_theta.notna().all() == (steps == 12)


def test_diagnose_skips_partial_dumps_unless_keep_partial(random_walk_fit):
    net, tracks = random_walk_fit
    is_dump = np.arange(len(net)) % 20 == 7
    corrupted = tracks.assign(partial=("time", is_dump), kappa=tracks.kappa.copy())
    corrupted.kappa.values[is_dump] *= 0.1
    expected = ht.diagnose(
        net[np.flatnonzero(~is_dump)], tracks.isel(time=~is_dump), **TRACK_OPTIONS
    )
    pd.testing.assert_frame_equal(ht.diagnose(net, corrupted, **TRACK_OPTIONS), expected)
    with_dumps = ht.diagnose(net, corrupted, keep_partial=True, **TRACK_OPTIONS)
    assert not with_dumps.model_kappa.equals(expected.model_kappa)
