"""A null model that preserves a network's degrees and link turnover, but not its geometry."""

import numpy as np

from hypertraj._utils.checks import check_integer
from hypertraj.graphs import decode_links, encode_links
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.spells import Spells, find_spells

# Heuristics that trade thorough mixing for run time and for how closely each node's degree sequence
# is preserved; tests/controls/test_null_model.py checks both effects.
_SWAP_ROUNDS = 20  # each round proposes one swap per link
_MAX_PARTNER_OFFSET = 40  # maximum offset of a swap partner, in the order of link histories
_HISTORY_BINS = 10  # bins of a link's last snapshot, and of its total duration


def _argsort_by_history(
    spells: Spells, link_of_spell: np.ndarray, snapshot_count: int
) -> np.ndarray:
    """Return the order of the links by binned last snapshot, binned duration and first snapshot."""
    link_count = link_of_spell.max() + 1
    first = np.full(link_count, snapshot_count)
    last = np.zeros(link_count, int)
    np.minimum.at(first, link_of_spell, spells.first)
    np.maximum.at(last, link_of_spell, spells.last)
    duration = np.bincount(link_of_spell, spells.last - spells.first + 1).astype(int)
    return np.lexsort(
        (
            first,
            _HISTORY_BINS * (duration - 1) // snapshot_count,
            _HISTORY_BINS * last // snapshot_count,
        )
    )


def _swap_endpoints(links: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Apply double-edge swaps between nearby rows, rejecting self-loops and duplicate links."""
    pairs = [tuple(pair) for pair in links.tolist()]
    existing_links = set(pairs)
    rows = np.arange(len(pairs))
    for _ in range(_SWAP_ROUNDS):
        partners = (
            rows + rng.integers(-_MAX_PARTNER_OFFSET, _MAX_PARTNER_OFFSET + 1, len(rows))
        ).clip(0, rows[-1])
        orientations = rng.random(len(rows)) < 0.5
        for row, (partner, keep_orientation) in enumerate(
            zip(partners.tolist(), orientations, strict=True)
        ):
            a, b = pairs[row] if keep_orientation else pairs[row][::-1]
            c, d = pairs[partner]
            new_link = (min(a, d), max(a, d))
            new_partner_link = (min(c, b), max(c, b))
            if (
                a == d
                or c == b
                or new_link == new_partner_link
                or new_link in existing_links
                or new_partner_link in existing_links
            ):
                continue
            existing_links -= {pairs[row], pairs[partner]}
            existing_links |= {new_link, new_partner_link}
            pairs[row] = new_link
            pairs[partner] = new_partner_link
    return np.array(pairs, links.dtype)


def without_geometry(net: TemporalNetwork, seed: int = 0) -> TemporalNetwork:
    """Return a network with the same turnover and nearly the same degrees, but random partners.

    Pairs of links swap endpoints (degree-preserving double-edge swaps), and each keeps all of its
    spells. So every snapshot has, gains and loses exactly as many links as before. Only links
    with similar histories swap, so that a node's degree follows nearly the same course.

    Parameters
    ----------
    net : TemporalNetwork
        The network, whose recipe is applied first.
    seed : int
        The random seed of the swaps.

    Returns
    -------
    TemporalNetwork
        With the same nodes and times, and no recipe.

    Examples
    --------
    >>> net = ht.models.rewired("rhg", steps=20)
    >>> null = ht.controls.without_geometry(net)
    >>> null.summary().new_links.equals(net.summary().new_links)
    True
    """
    check_integer("seed", seed, 0, 2**63 - 1)
    if net.coordinates is not None or not net.sizes().any():
        raise ValueError("net has no links to shuffle")
    spells = find_spells(enumerate(net.snapshots()))
    keys, link_of_spell = np.unique(encode_links(spells.links), return_inverse=True)
    order = _argsort_by_history(spells, link_of_spell, len(net))
    links = decode_links(keys)
    links[order] = _swap_endpoints(links[order], np.random.default_rng(seed))
    name = f"{net.attrs.get('name', 'unnamed')}, without geometry"
    return TemporalNetwork.from_spells(
        net.nodes, links[link_of_spell], spells.first, spells.last, net.times, name=name
    )
