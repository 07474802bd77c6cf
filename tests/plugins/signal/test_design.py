"""Filter design, against scipy.signal."""

import numpy as np
import pytest
import scipy.signal
from compare import relative_error

BANDS = ["lowpass", "highpass", "bandpass", "bandstop"]


def random_band(rng, rate):
    band = str(rng.choice(BANDS))
    edges = np.sort(rate / 2 * 10 ** rng.uniform(-2.5, -0.02, 2)).tolist()
    return {"band": band, "cutoff": edges if band.startswith("band") else edges[0], "rate": rate}


def designed(clweave, stages):
    ids = [f"f{k}" for k in range(len(stages))]
    return clweave.run([s | {"id": id} for s, id in zip(stages, ids, strict=True)], outputs=ids)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("butter", []),
        ("cheby1", ["ripple"]),
        ("cheby2", ["attenuation"]),
        ("ellip", ["ripple", "attenuation"]),
    ],
)
def test_sections_are_scipys_in_value_and_order(clweave, kind, names):
    rng = np.random.default_rng(len(kind))
    stages = []
    for k in range(120):
        levels = {"ripple": 10 ** rng.uniform(-2, 0.5), "attenuation": rng.uniform(25, 120)}
        stages.append(
            {"op": kind, "order": 1 + k % 12}
            | random_band(rng, float(rng.choice([2, 360, 48000])))
            | {name: levels[name] for name in names}
        )
    for s, got in zip(stages, designed(clweave, stages), strict=True):
        design = getattr(scipy.signal, kind)
        levels = [s[name] for name in names]
        want = design(s["order"], *levels, s["cutoff"], s["band"], output="sos", fs=s["rate"])
        assert got.dtype == np.float64
        assert got.shape == want.shape
        for row, wanted in zip(got.reshape(-1, 3), want.reshape(-1, 3), strict=True):
            assert relative_error(row, wanted) < 1e-9, s


def test_a_notch_is_one_section(clweave):
    stages = [{"op": "iirnotch", "cutoff": f, "q": q, "rate": 360} for f, q in [(60, 30), (170, 2)]]
    for s, got in zip(stages, designed(clweave, stages), strict=True):
        want = np.concatenate(scipy.signal.iirnotch(s["cutoff"], s["q"], 360))[None]
        assert relative_error(got, want) < 1e-14


def test_taps_are_scipys(clweave):
    rng = np.random.default_rng(0)
    stages = [
        {"op": "firwin", "taps": 51, "cutoff": [0.1, 0.3, 0.5], "band": "bandpass", "rate": 2}
    ]
    for k in range(100):
        stage = {"op": "firwin", "taps": int(rng.integers(3, 300))} | random_band(rng, 8000)
        stage["taps"] |= stage["band"] in ("highpass", "bandstop")
        window = ["hamming", "hann", "blackman", "kaiser", "boxcar"][k % 5]
        stages.append(stage | ({"window": window} if k % 5 else {}) | {"beta": 5.5})
    stages.append({"op": "firwin", "taps": 1, "cutoff": 0.5, "band": "lowpass", "rate": 2})
    for s, got in zip(stages, designed(clweave, stages), strict=True):
        window = ("kaiser", 5.5) if s.get("window") == "kaiser" else s.get("window", "hamming")
        want = scipy.signal.firwin(
            s["taps"], s["cutoff"], window=window, pass_zero=s["band"], fs=s["rate"]
        )
        assert relative_error(got, want) < 1e-12, s


def test_the_rate_is_the_inputs(clweave):
    stages = [
        "op: units, rate: 360",
        "op: butter, order: 2, cutoff: [5, rate / 24], band: bandpass",
    ]
    want = scipy.signal.butter(2, [5, 15], "bandpass", output="sos", fs=360)
    assert relative_error(clweave.run(stages, x=np.zeros(4)), want) < 1e-13


@pytest.mark.parametrize(
    ("stage", "place", "words"),
    [
        ("butter, order: 2, cutoff: 5", "", "has no sample rate"),
        ("butter, order: 2, cutoff: 50, rate: 100", "50", "Nyquist frequency, 50"),
        ("butter, order: 2, cutoff: 0, rate: 100", "0,", "is not between 0"),
        ("butter, order: 0, cutoff: 5, rate: 100", "0,", "'order' must"),
        ("butter, order: 2, cutoff: [5, 9], rate: 100", "[5", "write band: bandpass"),
        ("butter, order: 2, cutoff: 5, band: bandstop, rate: 100", "5,", "two cutoffs, not 1"),
        ("butter, order: 2, cutoff: [9, 5], band: bandpass, rate: 100", "[9", "must rise"),
        ("butter, order: 200, cutoff: 1e-3, rate: 2", "200", "use a lower order"),
        ("ellip, order: 2, cutoff: 5, ripple: 9, attenuation: 3, rate: 20", "3,", "more than the"),
        ("iirnotch, cutoff: 40, q: 0.5, rate: 100", "0.5", "use a q above 0.8"),
        ("firwin, taps: 10, cutoff: 5, band: highpass, rate: 100", "10,", "use 11"),
        ("butter, N: 2, cutoff: 5", "N", "here it is 'order'"),
        ("butter, order: 2, Wn: 5", "Wn", "here it is 'cutoff'"),
        ("firwin, numtaps: 5, cutoff: 5", "numtaps", "here it is 'taps'"),
        ("firwin, taps: 5, cutoff: 5, fs: 100", "fs", "here it is 'rate'"),
    ],
)
def test_a_bad_option_is_located(clweave, stage, place, words):
    message = clweave.refusal([f"op: {stage}"], x=np.zeros(4))
    assert words in message
    assert f"job.yaml:3:{10 + stage.index(place) if place else ''}" in message
