"""Values, on the device's own kernels and on a small GPU's."""

import itertools
import json
import os
import re
import shutil

import numpy as np
import pytest
from compare import assert_same, random_array

long_test = pytest.mark.skipif(not os.environ.get("CLWEAVE_LONG_TESTS"), reason="a long sweep")
# Oclgrind 21.10 cannot run the aliasing marks that inlining leaves behind.
OCLGRIND = ["oclgrind", "--data-races"]
DTYPES = ["float32", "float64", "complex64", "complex128"]

# Shapes as stored, dtype, and options.
CASES = {
    "coprime": ((67, 45), (45, 71), "float32", {}),
    "long k": ((12, 4501), (4501, 10), "float32", {}),
    "large tiles": ((40, 508), (512, 40), "float32", {"transpose_a": True, "transpose_b": True}),
    "broadcast": ((2, 1, 19, 6), (3, 22, 6), "float64", {"transpose_b": True}),
    "conjugate": ((21, 34), (21, 13), "complex64", {"transpose_a": "conj"}),
    "complex128": ((9, 17), (11, 17), "complex128", {"transpose_b": "conj"}),
    "matrix vector": ((37, 1100), (1100,), "float32", {}),
    "vector matrix": ((301,), (2, 301, 76), "float32", {}),
    "dot": ((70001,), (70001,), "complex64", {"transpose_a": "conj"}),
    "few columns": ((131, 70), (70, 3), "float64", {}),
    "tiny batch": ((500, 3, 4), (500, 4, 2), "float32", {}),
}


def operands(name):
    shape_a, shape_b, dtype, options = CASES[name]
    return random_array(shape_a, dtype, 1), random_array(shape_b, dtype, 2), options


@pytest.mark.parametrize("name", CASES)
def test_product_matches_numpy(each_shape, matmul, name):
    a, b, options = operands(name)
    matmul.check(a, b, **options)
    assert matmul.dtype == a.dtype


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
@pytest.mark.parametrize("name", ["coprime", "conjugate", "matrix vector", "vector matrix"])
def test_no_race_and_no_access_out_of_bounds(each_shape, matmul, name):
    a, b, options = operands(name)
    matmul.check(a, b, prefix=OCLGRIND, **options)
    # Oclgrind's compiler counts its warnings, about constant conditions, even with -w.
    assert re.sub(r"\d+ warnings? generated\.\n", "", each_shape.stderr) == ""


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("coprime", "in local memory"),
        ("long k", "slices"),
        ("matrix vector", "one pass"),
        ("tiny batch", "on 1 lane"),
    ],
)
def test_plan_names_the_method(gpu_shaped, matmul, name, note):
    a, b, options = operands(name)
    matmul(a, b, **options)
    assert note in matmul.plan()


@pytest.mark.parametrize("limits", ["kind=gpu,group=16,local=1024", "kind=gpu,group=64,index=64"])
def test_tiles_follow_the_limits_of_the_device(clweave, matmul, limits):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = limits
    matmul.check(*operands("coprime")[:2])


@pytest.mark.parametrize("columns", [1, 20])
def test_another_count_of_rows_builds_no_program(each_shape, matmul, columns):
    b = random_array((45, columns), seed=2)
    matmul.check(random_array((307, 45), seed=1), b)
    matmul.check(random_array((318, 45), seed=1), b)
    assert each_shape.report["programs_built"] == 0


@pytest.mark.parametrize(("m", "k", "n"), [(3, 4001, 41), (45, 37, 53)])
def test_nor_do_other_lengths_in_a_batch_with_another_alpha(each_shape, matmul, m, k, n):
    for more in (0, 2):
        a, b = random_array((2, m, k + more), seed=1), random_array((2, k + more, n + more), seed=2)
        matmul.check(a, b, random_array((2, 1, n + more)), alpha=1 / (k + more))
    assert each_shape.report["programs_built"] == 0


def test_no_packed_copy_where_it_would_not_fit(clweave, matmul):
    a, b = random_array((9, 2000), seed=1), random_array((2000, 9), seed=2)
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "buffer=80000"
    matmul.check(a, b)
    assert "in local memory" in matmul.plan()


@pytest.mark.parametrize(
    ("shape_a", "shape_b"), [((0, 3), (3, 4)), ((2, 3), (3, 0)), ((0, 2, 3), (3, 2)), ((0,), (0,))]
)
def test_empty_products(matmul, shape_a, shape_b):
    a, b = np.ones(shape_a, np.float32), np.ones(shape_b, np.float32)
    assert_same(matmul(a, b), a @ b)


