"""The filters on a pipe: SciPy's values, and bits that do not depend on how the bytes arrive."""

import numpy as np
import pytest
import scipy.signal
from chunks import long_test, same_bits
from compare import random_array, relative_error
from live import Running, pipe_of, run_in_pieces

NARROW = scipy.signal.ellip(6, 0.5, 70, 0.002, output="sos")
DESIGN = "op: ellip, order: 6, ripple: 0.5, attenuation: 70, cutoff: 0.002, rate: 2, id: sos"
LIVE = "op: write, path: '-', format: raw, live: true"


def constant(name, values):
    return f"op: constant, values: {np.asarray(values).tolist()}, dtype: float64, id: {name}"


def streamed(clweave, stages, x):
    """The result `y`, having checked that other pieces give the same bits."""
    (one,), (other,) = (run_in_pieces(clweave, stages, x, ["y"], seed) for seed in (1, 2))
    assert same_bits(one, other)
    assert one.dtype == np.promote_types(x.dtype, np.float32)
    return one


def widened(x):
    return x.astype(np.promote_types(x.dtype, np.float64))


@pytest.mark.parametrize(
    "each_shape", ["native", pytest.param("gpu_shaped", marks=long_test)], indirect=True
)
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((70_001,), "float32"),
        pytest.param((5000, 3), "complex64", marks=long_test),
        pytest.param((300, 2048), "int16", marks=long_test),
    ],
)
def test_sections_go_on_from_block_to_block(each_shape, shape, dtype):
    x = random_array(shape, dtype)
    got = streamed(each_shape, [DESIGN, "op: sosfilt, in: [x, sos], axis: 0, id: y"], x)
    assert relative_error(got, scipy.signal.sosfilt(NARROW, widened(x), 0)) < 1e-7


def test_each_sample_comes_out_at_once_and_a_later_nan_spares_it(clweave):
    x = random_array(1500)
    x[1300] = np.nan
    want = scipy.signal.sosfilt(NARROW, widened(x))
    stages = [pipe_of(), DESIGN, "op: sosfilt, in: [x, sos]", LIVE]
    with Running(clweave, stages, "--latency", "0ms") as job:
        for piece in np.split(np.arange(1500), [1, 511, 512, 1024, 1025]):
            job.feed(x[piece])
            np.testing.assert_allclose(job.receive(len(piece)), want[piece], atol=1e-8)
        job.end()


@pytest.mark.parametrize("length", [pytest.param(1, marks=long_test), 20, 30_011])
def test_resampling_has_the_bits_of_a_file(clweave, length):
    x, stages = random_array(length), ["op: resample_poly, in: x, up: 147, down: 160, id: y"]
    got = streamed(clweave, stages, x)
    assert same_bits(got, clweave.run(stages, x=x))
    assert relative_error(got, scipy.signal.resample_poly(widened(x), 147, 160)) < 1e-6


@long_test
@pytest.mark.parametrize("seed", range(12))
def test_random_taps_and_ratios(clweave, seed):
    rng = np.random.default_rng(seed)
    up, down = rng.integers(1, 12, 2)
    taps = random_array(int(10 ** rng.uniform(0, 2.3)), "float64")
    x = random_array((int(10 ** rng.uniform(0, 4)), 2), ["float32", "complex64"][seed % 2])
    stage = f"op: upfirdn, in: [x, h], up: {up}, down: {down}, axis: 0, id: y"
    got = streamed(clweave, [constant("h", taps), stage], x)
    assert relative_error(got, scipy.signal.upfirdn(taps, widened(x), up, down, 0)) < 1e-6


@long_test
@pytest.mark.parametrize(
    ("taps", "a"), [(9, [2]), (2, [1, -0.99]), (40, [2, -1.9]), (2, [1, *np.zeros(99), -0.9])]
)
def test_polynomials(clweave, taps, a):
    x, b = random_array(9000), random_array(taps, "float64")
    stages = [constant("b", b), constant("a", a), "op: lfilter, in: [x, b, a], id: y"]
    got = streamed(clweave, stages, x)
    assert relative_error(got, scipy.signal.lfilter(b, a, widened(x))) < 3e-7


@long_test
def test_decimation_along_the_stream_and_zero_phase_across_it(clweave):
    x = random_array((900, 40))
    stages = ["op: decimate, factor: 3, method: fir, axis: 0", "op: decimate, factor: 2, id: y"]
    want = scipy.signal.decimate(scipy.signal.decimate(widened(x), 3, ftype="fir", axis=0), 2)
    assert relative_error(streamed(clweave, stages, x), want) < 1e-6


@pytest.mark.parametrize(
    ("stage", "remedy"),
    [("op: sosfiltfilt, in: [x, sos]", "use sosfilt"), ("op: decimate, in: x, factor: 2", "fir")],
)
def test_a_filter_that_runs_backwards_is_refused_live(clweave, stage, remedy):
    message = clweave.refusal([pipe_of(), DESIGN, stage, LIVE])
    assert "backwards" in message and remedy in message
