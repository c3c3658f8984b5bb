"""Variables, status values and size limits of the trajectories Dataset."""

import xarray as xr

# Heuristics: the minimum component size to embed, and the minimum number of common nodes to align
# on. They trade coverage of sparse snapshots for reliability; tests/tracking/test_track.py
# exercises both.
MIN_NODES = 10
MIN_COMMON = 5
# Snapshots times nodes. Three float64 coordinates take 4.8 GB at this size.
MAX_POSITIONS = 200_000_000

DESCRIPTIONS = {
    "kappa": "hidden degree κ",
    "theta": "angle θ",
    "r": "radial coordinate r",
    "beta": "inverse temperature β",
    "mu": "density constant μ",
    "radius": "disc radius R",
    "n_nodes": "nodes embedded",
    "n_links": "links embedded",
    "n_left_out": "nodes with links that were not embedded",
    "clustering": "mean clustering of the nodes with two links or more",
    "geometric": "1 if there is clustering enough to show geometry",
    "repeat": "the same coordinates as in the snapshot before",
    "partial": "looks like a partial dump",
    "n_common": "nodes used to align the snapshot",
    "mean_move": "mean |Δθ| that alignment left",
    "status": "what became of the snapshot",
}
STATUSES = {
    "ok": "were embedded and aligned",
    "empty": "have no links",
    "too small": f"have no component of {MIN_NODES} nodes, and were not embedded",
    "left out": "were left out on request",
    "not aligned": f"share fewer than {MIN_COMMON} nodes with earlier ones, and were not aligned",
}
_SIGN_CONSTRAINTS = {"kappa": "positive", "r": "non-negative"}


def check_size(snapshot_count: int, node_count: int) -> None:
    if snapshot_count * node_count > MAX_POSITIONS:
        raise ValueError(
            f"{snapshot_count:,} snapshots of {node_count:,} nodes or more exceed the limit of "
            f"{MAX_POSITIONS:,} positions; use a longer period, fewer snapshots or a minimum degree"
        )


def mark_signs(trajectories: xr.Dataset) -> None:
    """Store the sign constraints of κ and r in ``encoding["sign"]``, for the forecasts.

    Unlike a name or an attribute, an encoding survives selection but not arithmetic, so ln κ does
    not inherit the constraint.
    """
    for name, sign in _SIGN_CONSTRAINTS.items():
        if name in trajectories:
            trajectories[name].encoding["sign"] = sign
