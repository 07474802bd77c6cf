"""medfilt and maximum_filter."""

import numpy as np
import pytest
from chunks import long_test, run_cut_and_whole
from compare import assert_same, random_array
from ordered import REAL_DTYPES, awkward, run_cases
from plans import plan, ramp
from scipy import ndimage, signal

MODES = {"reflect": "symmetric", "constant": "constant", "nearest": "edge"}
MODES |= {"mirror": "reflect", "wrap": "wrap"}


def windows(x, size, mode="constant"):
    """Each sample's window, on a new last axis. SciPy is no guide for NaN or 64-bit integers."""
    sizes = [1] * (x.ndim - np.size(size)) + [*np.ravel(size)]
    padded = np.pad(x, [(n // 2, (n - 1) // 2) for n in sizes], mode)
    return np.lib.stride_tricks.sliding_window_view(padded, sizes).reshape(*x.shape, -1)


def check_medians(clweave, cases):
    results = run_cases(clweave, [(f"op: medfilt, size: {size}", x) for x, size in cases])
    for got, (x, size) in zip(results, cases, strict=True):
        assert_same(got, np.sort(windows(x, size))[..., np.prod(size) // 2])


def test_medians_of_small_windows(each_shape):
    check_medians(each_shape, [(awkward(n, nans=0.2), 15) for n in (4, 2500)])


def test_medians_of_large_windows(each_shape):
    check_medians(each_shape, [(awkward((2, 9, 300), "int16"), [5, 31])])


def test_medians_of_long_windows_on_one_line(clweave):
    square_wave = np.arange(4200, dtype="float32") % 2 * 9 + random_array(4200)
    signals = [awkward((2, 4097), nans=0.3), awkward((2, 7)), np.stack([square_wave, -square_wave])]
    check_medians(clweave, [(x, 201) for x in signals])


def test_medfilt_is_scipys_however_it_is_cut(clweave):
    x = random_array((40, 50))
    got = run_cut_and_whole(clweave, ["op: medfilt, size: [3, 5]"], chunks=2, x=x)
    assert_same(got, signal.medfilt(x, [3, 5]))


@long_test
@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_medians_of_any_dtype_and_window(each_shape, dtype):
    rng = np.random.default_rng(REAL_DTYPES.index(dtype))
    cases = []
    for halves in ([4], [64], [400], [3, 4], [12, 12], [2, 2, 2], [9, 1]):
        size = [int(2 * rng.integers(half) + 1) for half in halves]
        shape = [*rng.integers(1, 14, len(size) - rng.integers(2)), rng.integers(1, 1200)]
        cases.append((awkward(shape, dtype, halves[0], nans=0.1), size))
    check_medians(each_shape, cases)


def test_neighbours_share_the_kernel_of_medfilt(clweave):
    stages = [ramp((4, 300)), "op: medfilt, size: 9, id: m", "op: map, in: [x, m], expr: x - y"]
    assert plan(clweave, stages).kernels == 1


def test_maximum_filter_is_scipys_however_it_is_cut(clweave):
    x = random_array((30, 200))
    got = run_cut_and_whole(clweave, ["op: maximum_filter, size: [4, 21]"], chunks=2, x=x)
    assert_same(got, ndimage.maximum_filter(x, [4, 21]))


@long_test
@pytest.mark.parametrize("mode", MODES)
def test_maxima_of_any_dtype_window_and_edge(each_shape, mode):
    rng = np.random.default_rng(len(mode))
    cases = [(random_array(9), 40), (awkward((2, 3000), nans=0.001), 200), (np.ones((3, 0)), 3)]
    for dtype in rng.choice(REAL_DTYPES, 3):
        size = [*map(int, rng.integers(1, 16, rng.integers(1, 4)))]
        cases.append((awkward(rng.integers(1, 20, 3), dtype), size))
    stages = [(f"op: maximum_filter, size: {size}, mode: {mode}", x) for x, size in cases]
    results = run_cases(each_shape, stages)
    for got, (x, size) in zip(results, cases, strict=True):
        assert_same(got, windows(x, size, MODES[mode]).max(-1) if x.size else x)
    assert_same(results[0], ndimage.maximum_filter(*cases[0], mode=mode))


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("op: medfilt, size: 4", "use 3 or 5"),
        ("op: medfilt, size: [2001, 2001]", "at most 1048576 samples"),
        ("op: maximum_filter, size: [3, 3, 3]", "one size for each of its last axes"),
    ],
)
def test_bad_windows_are_refused(clweave, stage, message):
    assert message in clweave.refusal([stage], x=np.ones((5, 5)))
