"""Transforms, shifts and convolutions in chunks, and lines that are longer than the device."""

import numpy as np
import pytest
import scipy.signal
from chunks import cases, cpu_devices, cut_into, long_test, run_cut, run_cut_and_whole, shares
from compare import assert_same, random_array, relative_error
from disguise import disguise
from fftw import reference, tolerance
from tunings import store_tuning

F32, F64 = "float32", "float64"
KIB = 1024


def check_transform(clweave, run, op, precision, n, outer, inner, **cut):
    dtype = precision if op == "rfft" else np.result_type(precision, np.complex64)
    x = random_array((outer, n // 2 + 1 if op == "irfft" else n, inner), dtype, n)
    got = run(clweave, [f"op: {op}, axes: 1, n: {n}"], x=x, **cut)
    assert relative_error(got, reference(op, x, n, 1)) <= tolerance(n, precision)


@pytest.mark.parametrize(
    ("op", "precision", "n", "outer", "inner"),
    cases(
        [("ifft", F32, 1024, 5, 1), ("ifft", F64, 60, 3, 5)],
        [
            ("fft", F32, 1 << 17, 2, 1),
            ("ifft", F32, 10000, 2, 9),
            ("rfft", F32, 48, 2, 7),
            ("irfft", F32, 30, 2, 16),
            ("rfft", F32, 18000, 2, 9),
            ("irfft", F32, 18000, 2, 9),
            ("irfft", F32, 3**11, 2, 1),
            ("ifft", F32, 100003, 2, 1),
            ("rfft", F64, 2 * 17011, 1, 2),
            ("irfft", F64, 2 * 17011, 1, 2),
        ],
    ),
)
def test_one_line_in_each_chunk_has_the_same_bits(each_shape, op, precision, n, outer, inner):
    lines = outer * inner
    check_transform(each_shape, run_cut_and_whole, op, precision, n, outer, inner, chunks=lines)


@long_test
def test_a_chunk_takes_the_ring_of_its_stage(gpu_shaped):
    store_tuning(gpu_shaped, "fft/1 float32 complex 960 rows", "passes=2,together=2,lag=24,slack=1")
    check_transform(gpu_shaped, run_cut_and_whole, "fft", F32, 960, 61, 1, chunks=4)


@pytest.mark.parametrize(
    ("op", "shape"), cases([("fft", (256, 128))], [("rfft", (32, 48, 30)), ("ifft", (20, 30, 41))])
)
def test_several_axes_go_by_slabs(clweave, op, shape):
    x = random_array(shape, F32 if op == "rfft" else "complex64")
    stages = [f"op: {op}, axes: {list(range(x.ndim))}"]
    got = run_cut_and_whole(clweave, stages, memory=96 * KIB, x=x)
    assert relative_error(got, getattr(np.fft, op + "n")(x)) < 4e-7


def test_a_gpu_and_a_cpu_share_a_batch_of_planes(clweave):
    """Only the GPU could take a plane in one kernel. It fails midway, and the CPU goes on."""
    cpu_devices(clweave, 2)
    gpu, cpus = disguise(clweave)
    clweave.env["LD_PRELOAD"] += f" {clweave.build}/lib/libfaults.so"
    clweave.env |= {"FAULT": "fail", "FAULT_CONTEXT": "0", "FAULT_AFTER": "2"}
    cut_into(clweave, 4)
    x = random_array((64, 4, 6), "complex64")
    got = clweave.run(["op: ifft, axes: [1, 2]"], flags=["--devices", f"{gpu},{cpus[0]}"], x=x)
    assert shares(clweave)[1] > 0
    assert relative_error(got, np.fft.ifft2(x.astype(complex))) < 4e-7


@pytest.mark.parametrize(
    ("op", "precision", "n", "outer", "inner", "memory"),
    cases(
        [("irfft", F32, 1 << 14, 1, 1, 128 * KIB)],
        [
            ("fft", F32, 1 << 20, 1, 1, 1024 * KIB),
            ("ifft", F64, 44100, 3, 2, 256 * KIB),
            ("rfft", F32, 1 << 18, 1, 1, 256 * KIB),
            ("rfft", F64, 3**10, 2, 1, 256 * KIB),
            ("irfft", F64, 3**10, 1, 1, 256 * KIB),
            ("fft", F32, 100003, 1, 1, 512 * KIB),
            ("ifft", F64, 5003, 1, 1, 256 * KIB),
            ("rfft", F32, 2 * 70001, 1, 1, 512 * KIB),
            ("irfft", F32, 2 * 70001, 1, 1, 3072 * KIB),
        ],
    ),
)
def test_a_line_longer_than_the_cap(clweave, op, precision, n, outer, inner, memory):
    check_transform(clweave, run_cut, op, precision, n, outer, inner, memory=memory)


@long_test
def test_a_line_longer_than_the_largest_buffer(gpu_shaped):
    gpu_shaped.env["CLWEAVE_DEVICE_LIMITS"] += ",buffer=65536"
    check_transform(gpu_shaped, run_cut, "fft", F32, 1 << 16, 1, 1)


def test_a_factor_that_is_still_too_long_is_divided_again(clweave):
    source = "op: generate, shape: 2**32, dtype: complex64, expr: i"
    job = clweave.pipeline([source, "op: fft", "op: write, path: y.npy"])
    text = clweave("plan", job, "--memory", "1MiB").stdout
    assert text.count("256 = ") == 4


@pytest.mark.parametrize(
    ("op", "shape", "cut"),
    cases(
        [("fftshift", (9, 7), {"chunks": 6}), ("ifftshift", (40001,), {"memory": 64 * KIB})],
        [("fftshift", (301, 200), {"memory": 64 * KIB})],
    ),
)
def test_shifts(clweave, op, shape, cut):
    x = random_array(shape, "int32")
    got = run_cut(clweave, [f"op: {op}, axes: {list(range(x.ndim))}"], x=x, **cut)
    assert_same(got, getattr(np.fft, op)(x))


def check_convolution(clweave, run, mode, shape, taps, **cut):
    x, h = random_array(shape, seed=1), random_array(taps, seed=2)
    got = run(clweave, [f"op: convolve, in: [x, h], mode: {mode}"], x=x, h=h, **cut)
    want = scipy.signal.fftconvolve(x.astype(F64), h.astype(F64)[None], mode, axes=-1)
    assert relative_error(got, want) < 1e-6


@pytest.mark.parametrize(
    ("mode", "shape"), cases([("same", (1, 5000))], [("full", (3, 7001)), ("valid", (2, 9000))])
)
def test_convolution_across_the_borders_of_chunks(clweave, mode, shape):
    check_convolution(clweave, run_cut_and_whole, mode, shape, 41, chunks=4 * shape[0])


@long_test
@pytest.mark.parametrize("taps", [3000, 20000, 100000])
def test_long_taps_under_a_small_cap(each_shape, taps):
    check_convolution(each_shape, run_cut, "full", (1, 300000), taps, memory=512 * KIB)
