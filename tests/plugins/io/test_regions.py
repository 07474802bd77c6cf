"""A format from another plugin, which also asks the built-in ones for boxes in reverse order."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from compare import assert_same, random_array
from PIL import Image
from scipy.io import wavfile


@pytest.fixture(scope="module")
def plugin_folder(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("plugin")
    source = Path(__file__).with_name("tiled_format.c")
    include = pytestconfig.rootpath / "framework" / "include"
    compiler = os.environ.get("CC", "cc")
    command = [compiler, "-shared", "-fPIC", "-I", include, source, "-o", folder / "tiled.so"]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture
def tiled(clweave, plugin_folder):
    clweave.env["CLWEAVE_PLUGIN_PATH"] = str(plugin_folder)
    return clweave


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<i2", ">c16", ">f2"])
def test_npy_is_read_by_boxes(tiled, dtype, order):
    x = np.asarray(random_array((4, 7, 500), dtype[1:]), dtype, order)
    np.save(tiled.folder / "a.npy", x)
    got = tiled.run(["op: read, path: a.npy, format: tiled"])
    assert_same(got, x.astype(np.float32 if dtype == ">f2" else dtype[1:]))


def test_raw_is_read_and_written_by_boxes(tiled):
    x = random_array((5, 1000), "int32")
    (tiled.folder / "a.raw").write_bytes(b"abc" + x.tobytes())
    read = "op: read, path: a.raw, format: tiled, dtype: int32, shape: [5, -1], offset: 3"
    writes = [f"op: write, path: b.{kind}, format: tiled" for kind in ("raw", "npy")]
    tiled("run", tiled.pipeline([read, *writes]))
    assert (tiled.folder / "b.raw").read_bytes() == x.tobytes()
    assert_same(np.load(tiled.folder / "b.npy"), x)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_csv_is_read_by_boxes(tiled, encoding):
    x = random_array((5000, 6), "float64")
    lines = [",".join(map(repr, row)) + ',"é\n€😀"\r\n' for row in x.tolist()]
    (tiled.folder / "a.csv").write_bytes("".join(lines).encode(encoding))
    got = tiled.run(["op: read, path: a.csv, format: tiled, columns: [5, 0, 2, 2]"])
    assert_same(got, x[:, [5, 0, 2, 2]])


def test_sigmf_and_png_are_read_by_boxes(tiled):
    x = random_array((30, 40, 3), "uint8")
    Image.fromarray(x).save(tiled.folder / "a.png")
    assert_same(tiled.run(["op: read, path: a.png, format: tiled"]), x)
    z = random_array((5, 300), "complex64")
    z.T.astype(">c8").tofile(tiled.folder / "a.sigmf-data")
    meta = {"global": {"core:datatype": "cf32_be", "core:num_channels": 5}}
    (tiled.folder / "a.sigmf-meta").write_text(json.dumps(meta))
    assert_same(tiled.run(["op: read, path: a.sigmf-meta, format: tiled"]), z)


def test_wav_is_read_and_written_by_boxes(tiled):
    x = random_array((70000, 5), "float32")
    wavfile.write(tiled.folder / "a.wav", 8000, x)
    stages = [
        "op: read, path: a.wav, format: tiled",
        "op: write, path: b.wav, format: tiled, encoding: float32",
    ]
    assert_same(tiled.run(stages), x.T)
    assert_same(wavfile.read(tiled.folder / "b.wav")[1], x)


def test_another_plugins_error_and_options_reach_the_user(tiled):
    (tiled.folder / "a.npy").write_text("not an array at all")
    assert "is not an npy file" in tiled.refusal(["op: read, path: a.npy, format: tiled"])
    message = tiled.refusal(["op: read, path: a.npy, format: tiled, header: true"])
    assert "'header' does not apply to the tiled format" in message
