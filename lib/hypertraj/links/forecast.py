"""``forecast_links``: the probability of every link, ``horizon`` snapshots ahead."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from hypertraj._utils.checks import check_integer
from hypertraj.links.features import PairBatch, PairState
from hypertraj.links.geometry import Geometry, resolve_geometry
from hypertraj.links.history import is_in_sorted
from hypertraj.links.model import LinkModel
from hypertraj.links.task import ForecastTask, build_forecast_task
from hypertraj.temporal.network import TemporalNetwork


class LinkForecast:
    """Probabilities for the pairs of recently active nodes, computed on demand.

    Parameters
    ----------
    question : ForecastTask
        The network, origin and horizon. Call :func:`forecast_links` rather than this class.
    geometry : Geometry or None
        The trajectories.
    seed : int
        The seed for sampling the training pairs.

    Attributes
    ----------
    nodes : ndarray
        The nodes with a link in the last ``horizon`` snapshots, or the last ten if that is more.
    horizon : int
        How many snapshots past the last the forecast is for.
    time : pandas.Timestamp or number
        The date, or the number, at which that snapshot's period starts.
    closed : bool
        Whether the network's calendar marks that snapshot as empty, as it may for a Saturday.
    cycle : int
        The period detected in the links, in snapshots; 1 if there is none.

    Examples
    --------
    >>> prediction = ht.forecast_links(ht.datasets.load("usair-2001")[:60], 7, geometry=False)
    >>> print(prediction.time.date(), prediction.cycle)
    2001-03-08 7
    """

    def __init__(self, question: ForecastTask, geometry: Geometry | None, seed: int) -> None:
        self._model = LinkModel(question, geometry, seed)
        self._features = self._model.features
        self._nonempty_probability = question.nonempty_probability
        self.nodes: NDArray[np.object_] = question.net.nodes[self._features.nodes]
        self.horizon: int = question.horizon
        self.time: pd.Timestamp | float = question.net.times_after(self.horizon).tolist()[-1]
        self.closed: bool = question.is_closed
        self.cycle: int = question.convert_cycle_to_snapshots(self._model.cycle)
        self._node_index = {name: index for index, name in enumerate(self.nodes)}

    def __repr__(self) -> str:
        return f"LinkForecast({len(self.nodes)} nodes, {self.horizon} snapshots ahead)"

    def probability(self, source: Hashable, target: Hashable) -> float:
        """Return the probability that two nodes are linked.

        Parameters
        ----------
        source, target : hashable
            The names of two of ``nodes``, in either order.

        Returns
        -------
        float
            From 0 to 1.

        Examples
        --------
        >>> prediction = ht.forecast_links(ht.datasets.load("usair-2001")[:60], 7, geometry=False)
        >>> prediction.probability("LAX", "SFO") > 0.99
        True
        """
        for name in (source, target):
            if name not in self._node_index:
                raise ValueError(f"source and target must be recently active nodes, got {name!r}")
        if source == target:
            raise ValueError(f"source and target must be different nodes, got {source!r} for both")
        i, j = sorted([self._node_index[source], self._node_index[target]])
        return self._predict_pairs(PairBatch(self._features, np.array([i]), np.array([j]))).item()

    def matrix(self) -> NDArray[np.float32]:
        """Return the probability of every pair.

        Returns
        -------
        ndarray
            A symmetric float32 matrix over ``nodes``, with zeros on its diagonal.

        Examples
        --------
        >>> prediction = ht.forecast_links(ht.datasets.load("usair-2001")[:60], 7, geometry=False)
        >>> prediction.matrix().shape == (len(prediction.nodes), len(prediction.nodes))
        True
        """
        n = len(self.nodes)
        matrix = np.zeros((n, n), np.float32)
        for pairs in self._features.iter_pair_batches():
            probability = self._predict_pairs(pairs)
            matrix[pairs.i, pairs.j] = probability
            matrix[pairs.j, pairs.i] = probability
        return matrix

    def appearing(self, top: int = 10, *, never_seen: bool = False) -> pd.DataFrame:
        """List the pairs that are unlinked now and likeliest to be linked.

        Parameters
        ----------
        top : int
            The maximum number of pairs.
        never_seen : bool
            List only pairs that have never been linked.

        Returns
        -------
        pandas.DataFrame
            ``source``, ``target``, ``probability`` and ``seen_before``, the likeliest first.

        Examples
        --------
        >>> prediction = ht.forecast_links(ht.datasets.load("usair-2001")[:60], 7, geometry=False)
        >>> prediction.appearing(3, never_seen=True).seen_before.tolist()
        [False, False, False]
        """
        check_integer("top", top, 1)
        top_pairs = _TopPairs(top)
        for pairs in self._features.iter_pair_batches():
            is_candidate = (
                pairs.state == PairState.UNSEEN if never_seen else pairs.state != PairState.LINKED
            )
            top_pairs.add_candidates(
                pairs.ids[is_candidate], self._predict_pairs(pairs)[is_candidate]
            )
        seen_before = is_in_sorted(self._features.seen_ids, top_pairs.ids)
        return self._build_table(top_pairs).assign(seen_before=seen_before)

    def vanishing(self, top: int = 10) -> pd.DataFrame:
        """List the present links that are likeliest to be gone.

        Parameters
        ----------
        top : int
            The maximum number of links.

        Returns
        -------
        pandas.DataFrame
            ``source``, ``target`` and the ``probability`` of being gone, the likeliest first.

        Examples
        --------
        >>> prediction = ht.forecast_links(ht.datasets.load("usair-2001")[:60], 7, geometry=False)
        >>> prediction.vanishing(3).columns.tolist()
        ['source', 'target', 'probability']
        """
        check_integer("top", top, 1)
        link_ids = self._features.seen_ids[self._features.is_linked]
        top_pairs = _TopPairs(top)
        top_pairs.add_candidates(
            link_ids, 1 - self._predict_pairs(self._features.select_pairs(link_ids))
        )
        return self._build_table(top_pairs)

    def _predict_pairs(self, pairs: PairBatch) -> np.ndarray:
        return self._nonempty_probability * self._model.predict(pairs)

    def _build_table(self, top_pairs: _TopPairs) -> pd.DataFrame:
        i, j = np.divmod(top_pairs.ids, len(self.nodes))
        return pd.DataFrame(
            {"source": self.nodes[i], "target": self.nodes[j], "probability": top_pairs.probability}
        )


class _TopPairs:
    """Streaming top-k selection of pairs with positive probability. Ties keep insertion order."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.ids = np.empty(0, np.int64)
        self.probability = np.empty(0)

    def add_candidates(self, pair_ids: np.ndarray, probability: np.ndarray) -> None:
        is_full = len(self.ids) == self._capacity
        threshold = self.probability[-1] if is_full else 0
        exceeds_threshold = probability > threshold
        pair_ids = np.append(self.ids, pair_ids[exceeds_threshold])
        probability = np.append(self.probability, probability[exceeds_threshold])
        top_indices = np.argsort(-probability, kind="stable")[: self._capacity]
        self.ids = pair_ids[top_indices]
        self.probability = probability[top_indices]


