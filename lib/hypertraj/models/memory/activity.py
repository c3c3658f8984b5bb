"""P2's model of link formation, and its simulations."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import overload

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from hypertraj._utils.checks import check_integer, check_result_size
from hypertraj.graphs import decode_links, encode_links
from hypertraj.models.caputo.kernel import check_alpha
from hypertraj.models.caputo.solve import Method, solve_caputo
from hypertraj.models.memory.agents import compute_effective_activity, sample_events
from hypertraj.temporal.network import MAX_SNAPSHOTS, TemporalNetwork
from hypertraj.temporal.recipe import Recipe

# Added to a time before truncation to a step, so that rounding error does not delay a birth.
_TIME_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False, init=False)
class ActivityModel:
    r"""Preferential attachment by activity, with a power-law memory of past events.

    At each step, ``m`` events each join a source, drawn uniformly, to a target, drawn in
    proportion to its *effective activity*

    .. math:: \bar k_i(t) = k_{i0} + \sum_{j<t} b_{t-j-1} L_i(j),

    where :math:`L_i(j)` counts the event endpoints that node i had in step j, and b is
    :func:`memory_weights`. As in the equations, a source may draw itself. Such an event adds to
    its activity and makes no link.

    Parameters
    ----------
    n : int
        The nodes at the start, numbered from 0.
    m : int
        Events per step.
    alpha : float
        The order of the derivative. At 1 there is no decay; at lower orders old events decay
        faster.
    k0 : float or array, optional
        The activity that nodes start with, which never decays: one value, or one for each of the
        first ``n``. The default is their degree in ``links``, or else 1.
    links : array, optional
        A starting graph, as pairs of node numbers.
    growing : bool
        Add a node at every step. Node ``n + t - 1`` is born at time t with the mean of ``k0``.

    Attributes
    ----------
    k0 : ndarray
        The starting activity of each of the first ``n`` nodes.
    links : ndarray
        The starting graph, with a row for each link. The other parameters are kept as given.

    References
    ----------
    Rabbani, Khraisha, Abbasi and Jafari, "Memory effects on link formation in temporal networks: a
    fractional calculus approach", arXiv:1908.01999 (2019), Eqs. 1, 6 and 9.

    Examples
    --------
    >>> ht.models.ActivityModel(200, m=10, alpha=0.5)
    ActivityModel(n=200, m=10, alpha=0.5, growing=False)
    """

    n: int
    m: int
    alpha: float
    k0: NDArray[np.float64] = field(repr=False)
    links: NDArray[np.int32] = field(repr=False)
    growing: bool

    def __init__(
        self,
        n: int = 1000,
        *,
        m: int = 10,
        alpha: float = 1.0,
        k0: ArrayLike | None = None,
        links: ArrayLike | None = None,
        growing: bool = False,
    ) -> None:
        check_integer("n", n, 2)
        check_integer("m", m, 1)
        check_alpha(alpha)
        check_result_size("the nodes", n)
        links = _parse_initial_links(links, n)
        k0 = _parse_initial_activity(k0, links, n)
        # The dataclass is frozen, so write the fields to __dict__ directly.
        vars(self).update(n=n, m=m, alpha=alpha, k0=k0, links=links, growing=growing)

    @overload
    def population(self, t: float) -> int: ...
    @overload
    def population(self, t: ArrayLike) -> NDArray[np.int64]: ...
    def population(self, t: ArrayLike) -> ArrayLike:
        """Count the nodes that exist at time ``t``.

        Parameters
        ----------
        t : float or array
            The times.

        Returns
        -------
        int or ndarray
            One count for each time.

        Examples
        --------
        >>> ht.models.ActivityModel(10, growing=True).population([0, 2.5])
        array([10, 12])
        """
        births_per_step = 1 if self.growing else 0
        completed_steps = np.add(t, _TIME_TOLERANCE).astype(np.int64)
        return self.n + births_per_step * completed_steps

    def mean_field(
        self,
        steps: int,
        nodes: ArrayLike | None = None,
        *,
        method: Method = "predictor",
        substeps: int = 1,
    ) -> xr.DataArray:
        """Solve ``D^α k = m / N + m k / Σk``, the equation for the mean activity.

        By default this is Eq. 9 with h = 1, which is exactly the mean of the simulations. For the
        equation in continuous time, pass ``method="predictor-corrector"`` and several ``substeps``.

        Parameters
        ----------
        steps : int
            The time to solve up to.
        nodes : int or array, optional
            The indices of the nodes to return; all by default.
        method : {"predictor", "predictor-corrector"}
            As for :func:`hypertraj.solve_caputo`.
        substeps : int
            The solver's steps in one step of the model.

        Returns
        -------
        xarray.DataArray
            Activity over (time, node). A node is NaN before its birth.

        References
        ----------
        Rabbani, Khraisha, Abbasi and Jafari, "Memory effects on link formation in temporal
        networks: a fractional calculus approach", arXiv:1908.01999 (2019), Eq. 6, or Eq. 1 at α =
        1.

        Examples
        --------
        >>> model = ht.models.ActivityModel(200, m=10, alpha=0.5)
        >>> round(model.mean_field(100).sel(time=100, node=0).item(), 3)
        2.128
        """
        check_integer("steps", steps, 1)
        check_integer("substeps", substeps, 1)
        check_result_size("the steps", steps, substeps, 8)
        selected_nodes = self._select_nodes(nodes, steps)
        times = np.arange(steps * substeps + 1) / substeps
        event_activity_scale = 2 * self.m / math.gamma(1 + self.alpha)

        def compute_rates(time: float, k: np.ndarray) -> np.ndarray:
            node_count = self.n + int(time + _TIME_TOLERANCE) if self.growing else self.n
            # Summing the equations gives Σk in closed form, so only the selected nodes are needed.
            total_activity = node_count * self._mean_k0 + event_activity_scale * time**self.alpha
            rate = self.m / node_count + self.m / total_activity * k
            if self.growing:
                rate[selected_nodes >= node_count] = 0
            return rate

        values = solve_caputo(
            compute_rates, self._get_all_k0(steps)[selected_nodes], self.alpha, times, method=method
        )
        return self._to_data_array(values, times, selected_nodes)

    def simulate(self, steps: int, rng: int | np.random.Generator | None = 0) -> Simulation:
        """Run one simulation. The cost per event does not depend on the length of the history.

        Parameters
        ----------
        steps : int
            The number of steps, of ``m`` events each.
        rng : int or numpy.random.Generator
            The random seed or generator.

        Returns
        -------
        Simulation
            The events, with methods for the derived quantities.

        Examples
        --------
        >>> ht.models.ActivityModel(200, m=10, alpha=0.5).simulate(100)
        Simulation(100 steps of 10 events)
        """
        check_integer("steps", steps, 1)
        check_result_size("the events", steps, self.m, 3)
        return Simulation(self, self._sample_pairs(steps, np.random.default_rng(rng)))

    def ensemble(
        self,
        steps: int,
        runs: int,
        nodes: ArrayLike | None = None,
        rng: int | np.random.Generator | None = 0,
    ) -> xr.DataArray:
        """Return the effective activity in independent simulations.

        Parameters
        ----------
        steps : int
            The length of each run.
        runs : int
            The number of runs.
        nodes : int or array, optional
            The indices of the nodes to return; all by default.
        rng : int or numpy.random.Generator
            The random seed or generator.

        Returns
        -------
        xarray.DataArray
            Activity over (run, time, node). A node is NaN before its birth.

        Examples
        --------
        >>> model = ht.models.ActivityModel(200, m=10, alpha=0.5)
        >>> model.ensemble(100, runs=20, nodes=[0, 1]).shape
        (20, 101, 2)
        """
        check_integer("steps", steps, 1)
        check_integer("runs", runs, 1)
        check_result_size("the events of all runs", runs, steps, self.m, 3)
        selected_nodes = self._select_nodes(nodes, steps)
        check_result_size(
            "the runs by the times by the nodes", runs, steps + 1, len(selected_nodes)
        )
        generator = np.random.default_rng(rng)
        pairs = np.stack([self._sample_pairs(steps, generator) for _ in range(runs)])
        return self._compute_activity(pairs, selected_nodes)

    @cached_property
    def _mean_k0(self) -> float:
        return float(self.k0.mean())

    def _get_all_k0(self, steps: int) -> np.ndarray:
        """Return the starting activity of every node that is born within ``steps``."""
        birth_count = self.population(steps) - self.n
        return np.append(self.k0, np.full(birth_count, self._mean_k0))

    def _select_nodes(self, nodes: ArrayLike | None, steps: int) -> np.ndarray:
        node_count = self.population(steps)
        if nodes is None:
            return np.arange(node_count)
        selected_nodes = np.atleast_1d(nodes)
        if (
            selected_nodes.ndim > 1
            or not selected_nodes.size
            or not _are_node_indices(selected_nodes, node_count)
        ):
            raise ValueError(
                f"nodes must be one or more integers from 0 to {node_count - 1}, got {nodes!r:.60}"
            )
        return selected_nodes

    def _sample_pairs(self, steps: int, rng: np.random.Generator) -> np.ndarray:
        population = self.population(np.arange(steps))
        return sample_events(self._get_all_k0(steps), population, self.m, self.alpha, rng)

    def _compute_activity(self, pairs: np.ndarray, nodes: np.ndarray) -> xr.DataArray:
        """Accumulate ``pairs``, of shape (run, step, event, endpoint), into effective activity."""
        steps = pairs.shape[1]
        values = compute_effective_activity(pairs, self._get_all_k0(steps), self.alpha, nodes)
        return self._to_data_array(values, np.arange(steps + 1), nodes)

    def _to_data_array(
        self, values: np.ndarray, times: np.ndarray, nodes: np.ndarray
    ) -> xr.DataArray:
        if self.growing:
            is_unborn = nodes >= self.population(times)[:, None]
            np.copyto(values, np.nan, where=is_unborn)
        dims = ("run", "time", "node") if values.ndim == 3 else ("time", "node")
        return xr.DataArray(values, {"time": times, "node": nodes}, dims, name="activity")


def _are_node_indices(values: np.ndarray, node_count: int) -> bool:
    return values.dtype.kind in "iu" and values.min() >= 0 and values.max() < node_count


def _parse_initial_links(links_argument: ArrayLike | None, n: int) -> np.ndarray:
    links = np.asarray([] if links_argument is None else links_argument)
    if links.size and (links.shape[1:] != (2,) or not _are_node_indices(links, n)):
        raise ValueError(
            f"links must be pairs of integers from 0 to {n - 1}, got {links_argument!r:.60}"
        )
    return links.astype(np.int32).reshape(-1, 2)


def _parse_initial_activity(k0_argument: ArrayLike | None, links: np.ndarray, n: int) -> np.ndarray:
    if k0_argument is None:
        k0_argument = np.bincount(links.ravel(), minlength=n) if len(links) else 1
    k0 = np.asarray(k0_argument)
    if k0.dtype.kind not in "iuf" or k0.shape not in ((), (n,)):
        raise ValueError(f"k0 must be a scalar or {n} numbers, got {k0_argument!r:.60}")
    k0 = np.full(n, k0, float)
    if not (k0.min() >= 0 and 0 < k0.max() < 1e100):
        raise ValueError(
            "k0 must be in [0, 1e100) with at least one positive value, "
            f"got values from {k0.min():g} to {k0.max():g}"
        )
    return k0


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """One run of an :class:`ActivityModel`, as its :meth:`~ActivityModel.simulate` returns it.

    Attributes
    ----------
    model : ActivityModel
        The settings.
    pairs : ndarray
        The source and target of each event, with shape ``(steps, m, 2)``.

    Examples
    --------
    >>> run = ht.models.ActivityModel(200, m=10).simulate(100)
    >>> run.pairs.shape, run.events.shape
    ((100, 10, 2), (1000, 3))
    """

    model: ActivityModel
    pairs: NDArray[np.int32]

    def __repr__(self) -> str:
        return f"Simulation({len(self.pairs)} steps of {self.model.m} events)"

    @property
    def events(self) -> NDArray[np.int32]:
        """A row for each event, with its step, source and target."""
        step = np.arange(len(self.pairs), dtype=np.int32).repeat(self.model.m)
        return np.column_stack([step, self.pairs.reshape(-1, 2)])

    def activity(self, nodes: ArrayLike | None = None) -> xr.DataArray:
        """Return the effective activity of nodes at each time of the run.

        Parameters
        ----------
        nodes : int or array, optional
            The indices of the nodes to return; all by default.

        Returns
        -------
        xarray.DataArray
            Activity over (time, node). Time t follows the first t steps.

        Examples
        --------
        Without decay, each of the 1,000 events adds 2 to the 200 that the nodes start with:

        >>> run = ht.models.ActivityModel(200, m=10).simulate(100)
        >>> round(run.activity().sel(time=100).sum().item())
        2200
        """
        selected_nodes = self.model._select_nodes(nodes, len(self.pairs))
        return self.model._compute_activity(self.pairs[np.newaxis], selected_nodes).isel(run=0)

    def weights(self) -> pd.DataFrame:
        """Count the events on each link.

        Links have no direction, and one in the starting graph counts as an event.

        Returns
        -------
        pandas.DataFrame
            A row for each link, with its ``source``, ``target`` and ``weight``.

        Examples
        --------
        >>> run = ht.models.ActivityModel(3, m=10).simulate(100)
        >>> run.weights()[["source", "target"]].values.tolist()
        [[0, 1], [0, 2], [1, 2]]
        """
        links = self._concatenate_links()
        is_loop = links[:, 0] == links[:, 1]
        keys, weight = np.unique(encode_links(links)[~is_loop], return_counts=True)
        return pd.DataFrame(decode_links(keys), columns=["source", "target"]).assign(weight=weight)

    def network(
        self,
        *,
        window: int = 1,
        cumulative: bool = False,
        reciprocal: bool = False,
        min_degree: int = 1,
        largest_component: bool = False,
    ) -> TemporalNetwork:
        """Return one snapshot per step, with the starting graph in the first.

        Parameters
        ----------
        window : int
            Merge this many steps in each snapshot. At 1, it holds the events of its own step.
        cumulative : bool
            Keep every link once it has appeared.
        reciprocal : bool
            Keep only the pairs that are linked both ways.
        min_degree : int
            Keep only the links between nodes of at least this degree.
        largest_component : bool
            Keep only each snapshot's largest component.

        Returns
        -------
        TemporalNetwork
            Over the nodes' numbers.

        Examples
        --------
        >>> ht.models.ActivityModel(200, m=10, alpha=0.5).simulate(100).network(window=20)
        TemporalNetwork('activity model, alpha = 0.5', 100 snapshots, 200 nodes)
        """
        steps = len(self.pairs)
        if steps > MAX_SNAPSHOTS:
            raise ValueError(
                f"steps must be at most {MAX_SNAPSHOTS:,} to build a network, got {steps:,}"
            )
        recipe = Recipe(
            window=window,
            cumulative=cumulative,
            reciprocal=reciprocal,
            min_degree=min_degree,
            largest_component=largest_component,
        )
        initial_link_steps = np.zeros(len(self.model.links), np.int32)
        step = np.append(initial_link_steps, self.events[:, 0])
        return TemporalNetwork.from_spells(
            range(self.model.population(steps - 1)),
            self._concatenate_links(),
            step,
            step,
            pd.RangeIndex(steps),
            recipe,
            name=f"activity model, alpha = {self.model.alpha:g}",
        )

    def _concatenate_links(self) -> np.ndarray:
        """List the starting graph's links, and then the pair of each event."""
        return np.concatenate([self.model.links, self.pairs.reshape(-1, 2)])
