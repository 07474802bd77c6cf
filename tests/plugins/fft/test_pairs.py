"""Two transforms that share their kernels give NumPy's answer, and the same bits as apart."""

import numpy as np
import pytest
from chunks import cases, long_test
from compare import assert_same, random_array, relative_error
from transforms import check_transforms
from tunings import store_tuning

SMALL_RING = "together=2,lag=24,slack=1"
FILTER = [
    "op: fft, in: x, id: spectrum",
    "op: map, in: [spectrum, h], expr: x * conj(y) + i1 % 3",
    "op: ifft",
    "op: map, expr: x + 1, id: y",
]


def run_paired_and_apart(clweave, stages, outputs, launches, **inputs):
    got = clweave.run(stages, outputs, **inputs)
    assert clweave.report["kernel_launches"] == launches
    apart = clweave.run(stages, outputs, ["--no-fuse"], **inputs)
    for paired, alone in zip(got, apart, strict=True):
        assert_same(paired, alone)
    return got


def check_filter(clweave, shape, launches):
    """The spectrum is wanted too, so the shared pass stores it on the way."""
    x, h = random_array(shape, "complex64"), random_array(shape[1:], "complex64", 1)
    y, spectrum = run_paired_and_apart(clweave, FILTER, ["y", "spectrum"], launches, x=x, h=h)
    want = np.fft.fft(x.astype(complex))
    assert relative_error(spectrum, want) < 4e-7
    assert relative_error(y, np.fft.ifft(want * h.conj() + np.arange(shape[1]) % 3) + 1) < 6e-7


@pytest.mark.parametrize(("n", "ring"), cases([(960, False)], [(960, True), (1024, True)]))
def test_a_long_transform_and_its_inverse_share_a_pass(gpu_shaped, n, ring):
    choice = f"passes=2,{SMALL_RING}" if ring else "passes=2"
    store_tuning(gpu_shaped, f"fft/1 float32 complex {n} rows", choice)
    gpu_shaped.env["CLWEAVE_DEVICE_LIMITS"] += ",local=3072"  # Too little to chain the rows.
    check_filter(gpu_shaped, (37, n), 1 if ring else 3)


@pytest.mark.parametrize(("n", "ring"), cases([(1013, False)], [(1013, True)]))
def test_a_long_prime_takes_three_passes(gpu_shaped, n, ring):
    store_tuning(gpu_shaped, "fft/1 float32 complex 2048 rows", SMALL_RING if ring else "")
    gpu_shaped.env["CLWEAVE_DEVICE_LIMITS"] += ",local=3072"
    check_transforms(gpu_shaped, [("fft", "float32", n, 37, 1)])
    # Three more kernels make the chirp and the filter.
    assert gpu_shaped.report["kernel_launches"] == 3 + (1 if ring else 3)


def check_planes(clweave, op, shape):
    x = random_array(shape, "complex64")
    [got] = run_paired_and_apart(clweave, [f"op: {op}, axes: [1, 2], id: y"], ["y"], 1, x=x)
    assert relative_error(got, getattr(np.fft, op + "2")(x.astype(complex))) < 4e-7


@pytest.mark.parametrize("op", cases(["fft"], [["ifft"]]))
def test_the_rows_and_columns_of_planes_share_a_launch(gpu_shaped, op):
    store_tuning(gpu_shaped, "fft/1 float32 complex 64 columns", SMALL_RING)
    check_planes(gpu_shaped, op, (7, 64, 256))


def test_rows_that_lead_a_chain_do_not_pair_with_their_columns(gpu_shaped):
    store_tuning(gpu_shaped, "fft/1 float32 complex 64 columns", SMALL_RING)
    stages = ["op: random, shape: [7, 64, 256], dtype: complex64", "op: fft, axes: 1", "op: fft"]

    def plan(*more):
        return gpu_shaped("plan", gpu_shaped.pipeline([*stages, *more, "op: print"])).stdout

    assert "in one launch" in plan()
    assert "in one launch" not in plan("op: map, expr: x * x", "op: ifft")


@long_test
@pytest.mark.parametrize("shape", [(259, 2**16), (131, 2**17), (352, 48000)])
def test_a_large_batch_is_filtered_in_one_launch(clweave, shape):
    skip_without_ring(clweave)
    check_filter(clweave, shape, 1)


@long_test
@pytest.mark.parametrize(
    ("op", "shape"),
    [
        ("fft", (17, 1024, 1024)),
        ("ifft", (131, 256, 512)),
    ],
)
def test_a_large_batch_of_planes_takes_one_launch(clweave, op, shape):
    skip_without_ring(clweave)
    check_planes(clweave, op, shape)


def skip_without_ring(clweave):
    stages = ["op: random, shape: [512, 65536], dtype: complex64", "op: fft", "op: print"]
    if "in one launch" not in clweave("plan", clweave.pipeline(stages)).stdout:
        pytest.skip("the device has no large cache, or is not NVIDIA's")
