"""frame, window and overlap_add."""

import numpy as np
import pytest
from chunks import cases
from compare import assert_same, overlap_added, random_array, relative_error
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

KINDS = ["hann", "hamming", "blackman", "blackmanharris", "flattop", "kaiser", "boxcar", "tukey"]


@pytest.mark.parametrize(("size", "hop"), [(8, 3), (5, None), (23, 2**50)])
def test_frame_drops_the_incomplete_tail(clweave, size, hop):
    x = random_array((2, 23), "complex64")
    stage = {"op": "frame", "size": size} | ({"hop": hop} if hop else {})
    assert_same(clweave.run([stage], x=x), sliding_window_view(x, size, -1)[:, :: hop or size])


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("length", [0, 1, 33])
def test_windows_match_scipy(clweave, length, symmetric):
    stages = [
        {"op": "window", "in": "x", "kind": k, "symmetric": symmetric, "id": k} for k in KINDS
    ]
    for kind, got in zip(KINDS, clweave.run(stages, KINDS, x=np.ones(length)), strict=True):
        # Newer versions of get_window refuse a length of 0.
        beta = [8.6] if kind == "kaiser" else []
        want = getattr(signal.windows, kind)(length, *beta, sym=symmetric)
        assert got.shape == want.shape
        np.testing.assert_allclose(got, want, rtol=0, atol=2e-15, err_msg=kind)


def test_tukey_goes_from_boxcar_to_hann(clweave):
    alphas = {"a": 0, "b": 0.3, "c": 1}
    stages = [f"op: window, in: x, kind: tukey, alpha: {a}, id: {k}" for k, a in alphas.items()]
    results = clweave.run(stages, list(alphas), x=np.ones(33))
    for alpha, got in zip(alphas.values(), results, strict=True):
        np.testing.assert_allclose(got, signal.get_window(("tukey", alpha), 33), 0, 2e-15)


@pytest.mark.parametrize(("dtype", "result"), [("int16", "float32"), ("complex64", "complex64")])
def test_window_multiplies_the_last_axis(clweave, dtype, result):
    x = random_array((3, 20), dtype)
    got = clweave.run(["op: window, kind: kaiser, beta: 40"], x=x)
    assert got.dtype == result
    assert relative_error(got, x * signal.get_window(("kaiser", 40), 20)) < 1e-7


@pytest.mark.parametrize("flags", [[], ["--memory", "64KiB"]], ids=["table", "too long for one"])
def test_window_runs_along_any_axis(clweave, flags):
    x = random_array((2, 3000, 3))
    got = clweave.run(["op: window, axis: 1"], flags=flags, x=x)
    assert relative_error(got, x * signal.get_window("hann", 3000)[:, None]) < 1e-7


@pytest.mark.parametrize(
    ("dtype", "frames", "hop"),
    [("complex64", 5, 2), ("int8", 5, 3), ("bool", 5, 1), ("float64", 3, 9), ("uint32", 1, 2**50)],
)
def test_overlap_add_sums_the_frames(clweave, dtype, frames, hop):
    x = random_array((2, frames, 7), dtype)
    assert_same(clweave.run([f"op: overlap_add, hop: {hop}"], x=x), overlap_added(x, hop))


@pytest.mark.parametrize(
    ("frames", "size", "hop"),
    cases([(9, 7, 3), (9, 3000, 900)], [(1, 7, 3), (4, 7, 2), (6, 7, 7), (5, 7, 11)]),
)
def test_overlap_add_undoes_a_window(clweave, frames, size, hop):
    x, window = random_array((2, frames, size), "float64"), signal.get_window("hamming", size)
    got = clweave.run([f"op: overlap_add, hop: {hop}, window: hamming, scaling: spectrum"], x=x)
    weights = overlap_added(np.tile(window**2, (frames, 1)), hop)
    want = overlap_added(x * window * window.sum(), hop) / np.where(weights > 1e-10, weights, 1)
    assert relative_error(got, want) < 1e-15


def test_overlap_add_undoes_a_window_of_frames_that_are_counted_late(clweave):
    x = random_array(40, "float64")
    stages = [
        "op: map, expr: x > 0, id: kept",
        "op: select, in: [x, kept]",
        "op: frame, size: 4, hop: 1",
        "op: window, kind: hamming",
        "op: overlap_add, hop: 1, window: hamming",
    ]
    assert relative_error(clweave.run(stages, x=x), x[x > 0]) < 1e-15


def test_real_frames_go_in_pairs(clweave):
    x = random_array((2, 5, 3))
    odd = np.pad(x[:, 1::2], [(0, 0), (0, 1), (0, 0)])
    assert_same(clweave.run(["op: pair_frames"], x=x), x[:, ::2] + 1j * odd)


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (["op: frame, size: 11"], "longer than the signal"),
        (["op: reduce", "op: frame, size: 1"], "a scalar has none"),
        (["op: reduce", "op: window"], "reshape the scalar"),
        (["op: reshape, shape: [5, 2]", "op: frame, size: 4"], "are columns, transpose first"),
        (["op: overlap_add, hop: 2"], "needs frames"),
        (["op: pair_frames"], "needs frames"),
        (
            ["op: map, expr: x > 0", "op: frame, size: 2", "op: overlap_add, hop: 1, window: hann"],
            "cast the frames",
        ),
        (["op: frame, size: 2", "op: overlap_add, hop: 2**57"], "smaller hop"),
        (["op: map, expr: x > 0, id: m", "op: select, in: [x, m]", "op: window"], "unknown until"),
    ],
)
def test_bad_frames_are_refused(clweave, stages, message):
    assert message in clweave.refusal(stages, x=np.ones(10))
