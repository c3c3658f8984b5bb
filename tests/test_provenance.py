"""Saved results record their input and options, and the recorded command reproduces them."""

import copy
import hashlib
import json
import platform
import shlex
import zipfile
from datetime import timedelta
from html import unescape

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hypertraj as ht
from hypertraj.datasets.catalogue import BUNDLED_DIRECTORY
from hypertraj.io import provenance

pytestmark = pytest.mark.filterwarnings("ignore::hypertraj.ReadingWarning")

FILE_NAME = "Ann's <b>calls.csv"


def compute_digest(content):
    return hashlib.sha256(content).hexdigest()


def get_saved_attrs(net):
    return ht.track(net[:1], progress=False).attrs


@pytest.fixture(scope="module")
def calls():
    """Eighty days of weighted links. Days 40 to 43 are a partial dump."""
    rng = np.random.default_rng(0)
    links = ht.models.s1_graph(60, temperature=0.3, rng=1).links
    rows = [
        (day.strftime("%m/%d/%Y"), f"n{source}", f"n{target}", rng.integers(1, 9))
        for index, day in enumerate(pd.date_range("2024-01-01", periods=80))
        for source, target in links[rng.random(len(links)) < (0.2 if 40 <= index < 44 else 0.9)]
    ]
    return pd.DataFrame(rows, columns=["when", "who", "whom", "call count"])


