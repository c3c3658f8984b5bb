"""The preprocessing steps of P1's App. A, which turn timestamped links into snapshots."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

import numpy as np

from hypertraj import graphs
from hypertraj._utils.checks import check_fraction, check_integer
from hypertraj.temporal.backbones import mark_disparate, mark_top_k
from hypertraj.temporal.spells import Spells, merge_overlapping_spells
from hypertraj.temporal.weights import WeightedLinks, sum_link_weights

Backbone = Literal["top-k", "disparity", "none"]
_DEFAULT_DISPARITY_ALPHA = 0.05  # the conventional significance level


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """See :func:`hypertraj.read_temporal` for the meaning of each field."""

    window: int = 1
    cumulative: bool = False
    reciprocal: bool = False
    backbone: Backbone | None = None  # None leaves the choice to the reader
    backbone_k: int | None = None
    backbone_alpha: float | None = None
    min_degree: int = 1
    largest_component: bool = False

    def __post_init__(self) -> None:
        check_integer("window", self.window, 1)
        check_integer("min_degree", self.min_degree, 1)
        if self.cumulative and self.window > 1:
            raise ValueError(f"window must be 1 if cumulative is set, got {self.window!r}")
        self._check_backbone()

    def _check_backbone(self) -> None:
        """Validate the backbone's fields. A parameter alone selects its backbone."""
        if self.backbone not in (None, *get_args(Backbone)):
            raise ValueError(
                f"backbone must be 'top-k', 'disparity' or 'none', got {self.backbone!r}"
            )
        for parameter, backbone in (("backbone_k", "top-k"), ("backbone_alpha", "disparity")):
            if getattr(self, parameter) is None:
                continue
            if self.backbone not in (None, backbone):
                raise ValueError(
                    f"{parameter} requires backbone={backbone!r}, got {self.backbone!r}"
                )
            object.__setattr__(self, "backbone", backbone)
        if self.backbone_k is not None:
            check_integer("backbone_k", self.backbone_k, 1)
        if self.backbone_alpha is not None:
            check_fraction("backbone_alpha", self.backbone_alpha)
        elif self.backbone == "disparity":
            object.__setattr__(self, "backbone_alpha", _DEFAULT_DISPARITY_ALPHA)

    @property
    def extends_spells(self) -> bool:
        """Whether links persist after their own period."""
        return self.cumulative or self.window > 1

    @property
    def has_backbone(self) -> bool:
        return self.backbone in ("top-k", "disparity")

    def update_attrs(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Return ``attrs`` with these fields in place of any other recipe's. NetCDF has no None."""
        fields = asdict(self)
        merged = attrs | fields
        return {
            name: value for name, value in merged.items() if name not in fields or value is not None
        }

    def extend_spells(self, spells: Spells, snapshot_count: int) -> Spells:
        """Extend each spell by the window or, if cumulative, to the last snapshot."""
        extension = snapshot_count if self.cumulative else min(self.window - 1, snapshot_count)
        return spells._replace(last=np.minimum(spells.last + extension, snapshot_count - 1))

    def extend_and_merge_spells(self, spells: Spells, snapshot_count: int) -> Spells:
        """Extend the spells, and merge them so that a snapshot lists no earlier repeats of a link."""
        if not len(spells.links):
            return spells
        return merge_overlapping_spells(self.extend_spells(spells, snapshot_count))

    def _mark_backbone(self, links: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.backbone_alpha is not None:
            return mark_disparate(links, weights, self.backbone_alpha)
        assert self.backbone_k is not None
        return mark_top_k(links, weights, self.backbone_k)

    def apply(self, rows: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Convert one snapshot's directed links to a simple graph, and apply the filters.

        The backbone is applied only if ``weights`` gives one weight for each of ``rows``.
        """
        links = _select_reciprocal_links(rows) if self.reciprocal else graphs.simplify_links(rows)
        if self.has_backbone and weights is not None:
            totals = sum_link_weights(links, WeightedLinks(rows, weights))
            links = links.compress(self._mark_backbone(links, totals), axis=0)
        if self.min_degree > 1:
            qualifies = np.bincount(links.ravel()) >= self.min_degree
            links = links.compress(qualifies[links[:, 0]] & qualifies[links[:, 1]], axis=0)
        return graphs.largest_component(links) if self.largest_component else links


def _select_reciprocal_links(links: np.ndarray) -> np.ndarray:
    """Return, as simple links, the pairs that are linked in both directions."""
    # The lowest bit holds the direction, so that sorting puts a link just before its reverse.
    keys = np.sort(graphs.encode_links(links) << 1 | (links[:, 0] < links[:, 1]))
    is_reciprocated = (keys[1:] ^ keys[:-1]) == 1
    return graphs.decode_links(keys[1:].compress(is_reciprocated) >> 1)
