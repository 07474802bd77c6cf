"""The expression language's values, against NumPy. Each test's expressions share one kernel."""

import itertools
import re

import numpy as np
import pytest
from compare import assert_same, random_array

NUMPY = vars(np) | {
    "abs": np.abs,
    "round": np.round,
    "abs2": lambda x: np.real(x) ** 2 + np.imag(x) ** 2,
    "complex": np.vectorize(complex),
    "atan2": np.arctan2,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sign": lambda x: x / (abs(x) + (x == 0)) if np.iscomplexobj(x) else np.sign(x),  # NumPy 2's.
    "min": np.minimum,
    "max": np.maximum,
}
LATER_FUNCTIONS = ["asin", "acos", "atan", "sinh", "cosh", "log1p", "expm1", "sign"]
COMPARISONS = [f"x {op} y" for op in ("<", "<=", ">", ">=", "==", "!=")]


def evaluate(clweave, expressions, **arrays):
    """Each expression's values, in the dtype to which they all promote."""
    names = {name: name for name in arrays}
    maps = [
        {"op": "map", "in": names, "expr": text, "id": f"e{k}"}
        for k, text in enumerate(expressions)
    ]
    stack = {"op": "stack", "in": [stage["id"] for stage in maps]}
    return dict(zip(expressions, clweave.run([*maps, stack], **arrays), strict=True))


def numpy_value(text, **arrays):
    with np.errstate(all="ignore"):
        return eval(text, NUMPY | arrays)


def assert_exact(clweave, expressions, **arrays):
    for text, got in evaluate(clweave, expressions, **arrays).items():
        want = np.broadcast_to(numpy_value(text, **arrays), got.shape)
        np.testing.assert_array_equal(got, want.astype(got.dtype), text)


def assert_close(clweave, expressions, ulps, **arrays):
    """Every element is within `ulps` of NumPy's in extended precision."""
    wide = {k: a.astype(np.result_type(a, np.longdouble)) for k, a in arrays.items()}
    for text, got in evaluate(clweave, expressions, **arrays).items():
        with np.errstate(over="ignore"):
            want = numpy_value(text, **wide).astype(got.dtype)
        np.testing.assert_allclose(got, want, ulps * np.finfo(got.dtype).eps, err_msg=text)


