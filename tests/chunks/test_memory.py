"""A job larger than the memory runs in chunks, with the bits of the uncut job."""

import re

import numpy as np
import pytest
import scipy.signal
from chunks import (
    SPECTRUM,
    cut_into,
    faults,
    long_test,
    peak_memory,
    run_cut,
    same_bits,
    signal,
    spectrum,
)
from compare import overlap_added, relative_error


def test_a_spectrum_under_a_cap_has_the_bits_of_the_uncut_one(each_shape):
    x = signal()
    whole = each_shape.run(SPECTRUM, x=x)
    assert each_shape.report["chunks"] == 1
    cut = each_shape.run(SPECTRUM, flags=["--memory", "1MiB"], x=x)
    assert each_shape.report["chunks"] > 4
    assert each_shape.report["peak_device_bytes"] <= 2**20
    # Each sample crosses once, but for the halos.
    assert each_shape.report["bytes_to_device"] < 1.6 * x.nbytes
    assert same_bits(cut, whole)
    assert relative_error(cut, spectrum(x)) < 1e-6


def test_plan_shows_the_phases_and_chunks_that_run(clweave):
    clweave.run(SPECTRUM, flags=["--memory", "1MiB"], x=signal())
    text = clweave("plan", "job.yaml", "--memory", "1MiB").stdout
    assert re.search(r"Phase 1: \d+ chunks of .*\n.*which waits on the host", text)
    assert f"\n{clweave.report['chunks']} chunks; peak memory" in text


@pytest.mark.parametrize("piped", [False, True])
def test_host_memory_is_flat_when_the_input_grows_tenfold(clweave, piped):
    read = f"op: read, path: {'-' if piped else 'x.raw'}, format: raw, dtype: float32"
    job = clweave.pipeline([read, "op: map, expr: x + 1", "op: write, path: y.raw"])
    # Each lane pins memory of its own, and the small input would not reach a dozen.
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "lanes=2"
    peaks = []
    for size in (2**25, 2**25, 10 * 2**25):  # The first builds the kernels.
        with open(clweave.folder / "x.raw", "wb") as file:
            file.truncate(size)
        pipe = ["sh", "-c", 'cat x.raw | "$@"', "sh"] if piped else []
        done = clweave("run", job, "--memory", "8MiB", prefix=[*peak_memory(), *pipe])
        peaks.append(int(done.stderr))
        y = np.memmap(clweave.folder / "y.raw", np.float32, "r")
        assert y.size == size // 4 and (y[::1001] == 1).all()
    (clweave.folder / "y.raw").unlink()
    assert peaks[2] - peaks[1] < 2**24


@pytest.mark.parametrize("fault", [{"bytes": 2**21}, {"kind": "starve"}], ids=["buffer", "launch"])
@pytest.mark.parametrize("flags", [[], ["--memory", "16MiB"]])
def test_a_failed_allocation_shrinks_the_chunk_and_goes_on(clweave, flags, fault):
    x = signal(2**22)
    whole = clweave.run(SPECTRUM, x=x)
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "lanes=2"
    limit = faults(clweave, **fault)
    assert same_bits(clweave.run(SPECTRUM, flags=flags, prefix=limit, x=x), whole)
    assert "kind" in fault or clweave.report["kernel_launches"] > 8


def test_a_chunk_that_cannot_fit_is_refused_with_the_numbers(clweave):
    job = clweave.pipeline(["op: fft", "op: write, path: y.npy"], x=signal(1000))
    message = clweave("run", job, "--memory", "1KiB", status=1).stderr
    assert re.search(r"job.yaml:\d+:\d+: error: .*needs .*KiB.* 1 KiB.*--memory", message)
    assert not (clweave.folder / "y.npy").exists()


