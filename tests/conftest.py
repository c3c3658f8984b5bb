import sys
import warnings

import hypothesis
import numpy as np
import pytest

import hypertraj as ht
from hypertraj.cli import main

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def usair():
    return ht.datasets.load("usair-2001")


@pytest.fixture(scope="session")
def usair_trajectories(usair):
    return ht.track(usair, progress=False)


@pytest.fixture(scope="session")
def small_network():
    """Twelve snapshots of one S1 graph of about 60 nodes, each link kept with probability 0.95."""
    links, rng = ht.models.s1_graph(60, temperature=0.3, rng=1).links, np.random.default_rng(0)
    snapshots = [links[rng.random(len(links)) < 0.95] for _ in range(12)]
    return ht.TemporalNetwork.from_snapshots([f"n{i}" for i in range(60)], snapshots, name="small")


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the CLI in this process. Return its exit code and its stdout followed by its stderr."""

    def run_cli(*arguments):
        monkeypatch.setattr(sys, "argv", ["hypertraj", *map(str, arguments)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code or 0, "".join(capsys.readouterr())

    return run_cli
