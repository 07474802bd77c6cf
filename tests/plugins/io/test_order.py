"""`read` tells the planner how an array lies in its file."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
from scipy.io import savemat, wavfile


def test_axes_are_listed_from_the_slowest_to_the_fastest(clweave):
    folder = clweave.folder
    source = Path(__file__).with_name("order_host.c")
    include = clweave.root / "framework" / "include"
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, "-I", include, source, "-o", folder / "host"], check=True)
    plugin = clweave.build / "lib" / "clweave" / "io.so"

    def order(path):
        printed = subprocess.check_output([folder / "host", folder / path, plugin])
        return [int(axis) for axis in printed.split()]

    x = np.zeros((4, 3, 2), np.int16)
    np.save(folder / "c.npy", x)
    np.save(folder / "f.npy", np.asfortranarray(x))
    wavfile.write(folder / "a.wav", 8000, x[0])
    x.tofile(folder / "a.sigmf-data")
    meta = {"global": {"core:datatype": "ci16_le", "core:num_channels": 3}}
    (folder / "a.sigmf-meta").write_text(json.dumps(meta))
    savemat(folder / "a.mat", {"x": x})
    np.savez(folder / "f.npz", np.asfortranarray(x))
    assert order("c.npy") == [0, 1, 2]
    assert order("f.npy") == order("f.npz") == order("a.mat") == [2, 1, 0]
    assert order("a.wav") == order("a.sigmf-meta") == [1, 0]
    assert order("*.wav") == [0, 2, 1]
