"""Rerun every chapter under plain papermill, on a user's file and with non-default parameters."""

import re
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from chapters import ENVIRONMENT, ROOT, RUNS, chapter_names
from recorded import extract_claims

HUB_NAME = "<b>$a_b^</b>"
INPUT_FILE = object()
# Per chapter: parameters, and a regex that matches the outputs with them but not with the defaults.
RERUNS = {
    "embedding": (
        {"n": 400, "temperature": 0.6, "dataset": INPUT_FILE},
        r"T = 0\.[56]\d for a true 0\.6",
    ),
    "procrustes": ({"dataset": INPUT_FILE, "pairs": 20}, "one of 20 pairs"),
    "networks": ({"datasets": INPUT_FILE}, r"calls\.csv.* 130 "),
    "trajectories": (
        {"dataset": INPUT_FILE, "node": HUB_NAME},
        re.escape(f"{HUB_NAME} is in 130 of them"),
    ),
    "hurst": ({"datasets": INPUT_FILE, "seed": 1}, r"calls\.csv +0\.\d+ ± "),
    "estimators": ({"dataset": INPUT_FILE, "points": 300, "size": 100}, r"calls\.csv"),
    "synthetic": ({"n": 100, "steps": 200, "seed": 1}, "up to lag 66,"),
    "controls": (
        {"dataset": INPUT_FILE, "others": "as-733", "simulations": 50, "steps": 120},
        r"one link of calls\.csv",
    ),
    "motion": ({"dataset": INPUT_FILE, "seed": 1}, r"Nodes move in calls\.csv"),
    "steady": (
        {"dataset": INPUT_FILE, "node": HUB_NAME, "n": 80, "runs": 1},
        r"whole of \S*calls\.csv",
    ),
    "fbm": ({"dataset": INPUT_FILE, "node": HUB_NAME, "other": ""}, re.escape(HUB_NAME)),
    "gallery": ({"datasets": INPUT_FILE}, r"Node user \d+ of calls\.csv"),
    "forecasts": (
        {"dataset": INPUT_FILE, "node": HUB_NAME, "other": "", "horizon": 5, "origins": 3},
        re.escape(HUB_NAME),
    ),
    "links": ({"dataset": INPUT_FILE, "other": "", "horizon": 5, "origins": 4}, r"calls\.csv"),
    "activity": ({"n": 500, "m": 20, "steps": 2000, "runs": 20}, r"t\* = 132\."),
    "memory": ({"alpha": 0.6, "n": 60, "steps": 200, "runs": 10}, "at α = 0.6"),
    "bridge": ({"dataset": INPUT_FILE, "n": 50, "snapshots": 50, "runs": 2}, r"age in calls\.csv"),
    "own-network": ({"source": INPUT_FILE, "every": "1W", "output": "results"}, "18 snapshots of"),
}


@pytest.fixture
def run_chapter(tmp_path):
    net = ht.models.rewired("rhg", n=120, steps=130, gamma=2.8, rng=0)
    hub = np.bincount(net.links(0).ravel()).argmax()
    names = np.array([HUB_NAME if node == hub else f"user {node}" for node in range(120)])
    days = pd.date_range("2024-01-01", periods=130).strftime("%d/%m/%Y")
    rows = [
        (day, *link)
        for day, links in zip(days, net.snapshots(), strict=True)
        for link in names[links]
    ]
    pd.DataFrame(rows, columns=["Date", "From", "To"]).to_csv(
        tmp_path / "calls.csv", sep=";", index=False
    )

    def run_with_parameters(chapter, parameters):
        values = {
            name: "calls.csv" if value is INPUT_FILE else str(value)
            for name, value in parameters.items()
        }
        flags = [argument for pair in values.items() for argument in ("-p", *pair)]
        command = [
            sys.executable,
            "-m",
            "papermill",
            ROOT / f"notebooks/{chapter}.ipynb",
            "out.ipynb",
            *flags,
        ]
        environment = ENVIRONMENT | {"HYPERTRAJ_CACHE": str(tmp_path), "HYPERTRAJ_DATA": ""}
        completed = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return completed, nbformat.read(tmp_path / "out.ipynb", 4)

    return run_with_parameters


