"""Assemble a ``TemporalNetwork`` from spells and weights. Every reader ends here."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hypertraj.graphs import sort_names
from hypertraj.temporal.density import resolve_backbone
from hypertraj.temporal.network import TemporalNetwork, wrap_store
from hypertraj.temporal.projection import project_spells
from hypertraj.temporal.recipe import Recipe
from hypertraj.temporal.spells import SpellIndex, Spells
from hypertraj.temporal.store import SpellStore
from hypertraj.temporal.weights import filter_spells_by_weight


@dataclass(frozen=True)
class LinkData:
    """What a reader found, before ``project``, ``min_weight`` and the recipe."""

    names: Sequence[Hashable]
    spells: Spells
    weights: np.ndarray | None
    times: pd.Index
    attrs: Mapping[str, str]
    counts_events: bool = False  # each spell is one row of a table
    is_mirrored: bool = False  # each undirected link is listed both ways, with its full weight
    numeric_columns: Sequence[str] = ()  # the headings of unused columns that could hold weights


def _index_projection(spells: Spells, period_count: int, min_weight: float | None) -> SpellIndex:
    projected = project_spells(spells)
    weights = np.ones(len(projected.links))
    if min_weight is not None:
        projected, weights = filter_spells_by_weight(projected, weights, min_weight, directed=False)
    return SpellIndex(projected, period_count, weights)


def _build_projection(
    data: LinkData, recipe: Recipe, min_weight: float | None, project: str
) -> TemporalNetwork:
    """Project after the window, so that two nodes may meet at an item in different periods."""
    if recipe.reciprocal:
        raise ValueError(f"reciprocal must be False if project is set, got project={project!r}")
    links = data.spells.links if project == "source" else data.spells.links[:, ::-1]
    spells = data.spells._replace(links=links)
    period_count = len(data.times)
    extended = None
    if recipe.extends_spells:  # first, since it is the larger and may pass the size limit
        extended_spells = recipe.extend_spells(spells, period_count)
        extended = _index_projection(extended_spells, period_count, min_weight)
    raw = _index_projection(spells, period_count, min_weight)

    kept_ids = np.unique(links[:, 0])
    nodes, kept_indices = sort_names([data.names[node_id] for node_id in kept_ids.tolist()])
    node_index = np.zeros(len(data.names), np.int32)
    node_index[kept_ids] = kept_indices
    store = SpellStore(data.times, raw, extended or raw, node_index)
    return wrap_store(nodes, store, recipe, {**data.attrs, "project": project})


def _build_one_mode(data: LinkData, recipe: Recipe, min_weight: float | None) -> TemporalNetwork:
    spells, weights = data.spells, data.weights
    if min_weight is not None:
        row_weights = np.ones(len(spells.links)) if weights is None else weights
        spells, weights = filter_spells_by_weight(
            spells, row_weights, min_weight, directed=recipe.reciprocal
        )
    nodes, node_index = sort_names(data.names)
    store = SpellStore.from_spells(spells, weights, node_index, data.times, recipe)
    store = replace(store, counts_events=data.counts_events, is_mirrored=data.is_mirrored)
    return wrap_store(nodes, store, recipe, dict(data.attrs))


def build_network(
    data: LinkData, recipe: Recipe, min_weight: float | None, project: str | None
) -> TemporalNetwork:
    """Apply ``project``, ``min_weight`` and ``recipe`` to ``data``, and choose any default backbone."""
    if project is None:
        net = _build_one_mode(data, recipe, min_weight)
    else:
        net = _build_projection(data, recipe, min_weight, project)
    return resolve_backbone(net, data.numeric_columns)
