"""`write` and `print` with `live: true`, and pipes that are read as their bytes arrive."""

import io
import os
import subprocess

import numpy as np
import pytest
from scipy.io import wavfile

RANDOM = np.random.default_rng(16)
SOUND = RANDOM.uniform(-1, 1, (3, 1001)).astype(np.float32)
IQ = (SOUND[0] + 1j * SOUND[1]).astype(np.complex64)
# The input, the file's name, and further options.
OUTPUTS = [
    ("table", "a.raw", ""),
    ("table", "a.npy", ""),
    ("table", "a.csv", "header: [x, y, z]"),
    ("sound", "a.wav", "rate: 8000"),
    ("sound", "b.wav", "rate: 8000, encoding: float32"),
    ("mono", "c.wav", "rate: 8000, encoding: pcm24"),
    ("iq", "a.cu8", ""),
    ("iq", "a.cf32", ""),
    ("one", "b.npy", ""),
    ("none", "c.npy", ""),
]


def writes(prefix, live, outputs=OUTPUTS):
    return [
        f"op: write, in: {x}, path: {prefix}{name}, live: {live}, {more}"
        for x, name, more in outputs
    ]


@pytest.mark.parametrize("limits", ["", "chunks=7"])
def test_a_live_file_of_known_length_has_the_usual_bytes(clweave, limits):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = limits
    arrays = {"table": SOUND.T.copy(), "sound": SOUND, "mono": SOUND[0], "iq": IQ}
    arrays |= {"one": np.float32(3), "none": np.zeros((5, 0))}
    old = clweave.folder / "live_a.raw"
    old.write_bytes(bytes(99999))
    inode = old.stat().st_ino
    clweave("run", clweave.pipeline(writes("live_", True) + writes("", False), **arrays))
    for _, name, _ in OUTPUTS:
        live, usual = ((clweave.folder / (prefix + name)).read_bytes() for prefix in ["live_", ""])
        assert live == usual, name
    assert old.stat().st_ino == inode
    assert np.array_equal(wavfile.read(clweave.folder / "live_b.wav")[1], SOUND.T)


def test_a_live_wav_in_a_pipe_states_no_length(clweave):
    stages = ["op: write, path: '-', format: wav, encoding: float32, rate: 8000, live: true"]
    command = [clweave.program, "run", clweave.pipeline(stages, x=SOUND)]
    data = subprocess.check_output(command, cwd=clweave.folder, env=clweave.env)
    head, samples = data.split(b"data\xff\xff\xff\xff", 1)
    assert head.startswith(b"RIFF\xff\xff\xff\xffWAVE")
    assert samples == SOUND.T.tobytes()


def test_an_npy_of_unstated_length_is_read_to_its_end(clweave):
    saved = io.BytesIO()
    np.save(saved, SOUND)
    (clweave.folder / "x.npy").write_bytes(
        saved.getvalue().replace(b"(3, 1001), }      ", b"(-1,1001), }# live")
    )
    assert np.array_equal(clweave.run(["op: read, path: x.npy"]), SOUND)


@pytest.mark.parametrize(
    ("stages", "words"),
    [
        (["op: write, path: a.flac, rate: 8000, live: true"], "flac format cannot be written live"),
        (["op: write, path: a.h5, live: true"], "one of npy, csv, raw, wav, cu8"),
        (["op: write, path: a.wav, rate: 8000, live: true"], "transpose"),
        (["op: transpose", "op: write, path: a.npy, live: true"], "so that the ? comes first"),
        (["op: transpose", "op: write, path: a.csv, live: true"], "so that the ? comes first"),
        (["op: transpose", "op: print, live: true"], "so that the ? comes first"),
    ],
)
def test_what_cannot_grow_is_refused(clweave, stages, words):
    assert words in clweave.refusal(
        ["op: read, path: '-', dtype: float32, shape: [-1, 2]", *stages]
    )


@pytest.mark.parametrize("path", ["in_x.npy", "./in_x.npy", "soft.npy", "hard.npy"])
def test_a_live_output_is_not_the_jobs_input(clweave, path):
    job = clweave.pipeline([f"op: write, path: {path}, live: true"], x=SOUND)
    os.symlink("in_x.npy", clweave.folder / "soft.npy")
    os.link(clweave.folder / "in_x.npy", clweave.folder / "hard.npy")
    assert "would overwrite 'in_x.npy'" in clweave("run", job, status=2).stderr
    assert np.array_equal(np.load(clweave.folder / "in_x.npy"), SOUND)


def test_a_live_output_is_not_the_file_on_standard_input(clweave):
    (clweave.folder / "x.raw").write_bytes(b"1234")
    stages = ["op: read, path: '-', dtype: uint8", "op: write, path: x.raw, live: true"]
    shell = ["sh", "-c", '"$0" "$@" < x.raw']
    done = clweave("run", clweave.pipeline(stages), status=2, prefix=shell)
    assert "would overwrite '-'" in done.stderr
    assert (clweave.folder / "x.raw").read_bytes() == b"1234"


@pytest.mark.parametrize(
    ("x", "options", "lines"),
    [
        ([5, 6, 7, 8], ", rate: 10", ["0 s  5", "0.1 s  6", "0.2 s  7", "0.3 s  8"]),
        ([[[1, 2], [3, 40]], [[5, 6], [7, 8]]], "", ["[[1, 2], [3, 40]]", "[[5, 6], [7, 8]]"]),
        ([range(2000)], "", ["[0, 1, 2, ..., 1997, 1998, 1999]"]),
        (7, "", ["7"]),
    ],
)
def test_live_print_shows_a_line_a_row(clweave, x, options, lines):
    np.save(clweave.folder / "x.npy", np.array(x))
    job = clweave.pipeline([f"op: read, path: x.npy{options}", "op: print, live: true, label: v"])
    assert clweave("run", job).stdout.splitlines() == [f"v: {line}" for line in lines]
