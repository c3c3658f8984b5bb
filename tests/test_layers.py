"""Imports respect the layer order and form no cycle, at any scope and in any syntax."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

LIBRARY_DIRECTORY = Path(__file__).parents[1] / "lib" / "hypertraj"
SHARED = "shared"  # _utils, graphs, coordinates and compiled, which every layer may use
SHARED_MODULES = {f"hypertraj.{name}" for name in ("_utils", "graphs", "coordinates", "compiled")}
SURFACE = "surface"  # hypertraj itself, which exports every public name
LAYERS = [
    SHARED,
    "temporal",
    "io",
    "datasets",
    "series",
    "embedding",
    "trajectories",
    "tracking",
    "models",
    "links",
    "motion",
    "controls",
    "plot",
    "report",
    "analysis",
    SURFACE,
    "cli",
    "chapter",
    "survey",
]
ALLOWED_LAYERS_BY_DEPENDENCY = {
    "matplotlib": {"plot", "chapter"},
    "bokeh": {"plot"},
    "typer": {"cli"},
}


class ImportGraph:
    """The modules in a directory and their imports. Stubs count, since they define lazy imports."""

    def __init__(self, directory):
        self.packages = set()
        self.statements = {}  # module: [(imported module, imported name or None)]
        for path in directory.rglob("*.py*"):
            if path.suffix not in (".py", ".pyi"):
                continue
            package = ".".join(path.relative_to(directory.parent).parent.parts)
            module = package if path.stem == "__init__" else f"{package}.{path.stem}"
            self.packages.add(package)
            tree = ast.parse(path.read_text(encoding="utf-8"))
            self.statements.setdefault(module, []).extend(self._iter_imports(tree, package))

    @staticmethod
    def _iter_imports(tree, package):
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((alias.name, None) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                yield from ((source, alias.name) for alias in node.names)

    def _resolve_module(self, source, name):
        """Resolve ``name`` through a package's re-exports to the module that defines it."""
        if f"{source}.{name}" in self.statements:
            return f"{source}.{name}"
        if name and source in self.packages:
            for imported_module, exported in self.statements.get(source, []):
                if exported == name:
                    return self._resolve_module(imported_module, name)
        return source

    def get_imports(self, module):
        return {
            self._resolve_module(source, name)
            for source, name in self.statements[module]
            if name != "__version__"
        }

    def get_layer(self, module):
        top_level_module = ".".join(module.split(".")[:2])
        if top_level_module == "hypertraj":
            return SURFACE
        return (
            SHARED
            if top_level_module in SHARED_MODULES
            else top_level_module.removeprefix("hypertraj.")
        )

    def is_import_allowed(self, module, imported_module):
        layer = self.get_layer(module)
        distribution = imported_module.partition(".")[0]
        if distribution != "hypertraj":
            return layer in ALLOWED_LAYERS_BY_DEPENDENCY.get(distribution, LAYERS)
        if layer == "series":  # operates on arrays only, and must not depend on network code
            return (
                self.get_layer(imported_module) in (SHARED, "series")
                and imported_module != "hypertraj.graphs"
            )
        return LAYERS.index(self.get_layer(imported_module)) <= LAYERS.index(layer)

    def find_layer_violations(self):
        return [
            f"{module} imports {imported_module}"
            for module in self.statements
            for imported_module in self.get_imports(module)
            if not self.is_import_allowed(module, imported_module)
        ]

    def find_cycle(self):
        try:
            TopologicalSorter({name: self.get_imports(name) for name in self.statements}).prepare()
        except CycleError as error:
            return error.args[1]
        return []


@pytest.fixture(scope="module")
def import_graph():
    return ImportGraph(LIBRARY_DIRECTORY)


def test_each_layer_imports_only_lower_layers(import_graph):
    assert "hypertraj.coordinates" in import_graph.get_imports("hypertraj.plot.space")
    assert import_graph.find_layer_violations() == []


def test_library_has_no_import_cycle(import_graph):
    assert import_graph.find_cycle() == []


def build_test_graph(tmp_path, module, source):
    files = {
        "__init__.pyi": "from .tracking.run import track as track",
        "graphs.py": "",
        "io/read.py": "",
        "io/folders.py": "from hypertraj.io.read import read",
        "series/paths.py": "",
        "tracking/run.py": "",
        module: source,
    }
    for name, text in files.items():
        path = tmp_path / "hypertraj" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return ImportGraph(tmp_path / "hypertraj")


@pytest.mark.parametrize(
    ("module", "source", "expected_count"),
    [
        ("io/read.py", "from hypertraj import __version__, graphs", 0),
        ("io/read.py", "import hypertraj as ht", 1),
        ("io/read.py", "import hypertraj.tracking.run", 1),
        ("io/read.py", "from hypertraj import track", 1),
        ("io/read.py", "from hypertraj.tracking import run", 1),
        ("io/read.py", "from ..tracking.run import track", 1),
        ("io/read.py", "from .. import track", 1),
        ("io/read.py", "def read():\n    from hypertraj.tracking.run import track", 1),
        ("io/read.py", "from matplotlib import pyplot", 1),
        ("graphs.py", "from .io import read", 1),
        ("series/paths.py", "from hypertraj.io import read", 1),
        ("series/paths.py", "from hypertraj import graphs", 1),
    ],
)
def test_find_layer_violations_detects_each_form_of_import(
    tmp_path, module, source, expected_count
):
    assert len(build_test_graph(tmp_path, module, source).find_layer_violations()) == expected_count


def test_find_cycle_detects_a_function_level_import(tmp_path):
    graph = build_test_graph(tmp_path, "io/read.py", "def read():\n    from . import folders")
    assert set(graph.find_cycle()) == {"hypertraj.io.read", "hypertraj.io.folders"}
