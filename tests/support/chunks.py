"""What the tests of chunks, devices, ranks and checkpoints share."""

import json
import os
import shutil
import sys

import numpy as np
import pytest
import scipy.signal

long_test = pytest.mark.skipif(not os.environ.get("CLWEAVE_LONG_TESTS"), reason="a long sweep")


def ranks(count):
    """A command's prefix that starts so many ranks on this host."""
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    return [*launcher, "-n", str(count)]


def on_rank(rank, prefix, count=3):
    """The same, with a further prefix for one rank alone."""
    script = f'[ "$OMPI_COMM_WORLD_RANK" = {rank} ] && exec {" ".join(prefix)} "$@"; exec "$@"'
    return [*ranks(count), "sh", "-c", script, "sh"]


THREE = ranks(3)

SPECTRUM = [
    "op: frame, size: 256, hop: 128",
    "op: window",
    "op: rfft",
    "op: map, expr: abs2(x)",
    "op: reduce, fn: mean, axis: -2",
]


def cases(quick, slow):
    """Parameters of which the slow ones run only among the long tests."""
    return [*quick, *(pytest.param(*case, marks=long_test) for case in slow)]


def seeds(quick, count):
    return cases(range(quick), [[seed] for seed in range(quick, count)])


def signal(count=2**20 + 77):
    return np.random.default_rng(count).standard_normal(count, np.float32)


def spectrum(x):
    frames = np.lib.stride_tricks.sliding_window_view(x.astype(float), 256, -1)[..., ::128, :]
    return (np.abs(np.fft.rfft(frames * scipy.signal.get_window("hann", 256))) ** 2).mean(-2)


def same_bits(a, b):
    return (a.dtype, a.shape) == (b.dtype, b.shape) and a.tobytes() == b.tobytes()


def cut_into(clweave, chunks):
    """Has every part of the later jobs cut into about so many chunks, however small."""
    limits = clweave.env.get("CLWEAVE_DEVICE_LIMITS", "").split(",")
    kept = [limit for limit in limits if limit and not limit.startswith("chunks=")]
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = ",".join([*kept, f"chunks={chunks}"])


def run_cut(clweave, stages, chunks=0, memory=0, **options):
    """Cuts the job into about so many chunks, or as a cap of so many bytes demands."""
    before = dict(clweave.env)
    if chunks:
        cut_into(clweave, chunks)
    result = clweave.run(stages, flags=["--memory", memory] if memory else [], **options)
    clweave.env = before
    assert clweave.report["chunks"] > 1
    assert not memory or clweave.report["peak_device_bytes"] <= memory
    return result


def run_cut_and_whole(clweave, stages, chunks=0, memory=0, **inputs):
    """Returns the result, having checked that the cut changes none of its bits."""
    whole = clweave.run(stages, **inputs)
    assert clweave.report["chunks"] == 1
    cut = run_cut(clweave, stages, chunks, memory, **inputs)
    assert same_bits(cut, whole)
    return cut


def needs_pocl(clweave):
    if "Portable Computing Language" not in clweave("devices").stdout:
        pytest.skip("needs PoCL")


def needs_a_cpu(clweave):
    if all(device["type"] != "cpu" for device in json.loads(clweave("devices", "--json").stdout)):
        pytest.skip("needs a CPU device")


def cpu_devices(clweave, count):
    """Gives PoCL so many devices of one core, and returns the flags that pick them."""
    if "POCL_DEVICES" not in clweave.env:
        needs_pocl(clweave)
    clweave.env |= {"POCL_DEVICES": " ".join(["pthread"] * count), "POCL_MAX_PTHREAD_COUNT": "1"}
    return ["--devices", "cpu"]


def needs_mpi(clweave):
    if not shutil.which("mpirun") or not (clweave.build / "lib/clweave/cluster/mpi.so").exists():
        pytest.skip("built without MPI")


def faults(clweave, **settings):
    """A command's prefix that makes OpenCL go wrong; see tests/chunks/faults.c."""
    words = [f"FAULT{'' if k == 'kind' else '_' + k.upper()}={v}" for k, v in settings.items()]
    preloaded = f"{clweave.build}/lib/libfaults.so:{clweave.env.get('LD_PRELOAD', '')}"
    return ["env", f"LD_PRELOAD={preloaded.rstrip(':')}", *words]


def shares(clweave):
    return [device["chunks"] for device in clweave.report["devices"]]


def peak_memory(status=0):
    """A command's prefix that prints its peak resident memory.

    A child of the tests' own large process would begin with that one's peak.
    """
    script = f"""
import resource, subprocess, sys
assert subprocess.run(sys.argv[1:]).returncode == {int(status)}
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss << 10, file=sys.stderr)
"""
    return [sys.executable, "-c", script]
