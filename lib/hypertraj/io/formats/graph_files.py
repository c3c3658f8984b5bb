"""Pajek, GML, GraphML and GEXF files, which networkx parses."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from hypertraj.io.names import get_name_error, normalize_name
from hypertraj.io.storage import File
from hypertraj.io.tables.headings import check_one_mode

if TYPE_CHECKING:
    import networkx as nx

_FORMAT_BY_EXTENSION = {".gml": "GML", ".graphml": "GraphML", ".gexf": "GEXF"}
# Pajek is recognized by its content, since edge lists are named .net too.
_PAJEK_START = re.compile(
    rb"(\xef\xbb\xbf)?(\s|%[^\n]*\n)*\*(vertices\s+\d|network\b)", re.IGNORECASE
)
_PAJEK_PREFIX_BYTES = 1 << 12
_PAJEK_VERTEX = re.compile(r'(\d+)\s+(?:"([^"]*)"|(\S+))')


def detect_graph_format(file: File) -> str | None:
    if file.extension in _FORMAT_BY_EXTENSION:
        return _FORMAT_BY_EXTENSION[file.extension]
    with file.open() as stream:
        return "Pajek" if _PAJEK_START.match(stream.read(_PAJEK_PREFIX_BYTES)) else None


def _iter_pajek_sections(text: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield the keyword, arguments and lines of each section, without any partitions and vectors."""
    is_network = True
    for section in re.split(r"(?m)^[ \t]*\*", text)[1:]:
        heading, *lines = map(str.strip, section.splitlines())
        keyword, *arguments = heading.lower().split()
        if keyword in ("network", "partition", "vector", "permutation", "cluster", "hierarchy"):
            is_network = keyword == "network"
        elif is_network:
            yield keyword, arguments, [line for line in lines if line and line[0] != "%"]


def _parse_pajek(text: str) -> nx.Graph:
    """Parse each section separately.

    On a whole file, networkx reads a second section's heading and any comments as links, merges
    vertices with equal labels, and supports neither adjacency lists nor two-mode networks.
    """
    import networkx as nx

    (keyword, counts, vertex_lines), *sections = _iter_pajek_sections(text)
    if keyword != "vertices":
        raise ValueError(f"expected *Vertices, got *{keyword}")
    source_count = int(counts[1]) if counts[1:] and counts[1].isdecimal() else 0
    is_directed = any(lines and not keyword.startswith("edges") for keyword, _, lines in sections)
    graph = nx.MultiDiGraph() if is_directed else nx.MultiGraph()
    for keyword, _, lines in sections:
        if any(re.search(r"\[[\d*,-]+\]", line) for line in lines):
            raise ValueError("time intervals are not supported; save one file per snapshot")
        if keyword in ("edges", "arcs"):
            if short_lines := [line for line in lines if len(line.split()) < 2]:
                raise ValueError(f"expected two vertices, got {short_lines[0]!r}")
            links = list(
                nx.parse_pajek(["*vertices 0", "*arcs", *lines]).edges(data="weight", default=1)
            )
        elif keyword in ("edgeslist", "arcslist"):
            links = list(
                nx.parse_adjlist(lines, create_using=nx.MultiDiGraph).edges(
                    data="weight", default=1
                )
            )
        elif keyword == "matrix":
            matrix = np.loadtxt(lines, ndmin=2)
            links = [(i + 1, j + 1 + source_count, matrix[i, j]) for i, j in np.argwhere(matrix)]
        else:
            raise ValueError(f"expected one network's edges, arcs or matrix, got *{keyword}")
        if is_directed and keyword.startswith("edges"):  # two arcs, whose weights add up
            links = [(*pair, weight / 2) for u, v, weight in links for pair in ((u, v), (v, u))]
        graph.add_weighted_edges_from((int(u), int(v), weight) for u, v, weight in links)
    labels = {
        int(match[1]): match[2] or match[3]
        for match in map(_PAJEK_VERTEX.match, vertex_lines)
        if match
    }
    graph.add_nodes_from((number, {"label": label}) for number, label in labels.items())
    if source_count:
        graph.add_nodes_from(
            [(number, {"bipartite": int(number > source_count)}) for number in graph]
        )
    return graph


def _parse_graph(file: File, graph_format: str, encoding: str | None) -> nx.Graph:
    import networkx as nx

    if graph_format == "Pajek":
        return _parse_pajek(file.read_text(encoding))
    if graph_format == "GML":  # many files repeat a link without declaring a multigraph
        text = re.sub(
            r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", file.read_text(encoding), count=1
        )
        return nx.parse_gml(text, label=None)
    with file.open() as stream:
        return nx.read_graphml(stream) if graph_format == "GraphML" else nx.read_gexf(stream)


def read_graph_file(file: File, encoding: str | None, project: str | None) -> nx.Graph:
    """Read a graph with text names. In Pajek and GML these are the labels, if those are distinct."""
    import networkx as nx

    graph_format = detect_graph_format(file)
    assert graph_format is not None
    try:
        graph = _parse_graph(file, graph_format, encoding)
    except (
        nx.NetworkXError,
        SyntaxError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise ValueError(f"{file.name} cannot be read as {graph_format}: {error}") from None
    if has_node_sides(graph):
        check_one_mode(project, file.name, "it declares two kinds of node")
    names: dict[Any, Any] = {node: normalize_name(str(node)) for node in graph}
    labels = {node: normalize_name(str(label or node)) for node, label in graph.nodes(data="label")}
    if graph_format in ("Pajek", "GML") and len(set(labels.values())) == len(graph):
        names = labels
    for name in filter(get_name_error, names.values()):
        raise ValueError(f"{file.name}: {get_name_error(name)}")
    return nx.relabel_nodes(graph, names)


def has_node_sides(graph: Any) -> bool:
    """Return whether each node has networkx's ``bipartite`` attribute, and both values occur."""
    return {side for _, side in graph.nodes(data="bipartite")} == {0, 1}


def list_graph_links(graph: Any, project: str | None) -> list[tuple[Any, Any, dict[str, Any]]]:
    """Return the links with their attributes. For ``project``, each starts on the source side."""
    links = list(graph.edges(data=True))
    if project is None or not links or (graph.is_directed() and not has_node_sides(graph)):
        return links
    sides = graph.nodes(data="bipartite")
    if not has_node_sides(graph) or any(sides[u] == sides[v] for u, v, _ in links):
        raise ValueError(
            f"project={project!r} requires a directed graph, or one whose links all join a node with "
            "the attribute bipartite=0 (the source side) to one with bipartite=1"
        )
    return [(v, u, attributes) if sides[u] else (u, v, attributes) for u, v, attributes in links]
