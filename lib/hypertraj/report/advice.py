"""Advice on a network that has too little data, with options in the caller's syntax."""

import json

import pandas as pd

from hypertraj._utils.syntax import format_option_name, format_options, get_caller_syntax
from hypertraj.report.reliability import has_reliable_exponents
from hypertraj.series.estimators.hurst import MIN_POINTS_FOR_EXPONENT
from hypertraj.temporal.cohesion import is_cohesive, is_cohesive_if_cumulative, suggest_period
from hypertraj.temporal.density import get_default_k
from hypertraj.temporal.network import TemporalNetwork, replace_filters

_TOO_SPARSE = "The snapshots are too sparse to hold together"
# A suggested period leaves this many snapshots, so that the run with it does not have too few. The
# margin is a heuristic that allows for empty and unfinished periods.
_MIN_SNAPSHOTS_AFTER_MERGING = MIN_POINTS_FOR_EXPONENT + 5


def _describe_merging(net: TemporalNetwork, **other_options: str | float) -> str | None:
    """Return the alternative options that merge the periods of ``net`` into cohesive snapshots."""
    if suggestion := suggest_period(net, _MIN_SNAPSHOTS_AFTER_MERGING):
        return " or with ".join(
            format_options(**other_options, **{name: value})
            for name, value in suggestion._asdict().items()
            if value is not None
        )
    if is_cohesive_if_cumulative(net):
        options = other_options | {"cumulative": True}
        return format_options(**options | ({"window": 1} if net.recipe.window > 1 else {}))
    return None


def _suggest_backbone(net: TemporalNetwork) -> str | None:
    """Return advice if the backbone of ``net`` is a cause of its sparsity."""
    k = max(get_default_k(len(net.nodes)), 2 * net.recipe.min_degree)
    top_k = replace_filters(net, backbone="top-k", backbone_k=k, backbone_alpha=None)
    options: dict[str, str | float] = {"backbone": "top-k", "backbone_k": k}
    remedy = None
    if is_cohesive(top_k):
        remedy = format_options(**options)
    elif net.recipe.backbone == "disparity":
        remedy = _describe_merging(top_k, **options)
    if remedy is None:
        return None
    if "backbone_alpha" in json.loads(net.attrs.get("read_options", "{}")):
        remedy += f", and without {format_option_name('backbone_alpha')}"
    return (
        "The backbone keeps too few links for the snapshots to hold together; they would with "
        f"{remedy}."
    )


def _advise_on_sparsity(net: TemporalNetwork) -> str:
    if net.recipe.has_backbone and (advice := _suggest_backbone(net)):
        return advice
    if remedy := _describe_merging(net):
        return f"{_TOO_SPARSE}; they would with {remedy}."
    filters = [
        format_option_name(name)
        for name, is_active in {
            "min_degree": net.recipe.min_degree > 1,
            "min_weight": "min_weight" in net.attrs,
            "reciprocal": net.recipe.reciprocal,
        }.items()
        if is_active
    ]
    suffix = f" Relax {' or '.join(filters)} to keep more links." if filters else ""
    return f"{_TOO_SPARSE}, and merging them does not help.{suffix}"


def suggest_remedy(net: TemporalNetwork, table: pd.DataFrame) -> str:
    """Return the options to try when ``table``, the exponents of ``net``, rests on too little data."""
    if not is_cohesive(net):
        return _advise_on_sparsity(net)
    remedy = "That takes a longer record"
    if table.attrs["min_points"] > MIN_POINTS_FOR_EXPONENT:
        context = "" if get_caller_syntax() == "command" else " in ht.analyze"
        remedy = f"If nodes come and go, lower {format_option_name('min_points')}{context}"
    elif len(net) < MIN_POINTS_FOR_EXPONENT and not net.recipe.extends_spells:
        # Neither holds after following the advice on sparsity, which this must not reverse.
        remedy += f", or a shorter period in {format_option_name('every')}"
    return (
        "The snapshots hold together, but a trajectory's exponent needs a node to change over at "
        f"least {MIN_POINTS_FOR_EXPONENT} of them, mostly consecutive. {remedy}."
    )


def build_advice(net: TemporalNetwork, table: pd.DataFrame) -> list[str]:
    is_sufficient = has_reliable_exponents(table) and is_cohesive(net)
    return [] if is_sufficient else [suggest_remedy(net, table)]
