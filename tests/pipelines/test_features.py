"""The shipped jobs mfcc and range_doppler, against NumPy and SciPy."""

import features
import numpy as np
from compare import random_array, relative_error
from scipy import ndimage, signal
from scipy.io import wavfile


def test_mfcc_of_a_folder_of_mixed_rates(clweave):
    sounds = {16000: random_array(2000), 44100: random_array((5000, 2))}
    for rate, x in sounds.items():
        wavfile.write(clweave.folder / f"{rate}.wav", rate, x)
    clweave("run", clweave.root / "pipelines" / "mfcc.yaml", "--each", "input=*.wav")
    for rate, x in sounds.items():
        mono = signal.resample_poly(x.reshape(len(x), -1).mean(1, float), 16000, rate)
        want = features.mfcc(mono, 16000, 13, size=400, hop=160, n_mels=40)
        assert relative_error(np.load(clweave.folder / f"{rate}_mfcc.npy"), want) < 1e-5


def test_range_doppler_lists_the_targets(clweave):
    chirp = np.exp(0.8j * np.pi * (np.arange(32) - 16) ** 2 / 32)
    targets = [[3, 150], [8, 40], [13, 41]]
    echoes = random_array((16, 256), "complex64")
    for doppler, delay in targets:
        turns = np.exp(2j * np.pi * (doppler - 8) / 16 * np.arange(16))
        echoes[:, delay : delay + 32] += np.outer(turns, chirp)
    np.save(clweave.folder / "echoes.npy", echoes)
    clweave("run", clweave.root / "pipelines" / "range_doppler.yaml", "--set=length=32")

    pulses = signal.correlate(echoes, chirp[None], "valid") * signal.get_window("hann", 16)[:, None]
    power = abs(np.fft.fftshift(np.fft.fft(pulses, axis=0), 0)) ** 2
    above = power > features.cfar_thresholds(power, 2, 16, 1e-8)
    want = np.argwhere(above & (power == ndimage.maximum_filter(power, 3)))
    got = np.loadtxt(clweave.folder / "range_doppler_targets.csv", int, delimiter=",")
    assert relative_error(np.load(clweave.folder / "range_doppler.npy"), power) < 1e-5
    assert got.tolist() == want.tolist() == targets
