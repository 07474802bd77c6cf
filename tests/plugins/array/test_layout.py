"""reshape, transpose, slice, pad, concat, stack and take."""

import numpy as np
import pytest
from compare import assert_same, random_array

X = random_array((3, 4, 7), "int16")


@pytest.mark.parametrize(
    ("stage", "want"),
    [
        ("op: reshape, shape: [2, -1, 3]", X.reshape(2, -1, 3)),
        ("op: transpose", X.T),
        ("op: transpose, axes: [1, -1, 0]", X.transpose(1, 2, 0)),
        ("op: transpose, axes: [0, 1, 2]", X),
        ("op: slice, start: 1, stop: -1, step: 2", X[..., 1:-1:2]),
        ("op: slice, axis: 1, step: -1", X[:, ::-1]),
        ("op: slice, start: 100, stop: -100, step: -3", X[..., 100:-100:-3]),
        ("op: slice, axis: 0, start: -2, step: 9223372036854775807", X[-2:-1]),
        ("op: slice, start: 5, stop: 2", X[..., 5:2]),
        ("op: slice, axis: 1, index: -1", X[:, -1]),
        ("op: pad, axis: -2, before: 2, after: 1", np.pad(X, [(0, 0), (2, 1), (0, 0)])),
        ("op: pad, before: 3", np.pad(X, [(0, 0), (0, 0), (3, 0)])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rearranging_matches_numpy(clweave, stage, want):
    assert_same(clweave.run([stage], x=X), want)


def test_an_index_picks_a_channel_of_a_pipe_in_chunks(clweave):
    x = random_array((20_000, 2), "int16")
    read = "op: read, path: '-', dtype: int16, shape: [-1, 2]"
    job = clweave.pipeline([read, "op: slice, index: 1", "op: write, path: out.npy"])
    clweave("run", job, "--memory", "64KiB", stdin=x.tobytes())
    assert_same(np.load(clweave.folder / "out.npy"), x[:, 1])


def test_transpose_of_eight_axes(clweave):
    x = random_array((2, 3, 1, 2, 3, 2, 1, 2), "complex128")
    axes = [3, 7, 0, 5, 1, 6, 2, 4]
    assert_same(clweave.run([{"op": "transpose", "axes": axes}], x=x), x.transpose(axes))


def test_scalars_and_empty_arrays(clweave):
    scalar, empty = np.array(2.5), np.zeros((2, 0), "complex64")
    flipped, single, stacked, padded = clweave.run(
        [
            "op: transpose, in: scalar, id: flipped",
            "op: reshape, shape: [1, -1], id: single",
            "op: stack, in: [scalar, scalar], id: stacked",
            "op: pad, in: empty, before: 1, after: 2, id: padded",
        ],
        ["flipped", "single", "stacked", "padded"],
        scalar=scalar,
        empty=empty,
    )
    assert_same(flipped, scalar)
    assert_same(single, [[2.5]])
    assert_same(stacked, [2.5, 2.5])
    assert_same(padded, np.zeros((2, 3), "complex64"))


def test_concat_and_stack_promote(clweave):
    a, b = random_array((2, 3), "int16"), random_array((2, 3), "uint16")
    c, empty = random_array((2, 5), "complex64"), np.zeros((2, 0), "float32")
    wide, tall, stacked = clweave.run(
        [
            "op: concat, in: [a, b, empty, c], id: wide",
            "op: concat, in: [a, b], axis: 0, id: tall",
            "op: stack, in: [a, b, a], axis: -2, id: stacked",
        ],
        ["wide", "tall", "stacked"],
        a=a,
        b=b,
        c=c,
        empty=empty,
    )
    assert_same(wide, np.concatenate([a, b, empty, c], -1))
    assert_same(tall, np.concatenate([a, b]))
    assert_same(stacked, np.stack([a, b, a], -2))


def test_take_puts_the_indices_axes_in_place(clweave):
    grid, one = np.array([[0, -1], [-4, 3]], "int8"), np.array(6, "uint64")
    middle, last = clweave.run(
        ["op: take, in: [x, grid], axis: 1, id: middle", "op: take, in: [x, one], id: last"],
        ["middle", "last"],
        x=X,
        grid=grid,
        one=one,
    )
    assert_same(middle, np.take(X, grid, 1))
    assert_same(last, X[..., 6])


@pytest.mark.parametrize(
    ("length", "index"),
    [
        (5, np.int64(5)),
        (5, np.int64(-6)),
        (5, np.int64(2**32)),
        (5, np.int64(-(2**63))),
        (5, np.uint64(2**64 - 1)),
        (0, np.int64(0)),
    ],
)
def test_take_fails_the_run_on_an_index_out_of_range(clweave, length, index):
    stages = ["op: take, in: [x, at]", "op: write, path: taken.npy"]
    message = clweave.refusal(stages, "run", 1, x=np.ones(length), at=np.array([index]))
    assert "out of range" in message
    assert not (clweave.folder / "taken.npy").exists()


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("op: reshape, shape: [5, -1]", "cannot reshape the 84 elements"),
        ("op: reshape, shape: [83]", "cannot reshape the 84 elements"),
        ("op: reshape, shape: [-1, -1]", "more than one -1"),
        ("op: reshape, shape: [0, -1]", "beside a length of 0"),
        ("op: reshape, shape: [84, 1, 1, 1, 1, 1, 1, 1, 1]", "the limit is 8"),
        ("op: transpose, axes: [0, 1]", "each axis"),
        ("op: transpose, axes: [0, 1, -2]", "each axis"),
        ("op: slice, axis: 3", "use -3 to 2"),
        ("op: slice, step: 0", "the step is 0"),
        ("op: slice, index: 7", "use -7 to 6"),
        ("op: slice, index: 1, stop: 3", "picks one position"),
        ("op: pad, before: 2**57, after: 2**57", "2^58"),
        ("op: concat, in: [x, row]", "must be equal"),
        ("op: concat, in: [big, row]", "uint64"),
        ("op: stack, in: [x, row]", "must be equal"),
        ("op: stack, in: [x, x], axis: 4", "use -4 to 3"),
    ],
)
def test_bad_layouts_are_refused(clweave, stage, message):
    assert message in clweave.refusal([stage], row=X[0, 0], big=np.ones(2, "uint64"), x=X)
