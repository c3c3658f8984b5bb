"""Run the benchmarks, or those named, and write their tables into book/measured/.

Peers and data that are not part of the project are named by environment variables, which
book/benchmarks.md lists. Without one, its columns stay empty. The run fails at its end if a
target was missed.
"""

import os
import subprocess
import sys
from pathlib import Path

from timing import MET_PREFIX, MISSED_PREFIX

BENCHMARK_DIRECTORY = Path(__file__).parent
OUTPUT_DIRECTORY = BENCHMARK_DIRECTORY.parent / "book" / "measured"


def get_env_arguments(variable: str, *flag: str) -> list[str]:
    """Return ``flag`` and the value of the environment variable, or [] if it is unset or empty."""
    return [*flag, os.environ[variable]] if os.environ.get(variable) else []


BENCHMARKS = {
    "embedder": [
        "embedder.py",
        *get_env_arguments("MERCATOR", "--mercator"),
        *get_env_arguments("GRAPHS", "--graphs"),
    ],
    "hard-graphs": ["hard_graphs.py"],
    "large-graphs": ["large_graphs.py"],
    "density": ["density.py"],
    "scaling": ["scaling.py"],
    "interfaces": ["interfaces.py", *get_env_arguments("MERCATOR", "--mercator")],
    "analyze": ["analyze.py"],
    "hurst": ["hurst.py", *get_env_arguments("HURST_PEERS")],
    "forecasts": ["forecasts.py"],
    "synthetic": ["synthetic.py"],
    "controls": ["controls.py"],
    "motion": ["motion.py"],
    "steady": ["steady.py"],
    "steady-peers": ["steady_peers.py", *get_env_arguments("DYNETLSM")],
    "steady-speed": ["steady_speed.py"],
    "steady-links": ["steady_links.py"],
    "changes": ["changes.py"],
    "caputo": ["caputo.py", *get_env_arguments("FDEINT")],
    "memory": ["memory.py"],
    "build": ["build.py"],
    "binder": ["binder.py"],
}
if get_env_arguments("HYPERTRAJ_DATA"):
    BENCHMARKS["forecasts-other"] = ["forecasts.py", *get_env_arguments("HYPERTRAJ_DATA")]


def run_benchmark(name: str) -> list[str]:
    """Write a benchmark's tables, and return the targets that it missed."""
    script, *arguments = BENCHMARKS[name]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, BENCHMARK_DIRECTORY / script, *arguments]
    stdout = subprocess.check_output(command, env=environment, encoding="utf-8")
    print(stdout, flush=True)
    lines = stdout.strip().splitlines()
    table_lines = [line for line in lines if not line.startswith((MET_PREFIX, MISSED_PREFIX))]
    (OUTPUT_DIRECTORY / f"{name}.md").write_text(
        "\n".join(table_lines).strip() + "\n", encoding="utf-8"
    )
    return [line for line in lines if line.startswith(MISSED_PREFIX)]


if __name__ == "__main__":
    missed_targets = [line for name in sys.argv[1:] or BENCHMARKS for line in run_benchmark(name)]
    if missed_targets:
        sys.exit("\n".join(missed_targets))
