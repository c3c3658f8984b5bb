"""Fixtures shared by the tests and the doctests."""

import os

import matplotlib.pyplot as plt
import numpy as np
import pytest

import hypertraj as ht

plt.switch_backend("agg")


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    os.environ["HYPERTRAJ_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("HYPERTRAJ_DATA", None)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(autouse=True)
def isolate_doctest(request):
    """Run each doctest in an empty directory, with only ``ht`` and ``np`` defined."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        request.node.dtest.globs = {"__name__": "__main__", "ht": ht, "np": np}
