"""Real networks: three from P1's own sources, and four more of the same kinds as P1's."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from hypertraj.datasets.parsers import (
    parse_arxiv_coauthors,
    parse_flight_routes,
    parse_nber_coauthors,
)
from hypertraj.io.options import ReadOptions
from hypertraj.temporal.periods import parse_period
from hypertraj.temporal.recipe import Recipe

BUNDLED_DIRECTORY = Path(__file__).parent / "data"
_GITHUB_URL = "https://raw.githubusercontent.com"
_FLIGHTS_URL = f"{_GITHUB_URL}/wtak23/airtraffic/f3b4d9bbdcf77b123a371989ef78f67b170ac2a6/data"
_ARXIV_URL = (
    f"{_GITHUB_URL}/staeiou/arxiv_archive/f043eb1d71da6ed2fb9eac63ab8707359ff606ea"
    "/processed_data/20200101/per_category"
)
_NBER_URL = f"{_GITHUB_URL}/bldavies/nberwp/d57fbc5e2233c654c7a7576676ef6b7c95ad723d/data-raw"


@dataclass(frozen=True)
class DataSet:
    stands_for: str  # the name of P1's network of this kind
    description: str
    credit: str
    recipe: ReadOptions
    local_file: str  # a preprocessed file, used instead of the published ones if present
    published: dict[str, str | None] = field(default_factory=dict)  # URL to SHA-256
    to_links: Callable[[Sequence[Path]], pd.DataFrame] | None = None  # parses the published files
    start: str | None = None  # P1's first day, if the data starts earlier
    max_lag: int | None = None  # P1's largest lag, where it is not the usual one (App. D)

    def keeps_recipe(self, options: ReadOptions) -> bool:
        """Return whether ``options``, after normalisation, equal the data set's default recipe."""
        defaults: dict[str, Any] = asdict(Recipe(largest_component=True)) | dict(self.recipe)
        requested: dict[str, Any] = defaults | {
            name: value for name, value in options.items() if value is not None
        }
        if "every" in defaults:
            for recipe in (defaults, requested):
                recipe["every"] = parse_period(recipe["every"])
        return requested == defaults


def _read_checksums(name: str, base_url: str) -> dict[str, str | None]:
    """Return the SHA-256 digest of each URL, from a file in ``sha256sum`` format."""
    lines = (BUNDLED_DIRECTORY / f"{name}.sha256").read_text(encoding="ascii").splitlines()
    return {f"{base_url}/{file}": digest for digest, file in map(str.split, lines)}


CATALOGUE = {
    "usair-2001": DataSet(
        stands_for="US Air",
        description="Flights between US airports, January to June 2001",
        credit="US Bureau of Transportation Statistics (public domain), counted by day and route from the "
        "flights-3m sample of vega-datasets 3.2.1",
        recipe={"every": "1D", "reciprocal": True},
        local_file="usair-2001.csv.gz",
    ),
    "usair-2013": DataSet(
        stands_for="US Air",
        description="Scheduled flights between US airports, November 2013 to October 2016",
        credit="US Bureau of Transportation Statistics, on-time data; its monthly files as kept in "
        "github.com/wtak23/airtraffic",
        recipe={"every": "1D", "reciprocal": True},
        local_file="edges.parquet",
        published=_read_checksums("usair-2013", _FLIGHTS_URL),
        to_links=parse_flight_routes,
    ),
    "bitcoin-otc": DataSet(
        stands_for="Bitcoin",
        description="Trust ratings among traders on Bitcoin OTC, 2010 to 2016",
        credit="Kumar, Spezzano, Subrahmanian and Faloutsos, ICDM 2016; published by SNAP",
        recipe={"every": "1D", "cumulative": True, "reciprocal": True, "min_degree": 4},
        local_file="soc-sign-bitcoinotc.csv.gz",
        published={"https://snap.stanford.edu/data/soc-sign-bitcoinotc.csv.gz": None},
    ),
    "pgp-debian": DataSet(
        stands_for="PGP",
        description="Certifications among the keys of the Debian keyring, to 2022",
        credit="debian-keyring 2022.12.24, whose keys fall under no copyright; ids are random integers",
        recipe={"every": "1D", "cumulative": True, "reciprocal": True, "min_degree": 6},
        local_file="pgp-debian.csv.gz",
    ),
    "as-733": DataSet(
        stands_for="IPv6",
        description="Peering among autonomous systems in 733 routing tables, 1997 to 2000",
        credit="Route Views; Leskovec, Kleinberg and Faloutsos, KDD 2005; published by SNAP",
        recipe={},
        local_file="spells.csv.gz",
        published={"https://snap.stanford.edu/data/as-733.tar.gz": None},
    ),
    "arxiv-qfin": DataSet(
        stands_for="arXiv",
        description="Co-authors in arXiv's Quantitative Finance, August 2011 to 2019",
        credit="arXiv's metadata (CC0), as archived by R. S. Geiger, 2020, doi:10.5281/zenodo.1463242",
        recipe={"every": "1D", "cumulative": True},
        local_file="edges.csv.gz",
        published=_read_checksums("arxiv-qfin", _ARXIV_URL),
        to_links=parse_arxiv_coauthors,
        start="2011-08-01",
        max_lag=20,
    ),
    "nber-coauthors": DataSet(
        stands_for="arXiv",
        description="Co-authors of NBER working papers, 1973 to 2021",
        credit="B. Davies, github.com/bldavies/nberwp (CC0)",
        recipe={"every": "1M", "cumulative": True},
        local_file="edges.csv.gz",
        published=_read_checksums("nber-coauthors", _NBER_URL),
        to_links=parse_nber_coauthors,
    ),
}
