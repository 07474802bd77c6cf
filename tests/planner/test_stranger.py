"""Fusion of a plugin that knows only the C ABI, and what happens when its kernels do not build."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from compare import assert_same, random_array, relative_error
from plans import plan, ramp


@pytest.fixture(scope="module")
def plugin_folder(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("plugin")
    source = Path(__file__).with_name("stranger.c")
    include = pytestconfig.rootpath / "framework" / "include"
    command = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-I", include, source]
    subprocess.run([*command, "-o", folder / "stranger.so"], check=True)
    return folder


@pytest.fixture(autouse=True)
def stranger(clweave, plugin_folder):
    clweave.env["CLWEAVE_PLUGIN_PATH"] = str(plugin_folder)


def test_its_points_fuse_into_a_transform(clweave):
    x = random_array((3, 12), "complex64")
    got = clweave.run(["op: halve", "op: fft", "op: halve"], x=x)
    assert relative_error(got, np.fft.fft(x) / 4) < 1e-6
    assert clweave.report["kernel_launches"] == 1


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
def test_its_row_chains_between_transforms_with_no_race(gpu_shaped):
    x = random_array((67, 64)) + 1
    stages = [
        "op: reduce, fn: mean, axis: -1, keepdims: true, id: means",
        "op: map, in: [x, means], expr: x - y",
        "op: rfft",
        "op: double_row",
        "op: irfft",
        "op: reduce, fn: max, axis: 0",
    ]
    got = gpu_shaped.run(stages, flags=["--quiet"], prefix=["oclgrind", "--data-races"], x=x)
    assert gpu_shaped.stderr == ""
    assert relative_error(got, 2 * (x - x.mean(-1, np.float64, keepdims=True)).max(0)) < 1e-6
    assert gpu_shaped.report["kernel_launches"] == 2


@pytest.mark.parametrize(
    ("row", "shortage"), [("register_hog", "250 registers"), ("local_hog", "1 MiB of local memory")]
)
def test_a_row_too_large_for_the_chip_stays_out_of_the_chain(gpu_shaped, row, shortage):
    planned = plan(gpu_shaped, [ramp((9, 256)), "op: fft", f"op: {row}"])
    assert planned.titles == ["generate, fft", row]
    assert shortage in planned.reasons[0]


def test_a_fused_kernel_that_does_not_build_runs_apart_and_names_its_stages(clweave):
    x = random_array(10)
    got = clweave.run(["op: clashing", "op: halve", "op: clashing"], x=x)
    assert_same(got, (x + 1) / 2 + 1)
    assert clweave.report["kernel_launches"] == 3
    for part in [
        "stage 2 (clashing)",
        "stage 3 (halve)",
        "stage 4 (clashing)",
        "plus_one",
        "apart",
    ]:
        assert part in clweave.stderr


def test_a_stage_that_does_not_build_even_alone_is_the_one_blamed(clweave):
    stages = ["op: halve", "op: broken", "op: print"]
    message = clweave.refusal(stages, "run", 1, x=random_array(10))
    assert "job.yaml:4:" in message
    assert "error: stage 3 (broken)" in message
    assert "no_such_name" in message
