"""dct, idct, dst and idst, against scipy.fft."""

import numpy as np
import pytest
import scipy.fft
from chunks import cases, long_test, run_cut, run_cut_and_whole, seeds
from compare import random_array, relative_error
from plans import plan, ramp

NAMES = ["dct", "idct", "dst", "idst"]


def answer(op, x, kind, sizes, axes, norm):
    if not (op.endswith("dst") and kind in (2, 3) and norm == "ortho"):
        return getattr(scipy.fft, op + "n")(x, kind, sizes, axes, norm)
    # Those of SciPy 1.10 are not orthogonal, since it weights the first term and not the last.
    for axis, n in zip(axes, sizes or [x.shape[axis] for axis in axes], strict=True):
        weights = np.moveaxis(np.array([1] * (n - 1) + [2**0.5], ndmin=x.ndim), -1, axis)
        if (kind == 2) == (op == "dst"):
            x = scipy.fft.dst(x, 2, n, axis) / weights
        else:
            x = np.apply_along_axis(lambda row, n=n: np.r_[row, np.zeros(n)][:n], axis, x)
            x = scipy.fft.dst(x * weights, 3, n, axis)
        x = x / np.sqrt(2 * n)
    return x


def check(clweave, x, *stages):
    """A stage is (op, type, axes, n, norm), with None for an n that is absent."""
    job = [
        {"op": op, "in": "x", "id": f"y{k}", "type": kind, "axes": axes, "norm": norm}
        | ({"n": n} if n else {})
        for k, (op, kind, axes, n, norm) in enumerate(stages)
    ]
    results = clweave.run(job, [stage["id"] for stage in job], x=x)
    for got, (op, kind, axes, n, norm) in zip(results, stages, strict=True):
        sizes = n and [x.shape[axis] for axis in axes[:-1]] + [n]
        wide = x.astype(np.promote_types(x.dtype, np.float64))
        want = answer(op, wide, kind, sizes, axes, norm)
        assert got.dtype == np.promote_types(x.dtype, np.float32)
        assert relative_error(got, want) < 10 * np.finfo(got.dtype).eps, (op, kind, axes, n, norm)


@pytest.mark.parametrize(
    "stage",
    [
        ("dct", 2, [-1], None, "backward"),
        ("idst", 2, [0], 5, "ortho"),
        ("dct", 1, [1], 9, "ortho"),
        ("dst", 1, [0], None, "forward"),
        ("idct", 4, [1], 7, "backward"),
    ],
)
def test_each_method_matches_scipy(clweave, stage):
    check(clweave, random_array((3, 8)), stage)


def test_a_gpus_kernels_over_two_axes(gpu_shaped):
    check(gpu_shaped, random_array((5, 16), "int16"), ("dct", 2, [0, 1], None, "ortho"))


@pytest.mark.parametrize("seed", seeds(0, 48))
def test_random_options(each_shape, seed):
    rng = np.random.default_rng(seed)
    kind = 1 + seed // 4 % 4
    shape = rng.choice([2, 3, 4, 7, 12, 37, 64], rng.integers(1, 4))
    axes = rng.permutation(len(shape))[: rng.integers(1, 3)].tolist()
    n = int(rng.integers(1 + (kind == 1), 20)) if rng.random() < 0.4 else None
    x = random_array(shape, rng.choice(["float32", "float64", "complex64", "int32"]), seed)
    check(
        each_shape,
        x,
        (NAMES[seed % 4], kind, axes, n, rng.choice(["backward", "ortho", "forward"])),
    )


@long_test
@pytest.mark.parametrize("n", [1, 2, 3, 1009, 2**18, 3**11])
def test_the_shortest_and_long_rows(clweave, n):
    stages = [(op, kind, [-1], None, "ortho") for op in ("dct", "dst") for kind in (1, 2, 3, 4)]
    check(clweave, random_array((2, n)), *stages[n == 1 :])


@pytest.mark.parametrize("op", ["dct", "idct"])
def test_rows_take_one_kernel(gpu_shaped, op):
    assert plan(gpu_shaped, [ramp([100, 1024]), f"op: {op}"]).written == ["float32[100, 1024]"]


@pytest.mark.parametrize(
    ("op", "kind"), cases([], [(op, k) for op in NAMES[::3] for k in (1, 2, 3, 4)])
)
def test_rows_in_chunks_and_a_row_longer_than_the_cap(clweave, op, kind):
    stages, x = [f"op: {op}, type: {kind}"], random_array((4, 2**14))
    want = getattr(scipy.fft, op)(x.astype(float), kind)
    assert relative_error(run_cut_and_whole(clweave, stages, chunks=4, x=x), want) < 1e-6
    got = run_cut(clweave, stages, memory=96 << 10, x=x[0])
    assert relative_error(got, want[0]) < 1e-6


def test_nan_stays_in_its_row_and_an_empty_batch_stays_empty(clweave):
    x = random_array((3, 8))
    x[1, 2] = np.nan
    assert np.isnan(clweave.run(["op: dct"], x=x)).tolist() == [[k == 1] * 8 for k in range(3)]
    assert clweave.run(["op: idst"], x=x[:0]).shape == (0, 8)


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("op: dct, type: 5", "'type' must be from 1 to 4"),
        ("op: dct, type: 1", "type 1 needs at least 2"),
        ("op: dst, axes: 0", "would have 0 points"),
        ("op: idct, axes: [1, -1]", "named twice"),
    ],
)
def test_bad_options_are_refused(clweave, stage, message):
    said = clweave.refusal([stage], x=np.zeros((0, 1)))
    assert message in said and "job.yaml:3:" in said
