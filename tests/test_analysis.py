from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hypertraj as ht
from hypertraj._utils.errors import InsufficientDataError, SizeLimitError
from hypertraj._utils.labels import find_labels
from hypertraj.report.results import FILES, preload_writers
from hypertraj.trajectories.selection import get_snapshot_coordinates


@pytest.fixture(scope="module")
def analysis(usair):
    return ht.analyze(usair[:40], seed=2, max_lag=8, progress=False)


def test_analyze_matches_individual_functions(analysis):
    net = analysis.network
    trajectories = ht.track(net, seed=2)
    xr.testing.assert_equal(analysis.trajectories, trajectories)
    assert analysis.trajectories.attrs.items() > trajectories.attrs.items()
    expected = ht.exponents(trajectories, seed=2, max_lag=8).join(ht.diagnose(net, trajectories))
    pd.testing.assert_frame_equal(analysis.nodes[expected.columns], expected)
    pd.testing.assert_frame_equal(analysis.motion, ht.measure_motion(net, seed=2))
    pd.testing.assert_frame_equal(analysis.changes, ht.change_points(net))
    kappa_motion = ht.measure_motion(net, seed=2, by_node=True).loc["kappa"]
    assert analysis.nodes.motion_kappa_moves.dropna().to_dict() == kappa_motion.moves.to_dict()
    assert analysis.findings[:4] == analysis.answer == ht.describe_motion(analysis.motion, net)


def test_save_writes_all_files_and_rejects_existing_ones(analysis, tmp_path):
    analysis.save(tmp_path / "out")
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == set(FILES)
    steady = ht.load(tmp_path / "out/steady.nc")
    xr.testing.assert_identical(steady, analysis.steady)
    with pytest.raises(ValueError, match="smooth"):
        ht.exponents(steady)
    xr.testing.assert_identical(ht.load(tmp_path / "out/trajectories.nc"), analysis.trajectories)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        analysis.save(tmp_path / "out")


@pytest.mark.parametrize(
    ("function_name", "error", "expected_sentence"),
    [
        (
            "study_motion",
            MemoryError(),
            "Motion could not be measured: there is too little memory.",
        ),
        (
            "smooth",
            SizeLimitError("it is too large."),
            "There are no steady tracks: it is too large.",
        ),
        (
            "study_motion",
            InsufficientDataError("too few links"),
            "Motion could not be measured: too few links.",
        ),
    ],
)
def test_analyze_reports_failed_part_and_saves_other_parts(
    small_network, monkeypatch, tmp_path, function_name, error, expected_sentence
):
    def raise_error(*_, **__):
        raise error

    monkeypatch.setattr(f"hypertraj.analysis.pipeline.{function_name}", raise_error)
    result = ht.analyze(small_network)
    result.save(tmp_path)
    assert expected_sentence in result.findings and expected_sentence in (
        tmp_path / "report.html"
    ).read_text("utf-8")
    assert (tmp_path / "steady.nc").exists() != (tmp_path / "motion.csv").exists()


@pytest.mark.parametrize(
    "target",
    ["pipeline.study_motion", "pipeline.change_points", "pipeline.smooth", "movers.movers"],
)
def test_analyze_propagates_other_value_errors(small_network, monkeypatch, target):
    def raise_value_error(*_, **__):
        raise ValueError("unexpected shape")

    monkeypatch.setattr(f"hypertraj.analysis.{target}", raise_value_error)
    with pytest.raises(ValueError, match="unexpected shape"):
        ht.analyze(small_network)


def test_analyze_reports_planted_change_and_movers_in_all_outputs(tmp_path):
    static_network = ht.models.moving(0.5, 100, 30, angle_step=0, degree_spread=0, mean_degree=12)
    # From snapshot 15 on, six well-linked nodes are permuted cyclically.
    moved_nodes = np.argsort(-np.bincount(static_network.links(0).ravel()))[4:10]
    permutation = np.arange(100)
    permutation[moved_nodes] = np.roll(moved_nodes, 1)
    snapshots = [
        permutation[links] if step >= 15 else links
        for step, links in enumerate(static_network.snapshots())
    ]
    net = ht.TemporalNetwork.from_snapshots(range(100), snapshots)
    result = ht.analyze(net, nodes=pd.Series([f"person {n}" for n in range(100)], name="label"))
    result.save(tmp_path)
    assert pd.read_csv(tmp_path / "changes.csv").query("changed").time.tolist() == [15]
    change_movers = pd.read_csv(tmp_path / "movers.csv").query("change == 15")
    assert change_movers.node.head(3).isin(moved_nodes).all() and set(change_movers.start) == {13}
    (events,) = result.sentences.events
    assert "turnover at 15." in events and f"moved: person {change_movers.node.iloc[0]}," in events
    assert f'data-time="15" data-node="{change_movers.node.iloc[0]}"' in result.report()
    assert '"changes":[15]' in ht.explore(result.steady, net).html()


def test_analyze_omits_changes_for_short_network(small_network):
    result = ht.analyze(small_network[:3])
    assert (
        result.changes is None and "change points need 8 snapshots" in result.sentences.omissions[0]
    )
    assert '"changes":null' in ht.explore(result.steady, result.network).html()


def test_analyze_reports_exponents_for_coordinates_without_links(usair, usair_trajectories):
    coordinates = [get_snapshot_coordinates(usair_trajectories, step) for step in range(40)]
    coordinates = [
        replace(snapshot, nodes=find_labels(usair.nodes, snapshot.nodes))
        for snapshot in coordinates
    ]
    empty = ht.TemporalNetwork.from_snapshots(usair.nodes, np.empty((40, 0, 2), int))
    result = ht.analyze(replace(empty, coordinates=coordinates))
    assert (
        "only coordinates" in result.answer[1]
        and result.steady is None
        and "mean H" in result.report()
    )


@pytest.mark.parametrize(("jobs", "expected"), [(1, 0), (2, 1)])
def test_analyze_preloads_writers_only_with_multiple_jobs(
    small_network, monkeypatch, jobs, expected
):
    calls = []
    monkeypatch.setattr(
        "hypertraj.analysis.pipeline.preload_writers", lambda: calls.append(preload_writers())
    )
    ht.analyze(small_network, jobs=jobs, progress=False)
    assert len(calls) == expected
