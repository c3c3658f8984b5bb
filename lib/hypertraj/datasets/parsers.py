"""Parsers that convert published tables of flights and of papers to timestamped links."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

_FLIGHT_COLUMNS = {
    "YEAR": "year",
    "MONTH": "month",
    "DAY_OF_MONTH": "day",
    "ORIGIN_AIRPORT_ID": "source",
    "DEST_AIRPORT_ID": "target",
}


def _read_monthly_routes(file: Path) -> pd.DataFrame:
    flights = pd.read_csv(file, usecols=list(_FLIGHT_COLUMNS), engine="pyarrow")
    routes = flights.rename(columns=_FLIGHT_COLUMNS).drop_duplicates()
    routes["time"] = pd.to_datetime(routes[["year", "month", "day"]])
    return routes[["time", "source", "target"]]


def parse_flight_routes(files: Sequence[Path]) -> pd.DataFrame:
    """List each route once for each day on which it had a flight."""
    return pd.concat(map(_read_monthly_routes, files), ignore_index=True)


def _pair_coauthors(authorships: pd.DataFrame) -> pd.DataFrame:
    """Link the authors of each paper, given a row for each ``paper``, ``time`` and ``author``."""
    pairs = authorships.merge(authorships, on=["paper", "time"]).query("author_x < author_y")
    return pairs[["time", "author_x", "author_y"]]


def parse_nber_coauthors(files: Sequence[Path]) -> pd.DataFrame:
    """Return co-author links from NBER's table of papers and its table of authorships."""
    papers_file, authors_file = files
    paper_dates = pd.read_csv(papers_file, usecols=["paper", "year", "month"])
    paper_dates["time"] = pd.to_datetime(paper_dates[["year", "month"]].assign(day=1))
    authorships = pd.read_csv(authors_file, usecols=["paper", "author"], dtype=str)
    return _pair_coauthors(authorships.merge(paper_dates[["paper", "time"]], on="paper"))


def _normalize_name(name: str) -> str:
    """Remove case, accents and punctuation, in which variants of one name differ."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(re.findall(r"\w+", unaccented))


def parse_arxiv_coauthors(files: Sequence[Path]) -> pd.DataFrame:
    """Read Geiger's tables of arXiv's categories. Authors are numbered as they first appear."""
    columns = ["arxiv_id", "created", "author_text"]
    papers = pd.concat(pd.read_csv(file, sep="\t", usecols=columns, dtype=str) for file in files)
    papers = papers.drop_duplicates("arxiv_id").sort_values(["created", "arxiv_id"])
    authorships = pd.DataFrame(
        {
            "paper": papers["arxiv_id"],
            "time": pd.to_datetime(papers["created"]),
            "author": papers["author_text"].str.split(","),
        }
    ).explode("author")
    authorships["author"] = authorships["author"].map(_normalize_name)
    authorships = authorships[authorships["author"] != ""]
    return _pair_coauthors(authorships.assign(author=pd.factorize(authorships["author"])[0]))
