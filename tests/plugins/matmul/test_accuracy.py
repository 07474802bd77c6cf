"""What `precision: full` promises, on the portable kernels and on tensor cores."""

import json

import numpy as np
import pytest
from chunks import run_cut_and_whole
from compare import assert_same, random_array, relative_error
from disguise import disguise

PORTABLE = {"wide": (67, 45, 71), "long": (12, 4501, 10), "thin": (37, 1100, 1)}
TENSOR = (1024, 512, 1100)
HOPPER = {"packed": (2048, 512, 2100), "direct": (40_000, 520, 24)}


@pytest.fixture(
    params=[
        *PORTABLE,
        *(f"{name} gpu_shaped" for name in PORTABLE),
        *(f"{name} tensor_cores" for name in HOPPER),
    ]
)
def pair(request):
    """Normal float32 operands for each kernel in turn."""
    words = request.param.split()
    if words[-1] not in PORTABLE:
        request.getfixturevalue(words[-1])
    m, k, n = (PORTABLE | HOPPER)[words[0]]
    return random_array((m, k), seed=1), random_array((k, n) if n > 1 else (k,), seed=2)


@pytest.mark.parametrize("data", ["normal", "positive", "wide range", "ends of the range"])
def test_error_is_that_of_float32(matmul, pair, data):
    a, b = map(np.abs, pair) if data == "positive" else pair
    scale = np.float32({"wide range": 1e30, "ends of the range": 1e37}.get(data, 1))
    assert matmul.error(a * scale, b / scale) < 2e-7


def test_integers_are_exact(matmul, pair):
    rng = np.random.default_rng(3)
    a, b = (rng.integers(-2048, 2049, x.shape) for x in pair)
    a[np.cumsum(np.abs(a) * (keep := rng.random(a.shape) < 0.05), axis=1) * 2048 >= 2**24] = 0
    a *= keep
    assert_same(matmul(a.astype(np.float32), b.astype(np.float32)), (a @ b).astype(np.float32))


def test_non_finite_just_where_numpy_is(matmul, pair):
    a, b = pair
    b = np.clip(b, -1, 1)
    a[0, 3], a[1, -1], a[2, 5] = np.inf, -np.inf, np.nan
    a[3, :2] = np.inf
    a[4, 7] = np.array(0x7F800001, np.uint32).view(np.float32)
    a[5, 9] = np.finfo(np.float32).max
    a[6, 10:14], b[10:14] = 1e38, 1
    b[3].flat[:1] = 0
    b[-1] *= 1e6
    if b.ndim == 2:
        b[3, 1], b[8, 2] = -np.inf, np.nan
    with np.errstate(all="ignore"):
        want = np.einsum("ik,k...->i...", a.astype(np.float64), b).astype(np.float32)
    got = matmul(a, b)
    assert np.isfinite(want[5].flat[0]) and np.isinf(want[6].flat[0])
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-4)


def test_slices_are_added_in_a_fixed_order(each_shape, matmul):
    a, b = random_array((12, 4501), seed=1), random_array((4501, 10), seed=2)
    assert_same(matmul(a, b), matmul(a, b))


@pytest.mark.parametrize(
    ("shape_a", "shape_b", "dtype", "options"),
    [
        ((1301, 777), (777, 2099), "float32", {"alpha": -2}),
        ((900, 1000), (1200, 900), "float32", {"transpose_a": True, "transpose_b": True}),
        ((3, 1, 500, 400), (4, 400, 380), "float32", {}),
        ((500, 9001), (9001, 499), "float32", {}),
        ((515, 700), (515, 601), "complex64", {"transpose_a": "conj"}),
        ((1000, 333), (333, 1111), "float64", {}),
        ((600, 300), (555, 300), "complex128", {"transpose_b": "conj"}),
    ],
)
def test_tensor_cores_match_numpy(tensor_cores, matmul, shape_a, shape_b, dtype, options):
    matmul.check(random_array(shape_a, dtype, 1), random_array(shape_b, dtype, 2), **options)
    assert "tensor cores" in matmul.plan()


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize(
    ("shape_a", "shape_b", "options"),
    [
        ((6001, 6003), (6003, 13), {"alpha": -2}),
        ((4000, 23), (6000, 4000), {"transpose_a": "conj", "transpose_b": "conj"}),
        ((300_001, 63), (300_001, 47), {"transpose_a": "conj"}),
        ((30, 3, 250, 700), (3, 126, 700), {"transpose_b": "conj"}),
        ((50_000, 257), (257, 90), {}),
    ],
)
def test_products_without_packing_match_numpy(
    tensor_cores, matmul, shape_a, shape_b, dtype, options
):
    matmul.check(random_array(shape_a, dtype, 1), random_array(shape_b, dtype, 2), **options)
    assert "no packing" in matmul.plan()


@pytest.mark.parametrize(
    ("columns", "dtype"), [(13, "float32"), (24, "float32"), (23, "complex64")]
)
def test_warps_share_k_where_the_tiles_just_fill_the_device(
    tensor_cores, clweave, matmul, columns, dtype
):
    rows = 64 * json.loads(clweave("devices", "--json").stdout)[0]["compute_units"] - 9
    matmul.check(random_array((rows, 3002), dtype, 1), random_array((3002, columns), dtype, 2))
    assert " ways" in matmul.plan()


def test_blocks_without_packing_have_the_bits_of_the_whole(tensor_cores, clweave, matmul):
    a, b, c = (random_array(s, seed=k) for k, s in enumerate([(20, 5000), (5000, 6001), (6001,)]))
    got = run_cut_and_whole(clweave, ["op: matmul, in: [a, b, c]"], chunks=5, a=a, b=b, c=c)
    assert relative_error(got, matmul.wanted(a, b, c)) < matmul.tolerance(np.float32)
    assert "no packing" in matmul.plan()


def test_tf32_is_used_only_when_asked_for(tensor_cores, matmul):
    a, b = random_array((2100, 500), seed=1), random_array((500, 2001), seed=2)
    assert 1e-4 < matmul.error(a, b, precision="tf32") < 4e-4
    assert "one tf32 product" in matmul.plan()
    matmul.check(a, b)


def test_tensor_cores_can_be_switched_off(tensor_cores, clweave, matmul):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "ptx=0"
    m, k, n = TENSOR
    matmul.check(random_array((m, k), seed=1), random_array((k, n), seed=2), precision="tf32")
    assert "tensor cores" not in matmul.plan()


def test_the_tiled_kernel_runs_where_the_tensor_probe_fails(clweave, matmul):
    """A CPU that passes for a Hopper GPU cannot build the probe's PTX."""
    cache = clweave.folder / "cache"
    clweave.env |= {"CLWEAVE_CACHE_DIR": str(cache), "CLWEAVE_DEVICE_LIMITS": "group=256"}
    device, _ = disguise(clweave, DISGUISE_SM="90")
    a, b = random_array((512, 256), seed=1), random_array((256, 512), seed=2)
    flags = ["--devices", device]
    got = clweave.run(["op: matmul, in: [a, b], precision: tf32"], flags=flags, a=a, b=b)
    assert clweave.stderr == ""
    assert any("matmul_probe" in source.read_text() for source in cache.rglob("failed-*.cl"))
    assert relative_error(got, matmul.wanted(a, b)) < matmul.tolerance(np.float32)
    assert "in local memory" in clweave("plan", "job.yaml", *flags).stdout