def join_outputs(notebook, mime_type="text/plain"):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return "\n".join(output.get("data", {}).get(mime_type, "") for output in outputs)


@pytest.mark.parametrize("chapter", chapter_names())
def test_chapter_results_depend_on_the_parameters(run_chapter, chapter, tmp_path):
    parameters, expected_pattern = RERUNS[chapter]
    completed, notebook = run_chapter(chapter, parameters)
    assert completed.returncode == 0, completed.stderr[-3000:]
    default_notebook = nbformat.read(RUNS / f"{chapter}.ipynb", 4)
    assert re.search(expected_pattern, join_outputs(notebook)), join_outputs(notebook)
    assert not re.search(expected_pattern, join_outputs(default_notebook))
    if chapter == "own-network":
        assert ht.load(tmp_path / "results/trajectories.nc").every == "7D"
    else:
        assert [claim["ours"] for claim in extract_claims(notebook)] != [
            claim["ours"] for claim in extract_claims(default_notebook)
        ]
    assert HUB_NAME not in join_outputs(notebook, "text/html")
    for claim in extract_claims(notebook):
        if "calls.csv" in claim["claim"] + claim["ours"]:
            assert not claim["source"].startswith(("P1 ", "P2 ")), "credits a paper with this file"


def test_own_network_does_not_overwrite_existing_results(run_chapter, tmp_path):
    existing_report = tmp_path / "results/report.html"
    existing_report.parent.mkdir()
    existing_report.write_text("earlier")
    completed, _ = run_chapter(
        "own-network", {"source": INPUT_FILE, "every": "1M", "output": "results"}
    )
    assert completed.returncode == 0, completed.stderr[-3000:]
    assert existing_report.read_text() == "earlier"
    assert (tmp_path / "results-2/report.html").exists()


@pytest.mark.parametrize(
    ("parameters", "expected_texts"),
    [
        ({"weight": "Score", "backbone_k": 6}, ["6 strongest", "--weight Score --backbone-k 6"]),
        ({"day_first": "false"}, ["No verdict can be given", "--month-first"]),
        ({"project": "source"}, ["projected onto the source nodes", "--project source"]),
    ],
    ids=["weighted", "unweighted", "two-mode"],
)
def test_own_network_runs_on_dense_data(run_chapter, tmp_path, parameters, expected_texts):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 40)
    rows = [
        (
            day,
            f"n{source}",
            f"n{target}",
            3 + np.cos(angles[source] - angles[target]) + rng.random(),
        )
        for day in pd.date_range("2024-01-01", periods=32)
        for source, target in zip(*np.triu_indices(40, 1), strict=True)
        if rng.random() < 0.9
    ]
    pd.DataFrame(rows, columns=["Date", "From", "To", "Score"]).to_csv(
        tmp_path / "calls.csv", index=False
    )
    completed, notebook = run_chapter("own-network", {"source": INPUT_FILE, **parameters})
    assert completed.returncode == 0, completed.stderr[-3000:]
    for text in expected_texts:
        assert text in join_outputs(notebook)


def test_trajectories_runs_on_twice_weekly_snapshots(run_chapter, tmp_path):
    calls = pd.read_csv(tmp_path / "calls.csv", sep=";")
    days = pd.to_datetime(calls["Date"], format="%d/%m/%Y")
    calls.assign(Date=days)[days.dt.day_of_week.isin([1, 4])].to_csv(
        tmp_path / "calls.csv", index=False
    )
    completed, notebook = run_chapter("trajectories", {"dataset": INPUT_FILE})
    assert completed.returncode == 0, completed.stderr[-3000:]
    assert extract_claims(notebook) and "nan" not in join_outputs(notebook).split()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"nod": "LAX"}, "Did you mean node?"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"dataset": "usair"}, "no file, folder or data set"),
    ],
)
def test_invalid_parameter_fails_before_any_output(run_chapter, parameters, message):
    completed, notebook = run_chapter("trajectories", parameters)
    assert completed.returncode != 0 and message in completed.stderr
    assert not join_outputs(notebook).strip()
