"""Live outputs of a job whose input is a pipe that stays open."""

import io
import os
import select
import signal
import time

import numpy as np
import pytest
from compare import assert_same, random_array
from live import PATIENCE, Running, pipe_of
from scipy.io import wavfile

STEPS = random_array((90, 2), "int8").astype(np.int16) << 8
X = STEPS / np.float32(32768)  # Every encoding holds these exactly.
SOURCE = [pipe_of(shape=[-1, 2], more=", rate: 8000")]
SOURCE += ["op: transpose, id: sound", "op: slice, in: x, axis: 1, index: 0, id: left"]
SOURCE += ["op: slice, in: x, axis: 1, index: 1, id: right"]
SOURCE += ["op: map, in: [left, right], expr: 'complex(x, y)', id: iq"]

# A format's input and options, and how others read it back as [rows, 2].
FORMATS = {
    "raw": ("in: x", lambda data: np.frombuffer(data, "f4")),
    "cs8": ("in: iq", lambda data: np.frombuffer(data, "i1") / 128),
    "cf32": ("in: iq", lambda data: np.frombuffer(data, "f4")),
    "npy": ("in: x", lambda data: np.load(io.BytesIO(data))),
    "wav": ("in: sound", lambda data: wavfile.read(io.BytesIO(data))[1] / 32768),
    "csv": (
        "in: [left, right], header: [a, b]",
        lambda data: np.float32([line.split(b",") for line in data.splitlines()[1:]]),
    ),
}


def writes(pattern):
    return [
        f"op: write, {options}, path: {pattern.format(name)}, format: {name}, live: true"
        for name, (options, _) in FORMATS.items()
    ]


def rows_of(name, data):
    return np.float32(FORMATS[name][1](data)).reshape(-1, 2)


def await_rows(job, rows):
    """Until every file has so many. Each must be valid whenever it is looked at."""
    deadline = time.monotonic() + PATIENCE
    paths = {name: job.clweave.folder / f"a.{name}" for name in FORMATS}
    while not all(
        path.exists() and path.stat().st_size and len(rows_of(name, path.read_bytes())) == rows
        for name, path in paths.items()
    ):
        assert job.process.poll() is None, job.process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_files_are_valid_at_each_moment_and_after_a_kill(clweave):
    data = X.tobytes()
    with Running(clweave, SOURCE + writes("a.{}"), "--latency", "1ms") as job:
        for start, stop in [(0, 13), (13, 400), (400, 717)]:
            job.feed(data[start:stop])
            await_rows(job, stop // 8)
        job.process.kill()
        job.wait(-signal.SIGKILL)
    for name in FORMATS:
        assert_same(rows_of(name, (clweave.folder / f"a.{name}").read_bytes()), X[:-1])
    reads = ["op: read, path: a.npy, id: npy", "op: read, path: a.wav, id: wav"]
    npy, wav = clweave.run(reads, ["npy", "wav"])
    assert_same(np.stack([npy, wav.T]), [X[:-1]] * 2)
    assert clweave.stderr == ""


def receive(descriptor, count):
    data = b""
    while len(data) < count:
        assert select.select([descriptor], [], [], PATIENCE)[0]
        piece = os.read(descriptor, count - len(data))
        assert piece
        data += piece
    return data


def test_named_pipes_get_each_row_before_the_next_is_fed(clweave):
    readers = {}
    for name in FORMATS:
        os.mkfifo(clweave.folder / name)
        readers[name] = os.open(clweave.folder / name, os.O_RDWR)
    with Running(clweave, SOURCE + writes("{}"), "--latency", "1ms") as job:
        sizes = {"raw": 0, "cs8": 0, "cf32": 0, "npy": 128, "wav": 44, "csv": 4}
        heads = {name: receive(readers[name], size) for name, size in sizes.items()}
        for row, steps in zip(X[:3], STEPS, strict=False):
            job.feed(row)
            wanted = dict.fromkeys(["raw", "cf32", "npy"], row.tobytes())
            wanted |= {"cs8": np.int8(steps >> 8).tobytes(), "wav": steps.tobytes()}
            wanted["csv"] = ",".join(f"{value:.7g}" for value in row).encode() + b"\n"
            for name, data in wanted.items():
                assert receive(readers[name], len(data)) == data, name
        job.end()
    assert not select.select(list(readers.values()), [], [], 0)[0]
    for descriptor in readers.values():
        os.close(descriptor)
    assert heads["csv"] == b"a,b\n"
    assert b"'shape': (-1, 2)" in heads["npy"]
    assert heads["wav"].endswith(b"data\xff\xff\xff\xff")


@pytest.mark.parametrize(("name", "want"), [("npy", X), ("wav", X.T)])
@pytest.mark.parametrize("redirection", ["| cat >", ">", ">>"])
def test_standard_output_that_a_shell_saves_is_read_back(clweave, name, want, redirection):
    write = f"op: write, {FORMATS[name][0]}, path: '-', format: {name}, live: true"
    shell = ["sh", "-c", f'"$0" "$@" {redirection} a.{name}']
    clweave("run", clweave.pipeline([*SOURCE[:2], write]), stdin=X.tobytes(), prefix=shell)
    assert_same(clweave.run([f"op: read, path: a.{name}"]), want)
    if redirection == ">":
        assert_same(rows_of(name, (clweave.folder / f"a.{name}").read_bytes()), X)


def test_a_loggers_line_is_printed_before_the_next_comes(clweave):
    stages = ["op: read, path: '-', format: csv, columns: level, rate: 2"]
    stages += ["op: print, live: true, label: v"]
    with Running(clweave, stages, "--latency", "1ms") as job:
        job.feed(b"time,level\n")
        for text, line in [
            (b"0,1.5\n", "0 s  1.5"),
            (b"1,-2\n2,", "0.5 s  -2"),
            (b"7\n", "1 s  7"),
        ]:
            job.feed(text)
            assert bytes(job.receive(len(line) + 4, "u1")).decode() == f"v: {line}\n"
        job.process.stdout.close()
        job.feed(b"3,8\n")
        job.wait()
    assert job.stderr == ""


def test_a_failure_leaves_a_live_file_valid(clweave):
    with Running(clweave, SOURCE + writes("a.{}"), "--latency", "1ms") as job:
        job.feed(X)
        await_rows(job, len(X))
        job.feed(np.float32([0, np.nan]))
        job.wait(1)
    assert "is NaN" in job.stderr
    for name in FORMATS:
        assert_same(rows_of(name, (clweave.folder / f"a.{name}").read_bytes())[: len(X)], X)
