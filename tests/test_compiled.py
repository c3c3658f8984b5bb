import os
import re
import subprocess
import sys
from pathlib import Path

import numba

from hypertraj import compiled

KERNEL_SOURCE = """
from inner import value
from hypertraj.compiled import cached

@cached()
def outer():
    return value()
"""


def test_kernel_cache_is_invalidated_when_callee_changes(tmp_path):
    def call_kernel(value):
        inner_source = f"import numba\n@numba.njit\ndef value():\n    return {value}\n"
        (tmp_path / "inner.py").write_text(inner_source)
        code = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path).split()

    (tmp_path / "outer.py").write_text(KERNEL_SOURCE)
    assert [call_kernel(1), call_kernel(1), call_kernel(2)] == [
        [b"1", b"0"],
        [b"1", b"1"],
        [b"2", b"0"],
    ]


def test_kernel_cache_follows_imports_across_directories(tmp_path):
    sources = {
        "toy/fit/outer.py": KERNEL_SOURCE.replace("from inner", "from toy.simd.inner"),
        "toy/simd/inner.py": (
            "import numba\nfrom toy import constants\n"
            "@numba.njit\ndef value():\n    return constants.WIDTH\n"
        ),
        "toy/constants.py": "WIDTH = 1",
        "toy/fit/unrelated.py": "",
    }
    for name, source in sources.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)

    def call_kernel():
        code = "from toy.fit.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        output = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path)
        return tuple(map(int, output.split()))

    assert call_kernel() == (1, 0)
    (tmp_path / "toy/constants.py").write_text("WIDTH = 2")
    assert call_kernel() == (2, 0)
    (tmp_path / "toy/fit/unrelated.py").write_text("# edited")
    assert call_kernel() == (2, 1)


def test_kernel_runs_without_writable_cache_directory(tmp_path):
    (tmp_path / "inner.py").write_text("import numba\n@numba.njit\ndef value():\n    return 7\n")
    (tmp_path / "outer.py").write_text(KERNEL_SOURCE)
    # A regular file at each cache directory's path makes it unwritable, even for root.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {
        name: str(tmp_path / "home") for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    }
    code = "from outer import outer; print(outer(), outer.stats.cache_path)"
    output = subprocess.check_output(
        [sys.executable, "-B", "-c", code], cwd=tmp_path, env=os.environ | environment
    )
    assert output.split() == [b"7", b"None"]


def test_on_first_compile_calls_callback_once():
    calls = []
    double = numba.njit(lambda x: 2 * x)
    with compiled.on_first_compile(lambda: calls.append("compiling")):
        double(1), double(1.5)
    with compiled.on_first_compile(lambda: calls.append("again")):
        double(2)
    assert calls == ["compiling"]


def test_only_compiled_module_passes_cache_option_to_numba():
    # cache=True raises at import time if no cache directory is writable.
    package_directory = Path(compiled.__file__).parent
    matching_files = [
        path.name
        for path in package_directory.rglob("*.py")
        if re.search(r"jit\(.*cache=", path.read_text("utf-8"))
    ]
    assert matching_files == ["compiled.py"]
