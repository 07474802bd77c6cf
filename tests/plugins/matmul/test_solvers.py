"""solve and cholesky, against NumPy in double precision."""

import shutil

import numpy as np
import pytest
import scipy.signal
from chunks import cut_into, long_test, run_cut, same_bits
from compare import random_array, relative_error

SOLVE = "op: solve, in: [a, b]"


def wide(x):
    return x.astype(np.promote_types(x.dtype, np.float64))


def assert_solves(x, a, b):
    """The residual is that of a matrix within a few roundings of `a`, whatever its condition."""
    if b.ndim == 1:
        x, b = x[..., None], b[:, None]
    assert x.shape == np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:]
    residual = np.linalg.norm(wide(a) @ wide(x) - b, axis=-2)
    sizes = np.linalg.norm(wide(a), axis=(-2, -1))[..., None] * np.linalg.norm(wide(x), axis=-2)
    assert (residual <= (2 + a.shape[-1] ** 0.5 / 2) * np.finfo(x.dtype).eps * sizes).all()


def definite(shape, dtype):
    x = wide(random_array((*shape, 2 * shape[-1]), dtype))
    return (x @ x.conj().swapaxes(-1, -2) + np.eye(shape[-1])).astype(dtype)


def check_both(clweave, batch, n, columns, dtype, **options):
    a, b = random_array((*batch, n, n), dtype), random_array((*batch, n, columns), dtype, 1)
    a[..., 0, 0] *= n == 1  # so that it needs pivots
    p = definite((*batch, n), dtype)
    lower = np.where(np.tri(n, dtype=bool), p, np.nan)
    stages = [SOLVE + ", id: x", "op: cholesky, in: p, id: factor"]
    x, factor = clweave.run(stages, ["x", "factor"], a=a, b=b, p=lower, **options)
    assert x.dtype == factor.dtype == dtype
    assert_solves(x, a, b)
    assert relative_error(factor, np.linalg.cholesky(wide(p))) < 4 * np.finfo(dtype).eps
    assert not np.triu(factor, 1).any()


@pytest.mark.parametrize(("n", "columns", "dtype"), [(5, 11, "complex64"), (99, 3, "float64")])
def test_small_and_large_systems(each_shape, n, columns, dtype):
    check_both(each_shape, (2, 7), n, columns, dtype)


@long_test
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("n", [1, 2, 3, 16, 24, 31, 33, 64, 65, 96, 97, 300, 1100])
def test_a_sweep_of_sizes(clweave, n, dtype):
    rng = np.random.default_rng([n, len(dtype)])
    batch = (int(rng.integers(1, 2 + 3000 // n)),)
    check_both(clweave, batch, n, int(rng.choice([1, 2, 9, 300])), dtype)


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
@pytest.mark.parametrize("n", [3, 33])
def test_no_races_and_nothing_out_of_bounds(gpu_shaped, n):
    prefix = ["oclgrind", "--data-races"]
    check_both(gpu_shaped, (2,), n, 9, "complex128", prefix=prefix, flags=["--quiet"])
    assert gpu_shaped.stderr == ""


def test_shapes_broadcast_and_dtypes_promote_as_in_numpy(clweave):
    a = random_array((2, 1, 3, 3), "int16")
    sides = {
        "vector": random_array(3, "float32"),
        "shared": random_array((4, 1, 5, 3, 2), "complex64"),
        "wide": random_array((3, 300), "float64"),
        "empty": np.ones((3, 0), "float32"),
    }
    stages = [f"op: solve, in: [a, {name}], id: x_{name}" for name in sides]
    results = clweave.run(stages, [f"x_{name}" for name in sides], a=a, **sides)
    for x, b in zip(results, sides.values(), strict=True):
        assert x.dtype == b.dtype
        assert_solves(x, a, b)


def test_tiny_and_huge_values_are_solved_and_a_nan_spoils_only_its_own_system(each_shape):
    scales = np.geomspace(1e-33, 1e33, 14, dtype="float32").reshape(2, 7, 1, 1)
    a = random_array((2, 7, 5, 5), "complex64") * scales
    b = random_array((2, 7, 5, 11), "complex64", 1) * scales
    a[0, 3, :, 0] = 0, 0, np.nan, 0, 0
    x = each_shape.run([SOLVE], a=a, b=b)
    sound = ~np.isnan(a).any((-2, -1))
    assert np.isnan(x[~sound]).all()
    assert_solves(x[sound], a[sound], b[sound])


def test_a_cut_changes_no_bit(clweave):
    a, b = random_array((2, 7, 5, 5), "complex64"), random_array((2, 7, 5, 11), "complex64", 1)
    assert same_bits(run_cut(clweave, [SOLVE], chunks=2, a=a, b=b), clweave.run([SOLVE], a=a, b=b))


@pytest.mark.parametrize(("n", "columns", "dtype"), [(5, 11, "complex64"), (99, 3, "float64")])
def test_the_first_matrix_that_fails_is_named(each_shape, n, columns, dtype):
    a, b = definite((2, 7, n), dtype), np.ones((2, 7, n, columns), dtype)
    a[1, 2, 3] = a[1, 2, 1] if n == 5 else 0
    a[1, 5] = 0
    cut_into(each_shape, 2)
    message = each_shape.refusal([SOLVE, "op: print"], "run", 1, a=a, b=b)
    assert "stage 3 (solve): the matrix at index [1, 2] is singular" in message
    a[1, 2, 3, 3] = -1
    message = each_shape.refusal(["op: cholesky", "op: print"], "run", 1, a=a)
    assert "the matrix at index [1, 2] is not positive definite" in message


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        ((3, 4), (3,), "needs square matrices"),
        ((3, 3), (), "b must be a vector of 3 elements"),
        ((5, 3, 3), (5, 3), "for a batch of vectors, add a last axis"),
        ((5, 3, 3), (4, 3, 1), "do not broadcast"),
    ],
)
def test_bad_shapes_are_refused(clweave, a, b, words):
    assert words in clweave.refusal([SOLVE], a=np.ones(a), b=np.ones(b))


def test_mvdr_tells_apart_two_close_waves(clweave):
    job = (clweave.root / "pipelines" / "mvdr.yaml").read_text()
    (clweave.folder / "job.yaml").write_text(job + "  - {op: write, in: waves, path: waves.npy}\n")
    clweave("run", "job.yaml")
    power, waves = (wide(np.load(clweave.folder / f"{name}.npy")) for name in ("mvdr", "waves"))
    inverse = np.linalg.inv(waves @ waves.conj().T / 4096 + 1e-3 * np.eye(16))
    steering = np.exp(1j * np.pi * np.outer(np.sin(np.radians(np.arange(-90, 91))), np.arange(16)))
    np.testing.assert_allclose(power, [1 / (s.conj() @ inverse @ s).real for s in steering], 1e-3)
    peaks = scipy.signal.find_peaks(power, height=0.05)[0]
    assert list(peaks - 90) == [20, 25]
    np.testing.assert_allclose(power[peaks], [1, 0.25], 0.05)
