"""A network's links and node lifetimes, laid out so that 16 snapshots form one SIMD vector.

A *frame* is a snapshot that has links and differs from the previous one, and a *block* is 16
frames. A node is *active* from its first link to its last. It has one *row* of 16 values for each
block that its lifetime overlaps. Its rows are contiguous, so an array of shape (row, lane) holds
every node's track in sequence.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hypertraj._utils.errors import InsufficientDataError, SizeLimitError
from hypertraj._utils.simd import WIDTH
from hypertraj.graphs import decode_links, encode_links, mark_run_starts
from hypertraj.temporal.network import TemporalNetwork

# Snapshots times nodes. Heuristic bound on memory; benchmarks/steady_speed.py measures peak memory.
MAX_POSITIONS = 30_000_000


class BlockPairs(NamedTuple):
    """Pairs of nodes, each within one block."""

    endpoints: np.ndarray  # row indices of the two nodes
    link_bits: np.ndarray  # bit k is set if they are linked in frame k of the block
    weight: np.ndarray  # inverse sampling probability


class Frames:
    """The frames of a network. Nodes that never have a link are left out, and the rest renumbered.

    Attributes
    ----------
    frame_of_snapshot : ndarray
        The frame index of each snapshot, or -1 if it has no links.
    snapshot_of_frame, n_links, n_active : ndarray
        For each frame, its first snapshot, and its numbers of links and of active nodes.
    nodes, first_frame, last_frame, lifetimes, first_row, mean_degree : ndarray
        For each node, its index in the network, its first and last active frames, its number of
        active frames, its first row, and its mean degree over those frames.
    node_of_row, block_of_row : ndarray
        The node index and block index of each row.
    active, degree : ndarray
        Of shape (row, lane); ``active`` is 1 or 0.
    links : BlockPairs
        The pairs that are linked at some time in a block, in the order of the blocks.
    """

    def __init__(self, net: TemporalNetwork) -> None:
        self.frame_of_snapshot = np.full(len(net), -1)
        first_frame = np.full(len(net.nodes), len(net))
        last_frame = np.full(len(net.nodes), -1)
        blocks = []
        n_links: list[int] = []
        distinct = self._iter_distinct_snapshots(net)
        while snapshots := list(islice(distinct, WIDTH)):
            for links in snapshots:
                endpoints = links.ravel()
                first_frame[endpoints] = np.minimum(first_frame[endpoints], len(n_links))
                last_frame[endpoints] = len(n_links)
                n_links.append(len(links))
            _check_size(len(net), int(np.count_nonzero(last_frame >= 0)))
            blocks.append(_merge_block_links(snapshots))
        if not blocks:
            raise InsufficientDataError(
                f"smooth requires at least one link, but net has none in its {len(net):,} snapshots"
            )

        self.n_frames = len(n_links)
        self.n_blocks = len(blocks)
        self.n_links = np.array(n_links)
        self.snapshot_of_frame = np.searchsorted(
            np.maximum.accumulate(self.frame_of_snapshot), np.arange(self.n_frames)
        )
        self.nodes = np.flatnonzero(last_frame >= 0)
        self.first_frame = first_frame[self.nodes]
        self.last_frame = last_frame[self.nodes]
        self.lifetimes = self.last_frame - self.first_frame + 1
        self._assign_rows()
        self._index_links(blocks)

    def _iter_distinct_snapshots(self, net: TemporalNetwork) -> Iterator[np.ndarray]:
        """Yield each frame's links, and fill in ``frame_of_snapshot``."""
        frame = -1
        previous_links = np.empty((0, 2))
        for step, links in enumerate(net.snapshots()):
            if not len(links):
                continue
            if not np.array_equal(links, previous_links):
                frame += 1
                previous_links = links
                yield links
            self.frame_of_snapshot[step] = frame

    def _assign_rows(self) -> None:
        n_rows = self.last_frame // WIDTH - self.first_frame // WIDTH + 1
        self.first_row = np.cumsum(n_rows) - n_rows
        self.node_of_row = np.arange(len(self.nodes)).repeat(n_rows)
        self._row_offset = self.first_row - self.first_frame // WIDTH
        self.block_of_row = np.arange(len(self.node_of_row)) - self._row_offset[self.node_of_row]
        rows = np.arange(len(self.node_of_row))
        self._rows_of_block = sparse.csr_array((np.ones(len(rows)), (self.block_of_row, rows)))
        frame = self.block_of_row[:, None] * WIDTH + np.arange(WIDTH)
        active = (self.first_frame[self.node_of_row, None] <= frame) & (
            frame <= self.last_frame[self.node_of_row, None]
        )
        self.active = active.astype(np.float32)
        self.n_active = self.sum_by_frame(self.active)

    def _index_links(self, blocks: list[tuple[np.ndarray, np.ndarray]]) -> None:
        endpoints = np.concatenate(
            [
                self.get_rows(np.searchsorted(self.nodes, links), block)
                for block, (links, _) in enumerate(blocks)
            ]
        )
        link_bits = np.concatenate([bits for _, bits in blocks])
        self.links = BlockPairs(
            endpoints.astype(np.int32), link_bits, np.ones(len(link_bits), np.float32)
        )
        self._link_offsets = np.cumsum([0, *(len(bits) for _, bits in blocks)])
        self.degree = np.empty_like(self.active)
        for lane in range(WIDTH):
            lane_endpoints = endpoints[link_bits >> lane & 1 == 1]
            self.degree[:, lane] = np.bincount(
                lane_endpoints.ravel(), minlength=len(self.node_of_row)
            )
        self.mean_degree = self.sum_by_node(self.degree) / self.lifetimes

    def get_block_links(self, block: int) -> BlockPairs:
        start, stop = self._link_offsets[block : block + 2]
        return BlockPairs(*(field[start:stop] for field in self.links))

    def get_block_rows(self, block: int) -> np.ndarray:
        start, stop = self._rows_of_block.indptr[block : block + 2]
        return self._rows_of_block.indices[start:stop].astype(np.int32)

    def get_rows(self, nodes: np.ndarray, block: int | np.ndarray) -> np.ndarray:
        return self._row_offset[nodes] + block

    def sum_by_node(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values.ravel(), self.first_row * WIDTH, dtype=float)

    def sum_by_frame(self, values: np.ndarray) -> np.ndarray:
        return (self._rows_of_block @ values).ravel()[: self.n_frames]

    def broadcast_nodes(self, values: np.ndarray) -> np.ndarray:
        """Expand one value per node to shape (row, 1), which broadcasts over (row, lane)."""
        return values.astype(np.float32)[self.node_of_row, None]

    def broadcast_frames(self, values: np.ndarray) -> np.ndarray:
        """Expand one value per frame to shape (row, lane)."""
        padded = values.astype(np.float32).take(np.arange(self.n_blocks * WIDTH), mode="clip")
        return padded.reshape(-1, WIDTH).take(self.block_of_row, axis=0)

    def to_table(self, values: np.ndarray) -> np.ndarray:
        """Convert from shape (row, lane) to (frame, node), with NaN where a node is inactive."""
        table = np.full((self.n_blocks, WIDTH, len(self.nodes)), np.nan)
        table[self.block_of_row, :, self.node_of_row] = np.where(self.active > 0, values, np.nan)
        return table.reshape(-1, len(self.nodes))[: self.n_frames]


def _merge_block_links(snapshots: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return the union of a block's links, and for each link a bit mask of its frames."""
    keys = encode_links(np.concatenate(snapshots))
    bits = np.repeat(1 << np.arange(len(snapshots)), [len(links) for links in snapshots])
    order = keys.argsort(kind="stable")
    starts = np.flatnonzero(mark_run_starts(keys[order]))
    return decode_links(keys[order[starts]]), np.add.reduceat(bits[order], starts).astype(np.int32)


def _check_size(snapshot_count: int, node_count: int) -> None:
    if snapshot_count * node_count > MAX_POSITIONS:
        raise SizeLimitError(
            f"{snapshot_count:,} snapshots of {node_count:,} nodes or more exceed the limit for steady "
            f"tracks, {MAX_POSITIONS:,} positions; use a longer period or fewer snapshots"
        )
