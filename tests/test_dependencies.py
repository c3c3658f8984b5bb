"""pyproject.toml, the conda environment and the lock file agree."""

import os
import platform
import re
import subprocess
import tomllib
from pathlib import Path

import llvmlite.binding
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PYTHON_VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
EXTRAS = [entry for extra in PROJECT["optional-dependencies"].values() for entry in extra]
REQUIREMENTS = [
    requirement
    for requirement in map(Requirement, PROJECT["dependencies"] + EXTRAS)
    if requirement.name != PROJECT["name"]
]


def test_all_files_name_the_same_python_version():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))
    workflow = (ROOT / ".github/workflows/book.yml").read_text(encoding="utf-8")
    assert PROJECT["requires-python"] == f">={PYTHON_VERSION}"
    assert f"python={PYTHON_VERSION}" in environment["dependencies"]
    assert set(re.findall(r'python-version: "(.*)"', workflow)) == {PYTHON_VERSION}


def test_only_jupyter_book_has_an_upper_bound():
    operators = {
        requirement.name: {bound.operator for bound in requirement.specifier}
        for requirement in REQUIREMENTS
    }
    assert operators.pop("jupyter-book") == {">=", "<"}
    assert {name for name, operator_set in operators.items() if operator_set != {">="}} == set()


def read_locked_requirements():
    lines = (ROOT / "requirements.lock").read_text(encoding="utf-8").splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


def test_lock_file_has_exact_versions_and_no_urls():
    for pin in read_locked_requirements():
        assert pin.url is None
        assert [bound.operator for bound in pin.specifier] == ["=="], pin


def test_lock_file_satisfies_the_project_requirements():
    locked = {
        canonicalize_name(pin.name): next(iter(pin.specifier)).version
        for pin in read_locked_requirements()
        if pin.marker is None or pin.marker.evaluate()
    }
    for requirement in REQUIREMENTS:
        version = locked.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, f"run `make lock`: {requirement}"


@pytest.mark.skipif(
    (platform.libc_ver()[0], platform.machine()) != ("glibc", "x86_64"), reason="Binder's platform"
)
def test_start_script_targets_avx2_only_if_the_processor_has_it():
    def get_cpu_name(tunables):
        command = ["bash", ROOT / "start", "sh", "-c", 'printf %s "$NUMBA_CPU_NAME"']
        environment = {"PATH": os.environ["PATH"], "GLIBC_TUNABLES": tunables}
        return subprocess.check_output(command, env=environment, text=True)

    has_avx2 = llvmlite.binding.get_host_cpu_features()["avx2"]
    assert get_cpu_name("") == ("x86-64-v3" if has_avx2 else "")
    assert get_cpu_name("glibc.cpu.hwcaps=-AVX2") == ""
