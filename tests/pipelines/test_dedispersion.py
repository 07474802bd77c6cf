"""pipelines/dedispersion.yaml, against shifts and sums in NumPy."""

import json

import numpy as np
from compare import random_array, relative_error


def test_dedispersion_finds_a_pulse_and_never_stores_its_cube(clweave):
    trials, channels, samples = 100, 64, 4000
    megahertz = 1500.0 - 4 * np.arange(channels)
    seconds = 4148.808 * np.outer(5 * np.arange(trials), megahertz**-2 - 1500.0**-2)
    delays = np.round(1000 * seconds).astype(int)
    x = random_array((channels, samples))
    x[np.arange(channels), 1234 + delays[37]] += 2
    x[[5, 40]] *= 30
    x[17] = 0
    x += np.linspace(10, 20, channels, dtype="float32")[:, None]
    np.save(clweave.folder / "filterbank.npy", x)

    job = clweave.root / "pipelines" / "dedispersion.yaml"
    settings = [f"--set=trials={trials}", f"--set=channels={channels}", "--set=spacing=4"]
    clweave("run", job, *settings, "--set=picture=out.svg", "--report=report.json")
    got = np.load(clweave.folder / "dedispersed.npy")

    centred = x - np.median(x.astype(float), -1, keepdims=True)
    noise = 1.4826 * np.median(np.abs(centred), -1)
    good = sorted(set(range(channels)) - {5, 17, 40})
    want = [sum(np.roll(centred[c], -delay[c]) / noise[c] for c in good) for delay in delays]
    assert relative_error(got, want) < 1e-5
    assert np.unravel_index(got.argmax(), got.shape) == (37, 1234)
    report = json.loads((clweave.folder / "report.json").read_text())
    assert report["chunks"] == 1
    assert report["peak_device_bytes"] < 3 * (x.nbytes + got.nbytes)
