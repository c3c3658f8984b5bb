"""Detect snapshots that are too dense to embed by presence alone, and choose a backbone."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from hypertraj.temporal.cohesion import MIN_COMPONENT_SIZE, is_cohesive, sample_quasirandom_indices
from hypertraj.temporal.network import TemporalNetwork, replace_filters

# The fraction of linked pairs above which presence is too poor a guide. In benchmarks/density.py the
# angular error from presence passes twice that from the top-k backbone between 0.7 and 0.8.
MAX_DENSITY = 0.75
# The default k is a fifth of the nodes within these bounds, which keeps the backbone sparse. They
# are heuristics; benchmarks/density.py measures the result on 40 to 400 nodes.
_MIN_DEFAULT_K = 3
_MAX_DEFAULT_K = 10
# Heuristics that trade the reliability of the median against reading time.
_SAMPLE_SIZE = 5
_MAX_PROBES = 256


def get_default_k(node_count: int) -> int:
    return min(max(node_count // 5, _MIN_DEFAULT_K), _MAX_DEFAULT_K)


def _sample_nonempty_steps(net: TemporalNetwork) -> list[int]:
    probes = sample_quasirandom_indices(_MAX_PROBES, len(net)).tolist() if len(net) else []
    nonempty = (step for step in dict.fromkeys(probes) if len(net.directed_links(step)))
    return list(islice(nonempty, _SAMPLE_SIZE))


def _compute_density(links: np.ndarray) -> float:
    """Return the rows per pair of linked nodes, or 0 if there are too few nodes to embed."""
    node_count = int(np.count_nonzero(np.bincount(links.ravel())))
    return 2 * len(links) / node_count / (node_count - 1) if node_count >= MIN_COMPONENT_SIZE else 0


def is_too_dense(net: TemporalNetwork) -> bool:
    """Return whether most sampled snapshots pass ``MAX_DENSITY``, and no backbone was chosen."""
    if net.recipe.backbone is not None:
        return False
    steps = _sample_nonempty_steps(net)
    unfiltered = net.unfiltered()
    dense_count = 0
    for index, step in enumerate(steps):
        if 2 * (index - dense_count) >= len(steps):
            break  # the remaining steps cannot make a majority
        # The first test needs no sorting, and rejects most sparse snapshots.
        dense_count += (
            _compute_density(net.directed_links(step)) > MAX_DENSITY
            and _compute_density(unfiltered.links(step)) > MAX_DENSITY
        )
    return 2 * dense_count > len(steps)


def _has_varying_weights(net: TemporalNetwork) -> bool:
    full = net.without_backbone().unfiltered()
    sampled_weights = map(full.get_weights, _sample_nonempty_steps(full))
    return any(weights is not None and len(np.unique(weights)) > 1 for weights in sampled_weights)


def _suggest_weight_option(numeric_columns: Sequence[str]) -> str:
    if not numeric_columns:
        return "Supply a column of weights, or use a shorter period (every)"
    options = " or ".join(
        f"weight={name!r} (--weight {shlex.quote(name)})" for name in numeric_columns
    )
    return f"If a numeric column holds the weights, pass {options}"


def describe_excess_density(net: TemporalNetwork) -> str:
    """Explain why a network for which :func:`is_too_dense` holds gets no verdict."""
    return (
        f"over {MAX_DENSITY:.0%} of all pairs are linked in most snapshots, so the presence of a "
        f"link says little. {net.attrs.get('weight_advice', _suggest_weight_option([]))}"
    )


def _check_disparity_backbone(net: TemporalNetwork) -> TemporalNetwork:
    cause = (
        f"the disparity filter at backbone_alpha={net.recipe.backbone_alpha:g} keeps only links that "
        "are much heavier than a node's others. If the weights are nearly uniform, use "
        "backbone='top-k' (--backbone top-k)"
    )
    unfiltered = net.unfiltered()
    sizes = [len(unfiltered.links(step)) for step in _sample_nonempty_steps(net)]
    if 2 * sizes.count(0) > len(sizes):
        raise ValueError(f"no link is left in most snapshots: {cause}")
    if not is_cohesive(net) and is_cohesive(net.without_backbone()):
        return net.with_caution(f"The backbone is too sparse to embed well: {cause}.")
    return net


def resolve_backbone(net: TemporalNetwork, numeric_columns: Sequence[str]) -> TemporalNetwork:
    """Check the requested backbone or, if there is none, apply top-k to a dense weighted network.

    ``numeric_columns`` are the headings of unused columns that could hold weights.
    """
    advice = _suggest_weight_option(numeric_columns)
    recipe = net.recipe
    if recipe.has_backbone and not net.has_weights:
        raise ValueError(f"backbone={recipe.backbone!r} requires weights, got none. {advice}")
    if recipe.backbone == "disparity":
        return _check_disparity_backbone(net)
    k = recipe.backbone_k or get_default_k(len(net.nodes))
    if recipe.backbone == "top-k":
        return replace_filters(net, backbone_k=k)
    if not is_too_dense(net):
        return net
    if _has_varying_weights(net):
        return replace_filters(net, backbone="top-k", backbone_k=k).with_caution(
            f"Over {MAX_DENSITY:.0%} of all pairs are linked in most snapshots, so only each node's "
            f"{k} strongest links are used (the top-k backbone). backbone_k (--backbone-k) sets "
            "that number, and backbone='none' (--backbone none) keeps every link."
        )
    net = replace(net, attrs=net.attrs | {"weight_advice": advice})
    return net.with_caution(f"No verdict can be given: {describe_excess_density(net)}.")
