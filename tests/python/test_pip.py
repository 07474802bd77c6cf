"""The wheel. It takes a build of its own, and packages from an index."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import clweave
stages = [{"op": "generate", "shape": 3, "expr": "i"}, {"op": "fft", "id": "y"}]
print(clweave.run({"stages": stages}, outputs=["y"])["y"][0].real)
"""


@pytest.mark.skipif(not os.environ.get("CLWEAVE_LONG_TESTS"), reason="set CLWEAVE_LONG_TESTS=1")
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
