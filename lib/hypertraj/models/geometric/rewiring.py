"""P1, App. J.2: snapshots that differ by a few rewired links, with and without geometry.

Links are deleted and added by weighted sampling from a sum tree, in O(log n) per link. The weights
are the leaves of a binary tree stored in an array, where entry i is the sum of entries 2i and 2i +
1. Each sum is recomputed from its children, so rounding error does not accumulate when weights
differ greatly in magnitude.
"""

from typing import Literal, get_args

import numpy as np
from scipy import optimize, special

from hypertraj._utils.checks import check_integer
from hypertraj.compiled import cached
from hypertraj.models.geometric.s1 import compute_pair_distances, sample_hidden_variables
from hypertraj.models.geometric.synthetic import (
    SyntheticNetwork,
    build_synthetic_network,
    check_network_size,
    list_node_pairs,
)
from hypertraj.series.rows import iter_batch_slices

GraphModel = Literal["rhg", "cm", "rg"]
RewiringRule = Literal["balanced", "uniform", "odds"]
MODELS = get_args(GraphModel)
RULES = get_args(RewiringRule)
# Resource limit on rewirings times steps: their uniform variates take 320 MB at this size.
MAX_REWIRINGS = 20_000_000
# Odds ratio of a link within a community. A heuristic, not from P1: a higher value separates the
# communities more. Exercised by tests/models/geometric/test_rewired.py.
_COMMUNITY_ODDS_RATIO = 30
# exp overflows near 709, so this keeps every weight, and their sum, positive and finite.
_LOG_ODDS_LIMIT = 600
# Indices on axis 1 of the uniform variates.
_DELETE = 0
_ADD = 1


@cached()
def _build_sum_tree(weights: np.ndarray) -> np.ndarray:
    tree = np.zeros(2 * len(weights))
    for leaf, weight in enumerate(weights):
        tree[len(weights) + leaf] = weight
    for i in range(len(weights) - 1, 0, -1):
        tree[i] = tree[2 * i] + tree[2 * i + 1]
    return tree


@cached()
def _set_leaf_weight(tree: np.ndarray, leaf: int, weight: float) -> None:
    i = len(tree) // 2 + leaf
    tree[i] = weight
    while i > 1:
        i //= 2
        tree[i] = tree[2 * i] + tree[2 * i + 1]


@cached()
def _pop_weighted_leaf(tree: np.ndarray, uniform: float) -> int:
    """Sample a leaf in proportion to its weight, set its weight to zero and return its index."""
    leaf_count = len(tree) // 2
    target = uniform * tree[1]
    i = 1
    while i < leaf_count:
        i *= 2
        if target >= tree[i] and tree[i + 1] > 0:
            target -= tree[i]
            i += 1
    _set_leaf_weight(tree, i - leaf_count, 0.0)
    return i - leaf_count


