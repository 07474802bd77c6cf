"""Large products on tensor cores: operands in place, float16, and lengths as arguments."""

import numpy as np
import pytest
from chunks import run_cut_and_whole
from compare import assert_same, random_array, relative_error
from disguise import disguise

# A dtype and a precision.
ARITHMETIC = {
    "float16": ("float16", "full"),
    "tf32": ("float32", "tf32"),
    "float64": ("float64", "full"),
}


def whole_numbers(shape, dtype, seed):
    """Every arithmetic multiplies and sums these exactly."""
    parts = np.random.default_rng(seed).integers(-9, 10, (2, *shape))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def assert_exact(matmul, shape_a, shape_b, dtype, **options):
    a, b = whole_numbers(shape_a, dtype, 1), whole_numbers(shape_b, dtype, 2)
    want = matmul.wanted(a, b, **options).astype(np.promote_types(dtype, "float32"))
    np.testing.assert_array_equal(matmul(a, b, **options), want, strict=True)


@pytest.mark.parametrize("kind", ARITHMETIC)
@pytest.mark.parametrize("turns_a", [False, True])
@pytest.mark.parametrize("turns_b", [False, True])
def test_operands_stay_in_place_in_each_order_of_axes(tensor_cores, matmul, kind, turns_a, turns_b):
    (dtype, precision), (m, k, n) = ARITHMETIC[kind], (2600, 424, 2696)
    shapes = (k, m) if turns_a else (m, k), (n, k) if turns_b else (k, n)
    options = {"transpose_a": turns_a, "transpose_b": turns_b, "precision": precision}
    assert_exact(matmul, *shapes, dtype, **options)
    packs_a = kind == "tf32" and turns_a and not turns_b
    assert f"reads {'b' if packs_a else 'a and b'} in place" in matmul.plan()


@pytest.mark.parametrize("kind", ARITHMETIC)
@pytest.mark.parametrize(
    ("shape_a", "shape_b", "note"),
    [
        ((1301, 777), (777, 2099), "tensor cores"),
        ((1301, 776), (776, 1099), "reads a in place"),
        ((601, 777), (777, 1000), "reads b in place"),
        ((3, 1, 500, 400), (4, 400, 376), "reads a and b in place"),
        ((300, 40_008), (40_008, 296), "slices"),
        ((9000, 72), (72, 2000), "reads a and b in place"),
    ],
)
def test_odd_rows_batches_and_long_and_short_sums(
    tensor_cores, matmul, kind, shape_a, shape_b, note
):
    dtype, precision = ARITHMETIC[kind]
    assert_exact(matmul, shape_a, shape_b, dtype, precision=precision)
    assert note in matmul.plan()


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_a_complex_a_stays_in_place(tensor_cores, matmul, dtype):
    assert_exact(matmul, (1500, 302), (302, 1401), dtype, precision="tf32")
    assert "reads a in place" in matmul.plan()


@pytest.mark.parametrize("kind", ARITHMETIC)
def test_blocks_have_the_bits_of_the_whole_though_some_are_packed(tensor_cores, clweave, kind):
    dtype, precision = ARITHMETIC[kind]
    # float16 values are often halfway between two of tf32, once they are multiplied by 3.
    a, b = (3 * random_array(s, "float16").astype(dtype) for s in [(600, 520), (520, 9000)])
    stages = [f"op: cast, in: {x}, dtype: {dtype}, id: {x}2" for x in "ab"]
    stages += [f"op: matmul, in: [a2, b2], precision: {precision}"]
    whole = run_cut_and_whole(clweave, stages, chunks=7, a=a, b=b)
    stages.insert(1, "op: slice, in: b, stop: 8999, id: odd")
    stages[2] = stages[2].replace("in: b,", "in: odd,")
    assert_same(clweave.run(stages, a=a, b=b), whole[:, :-1])
    assert "reads a in place" in clweave("plan", "job.yaml").stdout


def test_float16_is_summed_in_float32(tensor_cores, matmul):
    a, b = random_array((2048, 1024), "float16", 1), random_array((1024, 2048), "float16", 2)
    a *= np.float16(9000)
    b[:, 0] *= np.float16(2**-20)
    got = matmul(a, b, c := random_array((2048,), "float16"), alpha=0.5)
    assert "tensor cores, float16" in matmul.plan()
    want = matmul.wanted(a, b, c, alpha=0.5)
    assert relative_error(got, want) < 2e-6
    assert relative_error(got[:, 0], want[:, 0]) < 2e-6


@pytest.mark.parametrize("kind", ARITHMETIC)
def test_values_that_are_not_finite_spoil_only_their_own_lines(tensor_cores, matmul, kind):
    dtype, precision = ARITHMETIC[kind]
    a, b = whole_numbers((2, 1000, 424), dtype, 1), whole_numbers((2, 424, 1000), dtype, 2)
    a[0, 1, 0], a[0, 5, -1], b[1, 0, 0], b[1, -1, 7] = np.nan, np.inf, -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        want = matmul.wanted(a, b)
    np.testing.assert_array_equal(matmul(a, b, precision=precision), want)
    assert "reads a and b in place" in matmul.plan()


def product_of_files(clweave, a, b, precision):
    kept = ", dtype: float16" if a.dtype == np.float16 else ""
    np.save(clweave.folder / "a.npy", a)
    np.save(clweave.folder / "b.npy", b)
    reads = [f"op: read, path: {name}.npy, id: {name}{kept}" for name in "ab"]
    return [*reads, f"op: matmul, in: [a, b], precision: {precision}"]


# Batch, m, k and n.
NEARBY = [(6, 1400, 1000, 1528), (12, 1384, 1112, 1496)]


@pytest.mark.parametrize("kind", [*ARITHMETIC.values(), ("float32", "full")], ids=" ".join)
def test_other_lengths_build_no_program(tensor_cores, clweave, matmul, kind):
    for batch, m, k, n in NEARBY:
        a, b = whole_numbers((batch, m, k), kind[0], 1), whole_numbers((batch, k, n), kind[0], 2)
        got = clweave.run(product_of_files(clweave, a, b, kind[1]))
        np.testing.assert_array_equal(got, matmul.wanted(a, b))
    assert clweave.report["programs_built"] == 0
    assert "tensor cores" in matmul.plan()


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_other_lengths_leave_the_kernels_text_alone(clweave, dtype):
    """A CPU that passes for a Hopper GPU can plan these kernels, though not build them."""
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "cache")
    device, _ = disguise(clweave, DISGUISE_SM="90", DISGUISE_PROBE="matmul_probe")
    texts = []
    for batch, m, k, n in NEARBY:
        a, b = np.zeros((batch, m, k), dtype), np.zeros((batch, k, n), dtype)
        stages = [*product_of_files(clweave, a, b, "full"), "op: write, path: y.npy"]
        clweave("plan", clweave.pipeline(stages), "--devices", device, "--kernels", f"kernels{k}")
        texts.append({f.name: f.read_text() for f in (clweave.folder / f"kernels{k}").iterdir()})
    assert any("matmul_tensor" in name for name in texts[0])
    assert texts[0] == texts[1]
