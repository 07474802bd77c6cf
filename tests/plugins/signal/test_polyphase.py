"""upfirdn, resample_poly and decimate, against scipy.signal in double precision."""

import numpy as np
import pytest
import scipy.io.wavfile
import scipy.signal
from chunks import long_test, run_cut_and_whole
from compare import random_array, relative_error


def widened(x):
    return x.astype(np.promote_types(x.dtype, np.float64))


def assert_close(got, want, dtype):
    assert got.dtype == dtype
    assert relative_error(got, want) < (1e-6 if np.finfo(dtype).bits == 32 else 1e-14)


def test_every_length_from_none_to_many_tiles(each_shape):
    signals = {f"x{n}": random_array(n) for n in (0, 1, 2, 21, 160, 161, 40_001)}
    stages = [f"op: resample_poly, in: {x}, up: 294, down: 320, id: y{x}" for x in signals]
    results = each_shape.run(stages, outputs=[f"y{x}" for x in signals], **signals)
    for x, got in zip(signals.values(), results, strict=True):
        assert_close(got, scipy.signal.resample_poly(widened(x), 147, 160), np.float32)


def test_chunks_keep_the_bits(clweave):
    x = random_array(400_001)
    got = run_cut_and_whole(clweave, ["op: resample_poly, up: 147, down: 160"], memory=2**19, x=x)
    assert_close(got, scipy.signal.resample_poly(widened(x), 147, 160), np.float32)


def test_nan_and_infinity_reach_only_the_outputs_whose_terms_they_are(each_shape):
    x, taps = random_array((3, 2000, 2), "complex64"), random_array(30, "float64")
    x[1, 777, 0], x[2, 5, 1] = np.nan, np.inf
    got = each_shape.run(["op: upfirdn, in: [x, h], up: 3, down: 2, axis: 1"], x=x, h=taps)
    real, imag = (scipy.signal.upfirdn(taps, widened(part), 3, 2, 1) for part in (x.real, x.imag))
    assert got.dtype == np.complex64
    np.testing.assert_allclose(got.real, real, atol=1e-5, equal_nan=True)
    np.testing.assert_allclose(got.imag, imag, atol=1e-5, equal_nan=True)


def test_complex_taps_and_a_step_too_long_for_any_tile(clweave):
    x, taps = random_array(500_000, "int16"), random_array(5, "complex128")
    got = clweave.run(["op: upfirdn, in: [x, h], down: 99991"], x=x, h=taps)
    assert_close(got, scipy.signal.upfirdn(taps, widened(x), 1, 99991), np.complex64)


def test_a_recording_goes_to_a_target_rate(clweave, shared):
    path = shared / "data" / "speech_7_jackson_32.wav"
    stages = [f"op: read, path: {path}", "op: resample_poly, rate: 7350"]
    clweave("run", clweave.pipeline([*stages, "op: write, path: y.wav, encoding: float32"]))
    rate, got = scipy.io.wavfile.read(clweave.folder / "y.wav")
    want = scipy.signal.resample_poly(scipy.io.wavfile.read(path)[1] / 32768, 147, 160)
    assert rate == 7350
    assert_close(got, want, np.float32)


def test_decimate_has_scipys_two_methods(clweave):
    x = random_array(3000)
    stages = [
        "op: decimate, factor: 5, id: iir",
        "op: decimate, in: x, factor: 5, method: fir, id: fir",
    ]
    for method, got in zip(["iir", "fir"], clweave.run(stages, ["iir", "fir"], x=x), strict=True):
        assert_close(got, scipy.signal.decimate(widened(x), 5, ftype=method), np.float32)


@pytest.mark.parametrize(
    ("stage", "rate"),
    [
        ("op: resample_poly, rate: 48000", "48000"),
        ("op: resample_poly, rate: rate * 2 / 3", "29400"),
        ("op: resample_poly, down: 2, axis: 0", "44100"),
        ("op: upfirdn, in: [timed, h], up: 2, down: 7", "12600"),
        ("op: decimate, factor: 3", "14700"),
    ],
)
def test_results_carry_their_rate(clweave, stage, rate):
    stages = ["op: units, rate: 44100, id: timed", stage, "op: reshape, shape: rate"]
    assert f"[{rate}]" in clweave.refusal(stages, h=np.ones(3), x=np.ones((2, 100)))


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("op: resample_poly", "needs the new `rate`"),
        ("op: resample_poly, rate: 8000, up: 2", "'rate' decides"),
        ("op: resample_poly, rate: 8000, in: x", "has no sample rate"),
        ("op: resample_poly, rate: 8000, axis: 0", "is not in seconds"),
        ("op: resample_poly, rate: 1000 * pi", "no ratio of whole numbers"),
        ("op: resample_poly, up: 1000003", "has a term above"),
        ("op: resample_poly, down: 0", "'down' must be"),
        ("op: upfirdn, in: [x, x]", "needs one axis"),
        ("op: decimate, q: 2", "here it is 'factor'"),
        ("op: decimate, factor: 2, ftype: fir", "here it is 'method'"),
        ("op: decimate, factor: 2", "more than 27"),
    ],
)
def test_a_bad_option_is_located(clweave, stage, words):
    message = clweave.refusal(["op: units, rate: 44100", stage], x=np.ones((2, 27)))
    assert words in message and "job.yaml:4:" in message


@long_test
@pytest.mark.parametrize("name", ["upfirdn", "resample_poly"])
@pytest.mark.parametrize("seed", range(24))
def test_random_ratios_whole_and_cut(clweave, name, seed):
    rng = np.random.default_rng([seed, len(name)])
    up, down = (int(10 ** rng.uniform(0, rng.choice([0.8, 2.7]))) for _ in range(2))
    shape = [int(rng.choice([1, 2, 3, 19])) for _ in range(rng.integers(0, 3))]
    axis = int(rng.integers(len(shape) + 1))
    shape.insert(axis, 2 + int(10 ** rng.uniform(0, 4.7) * min(down / up, 1)))
    x = random_array(shape, rng.choice(["float32", "float64", "complex64", "complex128", "int8"]))
    taps = random_array(int(10 ** rng.uniform(0, 3)), "float64")
    inputs = "[x, h]" if name == "upfirdn" else "x"
    stages = [f"op: {name}, in: {inputs}, up: {up}, down: {down}, axis: {axis}"]
    given = (taps, widened(x)) if name == "upfirdn" else (widened(x),)
    want = getattr(scipy.signal, name)(*given, up, down, axis)
    if want.size > 100:
        got = run_cut_and_whole(clweave, stages, chunks=7, x=x, h=taps)
    else:
        got = clweave.run(stages, x=x, h=taps)
    assert_close(got, want, np.promote_types(x.dtype, np.float32))
