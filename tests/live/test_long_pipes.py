"""A pipe longer than what is held at the start."""

import numpy as np
import pytest
import scipy.signal
from chunks import SPECTRUM, signal, spectrum
from compare import relative_error

READ = "op: read, path: '-', format: raw, dtype: float32, id: x"
PAIRS = "op: reshape, shape: [-1, 2]"
LONG = 9 * 2**20 + 600


def piped(clweave, x, stages, outputs, live=False, keeps=False):
    """Unless the job `keeps` the stream, it has nowhere to put it."""
    writes = [f"op: write, in: {name}, path: {name}.npy, live: {live}" for name in outputs]
    job = clweave.pipeline([*stages, *writes])
    if not keeps:
        assert "keeps the stream" not in clweave("check", job).stdout
        clweave.env["TMPDIR"] = str(clweave.folder / "absent")
    clweave("run", job, "--memory", "16MiB", stdin=x.tobytes())
    return [np.load(clweave.folder / f"{name}.npy") for name in outputs]


def test_reductions_and_files_follow_one_stream_and_keep_none_of_it(clweave):
    x = signal(4 * LONG)
    stages = [READ, *SPECTRUM[:-1], SPECTRUM[-1] + ", id: power"]
    stages += ["op: reduce, in: x, fn: argmax, id: peak", "op: slice, in: x, step: 999, id: few"]
    power, peak, few = piped(clweave, x, stages, ["power", "peak", "few"])
    assert relative_error(power, spectrum(x)) < 1e-6
    assert peak == x.argmax()
    assert np.array_equal(few, x[::999])


def test_a_filter_has_its_halos_and_both_ends(clweave):
    x, taps = signal(LONG), [0.5, -1.0, 2.0, 0.25]
    stages = [READ, f"op: constant, values: {taps}, id: taps", "op: convolve, in: [x, taps], id: y"]
    (y,) = piped(clweave, x, stages, ["y"], live=True)
    assert relative_error(y, scipy.signal.convolve(x.astype(float), taps, method="direct")) < 1e-6


def test_a_product_follows_the_streams_rows(clweave):
    x, weights = signal(LONG).reshape(-1, 8), np.arange(16.0).reshape(8, 2) - 5
    stages = [READ + ", shape: [-1, 8]", f"op: constant, values: {weights.tolist()}, id: w"]
    (y,) = piped(clweave, x, [*stages, "op: matmul, in: [x, w], id: y"], ["y"], live=True)
    assert relative_error(y, x @ weights) < 1e-6


@pytest.mark.parametrize(
    ("stages", "meaning"),
    [
        (["op: slice, stop: -3000000", "op: reduce, id: y"], lambda x: x[:-3_000_000].sum()),
        (["op: slice, start: -5, id: y"], lambda x: x[-5:]),
        (["op: map, expr: x * (i == n0 // 9)", "op: reduce, id: y"], lambda x: x[LONG // 9]),
        (
            ["op: reshape, shape: [-1, 3]", "op: reduce, axis: 0, id: y"],
            lambda x: x.reshape(-1, 3).sum(0),
        ),
        (
            ["op: reduce, fn: max, id: top", "op: map, in: [x, top], expr: x == y, id: mask"]
            + ["op: select, in: [x, mask], id: y"],
            lambda x: x[x == x.max()],
        ),
        (["op: map, expr: x > 990, id: m", "op: select, in: [x, m], id: y"], lambda x: x[x > 990]),
        (
            ["op: slice, stop: 9, id: head", "op: concat, in: [x, head], id: y"],
            lambda x: np.r_[x, x[:9]],
        ),
        (
            ["op: map, expr: x + n0 // 2**20", "op: slice, stop: 9, id: head"]
            + ["op: concat, in: [head, x], id: y"],
            lambda x: np.r_[x[:9] + LONG // 2**20, x],
        ),
        (
            [PAIRS, "op: transpose", "op: reshape, shape: -1, id: y"],
            lambda x: np.r_[x[::2], x[1::2]],
        ),
        (
            [PAIRS, "op: transpose", "op: map, expr: x + i, id: y"],
            lambda x: x.reshape(-1, 2).T + np.arange(LONG).reshape(2, -1),
        ),
        (
            ["op: reshape, shape: [2, -1]", "op: slice, axis: 0, stop: 1, id: y"],
            lambda x: x.reshape(2, -1)[:1],
        ),
    ],
    ids=["all but the end", "the end", "its length", "rows of three", "twice", "select"]
    + [
        "the start again",
        "its length at the start",
        "evens then odds",
        "a flat index",
        "the first half",
    ],
)
def test_what_depends_on_the_end_of_a_stream_is_right(clweave, stages, meaning):
    x = np.random.default_rng(2).integers(1, 1000, LONG, np.int32)
    (y,) = piped(clweave, x, [READ.replace("float32", "int32"), *stages], ["y"], keeps=True)
    assert np.array_equal(y, meaning(x))
