"""Render book/airports.gif, the animation in the README."""

from pathlib import Path

import hypertraj as ht

ht.plot.animate(
    ht.track(ht.datasets.load("usair-2001")[90:111]),
    Path(__file__).parents[1] / "book" / "airports.gif",
    nodes=ht.datasets.airports().longitude.clip(-130, -70),
    colour="longitude",
    labels=["ATL", "DFW", "LAX", "SEA", "BOS", "ANC"],
    overwrite=True,
)
