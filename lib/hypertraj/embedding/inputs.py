"""Conversion of each supported graph input to an ``EdgeList`` of sorted names and index pairs."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np

from hypertraj.graphs import index_endpoints, list_link_endpoints
from hypertraj.io.edge_lists import EdgeList, apply_link_options, read_links
from hypertraj.io.formats.graph_files import list_graph_links
from hypertraj.io.options import TableOptions

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    import scipy.sparse

type GraphLike = (
    nx.Graph
    | pd.DataFrame
    | str
    | PathLike[str]
    | np.ndarray
    | Iterable[Sequence[Hashable]]
    | scipy.sparse.sparray
    | scipy.sparse.spmatrix
)


class GraphOptions(TypedDict, total=False):
    """How to read a file or a DataFrame of links."""

    columns: str | Sequence[str | int] | None
    separator: str | None
    encoding: str | None
    weight: str | int | None
    min_weight: float | None
    sheet: str | int | None
    project: Literal["source", "target"] | None


# Look in sys.modules to avoid slow imports: no instance can exist unless its library is loaded.
def _is_dataframe(graph: object) -> bool:
    return "pandas" in sys.modules and isinstance(graph, sys.modules["pandas"].DataFrame)


def _is_sparse_matrix(graph: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(graph)


def _make_unweighted_edge_list(names: np.ndarray, links: np.ndarray) -> EdgeList:
    return EdgeList(names, links, np.broadcast_to(1.0, len(links)))


def _convert_sparse_matrix(matrix: Any, project: str | None) -> EdgeList:
    if matrix.ndim != 2 or (project is None and matrix.shape[0] != matrix.shape[1]):
        raise ValueError(
            f"an adjacency matrix must be square, got shape {matrix.shape}; for two-mode data pass "
            "project='source' (rows) or 'target'"
        )
    return _make_unweighted_edge_list(
        np.arange(max(matrix.shape)), np.column_stack(matrix.nonzero())
    )


def _convert_graph(graph: Any, project: str | None) -> EdgeList:
    if project is None:
        endpoints = list_link_endpoints(graph)
    else:
        endpoints = [name for link in list_graph_links(graph, project) for name in link[:2]]
    return _make_unweighted_edge_list(*index_endpoints(endpoints, extra_names=graph))


def _convert_integer_pairs(pairs: np.ndarray) -> EdgeList:
    if pairs.size and pairs.min() >= 0 and pairs.max() < pairs.size:
        # Dense non-negative identifiers can be counted instead of sorted, which is the main cost on
        # a large graph.
        is_used = np.bincount(pairs.ravel().astype(np.intp, copy=False)) > 0
        node_index = is_used.cumsum(dtype=np.int32) - 1
        return _make_unweighted_edge_list(
            np.flatnonzero(is_used).astype(pairs.dtype), node_index.take(pairs)
        )
    names, indices = np.unique(pairs.ravel(), return_inverse=True)
    return _make_unweighted_edge_list(names, indices.reshape(-1, 2))


def _convert_name_pairs(graph: Any) -> EdgeList:
    is_array = hasattr(graph, "shape") or not isinstance(graph, Iterable)
    pairs = np.asarray(graph) if is_array else np.array(list(graph), dtype=object)
    if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2):
        raise ValueError(
            "expected a networkx graph, a DataFrame, a path, a scipy sparse matrix or an array of "
            f"shape (links, 2), got {type(graph).__name__} of shape {pairs.shape}; leave out "
            "weights, and wrap a dense adjacency matrix in scipy.sparse.csr_array"
        )
    if pairs.dtype.kind in "iu":
        return _convert_integer_pairs(pairs)
    return _make_unweighted_edge_list(*index_endpoints(pairs.ravel().tolist()))


def to_edge_list(graph: Any, options: GraphOptions) -> EdgeList:
    """Return sorted names, and links as indices into them. Direction and duplicates are preserved."""
    if unknown_options := set(options) - set(GraphOptions.__annotations__):
        valid_options = ", ".join(GraphOptions.__annotations__)
        raise TypeError(
            f"unknown option {min(unknown_options)!r}; the valid reading options are {valid_options}"
        )
    table_options = TableOptions(**options)
    if isinstance(graph, str | PathLike) or _is_dataframe(graph):
        return read_links(graph, table_options)
    project = table_options.project
    for name, value in options.items():
        if value is not None and not (project and name in ("project", "min_weight")):
            raise ValueError(f"{name} applies only to a file or a DataFrame")
    if hasattr(graph, "adjacency"):
        edge_list = _convert_graph(graph, project)
    elif _is_sparse_matrix(graph):
        edge_list = _convert_sparse_matrix(graph, project)
    else:
        edge_list = _convert_name_pairs(graph)
    return apply_link_options(edge_list, table_options)