@pytest.fixture
def calls_file(calls, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls.to_csv(tmp_path / FILE_NAME, sep=";", index=False)
    return tmp_path / FILE_NAME


def assert_command_reproduces(run, directory):
    command = ht.load(directory / "trajectories.nc").attrs["command"]
    program, *arguments = shlex.split(command)
    exit_code, output = run(*arguments)
    assert (program, exit_code) == ("hypertraj", 0), output
    rerun_directory = directory.with_name("results")
    names = {path.name for path in directory.iterdir()}
    assert names == {path.name for path in rerun_directory.iterdir()}
    for name in names:
        expected, actual = directory / name, rerun_directory / name
        if name.endswith(".csv"):
            assert actual.read_bytes() == expected.read_bytes(), name
        elif name.endswith(".nc"):
            xr.testing.assert_equal(ht.load(actual), ht.load(expected))
            assert ht.load(actual).attrs["command"] == command


def test_recorded_command_reproduces_python_run_with_many_options(run, calls_file, tmp_path):
    net = ht.read_temporal(
        calls_file,
        every=timedelta(days=2),
        window=np.int64(2),
        min_degree=2,
        largest_component=True,
        columns=["when", 2, "whom"],
        weight="call count",
        min_weight=4.5,
        backbone_k=6,
        keep_unfinished=True,
        day_first=False,
        timezone="Asia/Tokyo",
        separator=";",
        encoding="cp1252",
    ).without_partial_dumps()
    assert net.skipped.any()
    (tmp_path / "teams.csv").write_text("node,team\nn1,a\nn2,b\n")
    analysis = ht.analyze(
        net,
        nodes=tmp_path / "teams.csv",
        colour="team",
        beta=2.5,
        seed=7,
        min_points=31,
        keep_partial=True,
        max_lag=5,
        gaps="close",
    )
    analysis.save(tmp_path / "first")
    assert analysis.nodes.h_kappa.notna().any()
    assert_command_reproduces(run, tmp_path / "first")

    for name in ("trajectories.nc", "steady.nc"):
        attrs = ht.load(tmp_path / "first" / name).attrs
        assert attrs["input_name"] == FILE_NAME
        assert attrs["input_sha256"] == compute_digest(calls_file.read_bytes())
        assert (attrs["min_weight"], attrs["backbone"], attrs["drop_partial"]) == (4.5, "top-k", 1)
        assert json.loads(attrs["analysis_options"])["max_lag"] == 5
        assert attrs["python_version"] == platform.python_version()
        assert f"numpy {np.__version__}," in attrs["library_versions"]
        assert str(tmp_path) not in str(attrs)
    paragraph = analysis.describe_methods()
    assert paragraph.endswith(attrs["command"]) and "\n" not in paragraph
    for text in ("below 4.5", "window of 2", "6 strongest", "fixed at 2.5", "up to 5", "Smoothed"):
        assert text in paragraph
    report = analysis.report()
    assert "<b>calls" not in report
    assert paragraph in unescape(report.replace("<code>", ""))


@pytest.mark.parametrize(
    "arguments",
    [
        [
            FILE_NAME,
            "--columns",
            "1,2,3",
            "--weight",
            "none",
            "--project",
            "target",
            "--min-weight",
            2,
            "--every",
            "1W",
        ],
        [FILE_NAME, "--columns", "1,2,3", "--weight", 4, "--backbone-alpha", 0.5, "--true-lags"],
        ["usair-2001", "--every", "1M", "--no-reciprocal", "--no-largest-component"],
    ],
    ids=["projection", "disparity", "data set"],
)
def test_recorded_command_reproduces_command(run, calls_file, tmp_path, arguments):
    exit_code, output = run("analyze", *arguments, "--no-steady", "-o", "first")
    assert exit_code == 0, output
    assert_command_reproduces(run, tmp_path / "first")


@pytest.mark.parametrize(
    "modify",
    [
        lambda net: net[:-1],
        lambda net: net[::-1],
        lambda net: net.without([3]),
        lambda net: net.without([3]).without_partial_dumps(),
        lambda net: net.permute_periods([1, 0, *range(2, len(net))]),
        lambda net: net.unfiltered(),
        lambda net: net.before_recipe(),
    ],
)
def test_describe_methods_gives_no_command_for_modified_network(calls_file, modify):
    net = ht.read_temporal(calls_file, every="10D", columns="1,2,3", min_degree=2)
    analysis = ht.analyze(modify(net), steady=False)
    assert analysis.describe_methods().endswith("modified in Python after it was read.")
    assert "command" not in analysis.trajectories.attrs


def test_describe_methods_gives_no_command_for_in_memory_input(calls, small_network):
    analysis = ht.analyze(ht.read_temporal(calls, every="10D", columns="1,2,3"), steady=False)
    assert analysis.trajectories.attrs["input_name"] == "DataFrame"
    assert "input_sha256" not in analysis.trajectories.attrs
    for paragraph in (analysis.describe_methods(), ht.analyze(small_network).describe_methods()):
        assert paragraph.endswith("the input was an object in memory.")


def test_describe_methods_gives_no_command_if_flags_would_select_other_columns(calls, tmp_path):
    calls.rename(columns={"who": "who, first"}).to_csv(tmp_path / "a.csv", index=False)
    net = ht.read_temporal(tmp_path / "a.csv", every="10D", columns=["when", "who, first", "whom"])
    assert ht.analyze(net, steady=False).describe_methods().endswith("command-line equivalent.")


def test_describe_methods_omits_parts_that_were_not_computed(small_network):
    paragraph = ht.analyze(small_network[:6], steady=False).describe_methods()
    assert "Procrustes" in paragraph
    for text in ("Hurst", "sign-flip", "Change points", "Smoothed", "backbone", "window"):
        assert text not in paragraph


def test_describe_methods_orders_window_projection_and_min_weight(calls):
    net = ht.read_temporal(
        calls.drop(columns="call count"), every="10D", project="source", window=2, min_weight=2
    )
    paragraph = ht.analyze(net, steady=False).describe_methods()
    steps = ("time=when, source=who, target=whom", "window of 2", "projected", "weight below 2")
    indices = [paragraph.index(step) for step in steps]
    assert indices == sorted(indices) and "in a period" not in paragraph


def test_digest_of_directory_is_that_of_its_listing_without_results(tmp_path):
    contents = {"1.txt": b"a b\n", "2.txt": b"a c\n"}
    for name, content in (contents | {".DS_Store": b"x", "hurst.csv": b"x"}).items():
        (tmp_path / name).write_bytes(content)
    listing = "".join(f"{compute_digest(content)}  {name}\n" for name, content in contents.items())
    attrs = get_saved_attrs(ht.read_temporal(tmp_path))
    assert (attrs["input_kind"], attrs["input_name"]) == ("directory", tmp_path.name)
    assert attrs["input_sha256"] == compute_digest(listing.encode())


def test_digest_of_archive_covers_every_volume(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("links.csv", "time,source,target\n1,a,b\n2,a,c\n")
    content = (tmp_path / "a.zip").read_bytes()
    assert ht.read_temporal(tmp_path / "a.zip").attrs["input_sha256"] == compute_digest(content)
    listing = ""
    for name, volume in {"a.zip.001": content[:50], "a.zip.002": content[50:]}.items():
        (tmp_path / name).write_bytes(volume)
        listing += f"{compute_digest(volume)}  {name}\n"
    attrs = get_saved_attrs(ht.read_temporal(tmp_path / "a.zip.001"))
    assert attrs["input_sha256"] == compute_digest(listing.encode())


def test_digest_of_data_set_is_that_of_its_file(usair):
    content = (BUNDLED_DIRECTORY / "usair-2001.csv.gz").read_bytes()
    attrs = get_saved_attrs(usair)
    assert (attrs["input_name"], attrs["input_sha256"]) == ("usair-2001", compute_digest(content))


def test_deferred_digest_is_recorded_only_if_the_file_is_unchanged(calls_file, monkeypatch):
    monkeypatch.setattr(provenance, "_MAX_EAGER_HASH_BYTES", 0)
    first, second = (ht.read_temporal(FILE_NAME, every="10D", columns="1,2,3") for _ in range(2))
    monkeypatch.chdir(calls_file.parents[1])
    assert "input_sha256" not in first.attrs
    duplicate = copy.deepcopy(first)
    assert get_saved_attrs(duplicate)["input_sha256"] == compute_digest(calls_file.read_bytes())
    calls_file.write_text("other")
    analysis = ht.analyze(second, steady=False)
    assert "input_sha256" not in analysis.trajectories.attrs
    assert analysis.describe_methods().endswith("changed after it was read.")
