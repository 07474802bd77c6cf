"""reduce, with the kernels of a CPU and of a GPU."""

import os

import numpy as np
import pytest
from compare import assert_same, random_array, relative_error


def stage(fn, axis=None, **options):
    return {"op": "reduce", "fn": fn, "axis": "all" if axis is None else axis, **options}


@pytest.mark.parametrize(
    ("fn", "dtype", "shape", "axis"),
    [
        ("sum", "int8", (100_000,), None),
        ("sum", "uint64", (3, 5, 7), 1),
        ("sum", "bool", (3, 1, 4, 5, 6), (0, 1, -1)),
        ("min", "int16", (301, 36), 0),
        ("max", "uint32", (2, 40_000), ()),
        ("argmax", "uint8", (2, 20_001, 3), -2),
        ("argmin", "int64", (70, 33), -1),
    ],
)
def test_integer_reductions_are_exact(each_shape, fn, dtype, shape, axis):
    x = random_array(shape, dtype)
    assert_same(each_shape.run([stage(fn, axis)], x=x), getattr(np, fn)(x, axis))


@pytest.mark.parametrize(
    ("fn", "dtype", "shape", "axis", "result"),
    [
        ("mean", "float32", (300, 1000), -1, "float32"),
        ("mean", "uint16", (2, 9, 11, 1100), (1, 2), "float32"),
        ("sum", "float32", (3, 40_000), 0, "float32"),
        ("mean", "complex128", (30, 41), None, "complex128"),
    ],
)
def test_floating_reductions_match_numpy(each_shape, fn, dtype, shape, axis, result):
    x = random_array(shape, dtype)
    got = each_shape.run([stage(fn, axis, keepdims=True)], x=x)
    assert got.dtype == result
    want = getattr(np, fn)(x.astype(np.clongdouble), axis, keepdims=True)
    assert relative_error(got, want) < 4 * np.finfo(result).eps


SHORT_CASES = [("mean", "float32"), ("max", "int32")]
if os.environ.get("CLWEAVE_LONG_TESTS"):
    SHORT_CASES += [
        (fn, dtype)
        for fn in ("sum", "min", "argmax")
        for dtype in ("int8", "uint16", "int32", "int64", "float32", "float64")
    ] + [("sum", "complex64"), ("sum", "bool")]


@pytest.mark.parametrize(("fn", "dtype"), SHORT_CASES)
def test_short_axes_keep_their_last_elements(clweave, fn, dtype):
    shapes = [(17, n) for n in (3, 5, 7, 11, 19, 35)] + [(17, 3, 2), (17, 5, 3)]
    rng = np.random.default_rng(0)
    inputs = {f"x{k}": rng.integers(0, 99, shape).astype(dtype) for k, shape in enumerate(shapes)}
    stages = [stage(fn, 1, id=f"of_{name}") | {"in": name} for name in inputs]
    results = clweave.run(stages, [s["id"] for s in stages], **inputs)
    for got, x in zip(results, inputs.values(), strict=True):
        np.testing.assert_allclose(got, getattr(np, fn)(x, 1), rtol=2e-7)


@pytest.mark.parametrize(("shape", "axis"), [((2**24,), None), ((2**17, 128), 0)])
def test_long_sums_have_pairwise_accuracy(each_shape, shape, axis):
    # Equal terms round the same way each time: added in turn, these end 1e-3 or more off.
    x = np.full(shape, 0.1, "float32")
    got = each_shape.run([stage("sum", axis)], x=x)
    assert relative_error(got, x.sum(axis, "float64")) < 1e-6


def awkward_rows(dtype):
    """Ties, infinities and NaN, placed to meet in one lane and across lanes."""
    x = np.round(random_array((6, 200), dtype))
    x[1], x[2] = np.inf, -np.inf
    x[3, [77, 78, 141]] = np.nan
    x[4, 0] = x[5, -1] = complex(0, np.nan) if x.dtype.kind == "c" else np.nan
    return x


@pytest.mark.parametrize(("dtype", "fns"), [("float32", "max argmin"), ("complex64", "min argmax")])
def test_extremes_propagate_nan_and_take_the_first_of_a_tie(each_shape, dtype, fns):
    x, fns = awkward_rows(dtype), fns.split()
    stages = [stage(fn, -1, id=fn) | {"in": "x"} for fn in fns]
    for fn, got in zip(fns, each_shape.run(stages, fns, x=x), strict=True):
        assert_same(got, getattr(np, fn)(x, -1))


def test_one_build_serves_signals_of_any_length(each_shape):
    for length in (100_000, 1_230_000):
        x = random_array(length, "int8")
        assert_same(each_shape.run([stage("sum")], x=x), x.sum())
    assert each_shape.report["programs_built"] == 0


def test_indices_do_not_wrap_past_two_to_the_31(clweave):
    length = 2**31 + 1000
    source = f"op: generate, shape: {length}, expr: i >= {length - 7}, dtype: uint8"
    assert_same(clweave.run([source, stage("sum")]), np.uint64(7))


@pytest.mark.parametrize("limits", ["group=24,local=49152", "group=1024,local=256"])
def test_kernels_fit_small_groups_and_little_local_memory(clweave, limits):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = f"kind=gpu,{limits}"
    x = random_array((900, 50), "int32")
    stages = [stage("argmax", 0, id="best"), "op: cumsum, in: x, axis: 1, id: sums"]
    best, sums = clweave.run(stages, ["best", "sums"], x=x)
    assert_same(best, x.argmax(0))
    assert_same(sums, x.cumsum(1))


def test_empty_axes_and_scalars(clweave):
    total, mean, least, alone = clweave.run(
        [
            "op: reduce, in: empty, fn: sum, axis: 0, id: total",
            "op: reduce, in: empty, fn: mean, id: mean",
            "op: reduce, in: empty, fn: min, axis: 1, id: least",
            "op: reduce, in: scalar, fn: argmax, id: alone",
        ],
        ["total", "mean", "least", "alone"],
        empty=np.zeros((0, 3), "int32"),
        scalar=np.array(2.5),
    )
    assert_same(total, np.zeros(3, "int64"))
    assert_same(mean, np.float64("nan"))
    assert_same(least, np.zeros(0, "int32"))
    assert_same(alone, np.int64(0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("fn: max, axis: 0", "is empty"),
        ("fn: argmin", "is empty"),
        ("fn: argmin, axis: [1, 2]", "one axis or all"),
        ("axis: [1, -2]", "named twice"),
        ("axis: 3", "use -3 to 2"),
    ],
)
def test_bad_reductions_are_refused(clweave, options, message):
    assert message in clweave.refusal([f"op: reduce, {options}"], x=np.zeros((0, 2, 3)))
