"""Fixtures for the tests that drive the built program and compare it with NumPy and SciPy."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CLWEAVE_BUILD_DIR", ROOT / "build")).resolve()
SHARED = Path(os.environ.get("CLWEAVE_SHARED_DIR", ROOT.parent / "shared")).resolve()
# Makes a CPU device plan as a small GPU does, staged transfers included.
GPU_LIMITS = "kind=gpu,group=256,local=49152,shared=0"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """scripts/test.sh leaves out the cases that are marked here, and CI runs them after it."""
    slow = set((ROOT / "tests" / "slow_cases.txt").read_text().splitlines())
    for item in items:
        if item.nodeid.removeprefix("tests/") in slow:
            item.add_marker(pytest.mark.slow)


class Clweave:
    """Runs the program in one test's own folder."""

    program = BUILD / "bin" / "clweave"
    root = ROOT
    build = BUILD

    def __init__(self, folder):
        self.folder = folder
        self.env = dict(os.environ)
        self.env.setdefault("CLWEAVE_CACHE_DIR", str(BUILD / "cache"))
        # The self-check would hide a wrong kernel behind its fallback, and add to the counts.
        self.env.setdefault("CLWEAVE_SELF_CHECK", "0")
        self.env["XDG_DATA_HOME"] = str(folder / "user_data")  # Hides the user's own plugins.
        self.report = None

    def __call__(self, *arguments, status=0, stdin=b"", prefix=()):
        """Runs a command, asserts its exit status, and returns the finished process."""
        env = dict(self.env)
        if "kind=gpu" in env.get("CLWEAVE_DEVICE_LIMITS", ""):
            # Halves the time that PoCL takes to compile a kernel with many barriers.
            env |= {"POCL_WORK_GROUP_METHOD": "loops", "POCL_WORK_GROUP_SPECIALIZATION": "0"}
        done = subprocess.run(
            [*prefix, self.program, *map(str, arguments)],
            cwd=self.folder,
            env=env,
            input=stdin,
            capture_output=True,
            timeout=600,
            check=False,
        )
        done.stdout = done.stdout.decode(errors="replace")
        done.stderr = done.stderr.decode(errors="replace")
        assert done.returncode in np.ravel(status), done.stdout + done.stderr
        return done

    def pipeline(self, stages, **inputs):
        """Writes job.yaml: a `read` for each input, with its name as id, and then the stages.

        A stage is a dict, or the inside of a YAML flow mapping: "op: frame, size: 4".
        """
        for name, array in inputs.items():
            np.save(self.folder / f"in_{name}.npy", array)
        reads = [f"op: read, path: in_{name}.npy, id: {name}" for name in inputs]
        lines = [f"{{{s}}}" if isinstance(s, str) else json.dumps(s) for s in reads + list(stages)]
        text = "stages:\n" + "".join(f"  - {line}\n" for line in lines)
        (self.folder / "job.yaml").write_text(text)
        return "job.yaml"

    def run(self, stages, outputs=None, flags=(), prefix=(), **inputs):
        """Returns the last stage's result, or a list with the result of each id in `outputs`."""
        writes = [
            f"op: write, in: {name}, path: out_{k}.npy" for k, name in enumerate(outputs or [])
        ]
        job = self.pipeline([*stages, *(writes or ["op: write, path: out_0.npy"])], **inputs)
        done = self("run", job, "--report", "report.json", *flags, prefix=prefix)
        self.stderr = done.stderr
        self.report = json.loads((self.folder / "report.json").read_text())
        if outputs is None:
            return np.load(self.folder / "out_0.npy")
        return [np.load(self.folder / f"out_{k}.npy") for k in range(len(outputs))]

    def refusal(self, stages, command="check", status=2, **inputs):
        """Returns the message of a pipeline that must be refused."""
        return self(command, self.pipeline(stages, **inputs), status=status).stderr


@pytest.fixture
def clweave(tmp_path):
    return Clweave(tmp_path)


@pytest.fixture
def gpu_shaped(clweave):
    """Runs the kernels that a GPU would get, on whichever device there is."""
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = GPU_LIMITS
    return clweave


@pytest.fixture(params=["native", "gpu_shaped"])
def each_shape(request, clweave):
    """Runs a test with the device's own kernels, and again with a small GPU's."""
    return clweave if request.param == "native" else request.getfixturevalue("gpu_shaped")


@pytest.fixture
def shared():
    """The folder of real recordings, which is not part of the repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"no real data in {SHARED}")
    return SHARED
