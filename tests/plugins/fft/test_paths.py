"""Each way to do a transform, in the CPU's shape and the GPU's, against FFTW."""

import shutil

import numpy as np
import pytest
from compare import random_array, relative_error
from transforms import check_transforms

F32, F64 = "float32", "float64"

# (op, precision, length, slabs before the axis, columns after it)
ON_CHIP = {
    "one stage": [("fft", F32, 1, 3, 1), ("ifft", F32, 2, 5, 1), ("fft", F64, 7, 300, 1)],
    "powers of two": [("fft", F32, 64, 37, 1), ("ifft", F32, 1024, 5, 1), ("fft", F64, 4096, 2, 1)],
    "mixed radices": [("fft", F32, 1000, 3, 1), ("ifft", F64, 1001, 2, 1), ("fft", F32, 93, 9, 1)],
    "Bluestein": [("fft", F32, 1009, 3, 1), ("ifft", F64, 37, 11, 1)],
    "even real": [("rfft", F32, 1024, 5, 1), ("irfft", F64, 360, 3, 1), ("rfft", F64, 2, 3, 1)],
    "odd real": [("rfft", F64, 309, 2, 1), ("irfft", F32, 45, 7, 1)],
    "real by Bluestein": [("rfft", F32, 2104, 2, 1), ("irfft", F32, 2104, 2, 1)],
    "columns": [("fft", F32, 256, 2, 32), ("ifft", F64, 60, 3, 5), ("fft", F32, 41, 2, 19)],
    "real columns": [("rfft", F32, 48, 2, 7), ("irfft", F32, 30, 2, 16)],
}
LONG = {
    "two passes": [("fft", F32, 1 << 17, 2, 1), ("ifft", F64, 44100, 3, 1)],
    "two passes of columns": [("ifft", F32, 10000, 2, 9)],
    "long even real": [("rfft", F32, 1 << 18, 2, 1), ("irfft", F64, 88200, 2, 1)],
    "long odd real": [("rfft", F32, 3**11, 1, 1), ("irfft", F32, 3**11, 1, 1)],
    "long real columns": [("rfft", F32, 18000, 2, 9), ("irfft", F32, 18000, 2, 9)],
    "long Bluestein": [("ifft", F32, 100003, 2, 1)],
    "long real by Bluestein": [("rfft", F64, 2 * 17011, 1, 2), ("irfft", F64, 2 * 17011, 1, 2)],
}
TINY_GPU = "kind=gpu,group=64,local=2048,shared=0"


@pytest.mark.parametrize("path", ON_CHIP)
def test_a_transform_that_fits_on_chip_is_right_and_one_kernel(each_shape, path):
    check_transforms(each_shape, ON_CHIP[path])
    assert each_shape.report["kernel_launches"] == len(ON_CHIP[path])


@pytest.mark.parametrize("path", LONG)
def test_a_long_transform_is_right(each_shape, path):
    check_transforms(each_shape, LONG[path])


@pytest.mark.parametrize(
    ("op", "shape", "dtype", "kernels"),
    [
        ("fft", (3, 64, 32), "complex64", 1),
        ("ifft", (37, 6, 5), "complex128", 1),
        ("fft", (7, 20, 9), "complex64", 2),
    ],
)
def test_a_gpu_takes_a_small_plane_in_one_kernel(gpu_shaped, op, shape, dtype, kernels):
    x, axes = random_array(shape, dtype), [1, 2] if kernels == 1 else [0, 2, 1]
    got = gpu_shaped.run([f"op: {op}, axes: {axes}"], x=x)
    want = getattr(np.fft, op + "n")(x.astype(complex), axes=axes)
    assert relative_error(got, want) < (4e-7 if dtype == "complex64" else 1e-15)
    assert gpu_shaped.report["kernel_launches"] == kernels


def test_three_passes_with_wide_indices(clweave):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = TINY_GPU + ",index=64"
    check_transforms(clweave, [(op, F32, 30 * 32 * 35, 2, 1) for op in ("fft", "rfft", "irfft")])
    assert clweave.report["kernel_launches"] == 9


def test_real_data_goes_as_pairs_where_that_saves_a_pass_of_butterflies(clweave):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = TINY_GPU
    check_transforms(clweave, [("rfft", F32, 2 * 64 * 64, 2, 1)])
    assert "pass 2 of 4096" in clweave("plan", "job.yaml").stdout


def test_a_gpu_with_waves_of_64_and_32_kib_of_local_memory(clweave):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "kind=gpu,simd=64,group=256,local=32768,ptx=0"
    check_transforms(clweave, [("fft", F32, 4096, 2, 1), ("rfft", F32, 6000, 3, 1)])


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="no Oclgrind")
@pytest.mark.parametrize("limits", [TINY_GPU, "kind=gpu,group=256"])
def test_gpu_kernels_have_no_races_and_stay_in_bounds(clweave, limits):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = limits
    cases = [
        ("fft", F32, 6, 9, 1),
        ("rfft", F32, 200, 3, 1),
        ("irfft", F32, 74, 2, 3),
        ("fft", F32, 600, 2, 1),
    ]
    check_transforms(clweave, cases, prefix=["oclgrind", "--data-races"])
    assert clweave.stderr == ""
