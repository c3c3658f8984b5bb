"""The links and weights of all periods that were read, shared by every slice of a network."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from hypertraj.temporal.recipe import Recipe
from hypertraj.temporal.spells import SpellIndex, Spells
from hypertraj.temporal.weights import WeightedLinks, has_repeated_links, sum_spell_weights


@dataclass(frozen=True)
class SpellStore:
    """Spell indexes before and after a recipe's window or accumulation.

    A count of events takes no memory of its own: it is the number of spells of a link in ``raw``.
    """

    times: pd.Index
    raw: SpellIndex
    extended: SpellIndex  # after the window or accumulation
    node_index: np.ndarray  # maps a node id in the spells to its index in TemporalNetwork.nodes
    # The recipe that made `extended` by merging spells, which loses their weights.
    merging_recipe: Recipe | None = None
    counts_events: bool = False  # each spell is an event, so that a repeated link has a weight
    is_mirrored: bool = False  # each link is stored both ways, with its full weight

    @classmethod
    def from_spells(
        cls,
        spells: Spells,
        weights: np.ndarray | None,
        node_index: np.ndarray,
        times: pd.Index,
        recipe: Recipe,
    ) -> Self:
        raw = SpellIndex(spells, len(times), weights)
        if not recipe.extends_spells:
            return cls(times, raw, raw, node_index)
        extended = SpellIndex(recipe.extend_and_merge_spells(spells, len(times)), len(times))
        return cls(times, raw, extended, node_index, recipe)

    def without_extension(self) -> Self:
        return replace(self, extended=self.raw, merging_recipe=None)

    @cached_property
    def _weighted_index(self) -> SpellIndex:
        """An index whose spells add up to each snapshot's weights. It is built on first use."""
        if self.merging_recipe is None:
            return self.extended
        spells, weights = self.raw.list_spells()
        period_count = self.raw.snapshot_count
        extended = self.merging_recipe.extend_spells(spells, period_count)
        # Without summing, a cumulative snapshot would list every earlier event.
        summed, totals = sum_spell_weights(extended, weights, directed=True)
        return SpellIndex(summed, period_count, totals)

    @cached_property
    def has_weights(self) -> bool:
        if self.raw.weights is not None:
            return True
        if not self.counts_events:
            return False
        if self._weighted_index.weights is not None:
            return bool((self._weighted_index.weights > 1).any())
        steps = range(len(self.times))
        return any(has_repeated_links(self._weighted_index.get_links(step)) for step in steps)

    def get_weighted_links(self, step: int) -> WeightedLinks:
        """Return a snapshot's directed links, which may repeat, with a weight each."""
        links = self.node_index.take(self._weighted_index.get_links(step))
        weights = self._weighted_index.get_weights(step)
        return WeightedLinks(links, weights / 2 if self.is_mirrored else weights)
