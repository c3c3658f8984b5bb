"""Options that are common to several commands, and reading and tracking a network with them."""

import functools
import inspect
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from typer import Argument, Option, echo

from hypertraj.io.options import ReadOptions

if TYPE_CHECKING:
    import xarray as xr

    from hypertraj.temporal.network import TemporalNetwork

EndColumns = Annotated[
    str | None, Option(help="By name, or by number from 1.", metavar="SOURCE,TARGET")
]
Separator = Annotated[
    str | None,
    Option(help="One character, 'tab' or 'whitespace'. Found by default.", metavar="TEXT"),
]
Encoding = Annotated[str | None, Option(help="Of text files. UTF-8 by default.", metavar="TEXT")]
Weight = Annotated[
    str | None,
    Option(help="The column of weights, where 0 is no link; or 'none'.", metavar="COLUMN"),
]
MinWeight = Annotated[float | None, Option(help="Keep links whose weights add up to this.")]
Project = Annotated[
    Literal["source", "target"] | None,
    Option(help="For two-mode data: link the nodes of this column that share a partner."),
]
Sheet = Annotated[str | None, Option(help="Of a workbook.", metavar="TITLE")]
Beta = Annotated[float | None, Option("--beta", "-b", help="Fix β instead of inferring it.")]
Seed = Annotated[int, Option("--seed", "-s", help="Seed of the random choices.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only warnings and errors.")]


def print_cautions(cautions: Iterable[str]) -> None:
    for caution in cautions:
        echo(f"warning: {caution}", err=True)


@dataclass(frozen=True)
class NetworkOptions:
    """Options for reading and tracking a network. None selects the data set's or reader's default."""

    source: Annotated[
        str, Argument(help="A file, directory, archive or data set name.", metavar="SOURCE")
    ]
    every: Annotated[
        str | None, Option(help="A snapshot's period: 6h, 1D, 1W, 1M, or a number of plain steps.")
    ] = None
    window: Annotated[int | None, Option(help="Merge this many periods in each snapshot.")] = None
    cumulative: Annotated[bool | None, Option(help="Keep every link once it has appeared.")] = None
    reciprocal: Annotated[bool | None, Option(help="Keep only pairs linked both ways.")] = None
    min_degree: Annotated[int | None, Option(help="Keep links between nodes of this degree.")] = (
        None
    )
    largest_component: Annotated[bool | None, Option(help="Keep only that component.")] = None
    columns: Annotated[
        str | None, Option(help="By name, or by number from 1.", metavar="TIME,SOURCE,TARGET[,END]")
    ] = None
    weight: Weight = None
    min_weight: MinWeight = None
    backbone: Annotated[
        Literal["top-k", "disparity", "none"] | None,
        Option(
            help="Which weighted links to embed. By default all, or top-k if snapshots are dense."
        ),
    ] = None
    backbone_k: Annotated[
        int | None, Option(help="Keep this many strongest links of each node.")
    ] = None
    backbone_alpha: Annotated[
        float | None, Option(help="The disparity filter's significance level. 0.05.")
    ] = None
    project: Project = None
    time_unit: Annotated[
        str | None,
        Option(help="What plain times count: s, min, h, D, unix, excel or steps.", metavar="UNIT"),
    ] = None
    duration_unit: Annotated[
        str | None, Option(help="What durations count: s, min, h or D.", metavar="UNIT")
    ] = None
    outliers: Annotated[
        Literal["keep", "drop"] | None,
        Option(help="For rows far outside the span of the rest, which are otherwise an error."),
    ] = None
    keep_unfinished: Annotated[
        bool | None, Option("--keep-unfinished", help="Keep a last period that is not over.")
    ] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None
    timezone: Annotated[str | None, Option(help="Cut days in this zone instead of UTC.")] = None
    separator: Separator = None
    encoding: Encoding = None
    sheet: Sheet = None
    category: Annotated[str | None, Option(help="For arXiv metadata, such as q-fin.")] = None
    coordinates: Annotated[
        bool | None,
        Option("--coordinates", help="Use .inf_coord files that lie beside edge lists."),
    ] = None
    drop_partial: Annotated[
        bool, Option("--drop-partial", help="Leave out snapshots that look like partial dumps.")
    ] = False
    data: Annotated[Path | None, Option(help="The directory that holds data sets.")] = None
    download: Annotated[bool, Option("--download", help="Fetch a data set if it is missing.")] = (
        False
    )
    beta: Beta = None
    seed: Seed = 0
    jobs: Annotated[int, Option("--jobs", "-j", help="Cores to use; -1 means all.")] = -1
    scheduler: Annotated[str | None, Option(help="A dask scheduler's address, to run there.")] = (
        None
    )
    cache: Annotated[bool, Option(help="Keep embeddings on disk, so that a run can resume.")] = True
    quiet: Quiet = False

    def read_network(self) -> TemporalNetwork:
        """Read the network, and print a one-line description of it and the reader's cautions."""
        from hypertraj import datasets
        from hypertraj.temporal.network import ReadingWarning

        options = {name: getattr(self, name) for name in ReadOptions.__annotations__}
        explicit_options = cast(
            ReadOptions, {name: value for name, value in options.items() if value is not None}
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ReadingWarning)  # net.cautions repeats them
            net = datasets.load(
                self.source, folder=self.data, download=self.download, **explicit_options
            )
        if not self.quiet:
            echo(f"Read {net.describe()}")
        print_cautions(net.cautions)
        return net.without_partial_dumps() if self.drop_partial else net

    def track_network(self, net: TemporalNetwork) -> xr.Dataset:
        """Embed the snapshots, and print the cautions on the result."""
        from hypertraj.report.summary import cautions
        from hypertraj.tracking.independent import track

        trajectories = track(
            net,
            beta=self.beta,
            seed=self.seed,
            jobs=self.jobs,
            scheduler=self.scheduler,
            cache=self.cache,
            progress=not self.quiet,
        )
        print_cautions(cautions(trajectories))
        return trajectories


def add_network_options(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap ``command`` for typer, with one option per field of its ``NetworkOptions`` parameter."""

    @functools.wraps(command)
    def run_command(**options: Any) -> None:
        network_options = NetworkOptions(
            **{field.name: options.pop(field.name) for field in fields(NetworkOptions)}
        )
        command(network_options, **options)

    _, *command_parameters = inspect.signature(command).parameters.values()
    network_parameters = inspect.signature(NetworkOptions).parameters.values()
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in [*command_parameters, *network_parameters]
    ]
    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command