@cached()
def rewire_links(
    initial_links: np.ndarray,
    delete_weights: np.ndarray,
    add_weights: np.ndarray,
    uniform: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rewire the links whose pair indices are ``initial_links``, given weights for every pair.

    ``uniform`` has shape (step, delete or add, link). Return the pair index, the first snapshot and
    the last snapshot of each link spell.
    """
    steps, _, rewiring_count = uniform.shape
    spell_count = len(initial_links) + steps * rewiring_count
    spell_pairs = np.empty(spell_count, np.int32)
    first_steps = np.zeros(spell_count, np.int32)
    last_steps = np.full(spell_count, steps, np.int32)

    # The link count is constant, so each added link reuses the slot of a deleted one.
    slot_tree = _build_sum_tree(np.zeros(len(initial_links)))
    spell_in_slot = np.arange(len(initial_links))
    unlinked_tree = _build_sum_tree(add_weights)
    for slot, pair in enumerate(initial_links):
        spell_pairs[slot] = pair
        _set_leaf_weight(slot_tree, slot, delete_weights[pair])
        _set_leaf_weight(unlinked_tree, pair, 0.0)

    freed_slots = np.empty(rewiring_count, np.int64)
    for step in range(steps):
        for k in range(rewiring_count):
            freed_slots[k] = _pop_weighted_leaf(slot_tree, uniform[step, _DELETE, k])
            spell = spell_in_slot[freed_slots[k]]
            last_steps[spell] = step
            _set_leaf_weight(unlinked_tree, spell_pairs[spell], add_weights[spell_pairs[spell]])
        for k in range(rewiring_count):
            pair = _pop_weighted_leaf(unlinked_tree, uniform[step, _ADD, k])
            spell = len(initial_links) + step * rewiring_count + k
            spell_pairs[spell] = pair
            first_steps[spell] = step + 1
            spell_in_slot[freed_slots[k]] = spell
            _set_leaf_weight(slot_tree, freed_slots[k], delete_weights[pair])
    return spell_pairs, first_steps, last_steps


def compute_rewiring_weights(rule: RewiringRule, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the deletion and addition weights of pairs, from their odds p / (1 - p)."""
    if rule == "odds":
        return np.ones_like(odds), odds
    p = odds / (1 + odds)
    if rule == "uniform":
        return np.ones_like(odds), p
    return 1 / (1 + odds), p


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, got {value!r}")


def _add_community_bias(log_odds: np.ndarray, is_same_community: np.ndarray) -> np.ndarray:
    """Raise the log odds within communities, then shift all to preserve the expected link count."""
    log_odds_ratio = np.log(_COMMUNITY_ODDS_RATIO)
    biased_log_odds = np.where(is_same_community, log_odds + log_odds_ratio, log_odds)
    expected_link_count = special.expit(log_odds).sum()
    return biased_log_odds - optimize.brentq(
        lambda x: special.expit(biased_log_odds - x).sum() - expected_link_count,
        -1,
        log_odds_ratio + 1,
    )


def rewired(
    model: GraphModel = "rhg",
    n: int = 300,
    steps: int = 1000,
    *,
    mean_degree: float = 8,
    gamma: float = 2.5,
    temperature: float = 0.1,
    rewirings: int = 30,
    rule: RewiringRule = "balanced",
    communities: int = 1,
    rng: int | np.random.Generator | None = 0,
) -> SyntheticNetwork:
    """Sample a graph and rewire it repeatedly, with its hidden variables held constant.

    Each step deletes ``rewirings`` links, and then adds as many among the unlinked pairs, which
    include those just deleted. The defaults are the paper's.

    Parameters
    ----------
    model : {"rhg", "cm", "rg"}
        The source of a pair's link probability p: the S1 model (Eq. 31), the configuration model
        (Eq. 32) or the random graph (Eq. 33). With one ``rng``, the first two have the same κ.
    n, steps : int
        Nodes, up to 5,000, and snapshots.
    mean_degree, gamma, temperature : float
        As for :func:`s1_graph`.
    rewirings : int
        Links deleted, and added, at each step.
    rule : {"balanced", "uniform", "odds"}
        The paper asks that clustering be preserved, but does not say how. "balanced" deletes in
        proportion to 1 - p and adds in proportion to p, which preserves it. "uniform", the literal
        reading, deletes uniformly and adds in proportion to p, which loses clustering. "odds"
        deletes uniformly and adds in proportion to p / (1 - p), which preserves clustering
        by immediately restoring most short links.
    communities : int
        Our addition. Above 1, the circle is cut into this many equal arcs, whose nodes have 30
        times the odds of a link within their arc. The expected number of links stays the same. The
        models without geometry take the same groups of nodes.
    rng : int or numpy.random.Generator
        The random seed or generator.

    Returns
    -------
    SyntheticNetwork
        A temporal network with the attribute ``hidden``, a Dataset of each node's ``kappa`` and,
        for "rhg", ``theta``.

    References
    ----------
    Papaefthymiou, Iordanou and Papadopoulos, "Fundamental dynamics of popularity-similarity
    trajectories in real networks", Phys. Rev. Lett. 132, 257401 (2024), App. J.

    Examples
    --------
    >>> net = ht.models.rewired("rhg", steps=50)
    >>> len(net), len(set(net.sizes())), net.hidden.theta.shape
    (50, 1, (300,))
    """
    _check_choice("model", model, MODELS)
    _check_choice("rule", rule, RULES)
    check_network_size(n, steps)
    check_integer("rewirings", rewirings, 0, MAX_REWIRINGS // steps)
    check_integer("communities", communities, 1, n)
    generator = np.random.default_rng(rng)
    hidden = sample_hidden_variables(n, mean_degree, gamma, temperature, generator)
    kappa = np.full(n, float(mean_degree)) if model == "rg" else hidden.kappa
    theta = hidden.theta if model == "rhg" else None

    pairs = list_node_pairs(n)
    log_odds = np.empty(len(pairs))
    for batch in iter_batch_slices(len(pairs), 1):
        if theta is None:
            log_odds[batch] = np.log(kappa[pairs[batch]].prod(axis=1) / (n * mean_degree))
        else:
            distance = compute_pair_distances(pairs[batch], kappa, theta, hidden.mu)
            log_odds[batch] = -hidden.beta * np.log(distance)
    if communities > 1:
        community = (communities * hidden.theta / (2 * np.pi)).astype(np.int16)
        log_odds = _add_community_bias(log_odds, community[pairs[:, 0]] == community[pairs[:, 1]])

    delete_weights = np.empty(len(pairs))
    add_weights = log_odds  # each batch is read before it is overwritten, which saves memory
    is_linked = np.empty(len(pairs), bool)
    for batch in iter_batch_slices(len(pairs), 1):
        odds = np.exp(log_odds[batch].clip(-_LOG_ODDS_LIMIT, _LOG_ODDS_LIMIT))
        is_linked[batch] = generator.random(len(odds)) * (1 + odds) < odds
        delete_weights[batch], add_weights[batch] = compute_rewiring_weights(rule, odds)
    initial_links = np.flatnonzero(is_linked)
    if rewirings > len(initial_links):
        raise ValueError(
            f"rewirings must not exceed the graph's link count, {len(initial_links)}, got {rewirings}"
        )

    uniform = generator.random((steps - 1, 2, rewirings))
    spell_pairs, first_steps, last_steps = rewire_links(
        initial_links, delete_weights, add_weights, uniform
    )
    spells = (pairs[spell_pairs], first_steps, last_steps)
    return build_synthetic_network(
        spells, steps, kappa, theta, name=f"rewired {model}", rule=rule, rewirings=rewirings
    )
