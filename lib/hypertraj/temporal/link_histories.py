"""A temporal network indexed by link: the times at which each link appears and disappears."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hypertraj.compiled import cached
from hypertraj.graphs import decode_links, encode_links, mark_run_starts
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.partial_dumps import find_partial_dumps

# Heuristics. The first two trade time and sensitivity against reliability, and the batch size
# bounds memory. tests/motion/test_measure_motion.py and test_products.py exercise them.
_SAMPLED_SNAPSHOTS = 64  # in which to look for the nodes that the recipe keeps
_MIN_SPELLS_TO_INFER_WINDOW = 100
_MAX_BATCH_VALUES = 1 << 20
_MAX_LOSS_RATIO_IF_GROWING = 0.02  # links lost per link gained


class NodeLinkIndex(NamedTuple):
    """Link histories in CSR form, for the kernels. An endpoint is ``2 * link + column``."""

    node_offsets: np.ndarray  # each node's first index in endpoints
    endpoints: np.ndarray
    offsets: np.ndarray
    time: np.ndarray


@cached()
def _accumulate_changes(
    nodes: np.ndarray, link_index: NodeLinkIndex, weight: np.ndarray, counts: np.ndarray
) -> None:
    for row, node in enumerate(nodes):
        for endpoint in link_index.endpoints[
            link_index.node_offsets[node] : link_index.node_offsets[node + 1]
        ]:
            first_change = link_index.offsets[endpoint // 2]
            for change in range(first_change, link_index.offsets[endpoint // 2 + 1]):
                counts[(change - first_change) % 2, row, link_index.time[change]] += weight[
                    endpoint
                ]


@dataclass(frozen=True)
class LinkHistories:
    """The change times of every link. ``time`` indexes the observed snapshots only.

    Link ``e`` changes at ``time[offsets[e] : offsets[e + 1]]``. It is absent before its first
    change, so gains and losses alternate, and a link of the first snapshot is gained at time 0.
    """

    n_nodes: int
    observed: np.ndarray  # for each snapshot: not empty, and no partial dump
    links: np.ndarray
    offsets: np.ndarray
    time: np.ndarray

    @property
    def n_observed(self) -> int:
        return int(np.count_nonzero(self.observed))

    @cached_property
    def link_index(self) -> np.ndarray:
        """The link that each change belongs to."""
        return np.arange(len(self.links), dtype=np.int32).repeat(np.diff(self.offsets))

    @cached_property
    def is_gain(self) -> np.ndarray:
        return (np.arange(len(self.time)) - self.offsets[self.link_index]) % 2 == 0

    @cached_property
    def gains(self) -> np.ndarray:
        """How many links each observed snapshot gains."""
        return np.bincount(self.time[self.is_gain], minlength=self.n_observed)

    @cached_property
    def losses(self) -> np.ndarray:
        return np.bincount(self.time[~self.is_gain], minlength=self.n_observed)

    @cached_property
    def activity(self) -> np.ndarray:
        """How many links each observed snapshot has."""
        return np.cumsum(self.gains - self.losses)

    @cached_property
    def occupancy(self) -> np.ndarray:
        """The fraction of the observed snapshots that contain each link."""
        remaining = self.n_observed - self.time
        return (
            np.bincount(self.link_index, np.where(self.is_gain, remaining, -remaining))
            / self.n_observed
        )

    @property
    def is_growing(self) -> bool:
        return bool(self.losses.sum() < _MAX_LOSS_RATIO_IF_GROWING * self.gains[1:].sum())

    @cached_property
    def inferred_window(self) -> int:
        """The window that was applied before the data was read, or 1. No spell is shorter than it."""
        loss_indices = np.flatnonzero(~self.is_gain)
        loss_indices = loss_indices[self.time[loss_indices - 1] > 0]
        if len(loss_indices) < _MIN_SPELLS_TO_INFER_WINDOW:
            return 1
        # Use the mode rather than the minimum, because a node filter may have truncated a few
        # spells.
        length_counts = np.bincount(self.time[loss_indices] - self.time[loss_indices - 1])
        modal_length = int(length_counts.argmax())
        return (
            modal_length
            if length_counts[:modal_length].sum() < length_counts[modal_length] / 2
            else 1
        )

    @cached_property
    def by_node(self) -> NodeLinkIndex:
        nodes = self.links.ravel()
        node_offsets = np.append(0, np.cumsum(np.bincount(nodes, minlength=self.n_nodes)))
        return NodeLinkIndex(
            node_offsets, np.argsort(nodes, kind="stable"), self.offsets, self.time
        )

    def split_into_batches(self, nodes: np.ndarray) -> list[np.ndarray]:
        """Split ``nodes`` so that a (node, snapshot) array has about ``_MAX_BATCH_VALUES`` values."""
        batch_size = max(_MAX_BATCH_VALUES // len(self.observed), 1)
        return np.split(nodes, range(batch_size, len(nodes), batch_size))

    def count_changes(self, nodes: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        """Return gains and losses by (node, time), optionally weighted per endpoint by ``weight``."""
        weights = np.broadcast_to(1.0 if weight is None else weight.ravel(), self.links.size)
        counts = np.zeros((2, len(nodes), self.n_observed), np.float32)
        _accumulate_changes(nodes, self.by_node, weights, counts)
        return counts

    def sum_at_nodes(self, values: np.ndarray) -> np.ndarray:
        """Sum per-link or per-endpoint ``values`` at each node."""
        columns = values[:, None] if values.ndim == 1 else values
        endpoint_values = np.broadcast_to(columns, self.links.shape)
        return np.bincount(self.links.ravel(), endpoint_values.ravel(), self.n_nodes)


def _compute_symmetric_difference(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return the symmetric difference of sorted arrays. A stable sort merges them in linear time."""
    merged = np.sort(np.concatenate([before, after]), kind="stable")
    is_run_start = mark_run_starts(merged)
    return merged[is_run_start & np.roll(is_run_start, -1)]


