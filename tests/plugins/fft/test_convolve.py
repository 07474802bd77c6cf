"""convolve and correlate, against scipy.signal."""

import numpy as np
import pytest
import scipy.signal
from chunks import cases, long_test, run_cut_and_whole, same_bits, seeds
from compare import random_array, relative_error
from live import run_in_pieces

MODES = ["full", "same", "valid"]


def stage(op="convolve", **options):
    return {"op": op, "in": ["x", "h"], "id": "y"} | options


def answer(op, x, h, mode, axes):
    """SciPy's sums for each signal and its taps, where both have the same rank."""
    last = list(range(-len(axes), 0))
    x, h = (np.moveaxis(a.astype(np.promote_types(a.dtype, float)), axes, last) for a in (x, h))
    batch = np.broadcast_shapes(x.shape[: last[0]], h.shape[: last[0]])
    x, h = (np.broadcast_to(a, batch + a.shape[last[0] :]) for a in (x, h))
    each = [getattr(scipy.signal, op)(x[k], h[k], mode, "direct") for k in np.ndindex(batch)]
    return np.moveaxis(np.reshape(each, batch + each[0].shape), last, axes)


def check(clweave, op, x, h, mode, axes, method):
    got = clweave.run([stage(op, mode=mode, axes=axes, method=method)], x=x, h=h)
    assert got.dtype == np.result_type(np.result_type(x, "float32"), np.result_type(h, "float32"))
    assert relative_error(got, answer(op, x, h, mode, axes)) < 10 * np.finfo(got.dtype).eps


def test_the_taps_rank_picks_the_last_axes(each_shape):
    x, h = random_array((2, 40, 133), "int16"), random_array((4, 5))
    got = each_shape.run([stage(mode="same")], x=x, h=h)
    assert relative_error(got, answer("convolve", x, h[None], "same", [1, 2])) < 1e-6


@pytest.mark.parametrize(
    ("op", "signal", "taps", "mode", "axes", "method"),
    [
        ("correlate", (1, 6), (3, 40), "valid", [1], "direct"),
        ("correlate", (9, 2), (4, 1), "same", [0], "fft"),
    ],
)
def test_complex_taps_broadcast_outside_the_axes(clweave, op, signal, taps, mode, axes, method):
    check(clweave, op, random_array(signal), random_array(taps, "complex64"), mode, axes, method)


