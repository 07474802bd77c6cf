"""Real recordings, against their published answers and the NumPy reference."""

import subprocess
import sys

import numpy as np
from compare import relative_error


def reference(clweave, shared, job):
    """What the reference writes to $output."""
    command = [sys.executable, shared / "reference.py", job, "--set=output=want.npy"]
    subprocess.run(command, cwd=clweave.folder, check=True)
    return np.load(clweave.folder / "want.npy")


def test_the_ecg_has_its_mains_line_in_bin_341(clweave, shared):
    job = shared / "pipelines" / "ecg_mains.yaml"
    clweave("run", job)
    got, want = np.load(clweave.folder / "ecg_power.npy"), reference(clweave, shared, job)
    above_50_hz = np.fft.rfftfreq(2048, 1 / 360) > 50
    assert np.argmax(got * above_50_hz) == 341
    assert relative_error(got, want) < 1e-5


def test_the_spectrum_of_speech_matches_the_reference(clweave, shared):
    speech = shared / "data" / "speech_7_jackson_32.wav"
    stages = [
        f"op: read, path: '{speech}'",
        "op: frame, size: 256, hop: 128",
        "op: window, kind: hann",
        "op: rfft",
        "op: map, expr: abs2(x)",
        "op: reduce, fn: mean, axis: -2",
        "op: write, path: $output",
    ]
    want = reference(clweave, shared, clweave.pipeline(stages))
    job = clweave.root / "pipelines" / "recording_spectrum.yaml"
    clweave("run", job, f"--set=input={speech}", "--set=size=256")
    assert relative_error(np.load(clweave.folder / "power.npy"), want) < 1e-5


def test_the_sunspot_cycle_is_11_04_years(clweave, shared):
    printed = clweave("run", shared / "pipelines" / "sunspot_cycle.yaml").stdout
    assert printed.startswith("years")
    assert round(float(printed.split()[-1]), 2) == 11.04
