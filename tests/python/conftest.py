"""The package in the build folder, which is there only if the build had nanobind."""

import importlib
import subprocess
import sys

import pytest


@pytest.fixture
def package(clweave, monkeypatch):
    """The module `clweave`, working in the folder of the fixture `clweave`."""
    if not list(clweave.build.glob("python/clweave/_core*.so")):
        pytest.skip("the Python module was not built")
    clweave.env["PYTHONPATH"] = str(clweave.build / "python")
    monkeypatch.syspath_prepend(clweave.env["PYTHONPATH"])
    monkeypatch.setenv("CLWEAVE_CACHE_DIR", clweave.env["CLWEAVE_CACHE_DIR"])
    monkeypatch.chdir(clweave.folder)
    return importlib.import_module("clweave")


@pytest.fixture
def script(clweave, package):
    """Runs Python text in a process of its own, which must end well, and returns its output."""

    def run(text, **env):
        command = [sys.executable, "-c", text]
        done = subprocess.run(
            command, env=clweave.env | env, capture_output=True, text=True, timeout=300
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.fixture
def cw(package):
    """The same, for arrays. Settings that a test configures end with it."""
    session = package._session.current()
    yield package
    package._session._current = session
