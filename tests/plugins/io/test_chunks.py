"""Each kind of reader under a job that is cut into overlapping chunks."""

import json

import numpy as np
import pytest
from compare import assert_same, random_array
from PIL import Image

X = random_array((400, 300), "uint8")


def save_csv(folder):
    np.savetxt(folder / "a.csv", X, "%d", ";", encoding="utf-16")
    return "a.csv, dtype: uint8", X


def save_png(folder):
    Image.fromarray(X).save(folder / "a.png")
    return "a.png", X


def save_sigmf(folder):
    meta = {"global": {"core:datatype": "ci8", "core:num_channels": 2}}
    (folder / "a.sigmf-meta").write_text(json.dumps(meta))
    X.tofile(folder / "a.sigmf-data")
    parts = X.view(np.int8).reshape(-1, 4) / np.float32(128)
    return "a.sigmf-meta", parts.view(np.complex64).T


@pytest.mark.parametrize("save", [save_csv, save_png, save_sigmf])
def test_chunks_give_the_whole_files_values(clweave, save):
    source, x = save(clweave.folder)
    stages = [f"op: read, path: {source}", "op: frame, size: 4, hop: 2"]
    got = clweave.run(stages, flags=["--memory", "128KiB"])
    assert_same(got, np.lib.stride_tricks.sliding_window_view(x, 4, -1)[:, ::2])
    assert clweave.report["chunks"] > 1
