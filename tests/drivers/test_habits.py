"""What other vendors' drivers and devices do in their own way, acted out by PoCL's devices."""

import json

import numpy as np
import pytest
from chunks import cpu_devices, faults, shares
from compare import assert_same
from disguise import pose_as

X = np.arange(2**18, dtype=np.float32)
NEGATE = ["op: map, expr: -x"]
INTEGRATED = "vendor=0x8086 units=96 mhz=1300 float64=0"
DISCRETE = "vendor=0x10de units=46 mhz=2475 shared=0"


def busy(clweave):
    return [device["name"] for device in clweave.report["devices"] if device["chunks"] > 0]


@pytest.mark.parametrize("step", [0, 4])
def test_a_failure_that_only_its_event_shows_fails_the_job(clweave, step):
    """A loop's middle steps are not timed, so nothing else asks for their events."""
    pose_as(clweave, "type=2")
    body = [
        {"op": "map", "in": "u", "expr": "x + 1"},
        {"op": "slice", "step": -1, "id": "v"},
    ]
    loop = {"op": "repeat", "in": {"u": "x"}, "times": 200, "stages": body, "next": {"u": "v"}}
    job = clweave.pipeline([loop, "op: write, path: y.npy"], x=X[:99])
    done = clweave("run", job, prefix=faults(clweave, kind="quiet", after=step), status=1)
    assert "CL_OUT_OF_RESOURCES" in done.stderr
    assert not (clweave.folder / "y.npy").exists()


def test_a_discrete_gpu_is_preferred_to_an_integrated_one_with_more_units(clweave):
    pose_as(clweave, INTEGRATED, DISCRETE)
    for flags in ([], ["--devices", "0,1"]):
        assert_same(clweave.run(NEGATE, flags=flags, x=X[:99]), -X[:99])
        assert busy(clweave) == ["Disguised 1"]


def test_float64_goes_to_the_gpu_that_has_it(clweave):
    pose_as(clweave, "units=64 float64=0", "units=2")
    x = X[:99].astype(float) / 7
    assert_same(clweave.run(NEGATE, x=x), -x)
    assert busy(clweave) == ["Disguised 1"] and clweave.stderr == ""


def test_float64_goes_to_the_cpu_only_where_no_gpu_has_it(clweave):
    pose_as(clweave, INTEGRATED, "type=2")
    np.save(clweave.folder / "a.npy", X[:99].astype(float))
    np.save(clweave.folder / "b.npy", X[:99])
    np.save(clweave.folder / "c.npy", X[:99])
    job = clweave.pipeline(["op: read, path: $f", *NEGATE, "op: print"])
    done = clweave("run", job, "--each", "f=?.npy", "--report", "report.json")
    assert "no GPU here has, so it runs on device 1" in done.stderr
    devices = json.loads((clweave.folder / "report.json").read_text())["devices"]
    assert {d["name"]: d["chunks"] for d in devices} == {"Disguised 0": 2, "Disguised 1": 1}
    assert "no float64" in clweave("run", job, "--set", "f=a.npy", "--devices", 0, status=2).stderr


def test_intels_code_for_a_lack_of_memory_halves_the_chunk(clweave):
    pose_as(clweave, INTEGRATED)
    prefix = faults(clweave, bytes=X.nbytes // 2, code=-5)
    assert_same(clweave.run(NEGATE, prefix=prefix, x=X), -X)
    assert clweave.report["chunks"] > 1
    pose_as(clweave, DISCRETE)
    assert "CL_OUT_OF_RESOURCES" in clweave("run", "job.yaml", prefix=prefix, status=1).stderr


def test_the_same_code_for_a_hang_is_tried_only_a_few_times(clweave):
    pose_as(clweave, INTEGRATED)
    job = clweave.pipeline([*NEGATE, "op: print"], x=X)
    done = clweave("run", job, prefix=faults(clweave, kind="fail"), status=1)
    assert "CL_OUT_OF_RESOURCES" in done.stderr and "--memory" not in done.stderr


@pytest.mark.parametrize("other", ["type=8", "language=11"])
def test_an_fpga_emulator_or_an_old_driver_does_not_displace_the_cpu(clweave, other):
    pose_as(clweave, other, "type=2")
    assert_same(clweave.run(NEGATE, x=X[:99]), -X[:99])
    assert [device["name"] for device in clweave.report["devices"]] == ["Disguised 1"]


def test_an_old_driver_alone_is_refused_with_its_version(clweave):
    pose_as(clweave, "language=11")
    assert "has OpenCL C 1.1, and clweave needs 1.2" in clweave("devices", status=1).stderr


@pytest.mark.parametrize(
    ("second", "count"), [("bus=3 platform=1", 1), ("bus=4 platform=1", 2), ("bus=3", 2)]
)
def test_one_gpu_under_two_platforms_is_used_once(clweave, second, count):
    pose_as(clweave, "bus=3", second)
    clweave.run(NEGATE, x=X[:99])
    assert len(shares(clweave)) == count


@pytest.mark.parametrize(("shared", "is_cut"), [(1, True), (0, False)])
def test_an_integrated_gpu_is_as_sparing_of_the_hosts_memory_as_a_cpu(clweave, shared, is_cut):
    pose_as(clweave, f"shared={shared}")
    stages = [f"op: random, shape: {2**29}", "op: write, path: y.npy"]
    plan = clweave("plan", clweave.pipeline(stages)).stdout
    assert ("\n1 chunk;" not in plan) == is_cut


def test_a_launch_of_too_many_work_items_is_halved(clweave):
    pose_as(clweave, DISCRETE)
    assert_same(clweave.run(NEGATE, prefix=faults(clweave, items=len(X) // 32), x=X), -X)
    assert clweave.report["chunks"] > 1


def test_a_damaged_file_in_pocls_cache_is_named_as_the_likely_cause(clweave):
    cache = clweave.folder / "pocl"
    clweave.env |= {"POCL_CACHE_DIR": str(cache), "CLWEAVE_CACHE_DIR": "first"}
    flags = cpu_devices(clweave, 1)
    clweave.run(NEGATE, flags=flags, x=X[:99])
    programs = list(cache.rglob("program.bc"))
    assert programs
    for program in programs:
        program.write_bytes(program.read_bytes()[:200])
    clweave.env["CLWEAVE_CACHE_DIR"] = "second"
    done = clweave("run", "job.yaml", *flags, status=range(-15, 2))
    if done.returncode == 0:  # Newer versions build it again.
        assert_same(np.load(clweave.folder / "out_0.npy"), -X[:99])
    else:
        assert f"delete {cache}" in done.stderr