def all_pairs(values, dtype):
    x, y = np.array(list(itertools.product(values, repeat=2)), dtype).T
    return {"x": x.copy(), "y": y.copy()}


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "uint64"])
def test_integers_wrap_floor_and_divide_by_zero_as_in_numpy(clweave, dtype):
    limits = np.iinfo(dtype)
    values = [0, 1, 2, 7, limits.bits - 1, limits.bits, 100, limits.max - 1, limits.max]
    values += [-1, -2, -7, limits.min] if limits.min else []
    binary = [f"x {op} y" for op in ("+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>")]
    others = ["x ** (y & 63)", "x ** 2", "-x", "+x", "~x", "abs(x)", "min(x, y)", "max(x, y)"]
    others += ["where(x, y, 3)", "real(x)", "imag(x)", "conj(x)", "round(x)", "isnan(x)"]
    others += ["sign(x)", "clip(x, 2, y)", "isfinite(x)"]
    assert_exact(clweave, binary + others + COMPARISONS, **all_pairs(values, dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_real_arithmetic_matches_numpy_to_the_bit_with_nan_and_infinity(clweave, dtype):
    values = [0.0, -0.0, 0.1, 0.5, 1, -1, 1.5, 2.5, -2.5, -7, 1e10, np.inf, -np.inf, np.nan]
    values += [7110034.5, 0.87476605, 676217740058199.2, -0.16882032042771883]  # Halves in //.
    binary = [f"x {op} y" for op in ("+", "-", "*", "/", "//", "%")]
    others = ["-x", "abs(x)", "abs2(x)", "sqrt(x)", "floor(x)", "ceil(x)", "round(x)", "isnan(x)"]
    others += ["min(x, y)", "max(x, y)", "where(x, y, -1)", "x ** 2", "x * y + x", "x / 3", "x / 4"]
    others += ["1 / -x", "x * 0.1", "x + pi", "x + nan", "min(x, inf)"]
    others += ["sign(x)", "clip(x, -1, y)", "isfinite(x)"]
    assert_exact(clweave, binary + others + COMPARISONS, **all_pairs(values, dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_real_functions_are_as_accurate_as_opencl_promises(clweave, dtype):
    x = np.append(3 * random_array(200, dtype, 1), np.array([0, 0, np.inf, np.nan], dtype))
    y = np.append(random_array(200, dtype, 2), np.array([0, -1, 2, 0], dtype))
    names = ["exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "angle"]
    expressions = [f"{name}(x)" for name in names] + ["atan2(x, y)", "x ** y", "x ** -3", "2 ** y"]
    expressions += ["sinc(y / 8)", "hypot(x, y)", "log1p(x / 2**20)", "expm1(x / 2**20)"]
    expressions += [f"{name}(y)" for name in LATER_FUNCTIONS]
    assert_close(clweave, expressions, 16, x=x, y=y)


def test_atan2_is_right_in_every_octant_and_at_zeros_and_infinities(clweave):
    sizes = [0.0, 1e-30, 1, 3e38, np.inf]
    edges = all_pairs([*sizes, *(-size for size in sizes), np.nan], "float32")
    turn = np.linspace(-np.pi, np.pi, 100_000)
    x, y = np.float32([np.append(edges["x"], np.cos(turn)), np.append(edges["y"], np.sin(turn))])
    want = np.arctan2(y, x, dtype=float).astype("float32")
    is_number = ~np.isnan(want)
    for got in evaluate(clweave, ["atan2(y, x)", "angle(complex(x, y))"], x=x, y=y).values():
        np.testing.assert_allclose(got, want, 2 * np.finfo("float32").eps, 1e-38)
        assert np.array_equal(np.signbit(got[is_number]), np.signbit(want[is_number]))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_functions_take_numpys_branches(clweave, dtype):
    cuts = np.array([complex(-4, 0.0), complex(-4, -0.0), 2j, -2j], dtype)
    x = np.append(random_array(100, dtype, 1), cuts)
    y = random_array(104, dtype, 2)
    names = ["sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh"]
    expressions = [f"{name}(x)" for name in [*names, "abs", "abs2", "angle"]]
    expressions += ["x * y", "x / y", "1 / x", "x / 3", "x ** y", "x ** -3", "sinc(y / 8)"]
    expressions += ["x * 1e30 / (y * 1e30)", "tanh(x + 500)"]
    expressions += [f"{name}(x)" for name in LATER_FUNCTIONS]
    expressions += ["atan(y * 2.0**80)", "asin(y / 2**20)", "expm1(y / 2**20)", "log1p(y / 64)"]
    assert_close(clweave, expressions, 16, x=x, y=y)


def test_complex_functions_hold_at_the_ends_of_the_range(clweave):
    most, least = np.finfo("float32").max, np.finfo("float32").smallest_subnormal
    x = np.array(
        [least, -least, least * 1j, complex(most, most), complex(-most, most)], "complex64"
    )
    y = np.array([0, 100j, -100j, complex(0, np.inf), complex(0, most)], "complex64")
    expressions = ["sqrt(x)", "tanh(x + 30)", "sin(y)", "cos(y)", "y ** 1"]
    for text, got in evaluate(clweave, expressions, x=x, y=y).items():
        want = numpy_value(text, x=x, y=y)
        np.testing.assert_allclose(got.view("float32"), want.view("float32"), 2e-6, err_msg=text)


@pytest.mark.parametrize("real", ["float32", "float64"])
def test_a_magnitude_neither_overflows_nor_underflows(clweave, real):
    limits = np.finfo(real)
    sizes = np.ldexp(np.ones(1, real), np.arange(limits.minexp, limits.maxexp - 3))
    ends = [0, complex(np.inf, np.nan), complex(1, np.nan), complex(1, -np.inf)]
    x = np.concatenate([sizes * (3 - 4j), sizes * 1j, ends]).astype(np.promote_types(real, "F"))
    want = np.concatenate([5 * sizes, sizes, [0, np.inf, np.nan, np.inf]])
    got = evaluate(clweave, ["abs(x)"], x=x)["abs(x)"]
    np.testing.assert_allclose(got, want, 2 * limits.eps)


def test_the_square_of_a_magnitude_takes_no_root(clweave):
    got = evaluate(clweave, ["abs(x) ** 2"], x=np.array([1 + 1j, 2 - 3j, 1j], "complex64"))
    assert got["abs(x) ** 2"].dtype == "float32" and got["abs(x) ** 2"].tolist() == [2, 13, 1]


def test_complex_numbers_compare_and_split_as_in_numpy(clweave):
    values = [0, 1, 1j, 1 + 1j, 1 - 2.5j, -3 + 0.5j, complex(np.nan, 1), complex(1, np.nan)]
    expressions = ["x + y", "x - 2j", "-x", "conj(x)", "real(x)", "imag(x)", "round(x)", "isnan(x)"]
    expressions += ["min(x, y)", "max(x, y)", "where(x, y, 2)", "complex(imag(x), real(y))"]
    expressions.append("isfinite(x)")
    assert_exact(clweave, expressions + COMPARISONS, **all_pairs(values, "complex64"))


def test_bools_are_logic_until_they_meet_a_number(clweave):
    expressions = ["x & y", "x | y", "x ^ y", "~x", "x + y", "x * y", "x + 1", "2 * x - y"]
    expressions += ["abs(x)", "min(x, y)", "max(x, y)", "where(x, 5, -5)", "x << 3", "x == 1"]
    assert_exact(clweave, expressions + COMPARISONS, **all_pairs([False, True], bool))


def test_precedence_is_pythons_for_arrays_and_for_constants(clweave):
    forms = ["-x ** 2", "y ** y ** 2", "x - y - 1", "x // y * y", "x % y * 2", "x + y << 2"]
    forms += ["x | y ^ 5 & 6", "x & 3 == 1", "x >> 1 + 1", "~x + 1", "--x", "-x // y", "x * -y"]
    forms += ["-x % y", "(x < y) == (y < 4)", "abs(y - x)", "min(x, y) - max(x, y)"]
    constants = [re.sub(r"\by\b", "3", re.sub(r"\bx\b", "17", text)) for text in forms]
    assert_exact(clweave, forms + constants, x=np.array([17]), y=np.array([3]))


def test_constants_fold_to_what_the_device_would_compute(clweave):
    expressions = ["7 // 0", "7 % 0", "1 / 0", "-7.5 // 2", "-7.5 % 2", "1 // 0.1", "-1 // inf"]
    expressions += ["2 ** -1", "round(2.5)", "max(nan, 1)", "2**70 // 2**68", "0x1f + 010 + 1_0"]
    got = list(evaluate(clweave, expressions, x=np.zeros(())).values())
    assert_same(np.array(got), [0, 0, np.inf, -4, 0.5, 9, -1, 0.5, 2, np.nan, 4, 51])


def test_an_input_may_have_a_functions_name(clweave):
    sign, clip = np.array([-2.0, 0, 3]), np.array([1.0, 2, 0.5])
    text = "clip(sign(sign) * sign, 0, clip) + hypot(3, 4) * sign(-7) + clip(9, 0, cosh(0))"
    assert evaluate(clweave, [text], sign=sign, clip=clip)[text].tolist() == [-3, -4, -3.5]


def test_integers_compare_with_literals_and_indices_by_value(clweave):
    x, y = np.array([0, 200, 255, 3], "uint8"), np.array([0, 2**63, 2**64 - 1, 3], "uint64")
    expressions = ["x > -1", "x < 300", "x == 456", "y > -1", "y == -1", "y >= 2**63", "y > i - 2"]
    exact = {"x": x.astype(object), "y": y.astype(object), "i": np.arange(4).astype(object)}
    for text, got in evaluate(clweave, expressions, x=x, y=y).items():
        assert got.tolist() == numpy_value(text, **exact).tolist(), text


def test_a_narrow_dtype_does_not_cut_down_what_meets_it(clweave):
    x = np.tile(np.array([1, 3, 100, 200, 255], "uint8"), 120)
    wrapped = ["i % x", "i // x", "x // (i + 1)", "x >> i", "i >> x", "(x & 2) ** i", "min(i, x)"]
    whole = ["x - where(x > 127, 256, 0)", "x * -where(x > 3, 1, i)"]
    whole += ["x < 100.000001", "x >= 3.0000001", "x == 100 + i / 1e9"]
    for text, got in evaluate(clweave, wrapped + whole, x=x).items():
        want = numpy_value(text, x=x.astype("int64"), i=np.arange(600))
        np.testing.assert_array_equal(got, want % 256 if text in wrapped else want, text)


def test_literals_and_indices_are_computed_in_64_bits_and_rounded_once(clweave):
    i = np.arange(1000)
    got = evaluate(
        clweave,
        ["x * ((i + 1e9) % 7 / 7)", "x * (i * 2**40 % 1001)", "x * (2**24 + 1 - 2**24)"],
        x=np.ones(1000, "float32"),
    )
    want = [(i + 1e9) % 7 / 7, i * 2**40 % 1001, np.ones(1000)]
    assert_same(np.array(list(got.values())), np.array(want, "float32"))


def test_a_comparison_costs_double_precision_no_accuracy(clweave):
    expressions = ["x + (x > 0) * 0.1", "x + (x > 0) / 3"]
    assert_exact(clweave, expressions, x=random_array(50, "float64"))


def test_indices_lengths_and_coordinates_describe_the_result(clweave):
    np.save(clweave.folder / "a.npy", np.zeros((2, 5)))
    names = ["i", "i0", "i1", "n0", "n1", "rate", "coord"]
    maps = [f"op: map, in: a, expr: x + {name}, id: {name}" for name in names]
    stages = ["op: read, path: a.npy, rate: 8, id: a", *maps, {"op": "stack", "in": names}]
    rows, columns = np.indices((2, 5))
    want = np.broadcast_arrays(5 * rows + columns, rows, columns, 2, 5, 8, columns / 8)
    assert_same(clweave.run(stages), want)


@pytest.mark.parametrize("n", [6, 7])
def test_coord_is_in_hertz_after_a_transform(clweave, n):
    np.save(clweave.folder / "a.npy", np.zeros(n))
    stages = ["op: read, path: a.npy, rate: 360", "op: fft", "op: map, expr: coord"]
    np.testing.assert_allclose(clweave.run(stages), np.fft.fftfreq(n, 1 / 360), rtol=1e-15)


def test_a_negative_integer_power_fails_the_run(clweave):
    stages = ["op: map, expr: 2 ** x", "op: write, path: out.npy"]
    message = clweave.refusal(stages, "run", 1, x=np.array([1, -1]))
    assert "stage 2 (map): an integer has no negative power" in message
    assert not (clweave.folder / "out.npy").exists()


def test_a_device_without_doubles_still_runs_single_precision(clweave):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "float64=0"
    x = np.arange(4, dtype="float32")
    assert_same(
        clweave.run(["op: map, expr: x + i / 4 + (x > 1) * 0.5"], x=x), x * 1.25 + x // 2 / 2
    )
    assert "has no float64" in clweave.refusal(
        ["op: map, expr: -x", "op: print"], "run", x=np.ones(2)
    )
