"""Every test runs the kgdb of this checkout, in a folder of its own, on loopback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import kgdb

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session", autouse=True)
def _program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    subprocess.run(["go", "build", "-o", f"{folder}{os.sep}", "./cmd/kgdb"], cwd=ROOT, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        patch.setenv("PYTHONPATH", str(ROOT / "python" / "src"))
        patch.delenv("KGDB_TOKEN", raising=False)
        yield


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def db():
    with kgdb.connect(quiet=True) as connection:
        yield connection


@pytest.fixture
def demo():
    """The name of a file that holds the demo's sample."""
    subprocess.run(["kgdb", "demo", "demo.kgdb", "--quiet"], check=True, capture_output=True)
    return "demo.kgdb"


@pytest.fixture
def python():
    """Starts Python programs, each in a process group of its own, and ends them after the test."""
    started = []

    def start(code):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, "-uc", code], text=True, start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
