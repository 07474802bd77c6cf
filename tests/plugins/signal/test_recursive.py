"""sosfilt, sosfiltfilt and lfilter, against scipy.signal in double precision."""

import numpy as np
import pytest
import scipy.signal
from chunks import cpu_devices, long_test, needs_a_cpu, run_cut_and_whole, same_bits, shares
from compare import random_array, relative_error

# SciPy's own float32 result for this one errs by 4e-3.
NARROW = scipy.signal.ellip(6, 0.5, 70, 0.002, output="sos")
WIDE = scipy.signal.butter(5, 0.3, output="sos")
SOSFILT = "op: sosfilt, in: [x, sos]"
SOSFILTFILT = "op: sosfiltfilt, in: [x, sos]"


def widened(x):
    return x.astype(np.promote_types(x.dtype, np.float64))


def tolerance(dtype):
    return 1e-7 if np.finfo(dtype).bits == 32 else 1e-11


def run_each(clweave, stage, signals, **coefficients):
    """Runs the stage on each signal, which it calls x, in one job."""
    names = [f"x{k}" for k in range(len(signals))]
    stages = [stage.replace("[x,", f"[{name},") + f", id: y{name}" for name in names]
    inputs = dict(zip(names, signals, strict=True)) | coefficients
    return clweave.run(stages, outputs=[f"y{name}" for name in names], **inputs)


def test_poles_near_one_keep_float32s_accuracy_at_every_length(each_shape):
    shapes = [(1,), (2,), (511,), (512,), (513,), (8193,), (300_001,), (0,)]
    signals = [random_array(shape) for shape in shapes]
    for x, got in zip(signals, run_each(each_shape, SOSFILT, signals, sos=NARROW), strict=True):
        assert got.dtype == np.float32
        want = scipy.signal.sosfilt(NARROW, widened(x)) if x.size else x
        assert relative_error(got, want) < 1e-7


def test_complex_data_along_a_middle_axis(each_shape):
    x = random_array((3, 5000, 5), "complex64")
    got = each_shape.run([SOSFILT + ", axis: 1"], x=x, sos=NARROW)
    assert got.dtype == np.complex64
    assert relative_error(got, scipy.signal.sosfilt(NARROW, widened(x), axis=1)) < 1e-7


def test_rows_that_start_anywhere_in_a_line_of_the_cache(gpu_shaped):
    x = random_array((5, 1031))
    got = gpu_shaped.run([SOSFILT], x=x, sos=NARROW)
    assert relative_error(got, scipy.signal.sosfilt(NARROW, widened(x))) < 1e-7


def test_many_rows_of_integers_take_one_pass_with_their_neighbours(clweave):
    needs_a_cpu(clweave)
    x = random_array((301, 700), "int16")
    stages = ["op: map, in: x, expr: x / 8, id: scaled", "op: sosfilt, in: [scaled, sos]"]
    got = clweave.run([*stages, "op: map, expr: abs(x)"], flags=["--devices", "cpu"], x=x, sos=WIDE)
    assert relative_error(got, abs(scipy.signal.sosfilt(WIDE, x / 8))) < 1e-7
    assert clweave.report["kernel_launches"] == 1


def test_an_unstable_filter_or_a_nan_spoils_nothing_before_its_time(clweave):
    unstable = np.vstack([WIDE[:2], [1, 0, 0, 1, -1.5, 0]])
    late, spoilt = random_array((2, 300_001))
    late[:290_000] = 0
    spoilt[123_456] = np.nan
    got = clweave.run([SOSFILT], x=late, sos=unstable)
    want = scipy.signal.sosfilt(unstable, widened(late))
    assert not got[:290_000].any()
    np.testing.assert_allclose(got[:290_200], want[:290_200], rtol=1e-6)
    assert not np.isfinite(got[291_000:]).any()
    got = clweave.run([SOSFILT], x=spoilt, sos=NARROW)
    want = scipy.signal.sosfilt(NARROW, widened(spoilt))
    np.testing.assert_allclose(got, want, atol=1e-7, equal_nan=True)


def test_a_row_is_cut_for_memory_or_devices_and_keeps_its_bits(clweave):
    x = random_array(2**22 + 77)
    got = run_cut_and_whole(clweave, [SOSFILT], memory=2**20, x=x, sos=NARROW)
    assert relative_error(got, scipy.signal.sosfilt(NARROW, widened(x))) < 1e-7
    flags = cpu_devices(clweave, 2)
    assert same_bits(clweave.run([SOSFILT], flags=flags, x=x, sos=NARROW), got)
    assert clweave.report["chunks"] >= 16 and len(shares(clweave)) == 2


def test_zero_phase_ends_follow_the_order_of_the_sections(clweave):
    """An odd order pads 18 samples, and an even one 21."""
    x = random_array(3000) + 100
    for sos in (WIDE, NARROW, scipy.signal.butter(6, 0.01, "highpass", output="sos")):
        got = clweave.run([SOSFILTFILT], x=x, sos=sos)
        assert got.dtype == np.float32
        assert relative_error(got, scipy.signal.sosfiltfilt(sos, widened(x))) < 2e-7


def test_a_signal_too_short_to_pad_is_refused_at_scipys_limit(clweave):
    assert "job.yaml:4:" in clweave.refusal([SOSFILTFILT], x=np.ones(18), sos=WIDE)
    stages = [SOSFILTFILT, "op: print"]
    message = clweave.refusal(stages, "run", x=np.ones(21, np.float32), sos=NARROW)
    assert "job.yaml:4:" in message and "more than 21" in message


