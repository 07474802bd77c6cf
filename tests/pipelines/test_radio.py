"""The generated FM station, and the live jobs that listen to it."""

import subprocess
import sys
import time

import numpy as np
import pytest
from live import Running
from scipy import signal

RATE = 240_000


def station(clweave, *flags, rate=RATE):
    script = clweave.root / "pipelines" / "fm_signal.py"
    return subprocess.check_output([sys.executable, script, f"--rate={rate}", *flags])


def samples_of(data):
    return ((np.frombuffer(data, np.uint8) - 127.5) / 128).view(complex)


def test_the_station_plays_its_scale_again_and_again(clweave):
    iq = samples_of(station(clweave, "--fast", "--seconds=4.5", "--offset=-40000"))
    hertz = np.angle(iq[1:] * iq[:-1].conj()) * RATE / (2 * np.pi)
    pitch = np.repeat([262, 294, 330, 350, 392, 440, 494, 524, 262], RATE // 2)[:-1]
    want = -40_000 + 25_000 * np.cos(2 * np.pi * pitch * (np.arange(len(pitch)) + 0.5) / RATE)
    assert np.abs(hertz - want).max() < 7000  # Six times the noise.
    assert np.abs(np.convolve(hertz - want, np.ones(100) / 100, "valid")).max() < 70


def test_the_station_is_never_ahead_of_the_clock(clweave):
    start = time.monotonic()
    assert len(station(clweave, "--seconds=1")) == 2 * RATE
    assert time.monotonic() - start > 0.99


def test_the_monitor_shows_each_spectrum_as_it_arrives(clweave):
    data = station(clweave, "--fast", "--seconds=0.35", "--offset=60000")
    size, frames, centre = 64, 375, 100_000_000
    settings = {"rate": RATE, "size": size, "seconds": 0.1, "centre": centre}
    flags = [f"--set={name}={value}" for name, value in settings.items()]
    with Running(clweave, clweave.root / "pipelines" / "spectrum_monitor.yaml", *flags) as job:
        job.feed(data[: 2 * size * frames])
        text = job.receive(10, np.uint8).tobytes()
        job.feed(data[2 * size * frames :])
        job.end()
        lines = (text + job.process.stdout.read()).decode().splitlines()
    parts = samples_of(data)[: 3 * size * frames].reshape(3, -1)
    hertz, power = signal.welch(
        parts, RATE, "hann", size, 0, detrend=False, return_onesided=False, scaling="spectrum"
    )
    want = 10 * np.log10(power)
    got = np.load(clweave.folder / "waterfall.npy")
    assert got == pytest.approx(np.fft.fftshift(want, -1), abs=1e-3)
    assert [line.split()[3:] for line in lines] == [
        [f"{k / 10:g}", "s", f"{centre + hertz[row.argmax()]:.0f}", f"{round(row.max(), 1):g}"]
        for k, row in enumerate(want)
    ]


def test_the_receiver_plays_each_note_while_the_station_goes_on(clweave):
    data = station(clweave, "--fast", "--seconds=1", rate=2_400_000)
    with Running(clweave, clweave.root / "pipelines" / "fm_radio.yaml") as job:
        job.feed(data[: len(data) // 2 + 1])
        first = job.receive(23_900, np.int16)  # All but 2 ms of the sound so far.
        job.feed(data[len(data) // 2 + 1 :])
        second = job.receive(24_000, np.int16)
        job.interrupt()
    for sound, pitch in ((first, 262), (second, 294)):
        phase = 2 * np.pi * pitch * np.arange(20_000) / 48_000
        waves = np.stack([np.cos(phase), np.sin(phase)], 1)
        weights, (rest,), *_ = np.linalg.lstsq(waves, sound[-20_000:] / 32767, rcond=None)
        level = 25_000 / 75_000 / np.hypot(1, 2 * np.pi * pitch * 75e-6)
        assert np.hypot(*weights) == pytest.approx(level, rel=1e-3)
        assert np.sqrt(rest / 20_000) < 1e-3
