"""Finding devices, and going without."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from compare import assert_same


@pytest.fixture
def vendors(clweave):
    """The only folder of OpenCL drivers; it starts empty."""
    folder = clweave.folder / "vendors"
    folder.mkdir()
    clweave.env["OCL_ICD_VENDORS"] = f"{folder}/"
    clweave.env.pop("OCL_ICD_FILENAMES", None)
    return folder


def test_without_a_platform_check_works_and_run_says_what_to_install(clweave, vendors):
    job = clweave.pipeline(["op: rfft", "op: write, path: out.npy"], x=np.ones(8))
    assert "complex128[5]" in clweave("check", job).stdout
    assert "rfft" in clweave("ops").stdout
    for command in (["run", job], ["plan", job], ["devices"]):
        message = clweave(*command, status=1).stderr
        assert "no OpenCL platform is installed" in message
        assert "pocl-opencl-icd" in message


def test_a_pipeline_is_validated_before_a_device_is_sought(clweave, vendors):
    assert "did you mean 'hann'" in clweave.refusal(["op: window, kind: han"], "run", x=np.ones(8))


def test_an_empty_or_missing_platform_does_not_hide_a_working_one(clweave, vendors):
    (vendors / "a.icd").write_text(f"{clweave.build}/lib/libempty_platform.so\n")
    (vendors / "b.icd").write_text("libuninstalled.so\n")
    assert "no OpenCL platform has a usable device" in clweave("devices", status=1).stderr
    (vendors / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")  # Containers often lack it.
    for driver in Path("/etc/OpenCL/vendors").glob("*.icd"):
        shutil.copy(driver, vendors)
    assert_same(clweave.run([], x=np.arange(3)), np.arange(3))


def test_device_limits_only_lower_what_is_listed(clweave):
    def first(limits):
        clweave.env["CLWEAVE_DEVICE_LIMITS"] = limits
        return json.loads(clweave("devices", "--json").stdout)[0]

    lowered = {"type": "gpu", "max_group_size": 64, "local_bytes": 8192, "float64": False}
    assert first("kind=gpu,group=64,local=8KiB,float64=0") == first("") | lowered
    assert first("group=1000000,local=1GiB") == first("")
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "grope=64"
    assert "unknown setting 'grope=64'" in clweave("devices", status=2).stderr
