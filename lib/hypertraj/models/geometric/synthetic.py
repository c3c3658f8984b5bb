"""A temporal network that stores the hidden variables it was generated from."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj._utils.checks import check_integer
from hypertraj.coordinates import wrap_angle
from hypertraj.temporal.network import MAX_SNAPSHOTS, TemporalNetwork

# Resource limit: these models store arrays over all node pairs, 12.5 million at this size.
MAX_NODES = 5_000


@dataclass(frozen=True, eq=False, repr=False)
class SyntheticNetwork(TemporalNetwork):
    """A :class:`~hypertraj.TemporalNetwork` over the nodes 0 to n - 1, with its ground truth.

    Attributes
    ----------
    hidden : xarray.Dataset
        The true ``kappa`` and, with geometry, ``theta``: over nodes, and time if they move.
    nodes : ndarray
        The numbers 0 to n - 1.
    times : pandas.Index
        The number of each snapshot.
    attrs : dict
        The model's name and settings.
    recipe : Recipe
        The default recipe: snapshots are kept as generated.
    coordinates : None
        The truth is kept in ``hidden``, so that the snapshots are embedded like any others.
    node_attributes : None
        Synthetic nodes have none.

    Examples
    --------
    >>> net = ht.models.moving(0.3, n=50, steps=20)
    >>> net[:5].hidden.theta.shape
    (5, 50)
    """

    _hidden: xr.Dataset = field(default_factory=xr.Dataset)

    @property
    def hidden(self) -> xr.Dataset:
        """The hidden variables, at the times of these snapshots."""
        if "time" in self._hidden.dims:
            return self._hidden.sel(time=self.times)
        return self._hidden


def check_network_size(n: int, steps: int) -> None:
    check_integer("n", n, 2, MAX_NODES)
    check_integer("steps", steps, 1, MAX_SNAPSHOTS)


def list_node_pairs(n: int) -> np.ndarray:
    """Return every pair of node indices (i, j) with i < j, one per row."""
    return np.argwhere(~np.tri(n, dtype=bool)).astype(np.int32)


def build_synthetic_network(
    spells: tuple[np.ndarray, np.ndarray, np.ndarray],
    steps: int,
    kappa: np.ndarray,
    theta: np.ndarray | None,
    **attrs: Any,
) -> SyntheticNetwork:
    """Build a network from link spells and hidden variables of shape ([time,] node)."""
    nodes = np.arange(kappa.shape[-1])
    dims = ("time", "node") if kappa.ndim == 2 else ("node",)
    times = pd.RangeIndex(steps)
    hidden = xr.Dataset({"kappa": (dims, kappa)}, {"node": nodes})
    if theta is not None:
        hidden["theta"] = (dims, wrap_angle(theta), {"units": "rad", "period": 2 * np.pi})
    if "time" in dims:
        hidden["time"] = times
    net = SyntheticNetwork.from_spells(nodes.tolist(), *spells, times, **attrs)
    return replace(net, _hidden=hidden)
