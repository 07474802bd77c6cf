"""Running a job while a test feeds its standard input, and random jobs that stream."""

import fcntl
import json
import os
import select
import signal
import subprocess
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import scipy.signal

PATIENCE = 120  # seconds; only a failing test waits so long


def pipe_of(dtype="float32", shape=-1, more=""):
    return f"op: read, path: '-', format: raw, dtype: {dtype}, shape: {shape}, id: x{more}"


class Running:
    """A job with pipes for its input and output, and nowhere to keep a temporary file."""

    def __init__(self, clweave, stages, *flags, **inputs):
        self.clweave = clweave
        job = stages if isinstance(stages, Path) else clweave.pipeline(stages, **inputs)
        self.process = subprocess.Popen(
            [clweave.program, "run", job, "--report", "report.json", *map(str, flags)],
            cwd=clweave.folder,
            env=clweave.env | {"TMPDIR": str(clweave.folder / "absent")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self.process.__exit__(*failure)

    def feed(self, data):
        """Returns once the job has taken all of it."""
        left = memoryview(bytes(data))
        while left:
            left = left[self.process.stdin.write(left) :]
        stdin = self.process.stdin
        self.wait_until(lambda: fcntl.ioctl(stdin, termios.FIONREAD, b"1234") == bytes(4), 1e-4)

    def wait_until(self, condition, pause=5e-3):
        """Fails if the job ends first."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            assert self.process.poll() is None or condition(), self.process.stderr.read()
            time.sleep(pause)

    @contextmanager
    def paused(self):
        """What is sent meanwhile arrives at once, however slow the test is."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        yield
        self.process.send_signal(signal.SIGCONT)

    def receive(self, count, dtype="float32"):
        """So many values from the standard output, while the input stays open."""
        data, size = bytearray(), count * np.dtype(dtype).itemsize
        while len(data) < size:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0]
            piece = os.read(self.process.stdout.fileno(), min(size - len(data), 1 << 20))
            assert piece, self.process.stderr.read()
            data += piece
        return np.frombuffer(data, dtype)

    def wait(self, status=0):
        """For a job that ends while its input is open."""
        self.process.wait(PATIENCE)
        self.stderr = self.process.stderr.read().decode()
        assert self.process.returncode == status, self.stderr
        if status == 0:
            self.report = json.loads((self.clweave.folder / "report.json").read_text())

    def end(self, status=0):
        self.process.stdin.close()
        self.wait(status)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        self.wait()


def run_in_pieces(clweave, stages, x, outputs, seed=0, totals=(), flags=()):
    """The results with these ids, written live, of `x` fed in pieces from one byte up."""
    writes = [f"op: write, in: {name}, path: {name}.npy, live: true" for name in outputs]
    writes += [f"op: write, in: {name}, path: {name}.npy" for name in totals]
    rng, data = np.random.default_rng(seed), x.tobytes()
    read = pipe_of(x.dtype, [-1, *x.shape[1:]])
    with Running(clweave, [read, *stages, *writes], "--latency", "0ms", *flags) as job:
        longest, done = max(len(data) / 8, 2), 0
        while done < len(data):
            size = int(longest ** rng.random())
            job.feed(data[done : done + size])
            done += size
            time.sleep(2e-3 * rng.random())
        job.end()
    clweave.report = job.report
    return [np.load(clweave.folder / f"{name}.npy") for name in [*outputs, *totals]]


def frames(x, size, hop):
    return np.lib.stride_tricks.sliding_window_view(x, size, -1)[..., ::hop, :]


def overlapped(x, hop):
    y = np.zeros((len(x) - 1) * hop + x.shape[1], x.dtype)
    for k, frame in enumerate(x):
        y[k * hop : k * hop + len(frame)] += frame
    return y


class RandomStream:
    """Stages from the signal `x` to `last`, and their result in NumPy, in `value`."""

    def __init__(self, seed, x, steps=4):
        self.rng = np.random.default_rng(seed)
        self.stages, self.last, self.value = [], "x", x.astype(float)
        moves = [self.slice, self.pad, self.cumsum, self.convolve, self.frames, self.spectra]
        moves += [self.select, self.position, self.two_rates, self.lag, self.prefix, self.pairs]
        moves += [self.recursive, self.resampled, self.differences, self.mirrored, self.median]
        for k in self.rng.choice(len(moves), steps, replace=False):
            moves[k]()

    def number(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def add(self, stage, *inputs):
        name = f"s{len(self.stages)}"
        self.stages.append(f"op: {stage}, in: [{', '.join(inputs or [self.last])}], id: {name}")
        self.last = name
        return name

    def constant(self, values):
        self.stages.append(f"op: constant, values: {values}, id: s{len(self.stages)}")
        return f"s{len(self.stages) - 1}"

    def slice(self):
        start, stop, step = self.number(0, 9), -self.number(1, 9), self.number(1, 3)
        self.add(f"slice, start: {start}, stop: {stop}, step: {step}")
        self.value = self.value[start:stop:step]

    def pad(self):
        before, after = self.number(0, 40), self.number(0, 40)
        self.add(f"pad, before: {before}, after: {after}")
        self.value = np.pad(self.value, (before, after))

    def prefix(self):
        ends = self.constant([1, -2, 3])
        self.add("concat", ends, self.last, ends)
        self.value = np.r_[1, -2, 3, self.value, 1, -2, 3]

    def cumsum(self):
        self.add("cumsum")
        self.value = self.value.cumsum()

    def convolve(self):
        taps = self.rng.integers(-3, 4, self.rng.choice([3, 8, 45])).tolist()
        mode = self.rng.choice(["full", "same", "valid"])
        self.add(f"convolve, mode: {mode}", self.last, self.constant(taps))
        self.value = scipy.signal.convolve(self.value, taps, mode, method="direct")

    def recursive(self):
        sos = scipy.signal.butter(self.number(1, 5), 0.3, output="sos")
        self.add("sosfilt", self.last, self.constant(f"{sos.tolist()}, dtype: float64"))
        self.value = scipy.signal.sosfilt(sos, self.value)

    def resampled(self):
        up, down = self.number(1, 5), self.number(1, 5)
        self.add(f"resample_poly, up: {up}, down: {down}")
        self.value = scipy.signal.resample_poly(self.value, up, down)

    def median(self):
        size = 2 * self.number(1, 5) + 1
        self.add(f"medfilt, size: {size}")
        self.value = scipy.signal.medfilt(self.value, size)

    def differences(self):
        self.add("diff")
        self.value = np.diff(self.value)

    def mirrored(self):
        before, after = self.number(0, 9), self.number(0, 9)
        mode = self.rng.choice(["edge", "reflect", "symmetric"])
        self.add(f"pad, before: {before}, after: {after}, mode: {mode}")
        self.value = np.pad(self.value, (before, after), mode)

    def frames(self):
        size, hop, back = self.number(2, 12), self.number(1, 8), self.number(2, 9)
        self.add(f"frame, size: {size}, hop: {hop}")
        self.add(f"overlap_add, hop: {back}")
        self.value = overlapped(frames(self.value, size, hop), back)

    def spectra(self):
        hop = self.number(5, 20)
        for stage in [f"frame, size: 16, hop: {hop}", "rfft", "map, expr: abs(x)"]:
            self.add(stage)
        self.add("reshape, shape: -1")
        self.value = abs(np.fft.rfft(frames(self.value, 16, hop))).ravel()

    def select(self):
        x = self.last
        self.add("select", x, self.add("map, expr: i * i % 7 != 2"))
        self.value = self.value[np.arange(len(self.value)) ** 2 % 7 != 2]

    def position(self):
        self.add("map, expr: 'where(i % 5 == 1, -x, x)'")
        self.value = np.where(np.arange(len(self.value)) % 5 == 1, -self.value, self.value)

    def lag(self):
        x, lag = self.last, self.number(1, 30)
        ends = self.add(f"slice, start: {lag}", x), self.add(f"slice, stop: {-lag}", x)
        self.add("map, expr: x - y / 2", *ends)
        self.value = self.value[lag:] - self.value[:-lag] / 2

    def pairs(self):
        x = self.last
        self.add("stack, axis: 1", x, self.add("map, expr: 2 * x"))
        self.add("reshape, shape: -1")
        self.value = np.stack([self.value, 2 * self.value], 1).ravel()

    def two_rates(self):
        """The mean of each frame is spread over the frame again, and taken from the signal."""
        size = self.number(2, 9)
        framed = self.add(f"frame, size: {size}")
        flat = self.add("reshape, shape: -1")
        self.add("reduce, fn: mean, axis: -1, keepdims: true", framed)
        self.add(f"pad, after: {size - 1}")
        self.add("cumsum")
        self.add("map, expr: x - y", flat, self.add("reshape, shape: -1"))
        whole = frames(self.value, size, size)
        self.value = (whole - whole.mean(-1, keepdims=True)).ravel()
