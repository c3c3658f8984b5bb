"""The README's examples and every command, on an installation without constraints or extras."""

import re
import shlex
from pathlib import Path

import networkx as nx
import pandas as pd

import hypertraj as ht
from hypertraj.compiled import COMPILATION_NOTICE

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
README_COMMANDS = [
    shlex.split(line, comments=True) for line in re.findall(r"^hypertraj .*", README, re.MULTILINE)
]


def write_readme_inputs(directory):
    network = ht.datasets.load("usair-2001")[:70]
    rows = [
        (time, *link) for index, time in enumerate(network.times) for link in network.links(index)
    ]
    pd.DataFrame(rows, columns=["time", "from", "to"]).to_csv(directory / "calls.csv", index=False)
    nx.write_edgelist(nx.karate_club_graph(), directory / "graph.edge", data=False)


def test_readme_commands_write_their_results(wheel_environment, tmp_path):
    write_readme_inputs(tmp_path)
    for command in README_COMMANDS:
        wheel_environment.run_command(*command, cwd=tmp_path)
    for name in ("out/report.html", "out/steady.nc", "mine/report.html", "graph.inf_coord"):
        assert (tmp_path / name).stat().st_size > 0
    assert ht.load(tmp_path / "out/trajectories.nc").sizes["time"] == 181


def test_second_run_loads_compiled_kernels_from_the_cache(wheel_environment, tmp_path):
    write_readme_inputs(tmp_path)
    wheel_environment.run_command("hypertraj", "embed", "graph.edge", cwd=tmp_path)
    second_run = wheel_environment.run_command("hypertraj", "embed", "graph.edge", cwd=tmp_path)
    assert COMPILATION_NOTICE not in second_run.stderr
    assert list(wheel_environment.directory.glob("**/hypertraj/embedding/**/*.nbc"))


def test_forecast_and_cache_commands_run(wheel_environment, tmp_path):
    arguments = ["forecast", "usair-2001", "--horizon", "7"]
    forecast = wheel_environment.run_command("hypertraj", *arguments, cwd=tmp_path)
    assert "Likeliest to appear" in forecast.stdout
    cache = wheel_environment.run_command("hypertraj", "cache", cwd=tmp_path)
    assert re.search(r": [1-9]\d* embeddings", cache.stdout)


def test_readme_python_block_runs_without_deprecation_warnings(wheel_environment, tmp_path):
    (program,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    prelude = (
        "import warnings\n"
        "warnings.filterwarnings('error', category=DeprecationWarning, module='hypertraj')\n"
    )
    wheel_environment.run_command("python", "-c", prelude + program, cwd=tmp_path)
    assert (tmp_path / "disc.html").stat().st_size > 0


def test_installation_from_a_git_url_contains_the_data(git_environment, tmp_path):
    program = "import hypertraj as ht; print(ht.__file__, len(ht.datasets.load('usair-2001')))"
    stdout = git_environment.run_command("python", "-c", program, cwd=tmp_path).stdout
    location, snapshot_count = stdout.rsplit(maxsplit=1)
    assert Path(location).is_relative_to(git_environment.directory)
    assert snapshot_count == "181"
    version = git_environment.run_command("hypertraj", "--version", cwd=tmp_path).stdout
    assert version.startswith("hypertraj ")
