"""``TemporalNetwork``: the snapshot sequence that every reader and model returns."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import pandas as pd

from hypertraj._utils.checks import check_integer
from hypertraj.coordinates import Coordinates
from hypertraj.graphs import encode_links, sort_names
from hypertraj.temporal.partial_dumps import find_partial_dumps
from hypertraj.temporal.periods import MAX_SNAPSHOTS, extrapolate_times
from hypertraj.temporal.recipe import Recipe
from hypertraj.temporal.spells import Spells, find_spells
from hypertraj.temporal.store import SpellStore
from hypertraj.temporal.summary import describe_snapshots, format_noun_count
from hypertraj.temporal.weights import WeightedLinks, collect_weighted_spells, sum_link_weights

if TYPE_CHECKING:
    import networkx as nx

DEFAULT_RECIPE = Recipe()
_SKIPPED_STEP = -1

type Selection = slice | Sequence[int] | Sequence[bool] | np.ndarray


class ReadingWarning(UserWarning):
    """The reader made a choice that affects the result, such as dropping an incomplete last week.

    The same messages are kept in the network's ``cautions``.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("ignore", ht.ReadingWarning)
    """


@dataclass(frozen=True, eq=False, repr=False)
class TemporalNetwork:
    """A sequence of undirected snapshots over one set of nodes.

    ``len(net)`` counts the snapshots, ``net[i]`` is one as a networkx graph, and ``net[i:j]`` is a
    shorter network. Snapshots are built on demand, so a cumulative network takes no more
    memory than its rows. :func:`hypertraj.read_temporal` is the usual way to make one.

    Attributes
    ----------
    nodes : ndarray
        Names, sorted.
    times : pandas.Index
        The date, or the number, at which each snapshot's period starts.
    attrs : dict
        The network's name, its recipe and how it was read, which are copied to saved results.
    recipe : Recipe
        The ``window``, ``cumulative``, ``reciprocal``, ``backbone``, ``min_degree`` and
        ``largest_component`` that make the snapshots.
    coordinates : sequence, optional
        Positions read from ``.inf_coord`` files. With them, nothing is embedded.
    node_attributes : pandas.DataFrame, optional
        A table of the nodes that came with the links, indexed by name. It is the default for ``nodes=``.

    Examples
    --------
    >>> net = ht.datasets.load("usair-2001")
    >>> net[:7]
    TemporalNetwork('usair-2001', 7 snapshots, 229 nodes)
    >>> net[0].has_edge("BOS", "ORD")
    True
    """

    nodes: np.ndarray
    times: pd.Index
    attrs: dict[str, Any]
    recipe: Recipe
    _store: SpellStore
    _steps: np.ndarray  # each snapshot's period index in _store, or _SKIPPED_STEP
    coordinates: Sequence[Coordinates | None] | None = None
    node_attributes: pd.DataFrame | None = None

    @classmethod
    def from_spells(
        cls,
        names: Sequence[Hashable] | np.ndarray,
        links: np.ndarray,
        first: np.ndarray,
        last: np.ndarray,
        times: pd.Index,
        recipe: Recipe = DEFAULT_RECIPE,
        *,
        weights: np.ndarray | None = None,
        **attrs: str | float,
    ) -> Self:
        """Build a network from links that each last for a run of snapshots.

        Parameters
        ----------
        names : sequence
            The nodes' names.
        links : ndarray of shape (m, 2)
            Pairs of indices into ``names``.
        first, last : ndarray of shape (m,)
            The first and the last snapshot of each link, counted from 0.
        times : pandas.Index
            The time of each snapshot.
        recipe : Recipe, optional
            Another network's ``recipe``, to apply to these links.
        weights : ndarray of shape (m,), optional
            The weight of each link in each of its snapshots.
        **attrs : str or number
            What to record in ``attrs``, such as ``name``.

        Returns
        -------
        TemporalNetwork
            With one snapshot for each of ``times``.

        Examples
        --------
        >>> import pandas as pd
        >>> links = np.array([[0, 1], [1, 2]])
        >>> first, last = np.array([0, 1]), np.array([2, 1])
        >>> ht.TemporalNetwork.from_spells("abc", links, first, last, pd.RangeIndex(3)).sizes()
        array([1, 2, 1])
        """
        nodes, node_index = sort_names(list(names))
        _check_node_indices(links, len(node_index))
        store = SpellStore.from_spells(
            Spells(links, first, last), weights, node_index, times, recipe
        )
        return cls._from_store(nodes, store, recipe, attrs)

    @classmethod
    def _from_store(
        cls, nodes: np.ndarray, store: SpellStore, recipe: Recipe, attrs: dict[str, Any]
    ) -> Self:
        times = store.times.rename("time")
        return cls(nodes, times, recipe.update_attrs(attrs), recipe, store, np.arange(len(times)))

    @classmethod
    def from_snapshots(
        cls,
        names: Sequence[Hashable] | np.ndarray,
        snapshots: Sequence[np.ndarray] | np.ndarray,
        times: pd.Index | None = None,
        recipe: Recipe = DEFAULT_RECIPE,
        *,
        weights: Sequence[np.ndarray] | None = None,
        **attrs: str | float,
    ) -> Self:
        """Build a network from one array of links per snapshot.

        Parameters
        ----------
        names : sequence
            The nodes' names.
        snapshots : sequence of ndarray of shape (m, 2)
            Each snapshot's links, as pairs of indices into ``names``.
        times : pandas.Index, optional
            The time of each snapshot. By default they count from 0.
        recipe : Recipe, optional
            Another network's ``recipe``, to apply to these links.
        weights : sequence of ndarray of shape (m,), optional
            The weights of each snapshot's links.
        **attrs : str or number
            What to record in ``attrs``, such as ``name``.

        Returns
        -------
        TemporalNetwork
            With these snapshots.

        Examples
        --------
        >>> snapshots = [np.array([[0, 1]]), np.array([[0, 1], [1, 2]])]
        >>> ht.TemporalNetwork.from_snapshots(["a", "b", "c"], snapshots, name="tiny")
        TemporalNetwork('tiny', 2 snapshots, 3 nodes)
        """
        if times is None:
            times = pd.RangeIndex(len(snapshots))
        if weights is None:
            spells, spell_weights = find_spells(enumerate(snapshots)), None
        else:
            periods = map(WeightedLinks, snapshots, weights, strict=True)
            spells, spell_weights = collect_weighted_spells(enumerate(periods))
        links, first, last = spells
        return cls.from_spells(
            names, links, first, last, times, recipe, weights=spell_weights, **attrs
        )

    def __len__(self) -> int:
        return len(self._steps)

    def __repr__(self) -> str:
        name = self.attrs.get("name", "unnamed")
        return f"TemporalNetwork({name!r}, {len(self)} snapshots, {len(self.nodes)} nodes)"

    @overload
    def __getitem__(self, index: int | np.integer) -> nx.Graph: ...

    @overload
    def __getitem__(self, index: Selection) -> Self: ...

    def __getitem__(self, index: int | np.integer | Selection) -> nx.Graph | Self:
        if isinstance(index, int | np.integer):
            import networkx as nx  # slow to import, and no command needs it

            return nx.Graph(self.nodes[self.links(int(index))].tolist())
        selected = np.arange(len(self))[index]
        coordinates = self.coordinates
        if coordinates is not None:
            coordinates = [coordinates[step] for step in selected]
        return replace(
            self, times=self.times[selected], _steps=self._steps[selected], coordinates=coordinates
        )

    def __iter__(self) -> Iterator[nx.Graph]:
        return (self[index] for index in range(len(self)))

    @property
    def skipped(self) -> np.ndarray:
        """Which snapshots :meth:`without` has emptied."""
        return self._steps == _SKIPPED_STEP

    @property
    def has_weights(self) -> bool:
        """Whether the links have weights, from a column or as counts of repeated events."""
        return self._store.has_weights

    @property
    def cautions(self) -> list[str]:
        """Sentences on what the reader left out, and on choices that it made."""
        cautions = self.attrs.get("cautions", "").splitlines()
        if not_read := self.attrs.get("not_read"):
            cautions.append(f"These were not read as links: {not_read}.")
        return cautions

    def describe(self) -> str:
        """Return a one-line description of the network.

        Returns
        -------
        str
            The name, nodes, snapshots, period, span and columns, as far as they are known.

        Examples
        --------
        >>> ht.datasets.load("usair-2001").describe()
        'usair-2001: 229 nodes in 181 snapshots of 1 day each, from 2001-01-01 to 2001-06-30 (...)'
        """
        name = self.attrs.get("name", "unnamed")
        nodes = format_noun_count(len(self.nodes), "node")
        line = f"{name}: {nodes} in {describe_snapshots(self.times, self.attrs)}"
        if columns := self.attrs.get("columns"):
            line += f" (columns used: {columns})"
        return line

    def links(self, index: int) -> np.ndarray:
        """Return a snapshot's links.

        Parameters
        ----------
        index : int
            The snapshot's index.

        Returns
        -------
        ndarray of shape (m, 2)
            Sorted pairs of indices into ``nodes``, the smaller first.

        Examples
        --------
        >>> net = ht.datasets.load("usair-2001")
        >>> net.nodes[net.links(0)[0]].tolist()
        ['ABE', 'ATL']
        """
        if self.recipe.has_backbone:
            return self.recipe.apply(*self._store.get_weighted_links(int(self._steps[index])))
        return self.recipe.apply(self.directed_links(index))

    def get_weights(self, index: int) -> np.ndarray | None:
        """Return the weights of a snapshot's links.

        A link's weight is the sum over its rows in the snapshot, in both directions and over the
        whole window. Without a column of weights it is the number of those rows.

        Parameters
        ----------
        index : int
            The snapshot's index.

        Returns
        -------
        ndarray of shape (m,) or None
            One weight for each row of :meth:`links`, or None unless ``has_weights``.

        Examples
        --------
        >>> calls = [("a", "b", 1), ("b", "a", 1), ("a", "b", 1), ("b", "c", 1), ("a", "c", 2)]
        >>> ht.read_temporal(calls).get_weights(0)
        array([3., 1.])
        """
        if not self.has_weights:
            return None
        rows = self._store.get_weighted_links(int(self._steps[index]))
        return sum_link_weights(self.recipe.apply(*rows), rows)

    def directed_links(self, index: int) -> np.ndarray:
        """Return a snapshot's links before ``reciprocal`` and the later steps of the recipe.

        Parameters
        ----------
        index : int
            The snapshot's index.

        Returns
        -------
        ndarray of shape (m, 2)
            Pairs of indices into ``nodes``, source first, in no order. They may repeat.

        Examples
        --------
        >>> net = ht.datasets.load("usair-2001")
        >>> len(net.directed_links(0)) >= 2 * len(net.links(0))
        True
        """
        return self._store.node_index.take(self._store.extended.get_links(int(self._steps[index])))

    def snapshots(self) -> Iterator[np.ndarray]:
        """Iterate over the snapshots' link arrays, which is much faster than iterating over graphs.

        Yields
        ------
        ndarray of shape (m, 2)
            What :meth:`links` gives, for each snapshot in turn.

        Examples
        --------
        >>> net = ht.datasets.load("usair-2001")
        >>> degrees = [np.bincount(links.ravel()) for links in net.snapshots()]
        >>> len(degrees)
        181
        """
        for index in range(len(self)):
            yield self.links(index)

    def sizes(self) -> np.ndarray:
        """Count each snapshot's links or, where there are only coordinates, its nodes.

        Returns
        -------
        ndarray of int
            One count per snapshot.

        Examples
        --------
        >>> ht.datasets.load("usair-2001").sizes().shape
        (181,)
        """
        if self.coordinates is None:
            return np.array([len(links) for links in self.snapshots()])
        return np.array([len(snapshot.nodes) if snapshot else 0 for snapshot in self.coordinates])

    def summary(self) -> pd.DataFrame:
        """Count each snapshot's nodes and links, and the links new and gone since the one before.

        Returns
        -------
        pandas.DataFrame
            A row for each time, with the columns ``nodes``, ``links``, ``new_links`` and
            ``gone_links``.

        Examples
        --------
        >>> summary = ht.datasets.load("usair-2001").summary()
        >>> int(summary["nodes"].iloc[0])
        220
        """
        rows = []
        previous_keys = np.empty(0, np.int64)
        for links in self.snapshots():
            keys = encode_links(links)
            common_count = len(np.intersect1d(keys, previous_keys, assume_unique=True))
            node_count = np.count_nonzero(np.bincount(links.ravel()))
            rows.append(
                (node_count, len(keys), len(keys) - common_count, len(previous_keys) - common_count)
            )
            previous_keys = keys
        return pd.DataFrame(rows, self.times, ["nodes", "links", "new_links", "gone_links"])

    def times_after(self, count: int) -> pd.Index:
        """Return the times of the snapshots that would come next.

        Parameters
        ----------
        count : int
            The number of times to return.

        Returns
        -------
        pandas.Index
            Times that continue the network's spacing, such as months, or Mondays and Thursdays. If
            its times are strings, or it has only one, these are snapshot indices.

        Examples
        --------
        >>> ht.datasets.load("usair-2001").times_after(2).astype(str).tolist()
        ['2001-07-01', '2001-07-02']
        """
        check_integer("count", count, 0, MAX_SNAPSHOTS)
        times = self.times.to_numpy()
        if len(times) < 2 or times.dtype.kind not in "iufM":
            return pd.RangeIndex(len(self), len(self) + count, name="time")
        return pd.Index(extrapolate_times(times, count), name="time")

    def without(self, snapshots: int | Selection) -> Self:
        """Empty some snapshots. The time axis is unchanged, so lags are preserved.

        Parameters
        ----------
        snapshots : int, slice, or sequence of int or of bool
            Their indices, or a boolean mask.

        Returns
        -------
        TemporalNetwork
            As long as this one, with these snapshots marked in ``skipped``.

        Examples
        --------
        >>> ht.datasets.load("usair-2001")[:3].without([1]).skipped
        array([False,  True, False])
        """
        steps = self._steps.copy()
        steps[snapshots] = _SKIPPED_STEP
        coordinates = self.coordinates
        if coordinates is not None:
            coordinates = [
                None if step == _SKIPPED_STEP else snapshot
                for snapshot, step in zip(coordinates, steps, strict=True)
            ]
        return replace(self, _steps=steps, coordinates=coordinates)

    def without_partial_dumps(self) -> Self:
        """Empty the snapshots that look like partial dumps.

        A partial dump is a run of up to 60 snapshots with under 85% of the links of the snapshots
        before and after it, provided that those two have 70% of their links in common.

        Returns
        -------
        TemporalNetwork
            As long as this one, with those snapshots marked in ``skipped``.

        Examples
        --------
        >>> full = np.array([[0, 1], [1, 2], [0, 2]])
        >>> net = ht.TemporalNetwork.from_snapshots("abc", [full, full[:1], full])
        >>> net.without_partial_dumps().skipped
        array([False,  True, False])
        """
        return self.without(find_partial_dumps(self))

    def with_caution(self, sentence: str) -> Self:
        """Add to ``cautions``, which commands print and saved results keep.

        Parameters
        ----------
        sentence : str
            One line.

        Returns
        -------
        TemporalNetwork
            The same snapshots, with one more caution.

        Examples
        --------
        >>> ht.datasets.load("usair-2001").with_caution("This is a sample.").cautions
        ['This is a sample.']
        """
        cautions = [*self.attrs.get("cautions", "").splitlines(), sentence]
        return replace(self, attrs=self.attrs | {"cautions": "\n".join(cautions)})

    def unfiltered(self) -> Self:
        """Undo ``min_degree`` and ``largest_component``, which make a link depend on other links.

        Returns
        -------
        TemporalNetwork
            With the same nodes, times and skipped snapshots, and the rest of the recipe.

        Examples
        --------
        >>> net = ht.datasets.load("pgp-debian")
        >>> len(net.unfiltered().links(0)) > len(net.links(0))
        True
        """
        return replace_filters(self, min_degree=1, largest_component=False)

    def without_backbone(self) -> Self:
        """Undo the backbone, so that :meth:`links` and :meth:`get_weights` cover all linked pairs.

        Returns
        -------
        TemporalNetwork
            With the same nodes, times and skipped snapshots, and the rest of the recipe.

        Examples
        --------
        >>> net = ht.datasets.load("usair-2001", backbone="top-k", backbone_k=3)
        >>> len(net.without_backbone().get_weights(0)) > len(net.get_weights(0))
        True
        """
        return replace_filters(self, backbone="none", backbone_k=None, backbone_alpha=None)

    def before_recipe(self) -> TemporalNetwork:
        """Return the links of each period as they were read, with no recipe.

        Returns
        -------
        TemporalNetwork
            Over the same nodes and over all the periods that were read, even those that this
            network excludes, since a window or a cumulative snapshot depends on them.

        Examples
        --------
        >>> net = ht.datasets.load("pgp-debian")
        >>> len(net), len(net.before_recipe())
        (4431, 6353)
        """
        store = self._store.without_extension()
        return wrap_store(self.nodes, store, DEFAULT_RECIPE, self.attrs)

    def with_links(self, periods: Iterable[np.ndarray]) -> TemporalNetwork:
        """Apply this network's recipe to other links, as a null model requires.

        Parameters
        ----------
        periods : iterable of ndarray of shape (m, 2)
            For each period of :meth:`before_recipe`, pairs of indices into ``nodes``. Direction
            matters only if the recipe is ``reciprocal``.

        Returns
        -------
        TemporalNetwork
            With this network's nodes, times, recipe and skipped snapshots, and no weights.

        Raises
        ------
        ValueError
            If the recipe has a backbone, which needs weights. See :meth:`permute_periods`.

        Examples
        --------
        >>> net = ht.datasets.load("usair-2001", window=7)
        >>> days = net.before_recipe()
        >>> order = np.random.default_rng(0).permutation(len(days))
        >>> len(net.with_links(days.directed_links(day) for day in order))
        181
        """
        if self.recipe.has_backbone:
            raise ValueError(
                f"with_links takes no weights, which backbone={self.recipe.backbone!r} requires; use "
                "permute_periods, or call without_backbone first"
            )
        steps = range(len(self._store.times))
        return self._replace_spells(find_spells(zip(steps, periods, strict=True)), None)

    def permute_periods(self, order: Sequence[int] | np.ndarray) -> TemporalNetwork:
        """Reorder the periods, with their weights, and apply the recipe again.

        Parameters
        ----------
        order : sequence of int
            For each period of :meth:`before_recipe`, the period whose links it gets.

        Returns
        -------
        TemporalNetwork
            With this network's nodes, times, recipe and skipped snapshots.

        Examples
        --------
        >>> net = ht.datasets.load("usair-2001")
        >>> backwards = net.permute_periods(np.arange(len(net))[::-1])
        >>> np.array_equal(backwards.get_weights(0), net.get_weights(-1))
        True
        """
        store = self._store.without_extension()
        period_count = len(store.times)
        if sorted(order) != list(range(period_count)):
            raise ValueError(
                f"order must be a permutation of 0 to {period_count - 1}, got {order!r:.60}"
            )
        periods = [store.get_weighted_links(period) for period in order]
        if not self.has_weights:
            return self.with_links(period.links for period in periods)
        links, weights = map(np.concatenate, zip(*periods, strict=True))
        steps = np.repeat(np.arange(period_count), [len(period.links) for period in periods])
        return self._replace_spells(Spells(links, steps, steps), weights)

    def _replace_spells(self, spells: Spells, weights: np.ndarray | None) -> TemporalNetwork:
        _check_node_indices(spells.links, len(self.nodes))
        node_index = np.arange(len(self.nodes), dtype=np.int32)
        store = SpellStore.from_spells(spells, weights, node_index, self._store.times, self.recipe)
        return TemporalNetwork(self.nodes, self.times, self.attrs, self.recipe, store, self._steps)


def wrap_store(
    nodes: np.ndarray, store: SpellStore, recipe: Recipe, attrs: dict[str, Any]
) -> TemporalNetwork:
    """Return the network of all periods in ``store``, which must have been built for ``recipe``."""
    return TemporalNetwork._from_store(nodes, store, recipe, attrs)


def replace_filters[Network: TemporalNetwork](net: Network, **fields: Any) -> Network:
    """Return ``net`` with other values of the recipe's backbone, degree or component filters."""
    recipe = replace(net.recipe, **fields)
    return replace(net, recipe=recipe, attrs=recipe.update_attrs(net.attrs))


def drop_last_period(net: TemporalNetwork) -> TemporalNetwork:
    """Drop the last period from the spell store too, so that ``before_recipe`` omits it."""
    return replace(net[:-1], _store=replace(net._store, times=net._store.times[:-1]))


def _check_node_indices(links: np.ndarray, node_count: int) -> None:
    if len(links) and not 0 <= links.min() <= links.max() < node_count:
        raise ValueError(
            f"links must hold node indices from 0 to {node_count - 1}, "
            f"got {links.min()} to {links.max()}"
        )


def check_network(net: object) -> None:
    if not isinstance(net, TemporalNetwork):
        raise TypeError(
            f"net must be a TemporalNetwork, as from read_temporal, got {type(net).__name__}"
        )
