"""A CPU moves whole vectors where it can, and single values at the edges of rows and tiles."""

import numpy as np
import pytest
from chunks import long_test
from compare import random_array, relative_error
from transforms import check_transforms

OPS = ("fft", "ifft", "rfft", "irfft")
PRECISIONS = ("float32", "float64")


def test_ragged_rows_and_columns(clweave):
    check_transforms(clweave, [("irfft", "float32", 42, 75, 1), ("ifft", "float32", 20, 3, 77)])


def test_a_result_that_goes_past_the_caches_with_stages_fused_on_both_sides(clweave):
    x = random_array((2**18 + 5, 16, 2), "int16")
    stages = [
        "op: slice, in: x, axis: 2, index: 1",
        "op: cast, dtype: float32",
        "op: fft, norm: ortho",
        "op: map, expr: 1j * x",
    ]
    want = 1j * np.fft.fft(x[..., 1], norm="ortho")
    assert relative_error(clweave.run(stages, x=x), want) < 4e-7


@long_test
@pytest.mark.parametrize("seed", range(24))
def test_random_short_transforms_along_any_axis(clweave, seed):
    rng = np.random.default_rng(seed)
    cases = []
    for op in OPS:
        n, outer = (int(2 ** rng.uniform(1, most)) for most in (9, 7))
        inner = int(rng.choice([1, 1, 3, 8, 13, 16, 40, 64, 77, 200]))
        cases.append((op, PRECISIONS[rng.integers(2)], n, outer, inner))
    check_transforms(clweave, cases)
