"""The expression language's types and refusals, which need no device."""

import itertools
import re

import numpy as np
import pytest

SIGNED = ["int8", "int16", "int32", "int64"]
INTEGERS = SIGNED + [f"u{name}" for name in SIGNED]
DTYPES = ["bool", *INTEGERS, "float32", "float64", "complex64", "complex128"]


def result_dtypes(clweave, cases):
    """The dtype that `check` gives each (expression, dtype of x, dtype of y)."""
    sources = [f"op: constant, values: [1], dtype: {dtype}, id: {dtype}" for dtype in DTYPES]
    maps = [{"op": "map", "expr": text, "in": list(inputs)} for text, *inputs in cases]
    listing = clweave("check", clweave.pipeline(sources + maps)).stdout
    return dict(zip(cases, re.findall(r" map +(\w+)\[", listing), strict=True))


def floating(dtype):
    return np.result_type(dtype, "float32").name


def test_two_arrays_promote_as_in_numpy(clweave):
    want = {}
    for a, b in itertools.product(DTYPES, repeat=2):
        want["x / y", a, b] = np.result_type(floating(a), floating(b)).name
        if not ("uint64" in (a, b) and {a, b} & set(SIGNED)):
            want["x * y", a, b] = want["where(x, x, y)", a, b] = np.result_type(a, b).name
            want["x < y", a, b] = "bool"
    assert result_dtypes(clweave, list(want)) == want


def test_literals_and_indices_raise_the_kind_and_never_the_precision(clweave):
    want = {}
    for dtype in DTYPES:
        for text in ("x + 1", "x * i", "x - n0 * 2**3"):
            want[text, dtype] = "int64" if dtype == "bool" else dtype
        for text in ("x * 0.5", "x + sin(pi * i)", "x / 2", "x * rate * coord"):
            want[text, dtype] = floating(dtype)
        picked = "int64" if dtype in ("bool", *INTEGERS) and dtype != "uint64" else dtype
        want["x * where(x == 0, 1, 2)", dtype] = picked
        want["x * 2j", dtype] = np.result_type(dtype, "complex64").name
        want["i", dtype] = "int64"
        want["i / 2", dtype] = np.finfo(floating(dtype)).dtype.name
    assert result_dtypes(clweave, list(want)) == want


def test_functions_give_numpys_types_with_small_integers_as_float32(clweave):
    want = {}
    for dtype in DTYPES:
        for name in ("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "sinc"):
            want[f"{name}(x)", dtype] = floating(dtype)
        for name in ("abs", "real", "imag"):
            want[f"{name}(x)", dtype] = np.zeros(1, dtype).real.dtype.name
        for name in ("abs2", "angle"):
            want[f"{name}(x)", dtype] = np.finfo(floating(dtype)).dtype.name
        want["conj(x)", dtype] = want["round(x)", dtype] = want["max(x, x)", dtype] = dtype
        want["isnan(x)", dtype] = "bool"
        want["complex(real(x), 1)", dtype] = np.result_type(dtype, "complex64").name
    assert result_dtypes(clweave, list(want)) == want


@pytest.mark.parametrize(
    ("dtype", "text", "culprit", "words"),
    [
        ("uint8", "x + 256", "+", "uint8 cannot hold the integer 256; cast"),
        ("uint8", "x * -1", "*", "uint8 cannot hold the integer -1"),
        ("int64", "x + 2**63", "+", "int64 cannot hold"),
        ("float32", "x * 16777217", "*", "write 16777217.0"),
        ("uint64", "x + y", "+", "both uint64 and int8; cast"),
        ("float32", "0 < x < 1", "< 1", "write (a < b) & (b < c)"),
        ("float32", "x ^ 2", "^", "a power is written **"),
        ("float32", "x > 0 and y", "and", "write (a) & (b)"),
        ("float32", "x if y else 0", "if", "where(c, a, b)"),
        ("float32", "x[0]", "[", "slice or take"),
        ("float32", "x << 1", "<<", "it needs integers"),
        ("float32", "1 + ~x", "~", "bools or integers"),
        ("float32", "1 + sqr(x)", "sqr", "did you mean 'sqrt'?"),
        ("float32", "x * rat", "rat", "did you mean 'rate'?"),
        ("float32", "x + i1", "i1", "unknown name 'i1'"),
        ("float32", "1 + max(x)", "max", "use a reduce stage"),
        ("float32", "x - mean(x)", "mean", "use a reduce stage"),
        ("float32", "1 + arccos(x)", "arccos", "write acos(x)"),
        ("float32", "1 + clip(x, 0)", "clip", "for one bound, use min or max"),
        ("complex64", "1 + hypot(x, 1)", "hypot", "take real() or abs()"),
        ("bool", "1 + sign(x)", "sign", "multiply it by 1"),
        ("float32", "x.real", ".real", "as in abs(x) or real(x)"),
        ("float32", "x * volume", "volume", "in: {volume: ID}"),
        ("float32", "1 + 2x", "2x", "products with *"),
        ("float32", "x + 1e999", "1e999", "outside the range of float64"),
        ("float32", "x; return 0", ";", "expected an operator"),
        ("float32", "x × 2", "×", "found '×'"),
        ("float32", "(x + 1", '"', "expected ')'"),
        ("int32", "x ** -1", "**", "make the base real"),
        ("bool", "x - x", "-", "use ^"),
        ("complex64", "x % 2", "%", "take real() or abs()"),
        ("complex64", "1 + floor(x)", "floor", "take real() or abs()"),
    ],
)
def test_a_refusal_points_into_the_expression_and_gives_the_fix(
    clweave, dtype, text, culprit, words
):
    stage = f'op: map, in: [a, b], expr: "{text}"'
    message = clweave.refusal([stage], a=np.ones(2, dtype), b=np.ones(2, "int8"))
    line = f"  - {{{stage}"
    column = line.index(culprit, line.index('"') + 1) + 1
    assert message.startswith(f"job.yaml:4:{column}: error: stage 3 (map): ")
    assert words in message
