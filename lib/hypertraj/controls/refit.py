"""The embedder's degree-matching stage in isolation, to measure how its tolerance affects κ."""

import numpy as np
import xarray as xr

from hypertraj.controls.floor import get_network_indices
from hypertraj.embedding.degree_classes import DegreeClasses
from hypertraj.embedding.fit import build_connected_graph
from hypertraj.embedding.layout import LayoutOptimizer
from hypertraj.embedding.units import to_kappa, to_ticks
from hypertraj.temporal.network import TemporalNetwork


def refit_kappa(net: TemporalNetwork, trajectories: xr.Dataset, tolerance: float) -> xr.DataArray:
    """Refit κ from the degrees, keeping each snapshot's angles and β.

    This shows how much of κ's motion comes from stopping the embedder's last stage early.

    Parameters
    ----------
    net : TemporalNetwork
        The network that was tracked.
    trajectories : xarray.Dataset
        The result of :func:`~hypertraj.track` for ``net``.
    tolerance : float
        Newton steps stop after the first one that began with expected and observed degrees less
        than this far apart on average. :func:`~hypertraj.track` uses 0.005.

    Returns
    -------
    xarray.DataArray
        κ over (time, node).

    Examples
    --------
    >>> net = ht.models.rewired("rg", steps=3)
    >>> tr = ht.track(net)
    >>> bool(abs(ht.controls.refit_kappa(net, tr, 0.005) / tr.kappa - 1).median() < 0.001)
    True
    """
    if net.coordinates is not None or not tolerance > 0:
        raise ValueError(
            "refitting κ requires a net with links (not read from coordinate files) and "
            f"tolerance > 0, got tolerance={tolerance!r}"
        )
    network_indices = get_network_indices(net, trajectories)
    kappa = trajectories["kappa"].copy()
    theta, beta, mu = (trajectories[name].values for name in ("theta", "beta", "mu"))
    for step in np.flatnonzero(trajectories["n_nodes"]).tolist():
        graph = build_connected_graph(net.links(step))
        columns = np.searchsorted(network_indices, graph.nodes[np.argsort(graph.number)])
        initial_log_kappa = DegreeClasses(graph.degree).fit_log2_kappa(beta[step])
        layout = LayoutOptimizer(graph, to_ticks(theta[step, columns]), initial_log_kappa)
        layout.match_degrees(beta[step], tolerance)
        kappa.values[step, columns] = to_kappa(layout.log2_kappa, mu[step])
    return kappa
