"""A chapter's input network: a data set or a user's file, read with the user's options."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, cast, get_args

from hypertraj import datasets
from hypertraj.chapter.display import Html, say
from hypertraj.io.formats.tv_hgg import is_paper_network
from hypertraj.io.options import ReadOptions, parse_boolean
from hypertraj.temporal.network import ReadingWarning, TemporalNetwork
from hypertraj.temporal.summary import describe_snapshots, format_noun_count

READING_OPTIONS = tuple(ReadOptions.__annotations__)
# check_parameters rules for the two parameters that control how a chapter's data is read.
READING: dict[str, Any] = {"every": (str, int, float), "reading": dict}
_P1_DESCRIPTION = "P1, the paper on trajectories"


@dataclass(frozen=True)
class Data:
    """A chapter's network, which is read when ``net`` is first used.

    ``source`` and ``options`` are what :func:`hypertraj.datasets.load` takes.
    """

    source: str
    options: ReadOptions

    @property
    def name(self) -> str:
        """A short name for captions, without the directories of a path."""
        return Path(self.source).name or self.source

    @cached_property
    def net(self) -> TemporalNetwork:
        with warnings.catch_warnings(action="ignore", category=ReadingWarning):  # shown by about()
            return datasets.load(self.source, **self.options)

    @property
    def stands_for(self) -> str | None:
        """The network of P1 that this is, or stands in for, such as "US Air".

        It is None for a user's file, and under any recipe but P1's. P1 says nothing about those.
        """
        if entry := datasets.CATALOGUE.get(self.source):
            return entry.stands_for if entry.keeps_recipe(self.options) else None
        if self.is_papers_own:
            return self.name.replace("USAir", "US Air")
        return None

    @property
    def is_papers_own(self) -> bool:
        """Whether these are exactly the snapshots that P1 used, from a clone of TV-HGG."""
        has_default_options = self.options.keys() <= {"coordinates"}
        return has_default_options and is_paper_network(Path(self.source).expanduser())

    def about(self) -> Html:
        """Display which data this is, how it relates to P1, and the reader's cautions."""
        return say(
            f"{self._describe_contents()} {self._describe_relation_to_paper()}", *self.net.cautions
        )

    def _describe_contents(self) -> str:
        entry = datasets.CATALOGUE.get(self.source)
        if entry is None:
            return f"The data shown is {self.net.describe()}."
        description = entry.description[0].lower() + entry.description[1:]
        nodes = format_noun_count(len(self.net.nodes), "node")
        snapshots = describe_snapshots(self.net.times, self.net.attrs)
        return f"The data shown is {self.name}: {description}. It has {nodes} in {snapshots}."

    def _describe_relation_to_paper(self) -> str:
        if self.is_papers_own:
            return f"These are the very snapshots of the {self.stands_for} network of {_P1_DESCRIPTION}."
        if self.stands_for:
            return f"It stands in for the {self.stands_for} network of {_P1_DESCRIPTION}."
        if self.source in datasets.CATALOGUE:
            return f"{_P1_DESCRIPTION}, did not study these snapshots, so it makes no claim about them."
        return f"{_P1_DESCRIPTION}, did not study this network, so it makes no claim about it."


def _convert_option(name: str, value: object) -> object:
    """Convert ``value`` to the type of the reading option, where papermill guessed another."""
    annotation = ReadOptions.__annotations__[name]
    types = set(get_args(annotation) or [annotation]) - {type(None)}
    if types == {bool} and value is not None:
        return parse_boolean(name, value)
    if types == {str} and isinstance(value, int | float):
        return str(value)
    return value


def _build_read_options(every: str | float, reading: Mapping[str, Any] | None) -> ReadOptions:
    options = dict(reading or {})
    for name in options:
        if name not in READING_OPTIONS:
            matches = get_close_matches(str(name), READING_OPTIONS, n=1)
            suggestion = f" Did you mean {matches[0]}?" if matches else ""
            valid_options = ", ".join(READING_OPTIONS)
            raise ValueError(
                f"reading has an unknown option {name!r}.{suggestion} Valid options: {valid_options}."
            )
    if every != "":
        options["every"] = every
    return cast(
        ReadOptions,
        {name: _convert_option(name, value) for name, value in options.items() if value != ""},
    )


def choose_data(
    source: str, every: str | float = "", reading: Mapping[str, Any] | None = None
) -> Data:
    """Return a data set or a file, to be read with these options. "" leaves an option unset."""
    return Data(source.strip(), _build_read_options(every, reading))


def choose_several(
    sources: str, every: str | float = "", reading: Mapping[str, Any] | None = None
) -> list[Data]:
    """Return the data sets and files in the comma-separated list ``sources``.

    If the list includes a file, the options apply only to files, and data sets keep their own
    recipes.
    """
    options = _build_read_options(every, reading)
    names = [name.strip() for name in sources.split(",") if name.strip()]
    files = [name for name in names if name not in datasets.CATALOGUE]
    names_with_options = files or names
    return [Data(name, options if name in names_with_options else {}) for name in names]
