"""cumsum and select, with the kernels of a CPU and of a GPU."""

import numpy as np
import pytest
from chunks import long_test, run_cut_and_whole
from compare import assert_same, random_array, relative_error
from disguise import disguise


@pytest.fixture
def one_pass(clweave):
    """An NVIDIA GPU, or else a CPU that passes for one. Small work-groups make a deep tree."""
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "kind=gpu,group=32,local=49152"
    if "NVIDIA" not in clweave("devices").stdout:
        disguise(clweave, DISGUISE_SM="90")
    return clweave


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"),
    [("int64", (37, 21), -1), ("uint8", (2, 700, 70), 1), ("bool", (), -1)],
)
def test_integer_cumsum_is_exact(each_shape, dtype, shape, axis):
    x = random_array(shape, dtype)
    assert_same(each_shape.run([f"op: cumsum, axis: {axis}"], x=x), np.cumsum(x, axis))


def test_floating_cumsum_stays_accurate_and_nan_flows_only_forward(each_shape):
    x = random_array(1_000_003, "complex64") + np.complex64(3)
    x[900_001] = np.nan
    got = each_shape.run(["op: cumsum"], x=x)
    assert got.dtype == "complex64"
    assert relative_error(got[:900_001], np.cumsum(x[:900_001], dtype="complex128")) < 1e-6
    assert np.isnan(got[900_001:]).all()


@pytest.mark.parametrize("shape", [(30_000,), (3000, 5)])
def test_cumsum_of_equal_terms_does_not_drift(each_shape, shape):
    """Each addition of the same term rounds the same way."""
    x = np.full(shape, 0.1, "float32")
    got = each_shape.run(["op: cumsum, axis: 0"], x=x)
    assert relative_error(got, np.cumsum(x, 0, dtype="float64")) < 1e-6


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"),
    [("int32", (600_001,), 0), pytest.param("uint8", (2, 9001, 7), 1, marks=long_test)],
)
def test_segments_pass_their_totals_within_one_launch(one_pass, dtype, shape, axis):
    x = random_array(shape, dtype)
    assert_same(one_pass.run([f"op: cumsum, axis: {axis}"], x=x), np.cumsum(x, axis))
    assert one_pass.report["kernel_launches"] == 2, "one clears the tree, and one sums"


def test_the_bits_of_one_pass_do_not_depend_on_the_cut(one_pass):
    x = random_array((4, 40_003))
    got = run_cut_and_whole(one_pass, ["op: cumsum"], chunks=2, x=x)
    assert relative_error(got, np.cumsum(x, -1, dtype="float64")) < 1e-6


def test_no_work_group_waits_on_a_gpu_that_is_not_known_to_allow_it(gpu_shaped):
    gpu_shaped.env["CLWEAVE_DEVICE_LIMITS"] += ",ptx=0"
    job = gpu_shaped.pipeline(["op: random, shape: 1000000", "op: cumsum", "op: print"])
    assert "2 kernels" in gpu_shaped("plan", job).stdout


@long_test
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize(
    "shape",
    [(1, 2**23 + 5, 1), (5, 8193, 1), (3001, 1000, 1), (70_001, 3, 1), (1, 300_001, 3)]
    + [(3, 2500, 130), (1, 5, 70_001), (500, 40, 6), (1, 2**16, 64)],
)
def test_cumsum_along_the_middle_axis_of_any_shape(each_shape, shape, dtype):
    x = random_array(shape, dtype) + 1
    if x[:, 0].size > 1:
        got = run_cut_and_whole(each_shape, ["op: cumsum, axis: 1"], chunks=3, x=x)
    else:
        got = each_shape.run(["op: cumsum, axis: 1"], x=x)
    want = np.cumsum(x, 1, dtype=np.promote_types(dtype, np.longdouble))
    assert relative_error(got, want) < 8 * np.finfo(dtype).eps


@pytest.mark.parametrize("share", [0, 0.3, 1])
@pytest.mark.parametrize("shape", [(7, 9), (100_003,)])
def test_select_keeps_the_order(each_shape, shape, share):
    x = random_array(shape, "float64")
    mask = np.random.default_rng(1).random(shape) < share
    assert_same(each_shape.run(["op: select, in: [x, mask]"], x=x, mask=mask), x[mask])


def test_select_of_an_empty_array(clweave):
    x = np.zeros((0, 3))
    assert_same(clweave.run(["op: select, in: [x, mask]"], x=x, mask=x > 0), np.zeros(0))


def test_an_unknown_length_flows_through_later_stages(clweave):
    x = random_array(63, "float64")
    got = clweave.run(
        [
            "op: select, in: [x, mask], id: kept",
            "op: concat, in: [kept, x]",
            "op: slice, start: -70",
            "op: frame, size: 4, hop: 2",
            "op: reshape, shape: [-1, 2]",
            "op: reduce, fn: max, axis: -1",
        ],
        x=x,
        mask=x > 0,
    )
    frames = np.lib.stride_tricks.sliding_window_view(np.concatenate([x[x > 0], x])[-70:], 4)[::2]
    assert_same(got, frames.reshape(-1, 2).max(-1))


@pytest.mark.parametrize(
    ("mask", "message"), [(np.ones(4, bool), "the mask's shape [4]"), (np.ones(3), "bool")]
)
def test_select_refuses_a_wrong_mask(clweave, mask, message):
    assert message in clweave.refusal(["op: select, in: [x, mask]"], x=np.ones(3), mask=mask)
