import pandas as pd

from hypertraj.chapter import choose_data
from hypertraj.models import ActivityModel
from hypertraj.survey import survey
from hypertraj.survey.measurements.ageing import arrivals


def write_event_data(events, tmp_path):
    path = tmp_path / "events.csv"
    pd.DataFrame(events, columns=["time", "source", "target"]).to_csv(path, index=False)
    return choose_data(str(path), every=1)


def test_arrivals_exclude_first_snapshot_and_partial_dump_recovery(tmp_path):
    ring = [(step, node, (node + 1) % 20) for step in range(8) for node in range(20)]
    rows = [row for row in ring if row[0] != 3 or row[1] < 5] + [(7, 0, 10)]
    assert arrivals(write_event_data(rows, tmp_path))[:, 0].tolist() == [7]


def test_ageing_is_detected_only_before_shuffling(tmp_path):
    events = ActivityModel(1000, m=20, alpha=0.3, k0=0.05).simulate(400).events
    actual = survey(write_event_data(events, tmp_path)).measured("ageing")
    assert actual["alpha"]["high"].item() < 0.5 < actual["shuffled"]["alpha"].min()
    rejected = actual["kernels"]["rejected"]
    assert rejected["real", "none"] and not rejected["shuffled", "none"]
