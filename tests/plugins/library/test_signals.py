"""hilbert and detrend against scipy.signal, and cfar against its definition."""

import numpy as np
import pytest
from chunks import cases, long_test, run_cut, seeds
from compare import random_array, relative_error
from features import cfar_thresholds
from live import run_in_pieces
from plans import plan
from scipy import signal


def detrended(x, axis, type):
    """In extended precision, since SciPy's own error passes 10 ulp on a long column."""
    x = np.moveaxis(x.astype(np.result_type(x, np.longdouble)), axis, -1)
    x = x - x.mean(-1, keepdims=True)
    if type == "linear" and x.shape[-1] > 1:
        ramp = np.linspace(-1, 1, x.shape[-1], dtype=np.longdouble)
        x = x - (x @ ramp)[..., None] * ramp / (ramp @ ramp)
    return np.moveaxis(x, -1, axis)


def check(clweave, op, x, answer=None, **options):
    got = clweave.run([{"op": op} | options], x=x)
    want = (answer or getattr(signal, op))(x.astype(np.promote_types(x.dtype, float)), **options)
    precision = np.finfo(np.promote_types(x.dtype, np.float32))
    assert (got.real.dtype, got.shape) == (precision.dtype, want.shape)
    assert np.linalg.norm(got - want) <= 10 * precision.eps * np.linalg.norm(x)


def test_hilbert_along_the_first_axis(clweave):
    check(clweave, "hilbert", random_array((10, 3), "int16"), axis=0)


def test_detrend_takes_the_best_line(clweave):
    check(clweave, "detrend", random_array((2, 31)) + np.arange(31, dtype="f4"))


@pytest.mark.parametrize("seed", seeds(0, 18))
def test_random_options(each_shape, seed):
    rng = np.random.default_rng(seed)
    shape = [3, 2][: rng.integers(3)]
    axis = int(rng.integers(len(shape) + 1))
    shape.insert(axis, [1, 2, 3, 16, 37, 250, 1001, 2**16, 50_003][seed % 9])
    x = random_array(shape, rng.choice(["f4", "f8"]), seed)
    check(each_shape, "hilbert", x, axis=axis)
    x = x + 1j * x**2 if seed % 4 == 0 else x
    check(each_shape, "detrend", x, detrended, axis=axis, type=rng.choice(["linear", "constant"]))


def test_hilbert_of_rows_takes_one_kernel(gpu_shaped):
    assert plan(gpu_shaped, ["op: hilbert"], x=np.zeros((100, 1024), "f4")).kernels == 1


@long_test
@pytest.mark.parametrize("op", ["hilbert", "detrend"])
def test_a_recording_longer_than_the_cap(clweave, shared, op):
    x = np.load(shared / "data" / "ecg_mitbih208_360Hz.npy").astype("f4")
    got = run_cut(clweave, [f"op: {op}"], memory=256 << 10, x=x)
    assert relative_error(got, getattr(signal, op)(x.astype(float))) < 1e-6


def noise_power(shape):
    return np.random.default_rng(0).exponential(1e-6, shape).astype("f4")


def assert_detections(got, power, guard, train, pfa):
    thresholds = cfar_thresholds(power, guard, train, pfa)
    is_clear = abs(power / thresholds - 1) > 1e-5
    assert got.dtype == bool
    assert np.array_equal(got[is_clear], (power > thresholds)[is_clear])


@pytest.mark.parametrize(
    ("guard", "train", "cells", "axis"), cases([(2, 8, 100, -1)], [(0, 1, 2, -1), (3, 40, 60, 0)])
)
def test_cfar_keeps_its_false_alarm_rate_beside_a_strong_target(clweave, guard, train, cells, axis):
    power = noise_power((100_000 // cells, cells))
    power[0, 1] = 1e9
    options = {"guard": guard, "train": train, "pfa": 0.02}
    got = clweave.run([{"op": "cfar", "axis": axis} | options], x=np.moveaxis(power, -1, axis))
    assert_detections(np.moveaxis(got, axis, -1), power, **options)
    assert got.mean() == pytest.approx(0.02, rel=0.1)


@long_test
def test_cfar_streams(clweave):
    power = noise_power(2000)
    (got,) = run_in_pieces(clweave, ["op: cfar, pfa: 0.1, id: y"], power, ["y"])
    assert_detections(got, power, 2, 16, 0.1)


@pytest.mark.parametrize(
    ("stage", "dtype", "message"),
    [
        ("op: hilbert", "c8", "complex"),
        ("op: hilbert, axis: 1", "f4", "out of range"),
        ("op: detrend, type: cubic", "f4", "linear"),
        ("op: cfar", "c8", "complex"),
        ("op: cfar, pfa: 1", "f4", "between 0 and 1"),
        ("op: cfar, train: 0", "f4", "train at least 1"),
        ("op: cfar, guard: 1.5", "f4", "must be integers"),
    ],
)
def test_bad_options_are_refused(clweave, stage, dtype, message):
    said = clweave.refusal([stage], x=np.zeros(50, dtype))
    assert message in said and "job.yaml:3:" in said