def forecast_links(
    net: TemporalNetwork,
    horizon: int,
    trajectories: xr.Dataset | None = None,
    *,
    geometry: bool = True,
    seed: int = 0,
) -> LinkForecast:
    """Forecast which pairs are linked ``horizon`` snapshots after the last.

    The model is a logistic regression on features of the pair: its link history, the short paths
    between its endpoints, their recent gains and losses of links, and its connection probability
    (Eq. 31) along their trajectories. Currently linked, previously linked and never-linked pairs
    have separate coefficients, trained on earlier times whose outcome is already known.

    Snapshots that are periodically empty, such as weekends or night hours, are detected from the
    data and forecast to be empty again. The pattern must have occurred three times, or twice if its
    period is a day or a week. Any other empty snapshot is forward-filled from the previous one, and
    all probabilities are reduced by the frequency of such snapshots. A run of more than seven is
    treated as missing data, and does not reduce them.

    Parameters
    ----------
    net : TemporalNetwork
        With more than ``horizon`` snapshots, and up to 20,000 recently active nodes.
    horizon : int
        How many snapshots past the last.
    trajectories : xarray.Dataset, optional
        The result of :func:`track`, computed if omitted. Times after the network's last are ignored.
    geometry : bool
        Whether to use geometric features. If False, nothing is embedded.
    seed : int
        The seed for sampling the training pairs.

    Returns
    -------
    LinkForecast
        It gives the probability of any pair, and lists the likeliest changes.

    Examples
    --------
    >>> net = ht.datasets.load("usair-2001")[:60]
    >>> prediction = ht.forecast_links(net, 7, geometry=False)
    >>> prediction.cycle, prediction.probability("LAX", "SFO") > 0.99
    (7, True)
    """
    forecast_task = build_forecast_task(net, horizon)
    resolved_geometry = resolve_geometry(net, trajectories) if geometry else None
    return LinkForecast(forecast_task, resolved_geometry, seed)
