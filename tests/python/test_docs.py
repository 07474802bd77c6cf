"""Follows docs/python.md and the notebook as a reader would."""

import re
import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
from compare import relative_error
from pictures import pixels
from scipy.io import wavfile


def test_the_examples_of_the_page_on_python(script, clweave):
    page = (clweave.root / "docs/python.md").read_text()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    (clweave.folder / "power.yaml").write_text(dict(blocks)["yaml"])
    # DLPack's own tests cover the example that needs an NVIDIA GPU.
    examples = [text for language, text in blocks if language == "python" and "torch" not in text]
    assert len(examples) > 5
    version = script("".join(examples) + "print(cw.__version__)").strip()
    assert version in clweave("--version").stdout.split()


def test_the_notebook_goes_from_a_recording_to_a_picture_and_a_pipeline(package, clweave):
    pytest.importorskip("IPython")
    printed = subprocess.check_output(
        [sys.executable, "-m", "IPython", clweave.root / "docs/tutorial.ipynb"],
        env=clweave.env | {"IPYTHONDIR": str(clweave.folder / "ipython")},
        text=True,
        timeout=300,
    )
    assert "The strongest tone is at 1000 Hz" in printed and "did you mean 'hann'?" in printed
    assert printed.split()[-1] == "True"

    picture = clweave.folder / "spectrogram.png"
    drawn = pixels(picture)
    picture.unlink()
    clweave("run", "job.yaml")
    assert np.abs(pixels(picture) - drawn).mean() < 0.1
    samples = wavfile.read("recording.wav")[1] / 2**15
    frames = np.lib.stride_tricks.sliding_window_view(samples, 256)[::128]
    want = abs(np.fft.rfft(frames * scipy.signal.get_window("hann", 256))) ** 2
    assert relative_error(np.load("output0.npy"), want.mean(0)) < 1e-6
