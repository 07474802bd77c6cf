"""The jobs in pipelines/ that are built on the filters, against independent answers."""

import numpy as np
from chunks import long_test
from compare import relative_error
from scipy import signal


def test_fm_radio_plays_the_tone_that_was_sent(clweave):
    time = np.arange(240_000) / 2.4e6
    message = 0.5 * np.sin(2 * np.pi * 1000 * time) + 0.1 * np.sin(2 * np.pi * 19_000 * time)
    iq = 0.9 * np.exp(2j * np.pi * 75_000 / 2.4e6 * np.cumsum(message))
    sent = np.round(127.5 + 127.5 * iq.view(float)).astype(np.uint8)
    job = clweave.root / "pipelines" / "fm_radio.yaml"
    clweave("run", job, "--set=output=sound.raw", stdin=sent.tobytes())
    got = np.fromfile(clweave.folder / "sound.raw", np.int16) / 32767

    channel = signal.resample_poly((sent - 127.5).view(complex), 1, 10)
    turn = np.angle(channel[1:] * channel[:-1].conj()) * 240_000 / (2 * np.pi * 75_000)
    flat = signal.lfilter(*signal.butter(1, 1 / (2 * np.pi * 75e-6), fs=240_000), turn)
    want = signal.upfirdn(signal.firwin(161, 16_500, fs=240_000), flat, 1, 5)
    assert relative_error(got, want) < 1e-4

    amplitudes = np.abs(np.fft.rfft(got[480:4320])) / 1920  # 12.5 Hz apart
    assert abs(amplitudes[80] * np.hypot(1, 2 * np.pi * 1000 * 75e-6) - 0.5) < 0.005
    assert np.delete(amplitudes, 80).max() < 0.001


def heartbeats(clweave, path):
    job = clweave.root / "pipelines" / "heartbeats.yaml"
    clweave("run", job, f"--set=input={path}", "--set=output=beats.npy")
    return np.load(clweave.folder / "beats.npy")


def test_heartbeats_are_found_under_drift_hum_and_noise(clweave):
    rng = np.random.default_rng(0)
    beats = np.cumsum(rng.uniform(0.45, 1.1, 40))
    time = np.arange(0, beats[-1] + 1, 1 / 360)
    since = time - beats[:, None]
    waves = np.exp(-((since / 0.015) ** 2)) + 0.3 * np.exp(-(((since - 0.25) / 0.06) ** 2))
    others = 2 * np.sin(time) + 0.3 * np.sin(2 * np.pi * 60 * time) + rng.normal(0, 0.05, len(time))
    ecg = rng.uniform(0.8, 1.2, 40) @ waves + others
    np.save(clweave.folder / "ecg.npy", np.round(1024 + 200 * ecg).astype(np.uint16))
    np.testing.assert_allclose(heartbeats(clweave, "ecg.npy"), beats, atol=0.01, rtol=0)


@long_test
def test_heartbeats_of_a_recording_are_those_that_scipy_finds(clweave, shared):
    path = shared / "data" / "ecg_mitbih208_360Hz.npy"
    band = signal.butter(2, [5, 15], "bandpass", fs=360, output="sos")
    power = signal.sosfiltfilt(band, np.load(path).astype(float)) ** 2
    energy = signal.sosfiltfilt(signal.butter(2, 5, fs=360, output="sos"), power)
    want, _ = signal.find_peaks(energy, height=0.5 * energy.mean(), distance=90)
    assert len(want) == 500
    assert np.array_equal(np.round(360 * heartbeats(clweave, path)), want)
