"""find_peaks."""

import json

import numpy as np
import pytest
from chunks import long_test, run_cut
from compare import assert_same, random_array
from ordered import run_cases
from scipy import signal


def peaks_of(x, height=None, distance=1, prominence=None):
    """SciPy's, but that leaves open which of two equal peaks `distance` keeps."""
    x = x.astype(float)
    peaks = signal.find_peaks(x, height)[0]
    kept = np.ones(len(peaks), bool)
    for k in np.argsort(-x[peaks], kind="stable"):
        if kept[k]:
            kept[np.abs(peaks - peaks[k]) < distance] = False
            kept[k] = True
    return np.intersect1d(peaks[kept], signal.find_peaks(x, prominence=prominence)[0])


def stage_of(settings):
    return json.dumps({"op": "find_peaks"} | settings)[1:-1]


def terraces(seed, count, longest=400):
    """A walk in steps of 0.1, with ties, NaN and flat stretches."""
    rng = np.random.default_rng(seed)
    levels = (np.cumsum(rng.integers(-3, 4, count)) % 60 - 20) / 10
    levels[rng.random(count) < 0.002] = np.nan
    return np.repeat(levels, rng.choice([1, 2, 3, longest], count, p=[0.7, 0.2, 0.09, 0.01]))


def check_peaks(clweave, cases):
    results = run_cases(clweave, [(stage_of(settings), x) for x, settings in cases])
    for got, (x, settings) in zip(results, cases, strict=True):
        assert_same(got, peaks_of(x, **settings))


def test_peaks_are_scipys_for_any_options(clweave):
    rng = np.random.default_rng(0)
    swelling = np.arange(3000) * np.sin(np.arange(3000))
    cases = [(swelling, {"distance": 20}), (swelling[::-1], {"distance": 7.5})]
    cases += [(np.array([0.0, 1, 0]), {"distance": 1e9}), (np.ones(2), {}), (np.ones(500), {})]
    for seed in range(24):
        settings = {
            "height": [0.3, [-1, 2.1]][seed % 2],
            "distance": int(rng.choice([2, 3, 10, 100, 1000])),
            "prominence": [int(rng.integers(40)) / 10, [0.2, 1.3]][seed % 3 == 0],
        }
        settings = {name: value for name, value in settings.items() if rng.random() < 0.6}
        cases.append((terraces(seed, rng.integers(100, 3000)), settings))
    check_peaks(clweave, cases)


@long_test
@pytest.mark.parametrize("dtype", ["bool", "int16", "uint64", "float32"])
def test_peaks_of_any_dtype(each_shape, dtype):
    x = random_array(50_000, dtype)
    check_peaks(each_shape, [(x, {"height": 0.7, "distance": 9, "prominence": 1})])


@long_test
def test_a_signal_longer_than_the_memory(clweave):
    x, settings = terraces(1, 40_000, 1500), {"distance": 30, "prominence": 1.7}
    got = run_cut(clweave, [stage_of(settings)], memory=2**20, x=x)
    assert_same(got, peaks_of(x, **settings))


@long_test
def test_a_chain_of_peaks_longer_than_the_memory_is_reported(clweave):
    x = np.arange(200_000) * (np.arange(200_000) % 2.0)
    job = clweave.pipeline(["op: find_peaks, distance: 20", "op: print"], x=x)
    assert "more --memory" in clweave("run", job, "--memory=1MiB", status=1).stderr


def test_the_beats_of_a_real_ecg(clweave, shared):
    x = np.load(shared / "data" / "ecg_mitbih208_360Hz.npy").astype(float)
    check_peaks(clweave, [(x, {"distance": 72, "prominence": float(x.std())})])


@pytest.mark.parametrize(
    ("stage", "shape", "message"),
    [
        ("op: find_peaks", (2, 9), "takes one signal"),
        ("op: find_peaks, distance: 0.5", 9, "distance"),
        ("op: find_peaks, height: [2, 1]", 9, "[least, most]"),
    ],
)
def test_bad_searches_for_peaks_are_refused(clweave, stage, shape, message):
    assert message in clweave.refusal([stage], x=np.ones(shape))
