"""The wheel. It takes a build of its own, and packages from an index."""

import os
import subprocess
import sys

import pytest
from chunks import long_test

SCRIPT = """
import clweave
stages = [{"op": "generate", "shape": 3, "expr": "i"}, {"op": "fft", "id": "y"}]
print(clweave.run({"stages": stages}, outputs=["y"])["y"][0].real)
"""


@long_test
def test_a_wheel_holds_the_module_the_plugins_the_programs_and_the_types(clweave):
    def output(*command):
        return subprocess.check_output(command, cwd=clweave.folder, env=clweave.env, text=True)

    output(sys.executable, "-m", "venv", "--system-site-packages", "venv")
    output("venv/bin/pip", "wheel", "--no-deps", clweave.root)
    output("venv/bin/pip", "install", *clweave.folder.glob("clweave-*.whl"))
    assert output("venv/bin/python", "-c", SCRIPT) == "3.0\n"
    assert output("venv/bin/wprime", "13") == "0\n1\n"
    assert output("venv/bin/clweave", "schema") == clweave("schema").stdout
    (package,) = clweave.folder.glob("venv/lib/*/site-packages/clweave")
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    assert (package / "ops.pyi").exists()


@long_test
@pytest.mark.skipif(os.geteuid() != 0, reason="making a new root takes root's rights")
def test_a_repaired_wheel_works_in_a_root_that_has_only_a_driver(clweave):
    scripts = clweave.root / "scripts"
    wheel = subprocess.check_output([scripts / "wheel.sh", clweave.folder], text=True).strip()
    printed = subprocess.check_output(
        [scripts / "try_wheel.sh", wheel], stderr=subprocess.STDOUT, text=True
    )
    assert "The wheel works." in printed and "error" not in printed