def test_an_empty_sum_leaves_c(matmul):
    a, b, c = np.ones((3, 0), np.float32), np.ones((0, 4), np.float32), random_array((3, 4))
    assert_same(matmul(a, b, c, beta=2), 2 * c)


@pytest.mark.parametrize(
    ("shape_a", "shape_b", "shape_c"),
    [
        ((2, 3, 10, 5), (5, 12), (2, 1, 10, 1)),
        ((3, 2, 7), (3, 7, 20), (2, 20)),
        ((2, 9, 7), (7,), (9,)),
        ((7,), (2, 7, 9), (2, 1)),
    ],
)
def test_c_broadcasts(matmul, shape_a, shape_b, shape_c):
    a, b, c = (random_array(s, seed=k) for k, s in enumerate([shape_a, shape_b, shape_c]))
    matmul.check(a, b, c, alpha=0.5, beta=-3)


def test_complex_factors_make_a_real_product_complex(matmul):
    a, b, c = random_array((4, 6)), random_array((6, 5), seed=1), random_array((), seed=2)
    matmul.check(a, b, c, alpha=1 - 2j, beta=0.5j)
    assert matmul.dtype == np.complex64


@pytest.mark.parametrize(
    ("dtype_a", "dtype_b", "result"),
    [("int8", "uint16", "float32"), ("int32", "complex64", "complex128")],
)
def test_inputs_promote(matmul, dtype_a, dtype_b, result):
    matmul.check(random_array((5, 8), dtype_a), random_array((8, 4), dtype_b, 1))
    assert matmul.dtype == result


@pytest.mark.parametrize(("dtype_b", "result"), [("float16", "float32"), ("complex64",) * 2])
def test_float16_is_multiplied_in_float32(each_shape, matmul, dtype_b, result):
    matmul.clweave.env["CLWEAVE_SELF_CHECK"] = "1"
    a, c = random_array((21, 34), "float16") * np.float16(9000), random_array((13,), "float16")
    matmul.check(a, random_array((34, 13), dtype_b, 1), c)
    assert matmul.dtype == result


def test_beta_zero_never_reads_c(each_shape, matmul):
    a, b = random_array((33, 33), seed=1), random_array((33, 33), seed=2)
    got = matmul(a, b, np.full((33, 33), np.nan, np.float32), beta=0)
    np.testing.assert_allclose(got, a.astype(np.float64) @ b, atol=1e-5)


@pytest.mark.parametrize("n", [7, 11, 15])
def test_transposed_single_element_gives_the_outer_product(each_shape, matmul, n):
    a, b = random_array((1, 1), seed=1), random_array((1, n), seed=2)
    assert_same(matmul(a, b, transpose_a=True), np.outer(a, b))


@long_test
def test_no_index_wraps_past_2_to_the_31(clweave):
    rows, k = 2**15 + 3, 2**16
    stages = [
        f"op: generate, shape: [{rows}, {k}], expr: i // {k} % 251, id: a",
        f"op: generate, shape: [{k}], expr: 1, id: b",
        "op: matmul, in: [a, b]",
    ]
    assert_same(clweave.run(stages), (np.arange(rows) % 251 * k).astype(np.float32))


@long_test
def test_a_long_product_takes_several_launches(gpu_shaped):
    units = json.loads(gpu_shaped("devices", "--json").stdout)[0]["compute_units"]
    m = 1024 * units + 300
    stages = [
        f"op: generate, shape: [{m}, 2048], expr: i0 % 251, id: a",
        "op: generate, shape: [2048, 2048], expr: i1 % 3, id: b",
        "op: matmul, in: [a, b]",
        "op: slice, step: 100",
    ]
    want = 2048 * np.outer(np.arange(m) % 251, np.arange(0, 2048, 100) % 3)
    assert_same(gpu_shaped.run(stages), want.astype(np.float32))
    assert gpu_shaped.report["kernel_launches"] > 1


@long_test
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("m", "k", "n"), [(1, 257, 130), (258, 1, 129), (516, 92, 6), (390, 130, 260), (131, 67, 133)]
)
@pytest.mark.parametrize(("how_a", "how_b"), list(itertools.product([False, "conj"], repeat=2)))
def test_every_layout_of_every_dtype(each_shape, matmul, dtype, m, k, n, how_a, how_b):
    a = random_array((2, k, m) if how_a else (2, m, k), dtype, 1)
    b = random_array((n, k) if how_b else (k, n), dtype, 2)
    matmul.check(a, b, random_array((n,), dtype, 3), transpose_a=how_a, transpose_b=how_b)
