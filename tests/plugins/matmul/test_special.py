"""Products of 8-bit samples, and of an array with its own conjugate transpose."""

import numpy as np
import pytest
from chunks import run_cut_and_whole
from compare import assert_same, random_array, relative_error
from disguise import disguise

HERMITIAN = "op: matmul, in: [z, z], transpose_b: conj"
PAIRED = [
    "op: slice, in: x, axis: -1, index: 0, id: re",
    "op: slice, in: x, axis: -1, index: 1, id: im",
    "op: map, in: [re, im], expr: 'complex(x, y)', id: z",
]


def samples(shape, dtype="int8", seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max + 1, shape).astype(dtype)


def exact_gram(z):
    """float64 holds every sum of these integers."""
    return (z @ z.conj().swapaxes(-1, -2)).astype(np.complex64)


@pytest.mark.parametrize(
    "shape", [(3, 384, 2048), (150, 70, 333), (2, 200, 5001), (17, 150_001), (300, 64, 640)]
)
def test_pairs_of_bytes_are_summed_exactly(tensor_cores, clweave, matmul, shape):
    x = samples((*shape, 2))
    x[..., :2, :, :] = -128
    assert_same(clweave.run([*PAIRED, HERMITIAN], x=x), exact_gram(x[..., 0] + 1j * x[..., 1]))
    assert "8-bit integers, one triangle" in matmul.plan()


def test_cs8_is_summed_exactly_in_any_cut(tensor_cores, clweave, matmul):
    x = samples((1, 300, 4100, 2))
    x.tofile(clweave.folder / "x.cs8")
    stages = ["op: read, path: x.cs8, shape: [1, 300, 4100], id: z", HERMITIAN]
    got = run_cut_and_whole(clweave, stages, chunks=4)
    assert_same(got, exact_gram((x[..., 0] + 1j * x[..., 1]) / 128))
    assert "8-bit integers" in matmul.plan()


@pytest.mark.parametrize(
    ("shape_a", "shape_b", "dtypes", "options"),
    [
        ((2, 1, 130, 700), (3, 700, 259), ("int8", "uint8"), {}),
        ((1000, 50), (33, 1000), ("uint8", "int8"), {"transpose_a": True, "transpose_b": True}),
        ((2200, 40_000), (2100, 40_000), ("uint8", "uint8"), {"transpose_b": True}),
    ],
)
def test_any_product_of_bytes_is_exact(tensor_cores, matmul, shape_a, shape_b, dtypes, options):
    a, b = samples(shape_a, dtypes[0], 1), samples(shape_b, dtypes[1], 2)
    a[0], b[0] = np.iinfo(a.dtype).max, np.iinfo(b.dtype).max
    rows = slice(0, 130)
    want = matmul.wanted(a if options.get("transpose_a") else a[..., rows, :], b, **options)
    assert_same(matmul(a, b, **options)[..., rows, :], want.astype(np.float32))
    assert "8-bit integers" in matmul.plan()


@pytest.mark.parametrize("how", ["true", "conj"])
def test_complex_bytes_along_columns(tensor_cores, clweave, matmul, how):
    x = samples((2, 900, 75, 2))
    z = x[..., 0] + 1j * x[..., 1]
    got = clweave.run([*PAIRED, f"op: matmul, in: [z, z], transpose_a: {how}, alpha: 2"], x=x)
    want = 2 * (z.conj() if how == "conj" else z).swapaxes(-1, -2) @ z
    assert_same(got, want.astype(np.complex64))
    assert "8-bit integers" in matmul.plan()


@pytest.mark.parametrize(
    ("shape", "dtype", "side"),
    [
        ((300_000, 64), "float32", "a"),
        ((100_001, 101), "float32", "a"),
        ((70_001, 30), "float32", "a"),
        ((3, 9000, 44), "float32", "a"),
        ((5, 13, 9001), "float32", "b"),
        ((2, 3, 200, 1000), "float32", "b"),
        ((500, 64, 512), "complex64", "b"),
        ((3, 257, 1001), "complex64", "b"),
        ((7, 2000, 16), "complex64", "a"),
        ((2, 777, 90), "complex64", "a"),
    ],
)
def test_one_triangle_matches_numpy(tensor_cores, clweave, matmul, shape, dtype, side):
    z = random_array(shape, dtype)
    options = {f"transpose_{side}": "conj"}
    got = clweave.run([{"op": "matmul", "in": ["z", "z"], **options}], z=z)
    assert relative_error(got, matmul.wanted(z, z, **options)) < matmul.tolerance(dtype)
    assert_same(got, got.conj().swapaxes(-1, -2))
    assert "one triangle" in matmul.plan()


@pytest.mark.parametrize("lines", [20, 100])
def test_one_triangle_is_non_finite_just_where_numpy_is(tensor_cores, clweave, lines):
    z = np.clip(random_array((lines, 3001)), -1, 1) / 4
    z[0, 3], z[1, -1], z[2, 5], z[-1, 9], z[-2, 3] = np.inf, -np.inf, np.nan, 1e38, 0
    with np.errstate(all="ignore"):
        want = np.einsum("ik,jk->ij", z.astype(np.float64), z).astype(np.float32)
    got = clweave.run([HERMITIAN], z=z)
    assert not np.isfinite(got[-1, -1])  # The parts of 1e38 squared overflow in both directions.
    got[-1, -1] = np.inf
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-4)


def test_a_cut_triangle_has_the_bits_of_the_whole(tensor_cores, clweave, matmul):
    z, c = random_array((6, 150, 900), "complex64"), random_array((150, 150), seed=1)
    stages = ["op: matmul, in: [z, z, c], transpose_b: conj, alpha: 0.5"]
    got = run_cut_and_whole(clweave, stages, chunks=3, z=z, c=c)
    want = matmul.wanted(z, z, c, transpose_b="conj", alpha=0.5)
    assert relative_error(got, want) < matmul.tolerance(z.dtype)
    assert "one triangle" in matmul.plan()


@pytest.mark.parametrize("factor", [0.5, 3], ids=["bytes", "triangle"])
def test_a_portable_kernel_runs_where_the_probes_fail(clweave, matmul, factor):
    """A CPU that passes for a Hopper GPU cannot build the probes' PTX."""
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "group=256"
    flags = ["--devices", disguise(clweave, DISGUISE_SM="90")[0]]
    x = samples((2, 12, 300))
    got = clweave.run(
        [f"op: map, in: x, expr: x * {factor:.1f}, id: z", HERMITIAN], flags=flags, x=x
    )
    z = x * float(factor)
    assert relative_error(got, z @ z.swapaxes(-1, -2)) < matmul.tolerance(np.float32)
    assert "tensor cores" not in clweave("plan", "job.yaml", *flags).stdout
