"""``hypertraj analyze``: from a temporal network to its motion, tracks, changes and report."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from hypertraj._utils.files import FileSet, check_output_file
from hypertraj.cli.options import NetworkOptions, print_cautions


def _parse_min_points(text: str | None) -> int | Literal["paper"] | None:
    from hypertraj.series.estimators.hurst import MIN_POINTS_FOR_EXPONENT

    if text is None:
        return None
    if text == "paper":
        return "paper"
    if not text.isdecimal() or int(text) < MIN_POINTS_FOR_EXPONENT:
        raise typer.BadParameter(
            f"must be 'paper' or an integer of at least {MIN_POINTS_FOR_EXPONENT}, got {text!r}",
            param_hint="--min-points",
        )
    return int(text)


def _assign_output_directories(options: NetworkOptions, output: Path) -> dict[Path, NetworkOptions]:
    """Map ``output`` to ``options`` or, for a clone of TV-HGG, a subdirectory to each network."""
    from hypertraj.io.formats.tv_hgg import list_paper_networks

    networks = list_paper_networks(Path(options.source))
    if not networks:
        return {output: options}
    return {output / network.name: replace(options, source=str(network)) for network in networks}


def _check_outputs_are_not_inputs(outputs: list[Path], inputs: list[Path]) -> None:
    for path in outputs:
        if path.exists() and any(
            input_path.exists() and path.samefile(input_path) for input_path in inputs
        ):
            raise ValueError(f"output file {path} is an input; choose another --output or --export")


def _check_exports(exports: list[Path], result_paths: list[Path], overwrite: bool) -> None:
    from hypertraj.trajectories.export.api import get_export_format

    for path in exports:
        get_export_format(path)
        if path.resolve() in map(Path.resolve, result_paths):
            raise ValueError(f"--export {path} is one of the results; choose another file name")
        check_output_file(path, overwrite=overwrite)


def run_analyze(
    options: NetworkOptions,
    output: Annotated[Path, typer.Option("--output", "-o", help="The directory for the results.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace earlier results.")
    ] = False,
    nodes: Annotated[
        Path | None, typer.Option(help="A table of the nodes' labels and attributes.")
    ] = None,
    colour: Annotated[
        str | None, typer.Option(help="The column of --nodes to colour by.", metavar="COLUMN")
    ] = None,
    export: Annotated[
        list[Path] | None,
        typer.Option(help="Also write the tracks to this .csv or .gexf. May be repeated."),
    ] = None,
    steady: Annotated[bool, typer.Option(help="Fit steady tracks, and list the movers.")] = True,
    min_points: Annotated[
        str | None,
        typer.Option(
            help="Shortest trajectory to use. Four fifths of the longest, up to 300; "
            "'paper' asks for 300 if any has them.",
            metavar="NUMBER|paper",
        ),
    ] = None,
    keep_partial: Annotated[
        bool,
        typer.Option("--keep-partial", help="Count partial dumps in exponents, as the paper does."),
    ] = False,
    max_lag: Annotated[
        int | None, typer.Option(min=2, help="Largest lag of the estimator. 10.")
    ] = None,
    close_gaps: Annotated[
        bool | None,
        typer.Option("--close-gaps/--true-lags", help="Close gaps up, as the paper's scripts do."),
    ] = None,
) -> None:
    """Tell whether the nodes move, when the network changed and who moved.

    Writes report.html, with motion.csv, steady.nc, changes.csv and movers.csv, and the paper's
    trajectories.nc and hurst.csv.

    A clone of TV-HGG, the paper's own data, gets a directory of results for each of its networks.
    """
    from hypertraj._utils.progress import report_compilation
    from hypertraj.io.node_tables import load_network_attributes
    from hypertraj.report.results import FILES, REPORT_FILE
    from hypertraj.trajectories.export import api as exports

    parsed_min_points = _parse_min_points(min_points)
    options_by_directory = _assign_output_directories(options, output)
    export = export or []
    if export and len(options_by_directory) > 1:
        raise ValueError(
            f"--export requires a single network, but {options.source} holds "
            f"{len(options_by_directory)}; pass one of them as SOURCE"
        )
    result_paths = [directory / name for directory in options_by_directory for name in FILES]
    _check_outputs_are_not_inputs(
        result_paths + export, [Path(options.source), *filter(None, [nodes])]
    )
    _check_exports(export, result_paths, overwrite)
    files = {
        directory: FileSet(directory, FILES, overwrite=overwrite)
        for directory in options_by_directory
    }
    gaps: Literal["lag", "close"] | None = None
    if close_gaps is not None:
        gaps = "close" if close_gaps else "lag"

    for directory, network_options in options_by_directory.items():
        with report_compilation(not options.quiet):
            net = network_options.read_network()
            # Imported after reading, so that a bad file is refused without waiting for SciPy.
            from hypertraj.analysis import pipeline
            from hypertraj.analysis.record import NODE_FILE_KEY
            from hypertraj.analysis.result import write_analysis

            attributes = None
            if nodes:
                attributes = load_network_attributes(net, nodes, options.encoding)
                attributes.attrs[NODE_FILE_KEY] = nodes.name
            analysis = pipeline.analyze(
                net,
                nodes=attributes,
                colour=colour,
                steady=steady,
                beta=options.beta,
                seed=options.seed,
                min_points=parsed_min_points,
                keep_partial=keep_partial,
                max_lag=max_lag,
                gaps=gaps,
                jobs=options.jobs,
                scheduler=options.scheduler,
                cache=options.cache,
                progress=not options.quiet,
            )
        write_analysis(analysis, files[directory])
        for path in export:
            exports.export(
                analysis.tracks,
                path,
                net,
                nodes=net.node_attributes if nodes is None else attributes,
                overwrite=overwrite,
            )
        print_cautions(analysis.cautions[len(net.cautions) :])  # read_network printed the rest
        if not options.quiet:
            typer.echo("\n" + "\n\n".join(analysis.findings))
            typer.echo(f"\nThe report is {directory / REPORT_FILE}")
