"""Many tests skip where a tool or an optional part is missing. In CI, that must be a failure."""

import importlib
import json
import os
import shutil

import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("CLWEAVE_COMPLETE_TESTS"), reason="this machine may lack optional parts"
)


@pytest.mark.parametrize("tool", ["clang", "dpkg-shlibdeps", "mpirun", "oclgrind", "prlimit"])
def test_the_tool_is_installed(tool):
    assert shutil.which(tool)


@pytest.mark.parametrize("module", ["h5py", "jsonschema", "netCDF4", "soundfile"])
def test_the_python_package_is_installed(module):
    assert importlib.import_module(module)


def test_every_optional_part_was_built(clweave):
    plugins = [path.parent.name for path in clweave.root.glob("plugins/*/CMakeLists.txt")]
    assert "hdf5" in plugins
    parts = [f"lib/clweave/{name}.so" for name in [*plugins, "cluster/mpi"]]
    for pattern in [*parts, "python/clweave/_core*.so"]:
        assert list(clweave.build.glob(pattern)), pattern
    assert clweave("ops").stderr == ""


def test_pocl_gives_a_device(clweave):
    devices = json.loads(clweave("devices", "--json").stdout)
    assert "Portable Computing Language" in [device["platform"] for device in devices]
