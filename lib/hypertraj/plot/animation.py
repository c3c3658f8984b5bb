"""Animation of the nodes on the hyperbolic disc."""

from collections.abc import Hashable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.animation import FuncAnimation, writers
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from hypertraj._utils.checks import check_integer
from hypertraj._utils.files import stage_output_file
from hypertraj.coordinates import shorter_way
from hypertraj.io.node_tables import NodeTable, load_node_attributes
from hypertraj.plot.scatter import (
    NodeScatter,
    draw_disc_boundary,
    polar_to_cartesian,
    select_labelled_nodes,
)
from hypertraj.plot.style import REAL
from hypertraj.trajectories.selection import (
    FixedDisc,
    compute_mean_kappa,
    ensure_time_node_dims,
    find_embedded_steps,
    format_time_labels,
)

MAX_FRAMES = 1000  # resource limit: all frames of a GIF are held in memory, at 1 MB each
# Display heuristics that trade smoothness and resolution for rendering time and file size.
_FRAMES_PER_SECOND = 10
_MAX_DEFAULT_FRAMES = 200
_FIGURE_SIZE = 5  # inches, at 100 dpi
_WRITERS = {".gif": "pillow", ".mp4": "ffmpeg"}


def _select_writer(path: str | PathLike[str]) -> str:
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise ValueError(f"path must end in .gif or .mp4, got {path}")
    if not writers.is_available(writer):
        raise ValueError(f"saving {path} requires {writer}; install it, or save a .gif")
    return writer


def _interpolate_coordinates(
    tracks: xr.Dataset, fractional_step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Interpolate ln κ and θ linearly at a fractional snapshot index.

    The result has the nodes of the nearest snapshot.
    """
    nearest_step = round(fractional_step)
    adjacent_step = nearest_step + int(np.sign(fractional_step - nearest_step))
    weight = abs(fractional_step - nearest_step)
    kappa, theta = tracks["kappa"].values, tracks["theta"].values
    kappa_ratio = np.nan_to_num(kappa[adjacent_step] / kappa[nearest_step], nan=1)
    delta_theta = np.nan_to_num(shorter_way(theta[adjacent_step] - theta[nearest_step]))
    return kappa[nearest_step] * kappa_ratio**weight, theta[nearest_step] + weight * delta_theta


def animate(
    tracks: xr.Dataset,
    path: str | PathLike[str] | None = None,
    *,
    nodes: NodeTable | None = None,
    colour: str | ArrayLike | pd.Series = REAL,
    labels: int | Sequence[Hashable] = 6,
    frames: int | None = None,
    overwrite: bool = False,
) -> FuncAnimation:
    """Animate the nodes on the disc, at ten frames per second.

    Positions are interpolated between snapshots. All snapshots share one disc, on which a node
    moves in or out only if its own κ changes.

    Parameters
    ----------
    tracks : xarray.Dataset
        The result of :func:`hypertraj.smooth` or :func:`hypertraj.track`, or a selection from it.
    path : str or path, optional
        A file to save, ending in ``.gif`` or, if ffmpeg is installed, ``.mp4``.
    nodes, colour, labels : table, colours and names
        As for :func:`disc`.
    frames : int, optional
        The number of frames, up to 1,000, spread evenly over the snapshots. The default is four per
        snapshot, but at most 200.
    overwrite : bool
        Replace the file if it exists.

    Returns
    -------
    matplotlib.animation.FuncAnimation
        The animation. Its ``to_jshtml`` gives a player for a notebook.

    See Also
    --------
    hypertraj.explore : The same motion, in a page that can be searched.

    Examples
    --------
    >>> tracks = ht.track(ht.datasets.load("usair-2001")[:2])
    >>> animation = ht.plot.animate(tracks, "flights.gif", labels=["ORD", "SEA"])
    """
    tracks = ensure_time_node_dims(tracks)
    writer = None if path is None else _select_writer(path)
    steps = find_embedded_steps(tracks)
    if frames is None:
        frames = min(4 * (len(steps) - 1) + 1, _MAX_DEFAULT_FRAMES)
    check_integer("frames", frames, 1, MAX_FRAMES)
    if len(steps) > frames:
        steps = steps[np.linspace(0, len(steps) - 1, frames).round().astype(int)]
    tracks = tracks.isel(time=xr.Variable("time", steps))
    fractional_steps = np.linspace(0, len(steps) - 1, frames).tolist()
    times = format_time_labels(tracks.indexes["time"])
    disc = FixedDisc.from_tracks(tracks)

    def compute_points(fractional_step: float) -> np.ndarray:
        kappa, theta = _interpolate_coordinates(tracks, fractional_step)
        return polar_to_cartesian(disc.compute_r(kappa), theta)

    fig = Figure((_FIGURE_SIZE, _FIGURE_SIZE), dpi=100, layout="constrained")
    ax = fig.add_subplot()
    draw_disc_boundary(ax, disc.radius)
    average_kappa, _ = compute_mean_kappa(tracks)
    attributes = load_node_attributes(tracks.indexes["node"], nodes)
    scatter = NodeScatter(ax, compute_points(0), average_kappa, attributes, colour)
    scatter.add_labels(
        select_labelled_nodes(
            labels, attributes.index, compute_points(0), average_kappa, disc.radius
        )
    )
    time_label = ax.text(0, 0, times[0], transform=ax.transAxes, parse_math=False)
    fig.draw_without_rendering()
    fig.set_layout_engine(None)  # or the disc would shift when labels cross its edge

    def draw_frame(fractional_step: float) -> list:
        scatter.set_positions(compute_points(fractional_step))
        time_label.set_text(times[round(fractional_step)])
        return []

    create_animation = partial(
        FuncAnimation, fig, draw_frame, fractional_steps, interval=1000 / _FRAMES_PER_SECOND
    )
    if path is None:
        return create_animation()
    with stage_output_file(path, overwrite=overwrite) as file:
        animation = create_animation()
        animation.save(file, writer)
    return animation
