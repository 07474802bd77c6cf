"""Products in blocks, and sums that are longer than the device."""

import numpy as np
import pytest
from chunks import long_test, run_cut, run_cut_and_whole
from compare import random_array, relative_error

KIB = 1024
F32 = "float32"


def check(clweave, matmul, run, shapes, dtype, options, **cut):
    arrays = [random_array(shape, dtype, seed) for seed, shape in enumerate(shapes, 1)]
    inputs = dict(zip("abc", arrays, strict=False))
    written = {k: str(v) if isinstance(v, complex) else v for k, v in options.items()}
    got = run(clweave, [{"op": "matmul", "in": list(inputs), **written}], **cut, **inputs)
    assert got.dtype == dtype
    # Over a long k, NumPy's own sums in double precision are the less accurate.
    exact = [x.astype(np.clongdouble) if dtype == "float64" else x for x in arrays]
    assert relative_error(got, matmul.wanted(*exact, **options)) < matmul.tolerance(dtype)


def slow(*case):
    return pytest.param(*case, marks=long_test)


@pytest.mark.parametrize(
    ("shapes", "dtype", "options", "chunks"),
    [
        # Alone, a block of 6 x 5 would take the thin method, and other slices of k.
        ([(12, 4501), (4501, 10)], F32, {}, 4),
        ([(301,), (2, 301, 76)], F32, {}, 8),
        slow([(67, 45), (45, 71), (71,)], F32, {"beta": 2}, 6),
        slow([(40, 508), (512, 40)], F32, {"transpose_a": True, "transpose_b": True}, 16),
        slow([(2, 1, 19, 6), (3, 22, 6), (2, 1, 19, 1)], "float64", {"transpose_b": True}, 24),
        slow([(21, 34), (21, 13)], "complex64", {"transpose_a": "conj"}, 34 * 13),
        slow([(37, 1100), (1100,)], F32, {}, 37),
        slow([(4, 9000), (9000, 64)], F32, {}, 64),
        slow([(6, 10, 3000), (3000, 12), (6, 1, 12)], F32, {}, 12),
        slow([(500, 3, 4), (500, 4, 2)], F32, {}, 5),
    ],
)
def test_blocks_have_the_bits_of_the_whole(each_shape, matmul, shapes, dtype, options, chunks):
    check(each_shape, matmul, run_cut_and_whole, shapes, dtype, options, chunks=chunks)


@long_test
def test_a_cap_changes_no_bit(each_shape, matmul):
    shapes = [(512, 600), (600, 512)]
    check(each_shape, matmul, run_cut_and_whole, shapes, F32, {}, memory=1536 * KIB)


@pytest.mark.parametrize(
    ("shapes", "dtype", "options"),
    [
        ([(24, 9001), (9001,), (24,)], F32, {"alpha": 3, "beta": -0.5}),
        slow([(70001,), (70001,)], "complex64", {"transpose_a": "conj"}),
        slow([(9001,), (2, 9001, 12)], "float64", {}),
        slow([(8192, 40), (50, 8192)], F32, {"transpose_a": True, "transpose_b": True}),
        slow([(2, 1, 12, 5000), (3, 5000, 10), (10,)], "complex64", {"beta": 1j}),
    ],
)
def test_a_sum_longer_than_the_cap(clweave, matmul, shapes, dtype, options):
    check(clweave, matmul, run_cut, shapes, dtype, options, memory=256 * KIB)


@long_test
def test_a_wider_addend_widens_a_long_sum(clweave, matmul):
    a, b, c = random_array((2, 50000), seed=1), random_array(50000, seed=2), np.ones(2)
    got = run_cut(clweave, ["op: matmul, in: [a, b, c]"], memory=256 * KIB, a=a, b=b, c=c)
    assert relative_error(got, a.astype(np.longdouble) @ b + c) < matmul.tolerance("float64")