def _find_retained_nodes(net: TemporalNetwork, nonempty_steps: np.ndarray) -> np.ndarray:
    """Return a mask of the nodes that pass the recipe's filters in any sampled snapshot."""
    if net.recipe.min_degree == 1 and not net.recipe.largest_component:
        return np.ones(len(net.nodes), bool)
    is_retained = np.zeros(len(net.nodes), bool)
    sample_indices = np.linspace(
        0, len(nonempty_steps) - 1, min(_SAMPLED_SNAPSHOTS, len(nonempty_steps))
    )
    for step in nonempty_steps[sample_indices.astype(int)]:
        is_retained[net.links(step)] = True
    return is_retained


def _list_changed_keys(
    net: TemporalNetwork, steps: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the keys of the links that change at each nonempty snapshot, and all link counts."""
    changed_keys = []
    sizes = np.zeros(len(net), int)
    previous_keys = np.empty(0, np.int64)
    for step in steps:
        keys = encode_links(net.links(step))
        sizes[step] = len(keys)
        if len(keys):
            changed_keys.append(_compute_symmetric_difference(previous_keys, keys))
            previous_keys = keys
    return changed_keys, sizes


def build_link_histories(net: TemporalNetwork, keep_partial: bool = False) -> LinkHistories:
    """Build the change history of each link among the nodes that the recipe retains.

    Links are taken before the ``min_degree`` and ``largest_component`` filters. Those switch all of
    a node's links at once, which would be indistinguishable from motion.
    """
    unfiltered = net.unfiltered()
    changed_keys, sizes = _list_changed_keys(unfiltered, np.arange(len(net)))
    if not keep_partial and (is_partial := find_partial_dumps(unfiltered, sizes)).any():
        changed_keys, sizes = _list_changed_keys(unfiltered, np.flatnonzero(~is_partial))
    keys = np.concatenate([np.empty(0, np.int64), *changed_keys])
    time = np.arange(len(changed_keys), dtype=np.int32).repeat(
        [len(step_keys) for step_keys in changed_keys]
    )
    is_retained = _find_retained_nodes(net, np.flatnonzero(sizes))[decode_links(keys)].all(axis=1)
    order = np.flatnonzero(is_retained)[np.argsort(keys[is_retained], kind="stable")]
    keys = keys[order]
    first_changes = np.flatnonzero(mark_run_starts(keys))
    offsets = np.append(first_changes, len(keys))
    return LinkHistories(
        len(net.nodes), sizes > 0, decode_links(keys[first_changes]), offsets, time[order]
    )
