"""The built wheel: its contents, and its types as a user's type checker sees them."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A comment names the one error that a type checker must find on its line.
PROGRAM = """
from typing import assert_type

import xarray as xr

import hypertraj as ht

net = ht.datasets.load("usair-2001")
assert_type(net, ht.TemporalNetwork)
tr = ht.track(net, seed=1)
assert_type(tr, xr.Dataset)
assert_type(ht.analyze(net), ht.Analysis)
ht.plot.path(tr["r"], color="red")

ht.trak(1)  # attr-defined
ht.series.unwarp(tr["theta"])  # attr-defined
ht.track(net, sead=1)  # call-arg
ht.plot.path(tr["r"], colr="red")  # call-arg
ht.datasets.load("usair-2001", evry="1W")  # call-arg
ht.track("calls.csv")  # arg-type
ht.models.moving(0.3, n="many")  # arg-type
ht.controls.shuffled(net)  # arg-type
"""


def test_wheel_contains_stubs_data_and_templates(wheel):
    sources = [path for path in (ROOT / "lib" / "hypertraj").rglob("*") if path.is_file()]
    expected = {
        path.relative_to(ROOT / "lib").as_posix()
        for path in sources
        if "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        actual = {name for name in archive.namelist() if name.startswith("hypertraj/")}
    assert {"hypertraj/py.typed", "hypertraj/__init__.pyi"} <= expected
    assert actual == expected


def test_type_checker_reports_exactly_the_marked_errors(wheel_environment, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    python = wheel_environment.find_executable("python")
    command = [sys.executable, "-m", "mypy", "--python-executable", python, "program.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    actual = re.findall(r"^program.py:(\d+): error: .*\[([a-z-]+)\]$", report, re.MULTILINE)
    expected = [
        (str(number), line.partition("  # ")[2])
        for number, line in enumerate(PROGRAM.splitlines(), start=1)
        if "  # " in line
    ]
    assert actual == expected, report
