"""Apply one test to each coordinate of several networks, and give one table and one verdict."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from hypertraj._utils.errors import InsufficientDataError
from hypertraj.chapter.claims import Shown, judge
from hypertraj.chapter.data import Data
from hypertraj.chapter.display import Html, say
from hypertraj.survey.network import Survey, survey

COORDINATE_NAMES = {"kappa": "hidden degree", "theta": "angle", "r": "radius"}
_MIN_SNAPSHOTS = 40  # so that the first 80% of a path is long enough to estimate H
_TOO_SHORT_MESSAGE = "there are too few snapshots to tell."
_NETWORK_NAMES = {
    "usair-2001": "flights of 2001",
    "usair-2013": "flights",
    "bitcoin-otc": "Bitcoin",
    "pgp-debian": "PGP",
    "as-733": "Internet",
    "arxiv-qfin": "arXiv",
}


def plain_name(network: Survey) -> str:
    """Return a network's display name."""
    return _NETWORK_NAMES.get(network.data.source, network.name)


def _build_checked_survey(data: Data, seed: int) -> Survey:
    network = survey(data, seed)
    if not network.stored and len(data.net) < _MIN_SNAPSHOTS:
        raise InsufficientDataError(
            f"{data.name} has {len(data.net)} snapshots, and this chapter needs "
            f'{_MIN_SNAPSHOTS}. Try a shorter period, such as every = "1D".'
        )
    return network


def by_name(sources: Sequence[Data], seed: int) -> dict[str, Survey]:
    networks = [_build_checked_survey(data, seed) for data in sources]
    return {plain_name(network): network for network in networks}


def about(networks: Mapping[str, Survey]) -> Html:
    """Display which data each name stands for, without reading any that is stored."""
    stored = [
        f"{name} ({network.name}, {len(network.snapshots):,} snapshots)"
        for name, network in networks.items()
        if network.stored
    ]
    paragraphs = [network.data.about().text for network in networks.values() if not network.stored]
    if stored:
        paragraphs.append(f"Results are read from stored tables for {', '.join(stored)}.")
    return say(*paragraphs)


class Lineup(NamedTuple):
    """A chapter's main network, and those that it is compared with."""

    main: Survey
    shown: dict[str, Survey]  # by display name, with the main one first
    judged: list[str]  # the names of the networks that determine the verdicts

    @property
    def papers_case(self) -> bool:
        return all(self.shown[name].stands_for for name in self.judged)


def line_up(data: Data, others: Sequence[Data], seed: int) -> Lineup:
    """Survey a chapter's networks. Verdicts use ``others``, unless ``data`` is user-supplied."""
    main = _build_checked_survey(data, seed)
    name = plain_name(main)
    other_networks = by_name(others, seed)
    shown = {name: main} | {
        other_name: network for other_name, network in other_networks.items() if other_name != name
    }
    judged = list(other_networks) if other_networks and data.stands_for else [name]
    return Lineup(main, shown, judged)


def gather(networks: Mapping[str, Survey], value: Callable[[Survey], pd.Series]) -> pd.DataFrame:
    """Tabulate ``value`` with a row per network and a column per coordinate, by display name."""
    table = pd.DataFrame({name: value(network) for name, network in networks.items()}).T
    return table.rename(columns=COORDINATE_NAMES).rename_axis(columns=None)


def side_by_side(
    first: pd.DataFrame, second: pd.DataFrame, style: str = ".2f", second_style: str = ".2f"
) -> pd.DataFrame:
    """Format two tables as one, with the values of ``second`` in parentheses."""

    def format_cells(table: pd.DataFrame, style: str) -> pd.DataFrame:
        return table.map(lambda value: "–" if pd.isna(value) else str(Shown(value, style)))

    combined = format_cells(first, style) + " (" + format_cells(second, second_style) + ")"
    return combined.replace("– (–)", "–")


class CaseTally(NamedTuple):
    """The fields of one scorecard row."""

    score: str  # how many cases pass
    ours: str
    verdict: str
    figures: dict[str, Shown]


def _format_cases(cases: Sequence[tuple[Hashable, Hashable]]) -> str:
    columns = defaultdict(list)
    for network, column in cases:
        columns[network].append(str(column))
    return ", ".join(f"{network} ({', '.join(names)})" for network, names in columns.items())


def _make_figure_key(case: tuple[Hashable, Hashable]) -> str:
    """Return an identifier, such as ``usair-2013.theta``, for a network's and a column's labels."""
    identifiers = {label: name for name, label in (_NETWORK_NAMES | COORDINATE_NAMES).items()}
    parts = [identifiers.get(label, label) for label in map(str, case)]
    return ".".join(re.sub(r"[^a-z0-9-]+", "_", part.lower()) for part in parts)


def tally(values: pd.DataFrame, passes: Callable[[Shown], object], style: str = ".2f") -> CaseTally:
    """Apply ``passes`` to each non-missing value of a table, rounded as ``style`` prints it."""
    case_values = {
        (network, column): Shown(value, style)
        for network, row in values.iterrows()
        for column, value in row.dropna().items()
    }
    if not case_values:
        return CaseTally(_TOO_SHORT_MESSAGE, _TOO_SHORT_MESSAGE, judge(), {})
    passed = {case: bool(passes(value)) for case, value in case_values.items()}
    figures = {_make_figure_key(case): value for case, value in case_values.items()}
    by_label = {f"{column} in {network}": value for (network, column), value in case_values.items()}
    min_label = min(by_label, key=lambda label: by_label[label].value)
    max_label = max(by_label, key=lambda label: by_label[label].value)
    score = f"{sum(passed.values())} of {len(passed)} cases pass."
    text = (
        f"from {by_label[min_label]} ({min_label}) to {by_label[max_label]} ({max_label}). {score}"
    )
    passing = [case for case in passed if passed[case]]
    failing = [case for case in passed if not passed[case]]
    if len(failing) > len(passing) > 0:
        text += f" Passes: {_format_cases(passing)}."
    elif failing and passing:
        text += f" Fails: {_format_cases(failing)}."
    return CaseTally(score, text, judge(*passed.values()), figures)
