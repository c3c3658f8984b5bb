"""Clean environments outside the checkout, with the newest dependencies and no extras."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run_uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "--no-config", *arguments], check=True)


class VirtualEnvironment:
    """A new virtual environment in which `requirement` is installed without constraints."""

    def __init__(self, directory, requirement):
        self.directory = directory
        run_uv("venv", "--python", sys.executable, directory)
        # --refresh: a cached package index would hide a new release.
        options = ["--refresh", "--compile-bytecode"]
        run_uv("pip", "install", "--python", directory, *options, requirement)

    def find_executable(self, name):
        scripts = sysconfig.get_path("scripts", "venv", {"base": self.directory})
        return shutil.which(name, path=scripts)

    def run_command(self, name, *arguments, cwd):
        """Run a command that must succeed, without the settings of the development environment."""
        ignored = ("PYTHONPATH", "NUMBA_", "HYPERTRAJ_")
        variables = {key: value for key, value in os.environ.items() if not key.startswith(ignored)}
        variables |= {"HYPERTRAJ_CACHE": str(cwd / "cache"), "PYTHONUTF8": "1"}
        completed = subprocess.run(
            [self.find_executable(name), *arguments],
            cwd=cwd,
            env=variables,
            capture_output=True,
            encoding="utf-8",
        )
        assert completed.returncode == 0, completed.stderr
        return completed


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    run_uv("build", "--python", sys.executable, "--out-dir", directory, ROOT)
    (path,) = directory.glob("*.whl")
    return path


@pytest.fixture(scope="session")
def wheel_environment(wheel, tmp_path_factory):
    return VirtualEnvironment(tmp_path_factory.mktemp("wheel-environment"), wheel)


@pytest.fixture
def git_environment(tmp_path_factory):
    return VirtualEnvironment(tmp_path_factory.mktemp("git-environment"), f"git+{ROOT.as_uri()}")
