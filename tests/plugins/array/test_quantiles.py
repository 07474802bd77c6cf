"""quantile and histogram."""

import numpy as np
import pytest
from chunks import long_test, run_cut, run_cut_and_whole
from compare import assert_same, random_array
from ordered import REAL_DTYPES, awkward, run_cases
from plans import plan, ramp


def assert_quantiles(got, x, q, axis, keepdims=False):
    """Within the rounding of the two neighbours, which is exact if the quantile is one of them."""
    wide = x.astype(float)
    settings = {"axis": None if axis == "all" else axis, "keepdims": keepdims}
    want = np.quantile(wide, q, **settings)
    low, high = (np.quantile(wide, q, method=side, **settings) for side in ("lower", "higher"))
    dtype = np.dtype("float32" if x.dtype == "float32" or x.itemsize <= 2 else "float64")
    assert (got.dtype, got.shape) == (dtype, want.shape)
    assert_same(np.isnan(got), np.isnan(want))
    bound = np.where(low == high, 0, 2 * np.finfo(dtype).eps * (abs(low) + abs(high)))
    assert not np.any(abs(got - want) > bound)


def check_quantiles(clweave, cases):
    stages = [(f"op: quantile, q: {q}, axis: {axis}", x) for x, q, axis in cases]
    for got, case in zip(run_cases(clweave, stages), cases, strict=True):
        assert_quantiles(got, *case)


def lines(shape, axis, dtype="float32", seed=0):
    """About a quarter of them hold a NaN."""
    return awkward(shape, dtype, seed, nans=0.25 / shape[axis], infinite=False)


def test_quantiles_of_short_lines(each_shape):
    check_quantiles(each_shape, [(lines((9, 1000, 3), 1), [0, 0.3, 0.5, 0.999, 1], 1)])


def test_quantiles_of_a_line_longer_than_the_memory(clweave):
    x = random_array((300, 1001), "int16")
    got = run_cut(clweave, ["op: quantile, q: [0.1, 0.5], axis: all"], memory=2**18, x=x)
    assert_quantiles(got, x, [0.1, 0.5], "all")


def test_many_quantiles_and_empty_axes(clweave):
    x, q = lines((20, 50), 1, "float64"), [k / 10 for k in range(11)]
    cases = [(f"op: quantile, q: {q}, keepdims: true", x), ("op: quantile, q: 0.5", x[:, :0])]
    many, empty = run_cases(clweave, cases)
    assert_quantiles(many, x, q, -1, keepdims=True)
    assert_same(empty, np.full(20, np.nan))


@long_test
@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_quantiles_of_any_dtype_length_and_axis(each_shape, dtype):
    rng = np.random.default_rng(REAL_DTYPES.index(dtype))
    cases = []
    for most, batch in [(4, 300), (70, 70), (3000, 9), (33_000, 5), (70_000, 150), (900_000, 3)]:
        shape, axis = [batch, int(rng.integers(most // 4, most))], 1
        if rng.random() < 0.4:
            shape, axis = shape[::-1], 0
        q = [0.5, float(rng.random()), [0, *map(float, rng.random(2)), 1]][rng.integers(3)]
        cases.append((lines(shape, axis, dtype, most), q, axis))
    check_quantiles(each_shape, cases)


@long_test
def test_quantiles_keep_their_bits_in_chunks(each_shape):
    x = lines((40, 500), 0)
    got = run_cut_and_whole(each_shape, ["op: quantile, q: [0.2, 0.7], axis: 0"], chunks=4, x=x)
    assert_quantiles(got, x, [0.2, 0.7], 0)


def test_neighbours_share_the_kernel_of_a_quantile(clweave):
    stages = [ramp((64, 300)), "op: map, expr: sin(x)", "op: quantile, q: 0.9", "op: map, expr: -x"]
    assert plan(clweave, stages).kernels == 1


def check_histogram(clweave, x, run=None, **settings):
    stage = {"op": "histogram", "id": "h"} | settings
    counts, edges = clweave.run([stage], ["h.counts", "h.edges"], x=x, **(run or {}))
    bins = settings.get("bins", 10)
    if np.ndim(bins) == 0:
        low, high = map(float, settings.get("range") or ([x.min(), x.max()] if x.size else [0, 1]))
        margin = 0.5 * (low == high)
        dtype = "float32" if x.dtype == "float32" else "float64"
        bins = np.linspace(low - margin, high + margin, bins + 1).astype(dtype)
    assert_same(edges, bins)
    assert_same(counts, np.histogram(x.astype(float), bins)[0])


def test_histogram_puts_values_on_an_edge_where_numpy_does(each_shape):
    x = awkward((7, 9001)).round(1)
    check_histogram(each_shape, x, bins=30, range=[-1.5, 1.5])
    assert_same(np.load(each_shape.folder / "out_0.npy"), np.histogram(x, 30, (-1.5, 1.5))[0])


@long_test
def test_histogram_finds_the_range_of_data_larger_than_the_memory(clweave):
    x = random_array(300_001, "int16")
    check_histogram(clweave, x, {"flags": ["--memory", 2**18]})
    assert clweave.report["chunks"] > 1


@long_test
@pytest.mark.parametrize(
    ("x", "settings"),
    [
        (awkward(70_000), {"bins": [-2.0, -0.5, 0.0, 0.0, 0.1, 3.0]}),
        (random_array(2_000_003, "float64"), {"bins": 300_000}),
        (random_array((3, 5), "bool"), {"bins": 2}),
        (random_array(5000, "uint8"), {"bins": 256, "range": [0, 256]}),
        (np.full((), 3.0), {}),
        (np.ones(9, "float32"), {"range": [1, 1]}),
        (np.zeros((0, 4)), {"bins": 4}),
    ],
)
def test_histograms_of_any_bins(each_shape, x, settings):
    check_histogram(each_shape, x, **settings)


@long_test
def test_a_histogram_of_nan_needs_a_range(clweave):
    stages = ["op: histogram", "op: print"]
    assert "give a `range`" in clweave.refusal(stages, "run", 1, x=np.array([1, np.nan]))


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("op: quantile, q: 95", "divide a percentile by 100"),
        ("op: quantile, q: [[0.5]]", "takes real numbers"),
        ("op: histogram, bins: 2.5", "whole number"),
        ("op: histogram, bins: [1, 3, 2]", "2 follows 3"),
        ("op: histogram, bins: [1, 3], range: [0, 4]", "'range' has no meaning"),
        ("op: histogram, range: [2, 1]", "[low, high]"),
    ],
)
def test_bad_quantiles_and_bins_are_refused(clweave, stage, message):
    assert message in clweave.refusal([stage], x=np.ones(5))
