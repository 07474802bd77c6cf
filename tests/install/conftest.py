"""One install for all of these tests, moved away from where it was installed."""

import os
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ.get("CLWEAVE_BUILD_DIR", SOURCE / "build")).resolve()


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILT, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def installed(clweave, prefix):
    """The fixture `clweave`, with the installed program, and no other plugin folder."""
    clweave.program = prefix / "bin" / "clweave"
    clweave.env["PATH"] = f"{prefix / 'bin'}:{clweave.env['PATH']}"
    clweave.env.pop("CLWEAVE_PLUGIN_PATH", None)
    return clweave
