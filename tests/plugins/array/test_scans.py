"""cumsum and select, with the kernels of a CPU and of a GPU."""

import numpy as np
import pytest
from compare import assert_same, random_array, relative_error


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
