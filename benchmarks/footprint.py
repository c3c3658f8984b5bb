"""Peak memory of ``analyze`` and ``save``, with RLIMIT_DATA set to the documented memory bound.

Each case runs in a separate process. Linux only.
"""

import multiprocessing
import os
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from timing import print_table

# The coefficients of the memory bound that the manual states.
FIXED_BYTES = 1_000_000_000
BYTES_PER_POSITION = 36
BYTES_PER_STEADY_POSITION = 400
BYTES_PER_SPELL = 130
DISTINCT_SNAPSHOT_COUNT = 12


class MemoryCase(NamedTuple):
    snapshots: int
    nodes: int
    steady: bool


CASES = [MemoryCase(100, 100, True), MemoryCase(3000, 3000, False), MemoryCase(300, 1000, True)]


def build_network(case: MemoryCase):
    """Build the worst case for memory: all nodes always present, consecutive snapshots different.

    Without steady tracks only a few snapshots are distinct, which saves time but no memory.
    """
    import hypertraj as ht

    if case.steady:
        return ht.models.moving(0.3, case.nodes, case.snapshots, angle_step=0.02, temperature=0.5)
    distinct_snapshots = ht.models.rewired(
        "rhg", n=case.nodes, steps=DISTINCT_SNAPSHOT_COUNT, rng=0
    )
    order = (
        np.random.default_rng(0).integers(1, DISTINCT_SNAPSHOT_COUNT, case.snapshots).cumsum()
        % DISTINCT_SNAPSHOT_COUNT
    )
    return replace(distinct_snapshots[order], times=pd.RangeIndex(case.snapshots, name="time"))


def count_spells(case: MemoryCase) -> int:
    return int(build_network(case).summary()["new_links"].sum())


def measure_peak_bytes(case: MemoryCase, limit_bytes: int) -> int:
    resource.setrlimit(resource.RLIMIT_DATA, (limit_bytes, limit_bytes))
    import hypertraj as ht

    analysis = ht.analyze(
        build_network(case), steady=case.steady, jobs=1, cache=False, progress=False
    )
    if analysis.motion is None or analysis.sentences.omissions:
        raise MemoryError(
            f"the analysis omitted a part with limit_bytes={limit_bytes}:\n{analysis}"
        )
    with tempfile.TemporaryDirectory() as directory:
        analysis.save(directory)
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def run_in_subprocess(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    os.environ["MIMALLOC_ARENA_RESERVE"] = "32MiB"  # as the command does
    rows = []
    baseline_bytes = None
    for case in CASES:
        spell_count = run_in_subprocess(count_spells, case)
        bytes_per_position = BYTES_PER_STEADY_POSITION if case.steady else BYTES_PER_POSITION
        variable_bytes = (
            bytes_per_position * case.snapshots * case.nodes + BYTES_PER_SPELL * spell_count
        )
        peak_bytes = run_in_subprocess(measure_peak_bytes, case, FIXED_BYTES + variable_bytes)
        row = case._asdict() | {
            "spells": spell_count,
            "cap, MB": (FIXED_BYTES + variable_bytes) / 1e6,
            "peak, MB": peak_bytes / 1e6,
        }
        if baseline_bytes is None:
            baseline_bytes = peak_bytes
        else:  # FIXED_BYTES has headroom, which must not mask excess growth
            row["target"] = (baseline_bytes + variable_bytes) / 1e6
            row["met"] = peak_bytes <= baseline_bytes + variable_bytes
        rows.append(row)
    print_table("Peak memory of `analyze` and `save`, on one core", rows)


if __name__ == "__main__":
    main()
