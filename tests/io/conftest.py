import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from hypertraj.io.formats.mercator import write_inf_coord


@pytest.fixture
def write_snapshots():
    def write_directory(directory, net, numbers, coordinates=False):
        directory.mkdir(parents=True, exist_ok=True)
        for number, graph in zip(numbers, net, strict=False):
            if coordinates:
                largest_component = graph.subgraph(max(nx.connected_components(graph), key=len))
                write_inf_coord(
                    directory / f"v6_{number}.inf_coord",
                    ht.embed(largest_component),
                    graph="g",
                    seed=0,
                )
            else:
                nx.write_edgelist(graph, directory / f"v6_{number}.txt", data=False)
        return directory

    return write_directory


@pytest.fixture
def get_link_sets():
    return lambda graphs: [set(map(frozenset, graph.edges)) for graph in graphs]


@pytest.fixture
def read_content(tmp_path):
    def write_and_read(content, name="links.csv", **options):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return ht.read_temporal(tmp_path / name, **options)

    return write_and_read


@pytest.fixture
def make_rows():
    """Return a function that builds a table of random links among 30 nodes at each time."""

    def make_frame(times, rows_per_time=30):
        rng = np.random.default_rng(0)
        source = rng.integers(30, size=len(times) * rows_per_time)
        target = (source + rng.integers(1, 30, len(source))) % 30
        return pd.DataFrame(
            {"time": pd.Index(times).repeat(rows_per_time), "source": source, "target": target}
        )

    return make_frame
