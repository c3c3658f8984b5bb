"""The explorer on the book's front page: half a year of US flights."""

from pathlib import Path

import hypertraj as ht


def write_explorer(path: Path) -> None:
    net = ht.datasets.load("usair-2001")
    airports = ht.datasets.airports()
    nodes = airports[["longitude", "latitude", "state"]].assign(label=airports.city)
    page = ht.explore(
        ht.smooth(net, progress=False),
        net,
        nodes=nodes,
        select="SEA",
        title="US flights, January to June 2001",
    )
    page.save(path, overwrite=True)
