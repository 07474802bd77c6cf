"""The jobs in pipelines/, against NumPy's and SciPy's answers."""

import json
import re

import numpy as np
import pytest
from compare import random_array, relative_error
from pictures import Plot
from scipy import ndimage, signal
from scipy.io import wavfile


def run(clweave, name, x=None, **params):
    """Runs a shipped job on the array x, and returns what it writes and what it prints."""
    if x is not None:
        np.save(clweave.folder / "in.npy", x)
        params["input"] = "in.npy"
    settings = [f"--set={key}={value}" for key, value in params.items()]
    job = clweave.root / "pipelines" / f"{name}.yaml"
    done = clweave("run", job, "--set=output=out.npy", "--report=report.json", *settings)
    clweave.report = json.loads((clweave.folder / "report.json").read_text())
    return np.load(clweave.folder / "out.npy"), done.stdout


def peaks(clweave):
    """Where each line of out.svg is highest."""
    return [x[y.argmax()] for x, y in Plot(clweave.folder / "out.svg").lines()]


def numbers(text):
    return [float(word) for word in re.findall(r"[-+]?\d+\.?\d*(?:e[-+]?\d+)?", text)]


def averaged_spectrum(x, size):
    frames = np.lib.stride_tricks.sliding_window_view(x, size, -1)[..., :: size // 2, :]
    return np.mean(np.abs(np.fft.rfft(frames * signal.get_window("hann", size))) ** 2, -2)


def test_spectrum_finds_its_stronger_tone(clweave):
    job = clweave.root / "pipelines" / "spectrum.yaml"
    printed = clweave("run", job, "--set=picture=out.svg").stdout
    assert "Hz" in printed
    assert numbers(printed) == [1000]
    time = np.arange(2**16) / 8000
    tones = np.sin(2 * np.pi * 1000 * time) + 0.5 * np.sin(2 * np.pi * 2500 * time)
    noise = clweave.run(["op: random, shape: 2**16"])
    power = np.load(clweave.folder / "power.npy")
    assert relative_error(power, averaged_spectrum(tones + noise, 1024)) < 1e-5
    assert peaks(clweave) == pytest.approx([1000], abs=1)


def test_recording_spectrum_finds_the_tone_of_each_channel(clweave):
    tones = np.sin(2 * np.pi * np.outer([750, 3000], np.arange(4000)) / 16000)
    samples = (8000 * tones + 1000 * random_array(tones.shape)).astype(np.int16)
    wavfile.write(clweave.folder / "in.wav", 16000, samples.T)
    power, printed = run(clweave, "recording_spectrum", input="in.wav", size=64, picture="out.svg")
    assert relative_error(power, averaged_spectrum(samples / 32768, 64)) < 1e-5
    assert numbers(printed) == [750, 3000]
    assert peaks(clweave) == pytest.approx([750, 3000], abs=1)
    assert clweave.report["bytes_to_device"] < 1.2 * samples.nbytes


def test_eight_points_prints_numpys_transform(clweave):
    printed = clweave("run", clweave.root / "pipelines" / "eight_points.yaml").stdout
    want = np.fft.fft([2.5, 9, -3, 5, 10, 4, 1, 7])
    assert relative_error(numbers(printed), want.view(np.float64)) < 1e-5


def test_round_trip_returns_the_ramp(clweave):
    job = (clweave.root / "pipelines" / "round_trip.yaml").read_text()
    (clweave.folder / "job.yaml").write_text(job + "  - {op: write, path: out.npy}\n")
    clweave("run", "job.yaml")
    assert relative_error(np.load(clweave.folder / "out.npy"), np.arange(1024)) < 2e-15


@pytest.mark.parametrize(("shape", "size"), [((20_000,), 256), ((2, 400), 15)])
def test_welch_matches_scipy_in_two_launches(clweave, shape, size):
    x = random_array(shape) + 3
    got, _ = run(clweave, "welch", x, size=size, rate=360, picture="out.svg")
    assert relative_error(got, signal.welch(np.float64(x), 360, nperseg=size)[1]) < 1e-5
    assert clweave.report["kernel_launches"] == 2
    assert peaks(clweave) == pytest.approx(np.ravel(got.argmax(-1)) * 360 / size, abs=0.1)


def test_spectrogram_matches_scipy_at_the_files_own_rate(clweave):
    x = random_array(3000) + 1
    wavfile.write(clweave.folder / "in.wav", 8000, x)
    got, _ = run(
        clweave, "spectrogram", input="in.wav", size=64, hop=24, window="hamming", picture="out.svg"
    )
    want = signal.spectrogram(np.float64(x), 8000, "hamming", 64, 64 - 24)[2]
    assert relative_error(got, want) < 1e-5
    seconds, hertz, _ = Plot(clweave.folder / "out.svg").cells(want.shape)
    assert seconds == pytest.approx(np.arange(want.shape[1]) * 24 / 8000, abs=1e-4)
    assert hertz[::-1] == pytest.approx(np.fft.rfftfreq(64, 1 / 8000), abs=1)


def test_fir_filter_matches_scipy(clweave):
    x = random_array((2, 200))
    got, _ = run(clweave, "fir_filter", x, taps=21, cutoff=0.3)
    want = signal.convolve(x, signal.firwin(21, 0.3)[None], "same", "direct")
    assert relative_error(got, want) < 1e-5


def test_matched_filter_finds_a_chirp_in_noise(clweave):
    chirp = signal.chirp(np.arange(48), 0.05, 48, 0.45) + 1j * signal.chirp(
        np.arange(48), 0.05, 48, 0.45, phi=-90
    )
    x = random_array(250, "complex64")
    x[123 : 123 + 48] += chirp
    got, printed = run(clweave, "matched_filter", x, length=48, picture="out.svg")
    assert relative_error(got, signal.correlate(x, chirp, "valid", "direct")) < 1e-5
    assert numbers(printed) == [123]
    assert peaks(clweave) == pytest.approx([123 + 47], abs=0.1)


def test_time_delay_finds_the_lag_between_two_channels(clweave):
    first = random_array(210)
    second = np.roll(first, -7) + np.float32(0.1)
    wavfile.write(clweave.folder / "in.wav", 8000, np.stack([first, second], 1))
    got, printed = run(clweave, "time_delay", input="in.wav", most=20, picture="out.svg")
    assert relative_error(got, signal.correlate(second, first, "full", "direct")[189:230]) < 1e-5
    assert numbers(printed) == pytest.approx([-7 / 8000])
    assert peaks(clweave) == pytest.approx([-7e6 / 8000], abs=1)  # in microseconds


def test_channeliser_matches_mixing_filtering_and_decimating(clweave):
    x = random_array(600, "complex64")
    got, _ = run(clweave, "channeliser", x, channels=16, taps=4)
    mixed = x * np.exp(-2j * np.pi * np.outer(np.arange(16), np.arange(600)) / 16)
    want = signal.lfilter(signal.firwin(64, 1 / 16), 1, mixed)[:, 63::16].T
    assert relative_error(got, want) < 1e-5


def test_fm_demodulation_recovers_the_message(clweave):
    message = np.sin(2 * np.pi * 3000 * np.arange(200) / 240_000)
    iq = np.exp(2j * np.pi * 75_000 / 240_000 * np.cumsum(message)).astype(np.complex64)
    got, _ = run(clweave, "fm_demodulation", iq, taps=21)
    want = signal.resample_poly(message[1:], 1, 5, window=signal.firwin(21, 1 / 5))
    assert relative_error(got, want) < 1e-5


def test_image_filter_matches_scipy(clweave):
    image = random_array((37, 45), "uint8")
    got, _ = run(clweave, "image_filter", image)
    want = ndimage.gaussian_filter(np.float64(image), 2, mode="constant")
    assert relative_error(got, want) < 1e-5


def test_split_step_follows_numpy_and_keeps_a_soliton(clweave):
    time = (np.arange(512) - 256) * 0.05
    field = np.outer([1, 2], 1 / np.cosh(time)).astype(np.complex64)
    got, _ = run(clweave, "split_step", field)
    want, omega = field.astype(complex), 2 * np.pi * np.fft.fftfreq(512, 0.05)
    for _ in range(1000):
        want = np.fft.ifft(np.fft.fft(want) * np.exp(-0.5j * omega**2 / 1000))
        want *= np.exp(1j * np.abs(want) ** 2 / 1000)
    assert relative_error(got, want) < 1000 * 1e-6  # Each step's rounding adds up.
    assert relative_error(np.abs(got[0]), 1 / np.cosh(time)) < 2e-3
    assert clweave.report["kernel_launches"] < 50


def test_richardson_lucy_follows_scipys_convolutions(clweave):
    sharp = np.abs(random_array((24, 33))) ** 3
    psf = np.abs(random_array((5, 3), seed=1))
    image = ndimage.convolve(sharp, psf / psf.sum(), mode="wrap")
    np.save(clweave.folder / "psf.npy", psf)
    got, _ = run(clweave, "richardson_lucy", image)
    want = np.ones(image.shape)
    for _ in range(30):
        want *= ndimage.correlate(
            image / ndimage.convolve(want, psf, mode="wrap"), psf, mode="wrap"
        )
    assert relative_error(got, want) < 1e-5
    assert relative_error(got, sharp) < 0.5 * relative_error(image, sharp)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("complex128", 1e-12)])
def test_conjugate_gradients_stops_at_numpys_solution(clweave, dtype, tolerance):
    root, b = random_array((90, 90), dtype), random_array(90, dtype, seed=1)
    a = root @ root.conj().T / 90 + np.eye(90, dtype=dtype)
    np.save(clweave.folder / "a.npy", a)
    got, printed = run(clweave, "conjugate_gradients", b, tolerance=tolerance)
    assert relative_error(got, np.linalg.solve(a, b)) < np.linalg.cond(a) * tolerance
    assert 5 < numbers(printed)[0] < 90
