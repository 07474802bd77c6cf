"""Arrays stay on the device while they fit, and files are read about once."""

import signal as signals
import sys

import numpy as np
import pytest
from chunks import cut_into, faults, long_test, peak_memory
from compare import relative_error

# Runs a command and prints the bytes that it read, and its calls to read and write.
COUNT = """
import subprocess, sys
subprocess.run(sys.argv[1:], check=True)
counts = dict(line.split(": ") for line in open("/proc/self/io"))
print(int(counts["rchar"]), int(counts["syscr"]) + int(counts["syscw"]), file=sys.stderr)
"""


@pytest.mark.parametrize("flags", [[], ["--memory", "4MiB"]], ids=["whole", "cut"])
def test_a_selection_stays_on_its_device(each_shape, flags):
    source = "op: generate, shape: 2**21, dtype: int32, expr: i * 7 % 1000, id: x"
    stages = [source, "op: map, expr: x < 100, id: m", "op: select, in: [x, m]"]
    got = each_shape.run([*stages, "op: map, expr: x + 1", "op: reduce"], flags=flags)
    x = np.arange(2**21) * 7 % 1000
    assert got == (x[x < 100] + 1).sum()
    assert (each_shape.report["chunks"] > 2) == bool(flags)
    assert each_shape.report["bytes_to_device"] == 0
    assert each_shape.report["bytes_from_device"] <= 16 * each_shape.report["chunks"] + 8


def test_what_waits_between_phases_stays_on_its_device(each_shape):
    x = np.random.default_rng(0).integers(-9, 9, (3, 64, 48))
    cut_into(each_shape, 16)
    got = each_shape.run(["op: cumsum, axis: 1", "op: cumsum, axis: 2"], x=x)
    assert np.array_equal(got, x.cumsum(1).cumsum(2))
    assert "Phase 2" in each_shape("plan", "job.yaml").stdout
    assert each_shape.report["bytes_from_device"] == x.nbytes


def test_chunks_are_not_listed_before_they_run(clweave):
    job = clweave.pipeline(
        ["op: generate, shape: 2**48, expr: i", "op: write, path: /dev/null, format: raw"]
    )
    prefix = [*peak_memory(status=-signals.SIGKILL), *faults(clweave, kind="kill")]
    # The first run builds the kernel.
    peaks = [int(clweave("run", job, "--memory", "64MiB", prefix=prefix).stderr) for _ in range(2)]
    assert peaks[1] < 400 * 2**20


def along(axis):
    return {
        f"op: reduce, axis: {axis}, keepdims: true": lambda x: x.sum(axis, keepdims=True),
        f"op: reduce, fn: max, axis: {axis}, keepdims: true": lambda x: x.max(axis, keepdims=True),
        f"op: cumsum, axis: {axis}": lambda x: x.cumsum(axis),
        f"op: slice, axis: {axis}, step: -1": lambda x: np.flip(x, axis),
    }


STEPS = {
    **along(0),
    **along(1),
    "op: transpose": np.transpose,
    "op: map, expr: x + 1": lambda x: x + 1,
}


def passes(clweave, stages, x, cap):
    """Runs a job, and returns its bytes read and its calls, over the bytes of its input."""
    job = clweave.pipeline([*stages, "op: write, path: y.npy"], x=x)
    command = ["run", job, "--memory", cap]
    counts = [clweave(*command, prefix=[sys.executable, "-c", COUNT]).stderr for _ in range(2)]
    small = clweave.pipeline(["op: map, expr: x + 1", "op: write, path: z.npy"], x=np.ones(1))
    base = [clweave("run", small, prefix=[sys.executable, "-c", COUNT]).stderr for _ in range(2)]
    want = x.astype(float)
    for stage in stages:
        want = STEPS[stage](want)
    assert relative_error(np.load(clweave.folder / "y.npy"), want) < 1e-5
    return (np.array(counts[1].split(), int) - np.array(base[1].split(), int)) / x.nbytes


def test_the_column_sums_of_a_tall_file_read_it_once_under_any_cap(clweave):
    x = np.random.default_rng(0).random((2**17, 64), np.float32)
    for cap in (2**19, 2**21, 2**23):
        assert passes(clweave, [next(iter(STEPS))], x, cap)[0] < 1.2


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(k, marks=long_test) for k in range(2, 60))])
def test_traffic_grows_with_the_input_and_not_with_the_memory(clweave, seed):
    rng = np.random.default_rng(seed)
    stages = [str(stage) for stage in rng.choice(list(STEPS), rng.integers(1, 4))]
    width, is_tall, order = rng.choice([3, 64, 500]), rng.random() < 0.5, rng.choice(["C", "F"])
    cap = 2 ** rng.integers(20, 22)

    def traffic(count, memory):
        shape = (count // width, width)[:: 1 if is_tall else -1]
        x = np.asarray(rng.random(shape, np.float32), order=order)
        read, calls = passes(clweave, stages, x, memory)
        return read + 1024 * calls  # A call takes at least as long as copying that many bytes.

    # A stage that needs whole rows or columns may take a few passes: one to read the array, and one
    # for each time that the array is laid out anew.
    for count, memory in [(2**20, cap), (10 * 2**20, cap), (10 * 2**20, 8 * cap)]:
        assert traffic(count, memory) < 4 + 4 * len(stages), (stages, width, is_tall, order, memory)
