"""The jobs in pipelines/ that are built on the filters, against independent answers."""

import numpy as np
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
