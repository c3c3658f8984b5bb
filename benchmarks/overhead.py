"""Overhead of `hypertraj analyze` beyond computation: start-up, input, the report and output files."""

import subprocess
import tempfile

import hypertraj as ht
from timing import CLI_PATH, compile_bytecode, measure_min_time, print_table

NETWORK = "usair-2001"


def run_analyze_command(*options: str) -> None:
    with tempfile.TemporaryDirectory() as output_directory:
        arguments = ["analyze", NETWORK, "-o", output_directory, "--no-cache", "--quiet", *options]
        subprocess.run([CLI_PATH, *arguments], check=True)


def measure_overhead(net: ht.TemporalNetwork, steady: bool) -> dict[str, object]:
    options = [] if steady else ["--no-steady"]
    ht.analyze(net, steady=steady, cache=False, progress=False)  # loads or compiles the kernels
    compute_seconds = measure_min_time(
        lambda: ht.analyze(net, steady=steady, cache=False, progress=False), 3, 15
    )
    total_seconds = measure_min_time(lambda: run_analyze_command(*options), 3, 20)
    return {
        "command": f"`{' '.join(['analyze', NETWORK, *options])}`",
        "whole": total_seconds,
        "computing": compute_seconds,
        "the rest": total_seconds - compute_seconds,
    }


def main() -> None:
    compile_bytecode()
    net = ht.datasets.load(NETWORK)
    print_table(
        "The command, in seconds", [measure_overhead(net, steady) for steady in (True, False)]
    )


if __name__ == "__main__":
    main()
