"""Complete runs and single features, timed as a function, a command and a notebook, with no cache."""

import argparse
import os
import subprocess
import tempfile
import warnings
from pathlib import Path

import nbformat
import numpy as np

import hypertraj as ht
from timing import CLI_PATH, compile_bytecode, measure_min_time, print_table, report_target

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "own-network.ipynb"
BUNDLED_NETWORKS = ("usair-2001", "pgp-debian")
GRAPH_SIZES = (300, 30_000)
# Notebook cells in execution order: later cells use the variables of earlier ones.
NETWORK_CELLS = {
    "measure_motion": "motion = ht.measure_motion(net)",
    "smooth": "steady = ht.smooth(net, progress=False)",
    "change_points": "changes = ht.change_points(net)",
    "explore": "ht.explore(steady, net, changes=changes)._repr_html_()",
}
GRAPH_CELLS = {
    "embed": "embedding = ht.embed(graph)",
    "validate": "ht.validate(graph, embedding)",
}


def time_command(*command: object) -> float:
    with tempfile.TemporaryDirectory() as directory:
        search_path = f"{CLI_PATH.parent}{os.pathsep}{os.environ['PATH']}"
        options = {
            "cwd": directory,
            "env": os.environ | {"HYPERTRAJ_CACHE": directory, "PATH": search_path},
        }
        return measure_min_time(
            lambda: subprocess.run(command, check=True, capture_output=True, **options), 1
        )


def estimate_mercator_seconds(net: ht.TemporalNetwork, mercator: Path) -> float:
    """Time the middle snapshot, and extrapolate to all changed snapshots on two cores, as O(n²)."""
    sizes = net.summary()
    with tempfile.NamedTemporaryFile(suffix=".edge") as file:
        np.savetxt(file.name, net.links(len(net) // 2), fmt="%d")
        seconds = time_command(mercator, "-q", "-s", "1", "-o", "out", file.name)
    changed_node_counts = sizes.nodes[sizes.new_links + sizes.gone_links > 0]
    return seconds * ((changed_node_counts / sizes.nodes.iloc[len(net) // 2]) ** 2).sum() / 2


def time_in_process(setup: str, cells: dict[str, str]) -> dict[str, float]:
    """Time each cell in this process, as the minimum of two runs."""
    namespace = {"ht": ht}
    exec(setup, namespace)
    return {
        feature: measure_min_time(lambda source=source: exec(source, namespace), 2, 3)
        for feature, source in cells.items()
    }


def time_in_notebook(setup: str, cells: dict[str, str]) -> dict[str, float]:
    """Time each cell's first run in a new kernel, as papermill records it."""
    sources = [f"import hypertraj as ht\n{setup}", *cells.values()]
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source) for source in sources]
    )
    notebook.metadata = nbformat.read(NOTEBOOK, 4).metadata
    with tempfile.NamedTemporaryFile(suffix=".ipynb") as file:
        nbformat.write(notebook, file.name)
        time_command("papermill", file.name, file.name)
        _, *executed = nbformat.read(file.name, 4).cells
    seconds = [cell.metadata.papermill.duration for cell in executed]
    return dict(zip(cells, seconds, strict=True))


def benchmark_features(
    case: str, setup: str, cells: dict[str, str]
) -> dict[str, dict[str, object]]:
    function_seconds, notebook_seconds = (
        time_in_process(setup, cells),
        time_in_notebook(setup, cells),
    )
    return {
        name: {
            "feature": name,
            "on": case,
            "function": function_seconds[name],
            "notebook": notebook_seconds[name],
        }
        for name in cells
    }


def benchmark_graph_features(node_count: int) -> list[dict[str, object]]:
    with tempfile.NamedTemporaryFile(suffix=".edge") as file:
        np.savetxt(file.name, ht.models.s1_graph(node_count, rng=0).links, fmt="%d")
        rows = benchmark_features(f"{node_count:,} nodes", f"graph = {file.name!r}", GRAPH_CELLS)
        rows["embed"]["command"] = time_command(CLI_PATH, "embed", file.name, "-o", "out")
        rows["validate"]["command"] = time_command(CLI_PATH, "embed", file.name, "-o", "out", "-v")
    return list(rows.values())


def benchmark_network_features(name: str) -> list[dict[str, object]]:
    return list(
        benchmark_features(name, f"net = ht.datasets.load({name!r})", NETWORK_CELLS).values()
    )


def benchmark_p1_steps(name: str, mercator: Path | None) -> dict[str, object]:
    steps = {
        "track": f"tracks = ht.track(ht.datasets.load({name!r}), cache=False, progress=False)",
        "exponents": "ht.exponents(tracks)",
        "diagnose": "ht.diagnose(net, tracks, cache=False)",
    }
    net = ht.datasets.load(name)
    row: dict[str, object] = {"network": name, "snapshots": len(net)}
    row |= time_in_process(f"net = ht.datasets.load({name!r})", steps)
    if mercator and name in BUNDLED_NETWORKS:
        row["Mercator, estimated"] = estimate_mercator_seconds(net, mercator)
    return row


def benchmark_complete_runs(name: str) -> list[dict[str, object]]:
    load_source = f"ht.datasets.load({name!r})"
    track_source = "ht.track(net, cache=False, progress=False)"
    calls = {
        "analyze": f"ht.analyze({load_source}, cache=False, progress=False)"
        ".save(output_directory, overwrite=True)",
        "forecast": f"net = {load_source}; ht.forecast_links(net, 14, {track_source}).appearing()",
    }
    with tempfile.TemporaryDirectory() as directory:
        function_seconds = time_in_process(f"output_directory = {directory!r}", calls)
    analyze_seconds: dict[str, object] = {
        "function": function_seconds["analyze"],
        "command": time_command(CLI_PATH, "analyze", name, "-o", "out"),
        "notebook": time_command("papermill", NOTEBOOK, "out.ipynb", "-p", "source", name),
    }
    forecast_seconds: dict[str, object] = {
        "function": function_seconds["forecast"],
        "command": time_command(CLI_PATH, "forecast", name, "--horizon", "14"),
    }
    return [
        {"run": "analyze", "on": name} | analyze_seconds,
        {"run": "forecast", "on": name} | forecast_seconds,
    ]


def compile_kernels() -> None:
    net = ht.datasets.load("usair-2001")
    ht.forecast_links(net, 14, ht.analyze(net, cache=False, progress=False).trajectories)
    ht.validate(net[0], ht.embed(net[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--mercator", type=lambda text: Path(text).resolve(), help="a Mercator binary"
    )
    mercator = parser.parse_args().mercator
    warnings.simplefilter("ignore", ht.EmbeddingWarning)  # random graphs are disconnected
    compile_bytecode()
    compile_kernels()
    rows = [row for node_count in GRAPH_SIZES for row in benchmark_graph_features(node_count)]
    rows += [row for name in BUNDLED_NETWORKS for row in benchmark_network_features(name)]
    print_table("Single features, in seconds", rows)
    print_table(
        "Whole runs, in seconds",
        [row for name in BUNDLED_NETWORKS for row in benchmark_complete_runs(name)],
    )
    networks = ht.datasets.available()
    print_table(
        "The first paper's steps, in seconds",
        [benchmark_p1_steps(name, mercator) for name in networks],
    )
    seconds = min(time_command(CLI_PATH, "--help") for _ in range(5))
    print_table("Starting", [{"command": "`hypertraj --help`", "seconds": seconds}])
    report_target("`hypertraj --help` in under 0.5 s", seconds, seconds < 0.5)


if __name__ == "__main__":
    main()
