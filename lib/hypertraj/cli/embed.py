"""``hypertraj embed``: a replacement for Mercator's command, with the same file formats."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from hypertraj.cli.options import (
    Beta,
    Encoding,
    EndColumns,
    MinWeight,
    Project,
    Quiet,
    Seed,
    Separator,
    Sheet,
    Weight,
    print_cautions,
)

if TYPE_CHECKING:
    from hypertraj.coordinates import Coordinates
    from hypertraj.embedding.validation.validate import Validation

_FIGURE_SUFFIX = ".validation.png"

Output = Annotated[
    str | None,
    Option("--output", "-o", help="The file, or its root name. GRAPH's root name by default."),
]
Clean = Annotated[
    bool, Option("--clean", "-c", help="Also write the bare numbers, as .inf_coord_raw.")
]
Refine = Annotated[
    Path | None,
    Option("--refine", "-r", help="Start from this .inf_coord file, and keep its β and μ."),
]
Validate = Annotated[
    bool,
    Option(
        "--validate", "-v", help="Check the fit, and write Mercator's five tables and a figure."
    ),
]
Screen = Annotated[
    bool, Option("-a", help="Mercator's switch to log to the screen, which is the default.")
]
Jobs = Annotated[int, Option("--jobs", "-j", help="A large graph uses two cores unless this is 1.")]


def _read_initial_coordinates(path: Path, encoding: str | None) -> Coordinates:
    import numpy as np

    from hypertraj.io.formats.mercator import read_inf_coord
    from hypertraj.io.names import NameRegistry
    from hypertraj.io.storage import File

    register = NameRegistry()
    start = read_inf_coord(File.from_path(path), register, encoding)
    return replace(start, nodes=np.array(register.names, object)[start.nodes])


def _write_validation_files(
    root: Path, validation_result: Validation, coordinates: Coordinates
) -> None:
    from hypertraj.embedding.validation.mercator_tables import write_validation_tables
    from hypertraj.plot.fit import validation

    write_validation_tables(root, validation_result, coordinates)
    validation(validation_result).savefig(f"{root}{_FIGURE_SUFFIX}", dpi=130)


def _check_inputs_are_not_overwritten(outputs: list[Path], inputs: list[Path]) -> None:
    for path in inputs:
        if path.resolve() in [output.resolve() for output in outputs]:
            raise ValueError(
                f"the output would replace the input file {path}; choose another with -o"
            )


def run_embed(
    graph: Annotated[
        Path, Argument(help="An edge list, or a Pajek, GML, GraphML or GEXF file.", metavar="GRAPH")
    ],
    output: Output = None,
    beta: Beta = None,
    seed: Seed = 0,
    clean: Clean = False,
    refine: Refine = None,
    validate: Validate = False,
    quiet: Quiet = False,
    screen: Screen = False,
    jobs: Jobs = -1,
    columns: EndColumns = None,
    separator: Separator = None,
    encoding: Encoding = None,
    weight: Weight = None,
    min_weight: MinWeight = None,
    sheet: Sheet = None,
    project: Project = None,
) -> None:
    """Embed one graph, and write its coordinates in Mercator's .inf_coord format."""
    from hypertraj._utils.files import FileSet
    from hypertraj.compiled import COMPILATION_NOTICE, on_first_compile
    from hypertraj.embedding.embed import embed_links
    from hypertraj.io.edge_lists import read_links
    from hypertraj.io.formats.mercator import write_inf_coord
    from hypertraj.io.options import TableOptions

    def print_unless_quiet(text: object, err: bool = False) -> None:
        if not quiet:
            echo(text, err=err)

    root = str(graph.with_suffix("")) if output is None else output.removesuffix(".inf_coord")
    path = Path(f"{root}.inf_coord")
    suffixes = [".inf_coord"]
    if clean:
        suffixes.append(".inf_coord_raw")
    if validate:
        from hypertraj.embedding.validation.mercator_tables import TABLE_BUILDERS_BY_SUFFIX

        suffixes += [*TABLE_BUILDERS_BY_SUFFIX, _FIGURE_SUFFIX]
    files = FileSet(path.parent, [Path(root + suffix).name for suffix in suffixes], overwrite=True)
    # The --refine file may be overwritten only if --output is given explicitly.
    _check_inputs_are_not_overwritten(
        files.paths, [graph, refine] if refine and output is None else [graph]
    )

    edges = read_links(
        graph, TableOptions(columns, separator, encoding, weight, min_weight, sheet, project)
    )
    if len(edges.links):
        size_text = f"{len(edges.links):,} rows, {len(edges.names):,} nodes"
        print_unless_quiet(f"Read {graph.name}: {edges.columns}; {size_text}")
    print_cautions(edges.cautions)
    start = _read_initial_coordinates(refine, encoding) if refine else None

    with on_first_compile(lambda: print_unless_quiet(COMPILATION_NOTICE, err=True)):
        coordinates = embed_links(edges, beta, seed, start, jobs)
        validation_result = None
        if validate:
            from hypertraj.embedding.validation.validate import validate_links

            validation_result = validate_links(edges, coordinates, None, seed)

    with files.stage_files() as staging_directory:
        staged_path = staging_directory / path.name
        write_inf_coord(staged_path, coordinates, graph=str(graph), seed=seed)
        if clean:
            write_inf_coord(
                Path(f"{staged_path}_raw"), coordinates, graph=str(graph), seed=seed, raw=True
            )
        if validation_result:
            _write_validation_files(
                staging_directory / path.name.removesuffix(".inf_coord"),
                validation_result,
                coordinates,
            )
    print_cautions(coordinates.notes())
    print_unless_quiet(f"{path}: {len(coordinates.nodes):,} nodes, beta = {coordinates.beta:.3f}")
    if validation_result:
        print_unless_quiet(validation_result)
