"""Loops under a cap, on several devices and ranks, and with a checkpoint."""

import json
import os
import pty
import re
import signal as signals
import subprocess

import numpy as np
import pytest
from chunks import THREE, cpu_devices, cut_into, faults, needs_mpi, same_bits, shares
from compare import assert_same
from loops import field, mixed, mixing, split_step, square

CHECKPOINT = ["--checkpoint", "saved", "--report", "report.json"]


def test_rows_that_outgrow_the_memory_cross_once_for_many_steps(clweave):
    inputs = field((512, 64))
    whole = clweave.run([split_step(30)], **inputs)
    assert same_bits(clweave.run([split_step(30)], flags=["--memory", "128KiB"], **inputs), whole)
    assert clweave.report["peak_device_bytes"] <= 2**17
    assert clweave.report["bytes_to_device"] < 6 * inputs["x"].nbytes


@pytest.mark.parametrize("cap", [2**15, 2**17, 3 * 2**16, 2**18, 2**20])
def test_a_body_that_mixes_its_rows_runs_under_any_cap(clweave, cap):
    x, flags = square(128), ["--memory", cap]
    last, tops = clweave.run([mixing(6, collect="[top]")], ["loop.u", "loop.top"], flags, x=x)
    assert_same(last, mixed(6, x)[0])
    assert_same(tops, mixed(6, x)[1])
    assert clweave.report["peak_device_bytes"] <= cap
    assert cap < 2**18 or clweave.report["bytes_to_device"] == x.nbytes


def test_a_stack_may_outgrow_the_memory(clweave):
    x = square(32)
    stack = clweave.run([mixing(100, collect="[v]")], ["loop.v"], ["--memory", "64KiB"], x=x)[0]
    assert_same(stack[[0, 57, 99]], np.stack([mixed(k, x)[0] for k in (1, 58, 100)]))
    assert clweave.report["bytes_to_device"] == x.nbytes


@pytest.mark.parametrize("ranks", [False, True])
def test_devices_share_the_chunks_of_a_step(clweave, ranks):
    flags, prefix = cpu_devices(clweave, 1 if ranks else 3), THREE if ranks else []
    if ranks:
        needs_mpi(clweave)
    inputs, x = field((512, 64)), square(128)
    whole = clweave.run([split_step(30)], flags=flags, **inputs)
    cut_into(clweave, 8)
    assert same_bits(clweave.run([split_step(30)], flags=flags, prefix=prefix, **inputs), whole)
    assert_same(clweave.run([mixing(4)], flags=flags, prefix=prefix, x=x), mixed(4, x)[0])
    assert sorted(shares(clweave))[-2] > 0


def test_a_body_that_fits_one_device_stays_there(clweave):
    x = square(2048)
    assert_same(clweave.run([mixing(3)], flags=cpu_devices(clweave, 2), x=x), mixed(3, x)[0])
    assert clweave.report["bytes_to_device"] <= 2 * x.nbytes


@pytest.mark.parametrize("kind", ["fail", "lose"])
def test_a_loop_outlives_its_device(clweave, kind):
    """A device that has failed gives its pieces back. One that is lost has taken them along."""
    x, prefix = square(6), faults(clweave, kind=kind, context=0, after=100)
    got = clweave.run([mixing(200)], flags=cpu_devices(clweave, 2), prefix=prefix, x=x)
    assert_same(got, mixed(200, x)[0])
    assert clweave.stderr.count("is dropped") == 1


def report_of(clweave):
    return json.loads((clweave.folder / "report.json").read_text())


