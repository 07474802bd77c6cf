import ast

import numpy as np
import pytest
from compare import assert_same, random_array


def printed(clweave, stage="op: print", **inputs):
    return clweave("run", clweave.pipeline([stage], **inputs)).stdout


@pytest.mark.parametrize(
    ("x", "text"),
    [
        (np.float32(0.1), "0.1"),
        (np.float64([1 / 3, -np.nan, -np.inf]), "[0.3333333333333333, nan, -inf]"),
        (np.complex64([1 - 2j, 0.1j]), "[1-2j, 0+0.1j]"),
        (np.uint64([2**64 - 1]), "[18446744073709551615]"),
        (np.int8([-128, 65]), "[-128, 65]"),
        (np.array([True, False]), "[true, false]"),
        (np.zeros((2, 0)), "[]"),
        (np.arange(1001), "[0, 1, 2, ..., 998, 999, 1000]"),
    ],
)
def test_one_line(clweave, x, text):
    assert printed(clweave, "op: print, label: result", x=x) == f"result: {text}\n"


def test_a_short_array_is_printed_in_full_and_exactly(clweave):
    x = random_array((10, 10, 10), "float64")
    assert_same(np.array(ast.literal_eval(printed(clweave, x=x))), x)


@pytest.mark.parametrize("shape", [(2, 3), (2, 2, 2), (40, 50), (2, 7, 100), (6, 500)])
def test_the_layout_is_numpys(clweave, shape):
    x = np.arange(np.prod(shape)).reshape(shape)
    want = np.array2string(x, separator=", ")
    assert printed(clweave, "op: print, label: m", x=x) == f"m:\n{want}\n"


def test_several_inputs_are_columns(clweave):
    n = np.arange(2000)
    text = printed(clweave, "op: print, in: [n, half]", n=n, half=np.float32(n / 2))
    assert text.splitlines() == [
        "   0      0",
        "   1    0.5",
        "   2      1",
        "...",
        "1997  998.5",
        "1998    999",
        "1999  999.5",
    ]


def test_columns_must_be_alike(clweave):
    message = clweave.refusal(["op: print, in: [a, b]"], a=np.zeros(2), b=np.zeros((2, 2)))
    assert "float64[2], float64[2, 2]" in message
