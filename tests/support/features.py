"""librosa's features in plain NumPy, and a detector by its definition."""

import numpy as np
import scipy.fft
import scipy.signal
from live import frames


def mel_edges(low, high, count, htk):
    """Frequencies at even steps of the mel scale."""
    if htk:
        return np.geomspace(700 + low, 700 + high, count) - 700
    ends = [0.015 * f if f < 1000 else 15 + 27 * np.emath.logn(6.4, f / 1000) for f in (low, high)]
    mels = np.linspace(*ends, count)
    return np.where(mels < 15, mels / 0.015, 1000 * 6.4 ** ((mels - 15) / 27))


def mel_weights(rate, size, n_mels=128, fmin=0, fmax=None, htk=False, norm="slaney"):
    """As [bands, bins]."""
    edges = mel_edges(fmin, fmax or rate / 2, n_mels + 2, htk)
    corners = frames(edges, 3, 1)
    heights = 2 / np.ptp(corners, axis=1) if norm == "slaney" else np.ones(n_mels)
    hertz = np.fft.rfftfreq(size, 1 / rate)
    return heights[:, None] * [np.interp(hertz, band, [0, 1, 0]) for band in corners]


def mel(x, rate, size=2048, hop=512, window="hann", center=True, power=2, **bands):
    padded = np.pad(x.astype(float), [(0, 0)] * (x.ndim - 1) + [(center * (size // 2),) * 2])
    spectra = np.fft.rfft(frames(padded, size, hop) * scipy.signal.get_window(window, size))
    return abs(spectra) ** power @ mel_weights(rate, size, **bands).T


def mfcc(x, rate, n_mfcc=20, floor=True, **options):
    levels = 10 * np.log10(np.maximum(mel(x, rate, **options), 1e-10))
    levels = np.maximum(levels, levels.max() - 80) if floor else levels
    return scipy.fft.dct(levels, norm="ortho")[..., :n_mfcc]


def cfar_thresholds(power, guard, train, pfa):
    """Along the last axis."""
    cells = np.arange(power.shape[-1])
    distance = abs(cells[:, None] - cells)
    near = (distance > guard) & (distance <= guard + train)
    return power.astype(float) @ near * (pfa ** (-1 / near.sum(0)) - 1)