@pytest.mark.parametrize("seed", seeds(0, 60))
def test_random_options(each_shape, seed):
    rng = np.random.default_rng(seed)
    rank, mode = rng.integers(1, 4), MODES[seed % 3]
    axes = rng.permutation(rank)[: rng.integers(1, rank + 1)].tolist()
    lengths = [[1, 2, 31, 400, 3001], [1, 3, 20, 45, 130], [1, 2, 9, 20]][rank - 1]
    tap_counts = [[1, 2, 9, 32, 33, 200], [1, 2, 5, 9, 34], [1, 2, 3, 4]][rank - 1]
    signal, taps = rng.choice(lengths, rank), rng.choice(tap_counts, rank)
    for axis in set(range(rank)) - set(axes):
        n = signal[axis]
        signal[axis], taps[axis] = [(n, 1), (n, 1), (n, n), (1, n)][rng.integers(4)]
    if mode == "valid" and (signal[axes] > taps[axes]).any():
        taps[axes] = np.minimum(taps[axes], signal[axes])
    dtypes = rng.choice(["float32", "float32", "complex64", "float64", "int16"], 2)
    x, h = random_array(signal, dtypes[0], seed), random_array(taps, dtypes[1], seed + 1)
    op, method = rng.choice(["convolve", "correlate"]), ["direct", "fft"][seed // 3 % 2]
    check(each_shape, op, x, h, mode, axes, method)


def test_few_taps_keep_weak_power_positive_and_nan_near(each_shape):
    x = np.abs(random_array(500)) * np.float32(1e-9)
    x[100], x[300] = 1e9, np.nan
    got = each_shape.run([stage()], x=x, h=np.ones(16, "float32"))
    np.testing.assert_allclose(got, np.convolve(x.astype(float), np.ones(16)), rtol=1e-6)
    assert np.isnan(got).sum() == 16


@pytest.mark.parametrize(("taps", "rows"), cases([(16, ())], [(99, ()), (16, (3,)), (99, (3,))]))
def test_another_length_builds_no_program(clweave, taps, rows):
    h = random_array(taps)
    for length in (70_500, 91_337):
        x = random_array((*rows, length))
        got = clweave.run([stage()], x=x, h=h)
    assert relative_error(got, np.apply_along_axis(np.convolve, -1, x.astype(float), h)) < 1e-6
    assert clweave.report["programs_built"] == 0


@pytest.mark.parametrize(
    ("method", "mode"), cases([("direct", "same")], [("fft", "full"), ("direct", "valid")])
)
def test_an_image_in_chunks_has_the_same_bits(clweave, method, mode):
    x, h = random_array((150, 160)), random_array((4, 5))
    got = run_cut_and_whole(clweave, [stage(mode=mode, method=method)], chunks=4, x=x, h=h)
    assert relative_error(got, answer("convolve", x, h, mode, [0, 1])) < 1e-6


@pytest.mark.parametrize(
    ("op", "taps", "mode", "length"),
    cases(
        [("correlate", [4], "same", 900)],
        [
            (op, taps, mode, length)
            for op, taps in [("convolve", [5, 3]), ("correlate", [40])]
            for mode in MODES
            for length in (7, 2000)
        ],
    ),
)
def test_a_stream_has_the_files_values(clweave, op, taps, mode, length):
    x, h = random_array((length, 3)[: len(taps)]), random_array(taps, seed=1)
    stages = [{"op": "constant", "values": h.tolist(), "id": "h"}, stage(op, mode=mode)]
    (one,), (other,) = (run_in_pieces(clweave, stages, x, ["y"], seed) for seed in (1, 2))
    assert same_bits(one, other)
    assert relative_error(one, answer(op, x, h, mode, list(range(h.ndim)))) < 1e-6


@long_test
@pytest.mark.parametrize("mode", MODES)
def test_a_correlations_positions_are_its_lags(clweave, mode):
    stages = [stage("correlate", mode=mode), "op: map, expr: coord"]
    got = clweave.run(["op: units, in: a, rate: 2, id: x", *stages], a=np.zeros(9), h=np.zeros(5))
    assert np.array_equal(got, scipy.signal.correlation_lags(9, 5, mode) / 2)


@pytest.mark.parametrize(
    ("signal", "taps", "shape"),
    [((0, 9), (3,), (0, 11)), ((2, 0), (3,), (2, 0)), ((9,), (0,), (0,))],
)
def test_an_empty_input_gives_an_empty_result(clweave, signal, taps, shape):
    assert clweave.run([stage()], x=np.zeros(signal), h=np.zeros(taps)).shape == shape


@pytest.mark.parametrize(
    ("taps", "options", "message"),
    [
        ((2, 2, 2), {}, "give the signal first"),
        ((), {}, "reshape a scalar"),
        ((5, 2), {"mode": "valid"}, "fits inside the other"),
        ((2, 2), {"axes": 1}, "do not broadcast on axis 0"),
        ((2,), {"axes": [0, 1]}, "have fewer"),
        ((2,), {"method": "dirct"}, "did you mean 'direct'"),
    ],
)
def test_bad_options_are_refused(clweave, taps, options, message):
    said = clweave.refusal([stage(**options)], x=np.zeros((3, 9)), h=np.zeros(taps))
    assert message in said and "job.yaml:4:" in said


@pytest.mark.parametrize(
    ("op", "signal", "taps", "mode", "axis", "dtype"),
    cases(
        [("convolve", (5030, 2), (5001, 1), "valid", 0, "complex64")],
        [
            ("correlate", (2, 5030), (1, 5001), "valid", 1, "complex64"),
            ("correlate", (1, 4000), (3, 4100), "valid", 1, "float32"),
            ("convolve", (9, 300), (1, 20_001), "same", 1, "float64"),
        ],
    ),
)
def test_long_taps_with_few_results(each_shape, op, signal, taps, mode, axis, dtype):
    x, h = random_array(signal, dtype), random_array(taps, dtype, seed=1)
    check(each_shape, op, x, h, mode, [axis], "fft")
