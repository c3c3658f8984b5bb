"""``export``: write tracks in the format given by the file extension."""

from os import PathLike
from pathlib import Path

import xarray as xr

from hypertraj._utils.files import stage_output_file, write_csv_blocks
from hypertraj.io.node_tables import NodeTable
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.trajectories.export.gexf import write_gexf
from hypertraj.trajectories.export.tables import get_node_attributes, iter_tidy_blocks
from hypertraj.trajectories.selection import ensure_time_node_dims, find_embedded_steps


def get_export_format(path: str | PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".gexf"):
        raise ValueError(f"path must end in .csv or .gexf, got {str(path)!r}")
    return suffix


def export(
    tracks: xr.Dataset,
    path: str | PathLike[str],
    net: TemporalNetwork | None = None,
    *,
    nodes: NodeTable | None = None,
    overwrite: bool = False,
) -> None:
    """Write tracks as tidy CSV, or as GEXF for Gephi, atomically.

    The CSV is the table of :func:`to_frame`, with the coordinates to six digits. In GEXF, nodes and
    links last for spells, and the coordinates are attributes that change with time. The format has
    one position per node, which is its mean on the disc; a single snapshot gives a static graph.

    Parameters
    ----------
    tracks : xarray.Dataset
        The result of :func:`smooth`, :func:`track` or :func:`load`, or a selection from it.
    path : str or path
        The file to write, ending in ``.csv`` or ``.gexf``.
    net : TemporalNetwork, optional
        The network, whose links and weights go into GEXF.
    nodes : DataFrame, Series or path, optional
        Attributes and labels of the nodes, as for :func:`explore`.
    overwrite : bool
        Replace that file if it exists.

    Raises
    ------
    FileExistsError
        If the file exists and ``overwrite`` is not set.

    Examples
    --------
    >>> net = ht.datasets.load("usair-2001")[:7]
    >>> tracks = ht.track(net)
    >>> ht.export(tracks, "week.csv")
    >>> ht.export(tracks, "week.gexf", net, nodes=ht.datasets.airports())
    """
    suffix = get_export_format(path)
    tracks = ensure_time_node_dims(tracks)
    find_embedded_steps(tracks)  # raises if no node has a position
    # Missing values turn integer columns into floats; restore their types.
    attributes = get_node_attributes(tracks, nodes).convert_dtypes()
    with stage_output_file(path, overwrite=overwrite) as file:
        if suffix == ".csv":
            write_csv_blocks(
                iter_tidy_blocks(tracks, attributes), file, ["time", "node", *attributes]
            )
        else:
            write_gexf(tracks, net, attributes, file)