@pytest.mark.parametrize("flags", [[], ["--memory", "32KiB"]], ids=["whole", "cut"])
def test_a_killed_loop_resumes_at_a_saved_step(clweave, flags):
    x = square(64)
    stages = [mixing(60, collect="[top]"), "op: write, path: u.npy"]
    job = clweave.pipeline([*stages, "op: write, in: loop.top, path: tops.npy"], x=x)
    command = ["run", job, *CHECKPOINT, *flags]
    clweave(*command)
    launches = report_of(clweave)["kernel_launches"]
    (clweave.folder / "u.npy").unlink()
    for _ in range(2):
        prefix = faults(clweave, kind="kill", after=launches // 3)
        clweave(*command, prefix=prefix, status=-signals.SIGKILL)
    assert not (clweave.folder / "u.npy").exists()
    assert clweave(*command).stderr == ""
    assert_same(np.load(clweave.folder / "u.npy"), mixed(60, x)[0])
    assert_same(np.load(clweave.folder / "tops.npy"), mixed(60, x)[1])
    assert report_of(clweave)["chunks_resumed"] > 0
    assert report_of(clweave)["kernel_launches"] < 0.75 * launches
    assert not list((clweave.folder / "saved").iterdir())


def test_a_loop_inside_a_kernel_resumes_with_the_same_bits(clweave):
    whole = clweave.run([split_step(200)], **field((5, 64)))
    prefix = faults(clweave, kind="kill", after=10)
    clweave("run", "job.yaml", *CHECKPOINT, prefix=prefix, status=-signals.SIGKILL)
    clweave("run", "job.yaml", *CHECKPOINT)
    assert same_bits(np.load(clweave.folder / "out_0.npy"), whole)
    assert report_of(clweave)["kernel_launches"] <= 200 // 8 - 8


@pytest.mark.parametrize("damage", ["a bit", "its end", "another body"])
def test_a_saved_step_is_used_only_if_it_is_whole_and_the_loops_own(clweave, damage):
    x = square(6)
    job = clweave.pipeline([mixing(60), "op: write, path: u.npy"], x=x)
    clweave("run", job, *CHECKPOINT, prefix=faults(clweave, kind="kill", after=60), status=-9)
    (saved,) = (clweave.folder / "saved").glob("*.loop")
    data = saved.read_bytes()
    if damage == "another body":
        path = clweave.folder / job
        path.write_text(path.read_text().replace("3 * x", "5 * x"))
        assert "a different pipeline" in clweave("run", job, *CHECKPOINT, status=2).stderr
        return
    at = data.index(b'"tunings":{}}\n') + 15  # Within the first piece.
    flipped = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
    saved.write_bytes(flipped if damage == "a bit" else data[:at])
    assert ("damaged" in clweave("run", job, *CHECKPOINT).stderr) == (damage == "a bit")
    assert_same(np.load(clweave.folder / "u.npy"), mixed(60, x)[0])


def test_progress_advances_with_the_steps(clweave):
    job = clweave.pipeline([mixing(60), "op: write, path: u.npy"], x=square(6))
    command = [*faults(clweave, kind="slow", ms=20), clweave.program, "run", job]
    ours, theirs = pty.openpty()
    subprocess.run(command, cwd=clweave.folder, env=clweave.env, stderr=theirs, check=True)
    shown = [int(share) for share in re.findall(r"(\d+)%, ", os.read(ours, 1 << 16).decode())]
    assert shown == sorted(shown) and len({share for share in shown if 0 < share < 100}) >= 3


def test_ctrl_c_ends_a_long_loop(clweave):
    job = clweave.pipeline([mixing(10**12), "op: write, path: u.npy"], x=square(6))
    clweave("run", job, prefix=faults(clweave, kind="interrupt", after=500), status=130)
    assert not list(clweave.folder.glob("*u.npy*"))


def test_a_loop_goes_on_from_a_long_pipe_that_is_not_kept(clweave):
    x = np.random.default_rng(0).integers(0, 9, (5 * 2**20 // 36, 36), np.int32)
    stages = ["op: read, path: '-', format: raw, dtype: int32, shape: [-1, 36]"]
    stages += ["op: reduce, axis: 0", "op: reshape, shape: [6, 6]", "op: cast, dtype: int32, id: x"]
    job = clweave.pipeline([*stages, mixing(5), "op: write, path: u.npy"])
    clweave.env["TMPDIR"] = str(clweave.folder / "absent")
    clweave("run", job, stdin=np.tile(x, (4, 1)).tobytes())
    start = 4 * x.sum(0, np.int32).reshape(6, 6)
    assert_same(np.load(clweave.folder / "u.npy"), mixed(5, start)[0])
