"""sort, argsort and argwhere."""

import numpy as np
import pytest
from chunks import long_test, run_cut, run_cut_and_whole
from compare import assert_same, random_array
from ordered import DTYPES, awkward, run_cases
from plans import plan, ramp


def assert_sorted(got, x, axis=-1):
    want = np.sort(x, axis)
    assert got.dtype == want.dtype
    assert_same(got.real, want.real)
    assert_same(got.imag, want.imag)


def check_sorts(clweave, cases):
    stages = [(f"op: {op}, axis: {axis}", x) for op, x, axis in cases]
    for got, (op, x, axis) in zip(run_cases(clweave, stages), cases, strict=True):
        if op == "sort":
            assert_sorted(got, x, axis)
        else:
            assert_same(got, np.argsort(x, axis, kind="stable"))


def test_short_lines(each_shape):
    cases = [("sort", awkward((300, 37), "complex64"), -1), ("argsort", awkward((3, 100, 7)), 1)]
    check_sorts(each_shape, cases)


def test_long_lines(each_shape):
    check_sorts(each_shape, [("argsort", awkward(n, seed=n), 0) for n in (9001, 300_007)])


def test_sort_keeps_every_bit_of_its_values(clweave):
    x = random_array((2, 20_000), "uint32").view("float32")
    got = clweave.run(["op: sort"], x=x)
    assert_sorted(got, x)
    assert_same(np.sort(got.view("uint32")), np.sort(x.view("uint32")))


def test_empty_arrays(clweave):
    check_sorts(clweave, [("sort", np.zeros((0, 3)), 0), ("argsort", np.zeros((0, 3)), 1)])


@long_test
@pytest.mark.parametrize("dtype", DTYPES)
def test_sorts_of_any_dtype_length_and_axis(each_shape, dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    cases = []
    for op in ("sort", "argsort"):
        for length in (rng.integers(1, 3), rng.integers(3, 2049), rng.integers(2049, 90_000)):
            shape, axis = [*rng.integers(1, 5, rng.integers(3))], rng.integers(3)
            shape.insert(axis, length)
            cases.append((op, awkward(shape, dtype, length), min(axis, len(shape) - 1)))
    check_sorts(each_shape, cases)


def test_neighbours_share_the_kernel_of_a_sort(clweave):
    stages = [ramp((64, 30)), "op: map, expr: sin(x)", "op: sort", "op: slice, start: -3"]
    assert plan(clweave, stages).kernels == 1


@long_test
def test_lines_are_shared_among_chunks(clweave):
    x = awkward((50, 40), "int16")
    assert_sorted(run_cut_and_whole(clweave, ["op: sort, axis: 0"], chunks=4, x=x), x, 0)


@pytest.mark.parametrize(
    ("op", "dtype", "shape", "memory"),
    [
        pytest.param("argsort", "float32", (100_003,), 2**20, marks=long_test),
        pytest.param("argsort", "int64", (50_001, 2), 2**20, marks=long_test),
        pytest.param("argsort", "complex64", (40_000,), 2**20, marks=long_test),
        pytest.param("sort", "float64", (200_001,), 2**17, marks=long_test),
        pytest.param("sort", "bool", (300_001,), 2**18, marks=long_test),
        pytest.param("sort", "int64", (60_001,), 2**19, marks=long_test),
        ("sort", "int8", (400_003,), 2**19),
    ],
)
def test_a_line_longer_than_the_memory(clweave, op, dtype, shape, memory):
    x = awkward(shape, dtype)
    got = run_cut(clweave, [f"op: {op}, axis: 0"], memory=memory, x=x)
    if op == "sort":
        assert_sorted(got, x, 0)
    else:
        assert_same(got, np.argsort(x, 0, kind="stable"))


def test_argwhere_lists_what_is_not_zero_however_it_is_cut(clweave):
    x = np.where(random_array((5, 70, 31), seed=1) > 1, awkward((5, 70, 31)), 0)
    assert_same(run_cut_and_whole(clweave, ["op: argwhere"], chunks=3, x=x), np.argwhere(x))


@long_test
def test_argwhere_of_any_dtype_and_of_nothing(each_shape):
    arrays = [awkward(100_001, "bool"), awkward((9, 4), "complex64"), np.zeros((3, 2), "int8")]
    arrays.append(np.zeros((2, 0, 3)))
    results = run_cases(each_shape, [("op: argwhere", x) for x in arrays])
    for got, x in zip(results, arrays, strict=True):
        assert_same(got, np.argwhere(x))


@pytest.mark.parametrize(
    ("stage", "x", "message"),
    [
        ("op: sort, axis: 2", np.ones((2, 2)), "axis 2 is out of range"),
        ("op: argsort", np.ones(()), "reshape the scalar"),
        ("op: argwhere", np.ones(()), "a scalar has no indices"),
    ],
)
def test_bad_sorts_are_refused(clweave, stage, x, message):
    assert message in clweave.refusal([stage], x=x)
