import os
import subprocess
import sys

import pandas as pd
import pytest
import typer

from hypertraj.analysis import pipeline
from hypertraj.report.results import FILES


@pytest.fixture
def links_file(small_network, tmp_path):
    rows = [(step, *link) for step, links in enumerate(small_network.snapshots()) for link in links]
    pd.DataFrame(rows, columns=["step", "from", "to"]).to_csv(tmp_path / "calls.csv", index=False)
    return tmp_path / "calls.csv"


@pytest.fixture
def existing_output(tmp_path):
    """An output directory with existing results and an unrelated file."""
    (tmp_path / "out").mkdir()
    for name in (*FILES, "notes.txt"):
        (tmp_path / "out" / name).write_text("earlier")
    return tmp_path / "out"


def test_analyze_keeps_existing_results_when_write_fails(run, links_file, existing_output):
    resource = pytest.importorskip("resource")
    run(
        "analyze", links_file, "-o", links_file.parent
    )  # so that no library fills its cache under the limit
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    size_limit = (links_file.parent / "report.html").stat().st_size - 1
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, limits[1]))
    try:
        exit_code, output = run("analyze", links_file, "-o", existing_output, "--overwrite", "-q")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert exit_code == 1 and output.count("\n") == 1
    assert output.startswith("error: ") and "nothing was saved or replaced" in output
    assert [path.read_text() for path in existing_output.iterdir()] == ["earlier"] * 8


def test_analyze_keeps_results_of_concurrent_run(run, links_file, tmp_path, monkeypatch):
    analyze = pipeline.analyze

    def write_then_analyze(*arguments, **options):
        (tmp_path / "out").mkdir()
        (tmp_path / "out/hurst.csv").write_text("the other run's")
        return analyze(*arguments, **options)

    monkeypatch.setattr(pipeline, "analyze", write_then_analyze)
    exit_code, output = run("analyze", links_file, "-o", tmp_path / "out")
    assert exit_code == 1 and "written while this run worked" in output
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["the other run's"]


def test_analyze_counts_partial_dumps_only_with_keep_partial(run, usair, tmp_path):
    snapshots = list(usair[:40].snapshots())
    snapshots[20] = snapshots[20][::2]
    rows = [(step, *link) for step, links in enumerate(snapshots) for link in links]
    pd.DataFrame(rows, columns=["step", "from", "to"]).to_csv(tmp_path / "dip.csv", index=False)
    for options, points in [([], 39), (["--keep-partial", "--min-points", "paper"], 40)]:
        options.append("--no-steady")
        exit_code, output = run(
            "analyze", tmp_path / "dip.csv", "-o", tmp_path / str(points), *options
        )
        assert exit_code == 0 and output.count("look like partial dumps") == 1
        assert pd.read_csv(tmp_path / f"{points}/hurst.csv").n_points.max() == points


@pytest.mark.parametrize("min_points", ["29", "many", "-3"])
def test_analyze_rejects_invalid_min_points_before_writing(run, links_file, tmp_path, min_points):
    exit_code, output = run(
        "analyze", links_file, "-o", tmp_path / "out", "--min-points", min_points
    )
    assert exit_code == 2 and "integer of at least 30" in output
    assert not (tmp_path / "out").exists()


def test_analyze_overwrite_removes_stale_files(run, links_file, existing_output):
    assert run("analyze", links_file, "-o", existing_output, "--overwrite", "--no-steady")[0] == 0
    assert (
        not (existing_output / "steady.nc").exists()
        and not (existing_output / "movers.csv").exists()
    )
    assert [path.name for path in existing_output.iterdir() if path.read_bytes() == b"earlier"] == [
        "notes.txt"
    ]


def test_analyze_rejects_output_that_is_an_input(run, links_file):
    source = links_file.rename(links_file.with_name("changes.csv"))
    original_bytes = source.read_bytes()
    for output_options in (
        ["-o", source.parent],
        ["-o", source.parent / "out", "--export", source],
    ):
        exit_code, output = run("analyze", source, *output_options, "--overwrite")
        assert exit_code == 1 and "is an input" in output and source.read_bytes() == original_bytes


def test_analyze_passes_node_attributes_to_report_and_exports(run, links_file, tmp_path):
    (tmp_path / "people.csv").write_bytes("id;label;team\n1;Zoë;red\n2;Al;blue\n".encode("cp1252"))
    exports = ["--export", tmp_path / "tidy.csv", "--export", tmp_path / "film.gexf"]
    nodes = ["--nodes", tmp_path / "people.csv", "--encoding", "cp1252", "--colour", "team"]
    exit_code, output = run("analyze", links_file, "-o", tmp_path / "out", *nodes, *exports)
    assert exit_code == 0 and "The table of nodes has nothing on" in output
    assert '"groups":["blue","red","not given"]' in (tmp_path / "out/report.html").read_text(
        "utf-8"
    )
    tidy = pd.read_csv(tmp_path / "tidy.csv")
    assert set(tidy[tidy.label == "Zoë"].node) == {1} and tidy.theta_error.notna().all()
    assert 'label="Zoë"' in (tmp_path / "film.gexf").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--nodes", "missing.csv"], "missing.csv"),
        (["--colour", "team"], "no column 'team'"),
        (["--export", "tracks.xlsx"], ".csv or .gexf"),
        (["--export", "out/hurst.csv"], "one of the results"),
    ],
)
def test_analyze_rejects_invalid_options_before_tracking(
    run, links_file, monkeypatch, options, message
):
    monkeypatch.chdir(links_file.parent)
    monkeypatch.delattr(pipeline, "track")
    exit_code, output = run("analyze", links_file, "-o", "out", *options)
    assert exit_code == 1 and message in output


def test_analyze_does_not_import_matplotlib(links_file, tmp_path):
    script = "import atexit, sys; from hypertraj.cli import main; atexit.register(lambda: print(*sys.modules)); main()"
    command = [sys.executable, "-c", script, "analyze", links_file, "-o", tmp_path / "out", "-q"]
    imported_modules = set(subprocess.check_output(command, text=True).split())
    assert "xarray" in imported_modules and "matplotlib" not in imported_modules


def test_analyze_escapes_characters_that_cp1252_lacks(links_file, tmp_path):
    arguments = ["analyze", links_file, "-o", tmp_path / "κ", "--export", tmp_path / "tracks.csv"]
    completed = subprocess.run(
        [sys.executable, "-c", "from hypertraj.cli import main; main()", *arguments],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert completed.returncode == 0, completed.stderr
    assert f"The report is {tmp_path}{os.sep}\\u03ba" in completed.stdout
    assert (tmp_path / "tracks.csv").exists()


def test_analyze_writes_all_files_before_printing_findings(run, links_file, tmp_path, monkeypatch):
    def raise_os_error(*_, **__):
        raise OSError("stdout is closed")

    monkeypatch.setattr(typer, "echo", raise_os_error)
    with pytest.raises(OSError, match="stdout is closed"):
        run("analyze", links_file, "-o", tmp_path / "out", "--export", tmp_path / "tracks.csv")
    assert (tmp_path / "out/report.html").exists() and (tmp_path / "tracks.csv").exists()