def test_a_polynomial_whose_poles_crowd_together_is_as_good_as_in_order(clweave):
    """SciPy's own error here is 1e-7; plain products of its matrices would give noise."""
    b, a = scipy.signal.butter(6, 0.01)
    x = random_array(50_000, "float64")
    got = clweave.run(["op: lfilter, in: [x, b, a]"], x=x, b=3 * b, a=3 * a)
    want = scipy.signal.lfilter(*(np.longdouble(v) for v in (3 * b, 3 * a, x)))
    assert relative_error(got, want) < 3 * relative_error(
        scipy.signal.lfilter(b * 3, a * 3, x), want
    )


@pytest.mark.parametrize(
    ("taps", "a"),
    [
        (40, [2]),
        pytest.param(40, [2, -1.9], marks=long_test),
        (2, [1, *np.zeros(99), -0.9]),
    ],
    ids=["no feedback", "long numerator", "comb"],
)
def test_long_polynomials(clweave, taps, a):
    x, b = random_array((2, 3000)), random_array(taps, "float64")
    got = clweave.run(["op: lfilter, in: [x, b, a]"], x=x, b=b, a=np.array(a))
    assert got.dtype == np.float32
    assert relative_error(got, scipy.signal.lfilter(b, a, widened(x))) < 3e-7


def test_a_recording_of_strain_keeps_double_precision(clweave, shared):
    x = np.load(shared / "data" / "gw150914_H1_4096Hz.npy")
    stages = [
        "op: units, rate: 4096",
        "op: butter, order: 3, cutoff: [43, 260], band: bandpass, id: sos",
        SOSFILT,
    ]
    sos = scipy.signal.butter(3, [43, 260], "bandpass", output="sos", fs=4096)
    assert relative_error(clweave.run(stages, x=x), scipy.signal.sosfilt(sos, x)) < 1e-11


@pytest.mark.parametrize(
    ("stage", "inputs", "command", "words"),
    [
        ("op: sosfilt, in: [sos, x]", {"sos": WIDE}, "check", "The signal comes first"),
        (SOSFILT, {"sos": np.ones((0, 6))}, "check", "[sections, 6]"),
        (SOSFILT, {"sos": WIDE + 0j}, "check", "is complex128"),
        (SOSFILT + ", axis: 1", {"sos": WIDE}, "check", "axis 1 is out of range"),
        (SOSFILT + ", zi: 0", {"sos": WIDE}, "check", "sosfilt lacks it"),
        (SOSFILT, {"sos": 2 * WIDE}, "run", "in place of the 1"),
        ("op: lfilter, in: [x, x, a]", {"a": np.ones((2, 2))}, "check", "needs one axis"),
        ("op: lfilter, in: [x, a, a]", {"a": np.arange(7.0)}, "run", "a[0] is 0"),
    ],
)
def test_bad_input_is_located(clweave, stage, inputs, command, words):
    x = np.ones(1000, np.float32 if "sos" in inputs else np.float64)
    message = clweave.refusal([stage, "op: print"], command, x=x, **inputs)
    assert words in message and "job.yaml:4:" in message


def random_case(seed):
    rng = np.random.default_rng(seed)
    band = rng.choice(["lowpass", "highpass", "bandpass", "bandstop"])
    low = 10 ** rng.uniform(-2.7, -0.5)
    edges = [low, low * rng.uniform(1.2, 3)] if band.startswith("band") else low
    kind = rng.choice(["butter", "cheby1", "cheby2", "ellip"])
    order = rng.integers(1, 15 if kind == "butter" else 9)
    sos = scipy.signal.iirfilter(order, edges, 0.5, 60, band, ftype=kind, output="sos")
    shape = [int(rng.choice([1, 2, 3, 19])) for _ in range(rng.integers(0, 3))]
    axis = int(rng.integers(len(shape) + 1))
    shape.insert(axis, 6 * len(sos) + 4 + int(10 ** rng.uniform(0, 4.7)))
    dtype = rng.choice(["float32", "float64", "complex64", "complex128", "int16"])
    return sos, random_array(shape, dtype, seed), axis


@long_test
@pytest.mark.parametrize("name", ["sosfilt", "sosfiltfilt"])
@pytest.mark.parametrize("seed", range(24))
def test_random_filters_whole_and_cut(clweave, name, seed):
    sos, x, axis = random_case(seed)
    stages = [f"op: {name}, in: [x, sos], axis: {axis}"]
    got = clweave.run(stages, x=x, sos=sos)
    assert got.dtype == np.promote_types(x.dtype, np.float32)
    want = getattr(scipy.signal, name)(sos, widened(x), axis)
    assert relative_error(got, want) < (1e-6 if np.finfo(got.dtype).bits == 32 else 1e-10)
    if x.nbytes > 2**17:
        cut = clweave.run(stages, flags=["--memory", max(x.nbytes // 2, 2**19)], x=x, sos=sos)
        assert relative_error(cut, got) < tolerance(got.dtype)


@pytest.mark.parametrize("shape", [(0, 100), (100, 0, 3)])
def test_an_array_with_no_rows_keeps_its_shape(clweave, shape):
    x, axis = np.zeros(shape, np.int16), shape.index(100)
    filters = ["sosfilt, in: [x, sos]", "sosfiltfilt, in: [x, sos]", "lfilter, in: [x, a, a]"]
    filters += ["decimate, in: x, factor: 1", "upfirdn, in: [x, one]"]
    stages = [f"op: {stage}, axis: {axis}, id: y{k}" for k, stage in enumerate(filters)]
    inputs = {"x": x, "sos": WIDE, "a": np.ones(3), "one": np.ones(1)}
    for got in clweave.run(stages, [f"y{k}" for k in range(len(stages))], **inputs):
        assert (got.shape, got.dtype) == (shape, np.float32)
