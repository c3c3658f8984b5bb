"""Just-in-time compilation of numba kernels, with an on-disk cache that tracks their imports."""

import functools
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
from numba.core import event

COMPILATION_NOTICE = (
    "Compiling for this processor. This takes some seconds, and only on the first run."
)
# A top-level import: the module, and any names taken from it. ast.parse would add 0.1 s to start-up.
_IMPORT_PATTERN = re.compile(r"^(?:from|import) ([\w.]+)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


@functools.cache
def _list_imported_files(path: Path, root: Path, package: str) -> list[Path]:
    """List the source files of ``package``, under ``root``, that ``path`` imports at its top level."""
    modules: list[str] = []
    for module, names in _IMPORT_PATTERN.findall(path.read_text(encoding="utf-8")):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    files = [root / f"{name.replace('.', '/')}.py" for name in modules if name.startswith(package)]
    return [file for file in files if file.is_file()]


@functools.cache
def _hash_with_imports(path: Path, module: str) -> str:
    """Digest a module's source and that of all it imports from its own package, transitively."""
    package, dot, _ = module.partition(".")
    root = path.parents[module.count(".")]
    files = [path]
    for file in files:  # breadth-first: the list grows as it is read
        imported = _list_imported_files(file, root, package if dot else "")
        files += [dependency for dependency in dict.fromkeys(imported) if dependency not in files]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def cached(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator that compiles a kernel on its first call, and caches it on disk.

    numba checks only the kernel's own file, so it would run stale code after a change to an
    imported function or constant. It names the cache after the function, so the name gets a digest
    of every module that the kernel's module imports from its own package, by absolute name.
    """
    options = {"nogil": True, "error_model": "numpy", **options}

    def compile_kernel(function: Any) -> Any:
        path = Path(function.__code__.co_filename)
        function.__qualname__ += "_" + _hash_with_imports(path, function.__module__)
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # no writable cache directory, so each process compiles
            return numba.njit(**options)(function)

    return compile_kernel


class _FirstCompileListener(event.Listener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self._pending_callbacks = [callback]

    def on_start(self, _: event.Event) -> None:
        if self._pending_callbacks:
            self._pending_callbacks.pop()()

    def on_end(self, _: event.Event) -> None: ...


@contextmanager
def on_first_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call ``callback`` once, if a kernel must be compiled within the block, on any thread."""
    with event.install_listener("numba:compile", _FirstCompileListener(callback)):
        yield
