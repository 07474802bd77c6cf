"""Sweeps for a real GPU. They run when CLWEAVE_LONG_TESTS is set."""

import os

import numpy as np
import pytest
from transforms import check_transforms

pytestmark = pytest.mark.skipif(not os.environ.get("CLWEAVE_LONG_TESTS"), reason="a long sweep")

OPS = ("fft", "ifft", "rfft", "irfft")
PRECISIONS = ("float32", "float64")


@pytest.mark.parametrize("first", range(1, 1025, 16))
def test_every_length_to_1024(clweave, first):
    """Each length as a complex transform, and as one of the seven other kinds in turn."""
    kinds = [(op, precision) for op in OPS for precision in PRECISIONS]
    cases = [(*kinds[k], n, 5, 1) for n in range(first, first + 16) for k in (0, 1 + n % 7)]
    check_transforms(clweave, cases)


@pytest.mark.parametrize("seed", range(48))
def test_random_lengths_to_2_to_the_22(clweave, seed):
    rng = np.random.default_rng(seed)
    any_length, smooth = int(2 ** rng.uniform(10, 22)), 1
    while smooth * 13 < any_length:
        smooth *= int(rng.choice([2, 2, 2, 3, 3, 5, 7, 11, 13]))
    shape = (2, 1) if seed % 3 or any_length > 2**18 else (1, 3)
    op, precision = OPS[seed % 4], PRECISIONS[seed // 4 % 2]
    check_transforms(clweave, [(op, precision, n, *shape) for n in (any_length, smooth)])


@pytest.mark.parametrize("power", range(30, 12, -1))
def test_real_to_complex_at_every_power_of_two(clweave, power):
    check_transforms(clweave, [("rfft", "float32", 2**power, 1, 1)])


@pytest.mark.parametrize(
    "case",
    [
        ("fft", "float32", 2**15, 515, 1),
        ("fft", "float32", 2**17, 131, 1),
        ("rfft", "float32", 2**17, 259, 1),
        ("ifft", "float32", 200_000, 85, 1),
        ("ifft", "float64", 44100, 200, 1),
        ("irfft", "float32", 2**21, 17, 1),
        ("fft", "float32", 30011, 301, 1),
        ("ifft", "float32", 50021, 167, 1),
        ("fft", "float64", 20011, 207, 1),
        ("rfft", "float32", 2**24, 3, 1),
        ("irfft", "float32", 2**25, 1, 1),
        ("ifft", "float32", 2**25, 1, 1),
    ],
)
def test_batches_large_enough_for_passes_in_one_launch(clweave, case):
    check_transforms(clweave, [case])


def test_the_longest_rows_on_chip(clweave):
    cases = [("fft", "float32", 20480), ("ifft", "float64", 10000), ("rfft", "float32", 40000)]
    check_transforms(clweave, [(*case, 3, 1) for case in cases])


@pytest.mark.parametrize(("rows", "n"), [(2**21 + 3, 1024), (1, 2**31 + 2**29)])
def test_more_than_2_to_the_31_elements(clweave, rows, n):
    """Each row is one tone, so its transform is n in one bin and zero in the rest."""
    tone = f"({n - 5} - i0) % {n}"
    wave = f"exp(2j * pi * ({tone} * i1 % {n} / {n}))"
    stages = [
        {"op": "generate", "shape": [rows, n], "dtype": "complex64", "expr": wave},
        "op: fft, norm: forward",
        f'op: map, expr: "abs2(x - (i1 == {tone}))"',
        "op: reduce",
    ]
    assert np.sqrt(clweave.run(stages) / rows) < 4e-7
