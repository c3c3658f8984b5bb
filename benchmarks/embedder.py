"""The embedder against Mercator: run time of the function and the command, and goodness of fit.

Without a Mercator binary only hypertraj's columns are filled in.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import networkx as nx
import numpy as np
import pandas as pd

import hypertraj as ht
from hypertraj.graphs import largest_component
from hypertraj.io.formats.mercator import read_inf_coord
from hypertraj.io.names import NameRegistry
from hypertraj.io.storage import File
from scoring import compute_angular_error, compute_fit_scores
from timing import (
    AVX2_ENVIRONMENT,
    CLI_PATH,
    IS_X86,
    compile_bytecode,
    measure_min_time,
    print_table,
    report_target,
)


def write_graphs(
    output_directory: Path, input_directory: Path | None, replicate_count: int
) -> list[Path]:
    """Write the edge lists of ``input_directory``, or two bundled ones, and new synthetic graphs."""
    for path in (
        [*input_directory.glob("*.edge"), *input_directory.glob("*.truth.csv")]
        if input_directory
        else []
    ):
        shutil.copyfile(path, output_directory / path.name)
    for name in [] if input_directory else ["usair-2001", "pgp-debian"]:
        graph = nx.convert_node_labels_to_integers(ht.datasets.load(name)[-1])
        nx.write_edgelist(graph, output_directory / f"{name}.edge", data=False)
    for replicate in range(replicate_count):
        for temperature in (0.25, 0.4, 0.55, 0.7):
            n = 1000 if replicate % 5 == 4 else 300
            truth = ht.models.s1_graph(
                n, temperature=temperature, rng=[9000 + replicate, int(temperature * 100)]
            )
            stem = output_directory / f"fresh-{n}-{replicate}-T{temperature}"
            np.savetxt(f"{stem}.edge", largest_component(truth.links), fmt="%d")
            pd.Series(truth.theta, name="theta").rename_axis("node").to_csv(f"{stem}.truth.csv")
    return sorted(output_directory.glob("*.edge"), key=lambda path: path.stat().st_size)


def evaluate_embedding(
    path: Path, links: np.ndarray, nodes: np.ndarray, embedding: object
) -> dict[str, float]:
    link_indices = pd.Index(nodes).get_indexer(links.ravel()).reshape(-1, 2)
    log_likelihood, degree_residual = compute_fit_scores(
        link_indices, embedding.kappa, embedding.theta, embedding.beta, embedding.mu
    )
    truth_path, error = path.with_suffix(".truth.csv"), np.nan
    if truth_path.exists():
        error = compute_angular_error(
            embedding.theta, pd.read_csv(truth_path, index_col="node").theta[nodes].values
        )
    return {"ln L": log_likelihood, "gap": degree_residual, "β": embedding.beta, "error": error}


def time_embed_ms(paths: list[Path]) -> list[float]:
    """Return the minimum CPU time of ``ht.embed`` on each edge list, in milliseconds."""
    graphs = [np.loadtxt(path, dtype=int) for path in paths]
    return [
        1e3
        * min(timeit.repeat(partial(ht.embed, links), timer=time.process_time, number=1, repeat=9))
        for links in graphs
    ]


def time_embed_ms_with_avx2(paths: list[Path]) -> list[float]:
    """Time in a process whose numba may use AVX2, as on Binder and most laptops, but no AVX-512."""
    if not IS_X86:
        return [np.nan] * len(paths)
    environment = AVX2_ENVIRONMENT | {"PYTHONWARNINGS": "ignore"}
    with patch.dict(os.environ, environment), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(time_embed_ms, paths).result()


def benchmark_first_run(path: Path) -> None:
    """Time the command with a cold cache of compiled kernels, and then with a warm one."""
    with tempfile.TemporaryDirectory() as cache_directory:
        run_command = partial(
            subprocess.run,
            [CLI_PATH, "embed", "-q", path],
            check=True,
            env=os.environ | {"NUMBA_CACHE_DIR": cache_directory},
        )
        row = {
            "first, s": measure_min_time(run_command, 1),
            "later, s": measure_min_time(run_command, 3),
        }
    print_table(
        "The first run of `hypertraj embed`, which compiles",
        [row | {"met": row["first, s"] < 12.5}],
    )


def benchmark_graph(path: Path, mercator: Path | None) -> dict[str, object]:
    links = np.loadtxt(path, dtype=int)
    embedding = ht.embed(links)
    row = {"graph": path.stem, "nodes": len(embedding.nodes), "ms": time_embed_ms([path])[0]}
    row |= evaluate_embedding(path, links, embedding.nodes, embedding)
    if not path.stem.startswith("fresh"):
        row["command, s"] = measure_min_time(
            lambda: subprocess.run([CLI_PATH, "embed", "-q", path], check=True), 3
        )
    if mercator:
        started = os.times().children_user
        subprocess.run([mercator, "-q", "-s", "1", path.name], cwd=path.parent, check=True)
        row["Mercator s"] = os.times().children_user - started
        name_registry = NameRegistry()
        mercator_embedding = read_inf_coord(
            File.from_path(path.with_suffix(".inf_coord")), name_registry
        )
        nodes = np.array(name_registry.names, int)[mercator_embedding.nodes]
        row |= {
            f"Mercator {name}": value
            for name, value in evaluate_embedding(path, links, nodes, mercator_embedding).items()
        }
    print(".", end="", file=sys.stderr, flush=True)
    return row


def check_targets(rows: pd.DataFrame) -> None:
    report_target("degree gap at most 0.1", rows["gap"].max(), rows["gap"].max() <= 0.1)
    if "times faster" in rows:
        min_speedup = rows[["times faster", "with AVX2"]].min(axis=None)
        report_target("400 times Mercator on every graph", min_speedup, min_speedup >= 400)
        is_no_worse = rows["ln L"] >= rows["Mercator ln L"]
        report_target("likelihood no lower than Mercator's", is_no_worse.mean(), is_no_worse.all())


def compare_with_mercator(synthetic_rows: pd.DataFrame) -> dict[str, object]:
    error_ratios = synthetic_rows["error"] / synthetic_rows["Mercator error"]
    return {
        "graphs": len(synthetic_rows),
        "times faster, least": synthetic_rows["times faster"].min(),
        "with AVX2, least": synthetic_rows["with AVX2"].min(),
        "with a higher ln L": int((synthetic_rows["ln L"] > synthetic_rows["Mercator ln L"]).sum()),
        "error over Mercator's, geometric mean": np.exp(np.log(error_ratios).mean()),
        "error over Mercator's, most": error_ratios.max(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--mercator", type=lambda text: Path(text).resolve(), help="a Mercator binary"
    )
    parser.add_argument(
        "--graphs", type=Path, help="a directory of NAME.edge, with NAME.truth.csv if known"
    )
    parser.add_argument(
        "--copies", type=int, default=5, help="synthetic graphs at each of four temperatures"
    )
    options = parser.parse_args()
    compile_bytecode()
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as directory:
        paths = write_graphs(Path(directory), options.graphs, options.copies)
        rows = pd.DataFrame([benchmark_graph(path, options.mercator) for path in paths])
        rows["AVX2 ms"] = time_embed_ms_with_avx2(paths)
        benchmark_first_run(paths[0])
    if options.mercator:
        rows["times faster"] = 1e3 * rows["Mercator s"] / rows["ms"]
        rows["with AVX2"] = 1e3 * rows["Mercator s"] / rows["AVX2 ms"]
    is_synthetic = rows.graph.str.startswith("fresh")
    named_rows = rows[~is_synthetic]
    speed_columns = [
        "graph",
        "nodes",
        "times faster",
        "ms",
        "Mercator s",
        "with AVX2",
        "AVX2 ms",
        "command, s",
    ]
    fit_columns = [
        f"{prefix}{name}" for name in ("ln L", "error", "β") for prefix in ("", "Mercator ")
    ]
    print_table("Embedding one graph", named_rows.filter(speed_columns).to_dict("records"))
    print_table("Fit", named_rows.filter(["graph", *fit_columns, "gap"]).to_dict("records"))
    if options.mercator and is_synthetic.any():
        print_table("Fresh graphs", [compare_with_mercator(rows[is_synthetic])])
    check_targets(rows)

    tracks = ht.track(ht.datasets.load("usair-2001"), cache=False, progress=False)
    mean_step = abs(ht.series.velocity(tracks.theta)).mean().item()
    row = {"network": "usair-2001", "mean daily move (rad)": mean_step, "met": mean_step <= 0.263}
    print_table("Steadiness", [row])


if __name__ == "__main__":
    main()