def test_axes_too_long_for_the_memory(clweave):
    """Each works along all of 800 kB, in 128 KiB."""
    rng = np.random.default_rng(0)
    x = rng.integers(-1000, 1000, (2, 50_001))
    at = rng.integers(-50_001, 50_001, (3, 700))
    stages = [
        "op: cumsum, in: x, id: running",
        "op: take, in: [x, at], id: taken",
        "op: reduce, in: x, fn: argmax, id: highest",
        "op: map, in: x, expr: x > 0, id: mask",
        "op: select, in: [x, mask], id: positive",
        "op: reduce, id: total",
        "op: window, in: x, kind: hamming, id: faded",
    ]
    outputs = ["running", "taken", "highest", "positive", "total", "faded"]
    *got, faded = clweave.run(stages, outputs, ["--memory", "128KiB"], x=x, at=at)
    want = [x.cumsum(-1), x.take(at, -1), x.argmax(), x[x > 0], x[x > 0].sum()]
    assert [np.array_equal(a, b) for a, b in zip(got, want, strict=True)] == [True] * 5
    assert relative_error(faded, x * scipy.signal.get_window("hamming", 50_001)) < 1e-15
    assert clweave.report["peak_device_bytes"] <= 2**17


@pytest.mark.parametrize(("shape", "hop"), [((2, 20_000), 19_001), ((2, 7, 9001), 2048)])
def test_overlapping_frames_too_long_for_the_memory(clweave, shape, hop):
    x = np.random.default_rng(0).integers(-1000, 1000, shape)
    got = clweave.run([f"op: overlap_add, hop: {hop}"], flags=["--memory", "128KiB"], x=x)
    assert np.array_equal(got, overlap_added(x, hop))
    assert clweave.report["peak_device_bytes"] <= 2**17


@long_test
def test_a_transform_of_a_gibibyte_runs_in_a_quarter_of_one(clweave):
    n, tone = 2**27, 12_345_677
    stages = [
        f"op: generate, shape: {n}, dtype: complex64, expr: exp(2j * pi * (i * {tone} % n0) / n0)",
        "op: fft, norm: forward",
        f"op: map, expr: abs(x - (i == {tone}))",
        "op: reduce, fn: max",
    ]
    assert run_cut(clweave, stages, memory=2**28) < 1e-6


def test_an_index_out_of_range_fails_though_no_result_needs_it(clweave):
    cut_into(clweave, 4)
    stages = ["op: take, in: [x, at]", "op: slice, stop: 8", "op: print"]
    at = np.array([0] * 15 + [9])
    assert "out of range" in clweave.refusal(stages, "run", 1, x=np.arange(9), at=at)


def test_sources_and_sinks_that_need_order_get_it(clweave):
    x = np.random.default_rng(1).standard_normal((300, 7))
    np.savetxt(clweave.folder / "x.csv", x, delimiter=",")
    cut_into(clweave, 6)
    job = clweave.pipeline(["op: read, path: x.csv", "op: transpose", "op: write, path: y.csv"])
    clweave("run", job)
    assert np.array_equal(np.loadtxt(clweave.folder / "y.csv", delimiter=","), x.T)


def test_a_failed_check_in_a_cut_job_leaves_no_output(clweave):
    cut_into(clweave, 4)
    stages = ["op: map, expr: x + 1, id: y", "op: write, path: y.npy", "op: check, in: [y, x]"]
    assert "relative L2 error" in clweave.refusal(stages, "run", 1, x=signal(1000))
    assert not list(clweave.folder.glob("*y.npy*"))


def test_an_array_of_a_few_times_a_gpus_memory_waits_in_the_hosts(clweave):
    clweave.env |= {"CLWEAVE_DEVICE_LIMITS": "shared=0", "TMPDIR": str(clweave.folder / "absent")}
    x = np.random.default_rng(0).integers(-9, 9, (1536, 2048))
    stages = ["op: cumsum, axis: 1", "op: cumsum, axis: 0"]
    assert np.array_equal(run_cut(clweave, stages, memory=2**22, x=x), x.cumsum(1).cumsum(0))
    assert "absent" in clweave("run", "job.yaml", "--memory", "2MiB", status=1).stderr
