"""One job on several devices, some of them slow or broken."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
from chunks import SPECTRUM, cpu_devices, faults, needs_pocl, same_bits, shares, signal, spectrum
from compare import relative_error

LARGE = 2**22


@pytest.fixture
def alone(clweave):
    """The spectrum of the large signal, uncut on one CPU device."""
    result = clweave.run(SPECTRUM, flags=cpu_devices(clweave, 1), x=signal(LARGE))
    assert shares(clweave) == [1]
    assert relative_error(result, spectrum(signal(LARGE))) < 1e-6
    return result


@pytest.mark.parametrize("count", [2, 3])
def test_a_large_job_uses_every_device_and_keeps_its_bits(clweave, alone, count):
    flags = [*cpu_devices(clweave, count), "--trace", "trace.json"]
    assert same_bits(clweave.run(SPECTRUM, flags=flags, x=signal(LARGE)), alone)
    assert len(shares(clweave)) == count and min(shares(clweave)) > 0
    assert sum(shares(clweave)) == clweave.report["chunks"]
    events = json.loads((clweave.folder / "trace.json").read_text())["traceEvents"]
    lanes = {event["args"]["name"] for event in events if event["ph"] == "M"}
    assert len({lane.split(" (")[0] for lane in lanes if ", queue " in lane}) == count


def test_a_small_job_stays_on_one_device(clweave):
    clweave.run(SPECTRUM, flags=cpu_devices(clweave, 2), x=signal(5000))
    assert shares(clweave) == [1, 0]


def test_every_chunk_of_a_branching_graph_arrives_once_and_in_order(clweave):
    stages = [
        "op: generate, shape: [4099, 1001], expr: i, dtype: int64, id: x",
        "op: map, expr: x * 3, id: tripled",
        "op: reduce, in: x, axis: 0, id: columns",
        "op: map, in: [tripled, columns], expr: x - y, id: joined",
    ]
    got = clweave.run(stages, ["tripled", "columns", "joined"], cpu_devices(clweave, 3))
    x = np.arange(4099 * 1001).reshape(4099, 1001)
    assert all(map(np.array_equal, got, [3 * x, x.sum(0), 3 * x - x.sum(0)]))
    assert min(shares(clweave)) > 0


def test_devices_of_every_platform_share_a_job_or_stand_aside(clweave):
    needs_pocl(clweave)
    x = signal(2**24)
    clweave.env["POCL_DEVICES"] = "pthread basic"
    got = clweave.run(SPECTRUM, flags=["--devices", "all"], x=x)
    assert relative_error(got, spectrum(x)) < 1e-6
    assert len(shares(clweave)) >= 2 and sum(shares(clweave)) == clweave.report["chunks"]


@pytest.mark.parametrize(("context", "after"), [(0, 0), (1, 2)])
def test_a_device_that_fails_is_dropped_and_its_chunk_runs_elsewhere(
    clweave, alone, context, after
):
    prefix = faults(clweave, kind="fail", context=context, after=after)
    got = clweave.run(SPECTRUM, flags=cpu_devices(clweave, 2), prefix=prefix, x=signal(LARGE))
    assert same_bits(got, alone)
    assert clweave.stderr.count("warning: device") == 1
    assert "is dropped" in clweave.stderr and "CL_OUT_OF_RESOURCES" in clweave.stderr
    assert shares(clweave)[context] <= after


def test_a_small_job_moves_on_from_a_broken_first_device(clweave):
    x, prefix = signal(5000), faults(clweave, kind="fail", context=0)
    got = clweave.run(SPECTRUM, flags=cpu_devices(clweave, 2), prefix=prefix, x=x)
    assert relative_error(got, spectrum(x)) < 1e-6
    assert shares(clweave) == [0, 1] and "is dropped" in clweave.stderr


def test_the_job_fails_when_its_last_device_does(clweave):
    job = clweave.pipeline([*SPECTRUM, "op: write, path: y.npy"], x=signal(LARGE))
    prefix = faults(clweave, kind="fail", after=3)
    done = clweave("run", job, *cpu_devices(clweave, 2), prefix=prefix, status=1)
    assert "error: " in done.stderr and "CL_OUT_OF_RESOURCES" in done.stderr
    assert not (clweave.folder / "y.npy").exists()


@pytest.mark.parametrize(("context", "after"), [(0, 0), (1, 0), (1, 2)])
def test_a_device_that_hangs_does_not_hold_up_the_end(clweave, alone, context, after):
    """Its launch takes an hour, which the job would not survive if it waited."""
    prefix = faults(clweave, kind="slow", ms=3_600_000, context=context, after=after)
    got = clweave.run(SPECTRUM, flags=cpu_devices(clweave, 2), prefix=prefix, x=signal(LARGE))
    assert same_bits(got, alone)
    assert shares(clweave)[context] <= after


def test_a_slow_device_takes_over_from_a_fast_one_that_hangs(clweave, alone):
    """While the fast one seems sound, the slow one is right to take no chunk."""
    prefix = faults(clweave, kind="slow", ms=3_600_000, context=1, after=6, others_ms=150)
    got = clweave.run(SPECTRUM, flags=cpu_devices(clweave, 2), prefix=prefix, x=signal(LARGE))
    assert same_bits(got, alone)
    assert shares(clweave)[1] <= 6


def test_progress_shows_on_a_terminal_and_not_in_a_pipe(clweave):
    job = clweave.pipeline([*SPECTRUM, "op: write, path: y.npy"], x=signal())
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "chunks=8,lanes=1"
    prefix = faults(clweave, kind="slow", ms=120)
    assert clweave("run", job, prefix=prefix).stderr == ""
    ours, theirs = pty.openpty()
    command = [*prefix, clweave.program, "run", job]
    subprocess.run(command, cwd=clweave.folder, env=clweave.env, stderr=theirs, check=True)
    shown = os.read(ours, 1 << 16).decode()
    assert "%, " in shown and "iB/s, 0:00:0" in shown and shown.endswith("left\033[K\r\033[K")
