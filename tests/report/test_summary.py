import re

import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from hypertraj.report import findings
from hypertraj.report.tables import build_diagnosis_table


@pytest.mark.parametrize("window", [1, 7])
def test_findings_report_no_motion_for_static_nodes_despite_low_exponents(window):
    # This tests the wording. One seed in twenty gives a false positive, and rng=0 is one.
    static_network = ht.models.moving(0.5, 80, 250, angle_step=0, degree_spread=0, rng=1)
    rows = [
        (step, *link) for step, links in enumerate(static_network.snapshots()) for link in links
    ]
    analysis = ht.analyze(
        ht.read_temporal(pd.DataFrame(rows, columns=["time", "source", "target"]), window=window),
        steady=False,
    )
    assert (
        analysis.findings[0].startswith("Nothing moves") and "on the null" in analysis.findings[1]
    )
    assert analysis.nodes.h_kappa.mean() < 0.45 and "mean H" in str(analysis)
    memory_sentences = [sentence for sentence in str(analysis).split(". ") if "memory" in sentence]
    assert len(memory_sentences) == 1 and "neither memory nor its absence" in memory_sentences[0]
    assert ("the window of 7" in analysis.findings[-1]) == (window == 7)


def generate_sparse_contacts(seed):
    """Return contacts among five static groups of 30 nodes, at 38 contacts per day."""
    rng = np.random.default_rng(seed)
    group = np.arange(150) // 30
    weight = rng.pareto(2.5, 150) + 1
    odds = np.triu(np.outer(weight, weight) * np.where(group[:, None] == group, 30, 1), 1).ravel()
    source, target = np.divmod(rng.choice(len(odds), 200 * 38, p=odds / odds.sum()), 150)
    days = pd.date_range("2020-01-06", periods=200).repeat(38)
    return pd.DataFrame({"time": days, "source": source, "target": target})


def test_findings_give_no_verdict_and_suggest_window_for_sparse_snapshots():
    contacts = generate_sparse_contacts(0)
    analysis = ht.analyze(ht.read_temporal(contacts, every="1D"), steady=False)
    findings_text = " ".join(analysis.findings)
    assert (
        "no verdict" in findings_text
        and "mean H" not in findings_text
        and "look like" not in findings_text
    )
    assert (build_diagnosis_table(analysis.nodes) == "–").all(axis=None)
    window = int(re.search(r"window=(\d+)", findings_text)[1])
    assert "mean H" in str(ht.analyze(ht.read_temporal(contacts, window=window), steady=False))


def test_analyze_needs_steady_tracks_when_no_snapshot_can_be_embedded():
    net = ht.read_temporal(generate_sparse_contacts(0).iloc[::4], every="1D")[:150]
    net = net.without(ht.track(net).n_nodes.values > 0)
    expected_message = r"no snapshot has a component of 10 nodes.*window=\d+"
    with pytest.raises(ht.InsufficientDataError, match=expected_message):
        ht.analyze(net, steady=False)
    analysis = ht.analyze(net[:30])
    assert analysis.steady.theta.notnull().any() and "too sparse" in str(analysis)
    assert "no snapshot has a component of 10 nodes" in analysis.report()


def test_findings_give_no_verdict_when_control_is_biased(usair):
    analysis = ht.analyze(usair[:40], steady=False)
    biased = analysis.nodes.assign(h_theta_random=0.36)
    _, kappa, theta, *_ = findings(analysis.trajectories, biased)
    assert "mean H" in kappa
    assert "no verdict: random signs give H = 0.36" in theta and "mean H" not in theta
    assert (build_diagnosis_table(biased).theta == "–").all()


def test_findings_use_event_time_when_most_snapshots_repeat(usair):
    days = usair[:60]
    steps = np.arange(60).repeat(np.random.default_rng(0).integers(1, 9, 60))
    repeated_network = ht.TemporalNetwork.from_snapshots(
        days.nodes, [days.links(step) for step in steps]
    )
    analysis = ht.analyze(repeated_network, steady=False)
    expected_h = ht.exponents(ht.track(days)).h_kappa.mean()
    assert analysis.nodes.h_kappa.mean() > expected_h + 0.1
    assert f"mean H = {expected_h:.2f} in event time" in analysis.findings[-4]
    page = analysis.report()
    assert page.index(">in event time<") < page.index(">in calendar time<")
