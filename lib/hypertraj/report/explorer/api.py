"""``explore``: an animation of the disc, in a notebook or as a standalone page."""

import html
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import pandas as pd
import xarray as xr

from hypertraj._utils.errors import InsufficientDataError, SizeLimitError
from hypertraj._utils.files import stage_output_file
from hypertraj.io.node_tables import NodeTable, load_node_attributes
from hypertraj.motion.changes import change_points
from hypertraj.plot.colouring import check_column
from hypertraj.report.explorer.packing import build_explorer_data
from hypertraj.report.templates import EXPLORER_ASSETS, render_page
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.trajectories.selection import (
    ensure_time_node_dims,
    find_node_indices,
    find_time_index,
)


@dataclass(frozen=True, eq=False, repr=False)
class Explorer:
    """The page that :func:`explore` returns. It is displayed as the last value of a notebook's cell.

    Attributes
    ----------
    title : str
        The page's title.
    notes : list of str
        What was left out to keep the page small. The page says so too.

    Examples
    --------
    >>> week = ht.datasets.load("usair-2001")[:7]
    >>> ht.explore(ht.track(week), week)
    Explorer('usair-2001', 7 snapshots, 223 nodes)
    """

    title: str
    _data: dict[str, Any]

    @property
    def notes(self) -> list[str]:
        return list(self._data["notes"])

    def __repr__(self) -> str:
        snapshot_count = len(self._data["times"])
        return (
            f"Explorer({self.title!r}, {snapshot_count} snapshots, "
            f"{len(self._data['names'])} nodes)"
        )

    def _repr_html_(self) -> str:
        # The iframe isolates the page from the notebook's CSS and shortcuts. The page resizes it.
        return (
            f'<iframe class="hypertraj-explorer" title="Explorer of {html.escape(self.title)}" '
            f'style="width: 100%; height: 700px; border: 0" srcdoc="{html.escape(self.html())}">'
            "</iframe>"
        )

    def html(self) -> str:
        """Render the page.

        Returns
        -------
        str
            A self-contained HTML page, which needs no server.

        Examples
        --------
        >>> page = ht.explore(ht.track(ht.datasets.load("usair-2001")[:7])).html()
        >>> page.startswith("<!doctype html>")
        True
        """
        return render_page(
            "explorer-page.html", EXPLORER_ASSETS, title=self.title, explorer=self._data
        )

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Save the page, to open in any browser or to send to someone.

        Parameters
        ----------
        path : str or path
            The file to write, which should end in ``.html``.
        overwrite : bool
            Replace that file if it exists.

        Raises
        ------
        FileExistsError
            If the file exists and ``overwrite`` is not set.

        Examples
        --------
        >>> ht.explore(ht.track(ht.datasets.load("usair-2001")[:7])).save("week.html")
        """
        with stage_output_file(path, overwrite=overwrite) as file:
            file.write_text(self.html(), encoding="utf-8")


def _resolve_change_steps(
    tracks: xr.Dataset,
    net: TemporalNetwork | None,
    changes: bool | pd.DataFrame | Iterable[Hashable],
) -> list[int] | None:
    """Return the snapshot indices of ``changes``, or None if change points are off or unavailable.

    Detected change points are in descending order of score.
    """
    if isinstance(changes, bool):
        if not changes or net is None:
            return None
        try:
            changes = change_points(net)
        except InsufficientDataError, SizeLimitError:  # the page then has no menu of changes
            return None
    if not isinstance(changes, pd.DataFrame):
        return [find_time_index(tracks, time) for time in changes]
    detected = changes[changes["changed"]].sort_values("score", ascending=False)
    steps = tracks.indexes["time"].get_indexer(detected.index)
    return steps[steps >= 0].tolist()


def explore(
    tracks: xr.Dataset,
    net: TemporalNetwork | None = None,
    *,
    nodes: NodeTable | None = None,
    colour: str | None = None,
    changes: bool | pd.DataFrame | Iterable[Hashable] = True,
    select: Hashable | None = None,
    keep: Iterable[Hashable] = (),
    start: Hashable | None = None,
    title: str | None = None,
) -> Explorer:
    """Animate the tracks on the disc, in a self-contained page that needs no server.

    Play, pause or drag through time. Find a node by name to see its trail, its links, and its κ and
    θ over time, with 95% bands if the tracks have errors. All of it works by keyboard and on a phone.

    The page stays under 5 MB. Past 250,000 positions it shows only some of the snapshots and the
    most linked nodes, and says so. To see others, pass a selection, such as
    ``tracks.sel(time=slice("2001-03", "2001-04"))``.

    Parameters
    ----------
    tracks : xarray.Dataset
        The result of :func:`smooth`, :func:`track` or :func:`load`, or a selection from it.
    net : TemporalNetwork, optional
        The network, for its links and its changes.
    nodes : DataFrame, Series or path, optional
        A row of attributes for each node. The names are in the index, in a column headed ``node`` or
        ``id``, or else in the first. A column headed ``label`` or ``name`` says what to call each
        node, and the others are offered as colours.
    colour : str, optional
        The column of ``nodes`` to colour by initially.
    changes : bool, DataFrame or sequence of times
        The times in the menu of changes. By default, what :func:`change_points` finds in ``net``; or its
        result, times of your own, or False for none.
    select : name, optional
        The node that is selected initially. Subsampling always keeps it.
    keep : sequence of names
        More nodes to keep when the nodes are subsampled.
    start : time, optional
        The snapshot to show first. By default, the earliest in which ``select`` has a position.
    title : str, optional
        By default, the network's name.

    Returns
    -------
    Explorer
        It is displayed in a notebook, and its ``save`` writes the page.

    Examples
    --------
    >>> net = ht.datasets.load("usair-2001")[:30]
    >>> page = ht.explore(ht.track(net), net, nodes=ht.datasets.airports(), colour="longitude")
    >>> page.save("flights.html")
    """
    tracks = ensure_time_node_dims(tracks)
    attributes = load_node_attributes(tracks.indexes["node"], nodes)
    if colour is not None:
        check_column(attributes, colour)
    data = build_explorer_data(
        tracks,
        net,
        attributes,
        colour=colour,
        changes=_resolve_change_steps(tracks, net, changes),
        start=None if start is None else find_time_index(tracks, start),
        selected=None if select is None else find_node_indices(tracks.indexes["node"], [select])[0],
        keep=find_node_indices(tracks.indexes["node"], keep),
    )
    return Explorer(title or str(tracks.attrs.get("name", "a network")), data)
