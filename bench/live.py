"""Live jobs: latency, an FM receiver beside GNU Radio, a filter bank, UDP, and memory."""

import fcntl
import importlib.util
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import datagrams
import numpy as np
from harness import (
    PROGRAM,
    ROOT,
    Array,
    Bench,
    checked,
    noise,
    open_bench,
    parser_for,
    table_head,
    table_row,
)
from scipy.signal import butter, firwin, lfilter, resample_poly, upfirdn

SIZE = 1024
LIVE_OUTPUT = "op: write, path: '-', format: raw, live: true"
POWER = [f"op: frame, size: {SIZE}", "op: rfft", "op: map, expr: abs2(x)"]


class Piped:
    """A command between two pipes of 1 MiB, the most that Linux allows by default."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self.process, self.input, self.output = process, process.stdin, process.stdout
        for pipe in (self.input, self.output):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)

    def write(self, block: Array) -> None:
        self.input.write(block.data)
        self.input.flush()

    def read(self, count: int) -> bytes:
        if len(data := self.output.read(count)) != count:
            raise SystemExit(f"{self.process.args!r} ended early")
        return data


@contextmanager
def piped(bench: Bench, command: Sequence[str], **env: str) -> Iterator[Piped]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=bench.folder, env=os.environ | env, stdin=pipe, stdout=pipe
    ) as process:
        try:
            yield (job := Piped(process))
            job.input.close()
            process.wait(60)
        finally:
            process.kill()
    if process.returncode != 0:
        raise SystemExit(f"{command[0]} exited with {process.returncode}")


def round_trips(job: Piped, blocks: Array, count: int, period: float) -> tuple[Array, bytes]:
    """Milliseconds from before each block is written until its result is read, and the results."""
    times, results = [], []
    for block in blocks:
        start = time.perf_counter()
        job.write(block)
        results.append(job.read(count))
        times.append(time.perf_counter() - start)
        time.sleep(max(period - times[-1], 0))
    return 1e3 * np.array(times), b"".join(results)


def latency(bench: Bench, seconds: float) -> None:
    blocks = noise(int(500 * seconds) * SIZE, "float32").reshape(-1, SIZE)
    stages = ["op: read, path: '-', dtype: float32", *POWER, LIVE_OUTPUT]
    print(f"From a block of {SIZE} samples to its power spectrum, in ms, under --latency 1ms.\n")
    table_head("Blocks come", "Median", "99th percentile", "Longest", "`cat`, 99th percentile")
    count = 4 * (SIZE // 2 + 1)
    with (
        piped(bench, bench.command(stages, "--latency", "1ms")) as job,
        piped(bench, ["cat"]) as cat,
    ):
        round_trips(job, blocks[:20], count, 0)
        for name, period in (("every 3 ms", 3e-3), ("as soon as the last is answered", 0)):
            times, results = round_trips(job, blocks, count, period)
            want = np.abs(np.fft.rfft(blocks.astype(float))) ** 2
            checked("The spectra", np.frombuffer(results, np.float32), want.ravel(), 1e-6)
            floor = np.percentile(round_trips(cat, blocks[:500], 4 * SIZE, period)[0], 99)
            median, high, longest = np.percentile(times, [50, 99, 100])
            table_row(name, f"{median:.2f}", f"**{high:.2f}**", f"{longest:.2f}", f"{floor:.2f}")


class Steady(NamedTuple):
    blocks_a_second: float
    cpu_seconds_a_block: float
    last_result: bytes


def cpu_seconds(pid: int) -> float:
    """User and system time, over all threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def steady_rate(
    bench: Bench, command: Sequence[str], block: Array, result_bytes: int, seconds: float
) -> Steady:
    """Times a command behind a feeder that repeats one block.

    The clock runs between results, so it counts neither the start nor input that only waits."""
    is_over = False

    def feed(job: Piped) -> None:
        with suppress(BrokenPipeError), job.input:
            while not is_over:
                job.write(block)

    def read_for(job: Piped, duration: float) -> Steady:
        start, used, count = time.perf_counter(), cpu_seconds(job.process.pid), 0
        while True:
            result, count = job.read(result_bytes), count + 1
            if (spent := time.perf_counter() - start) >= duration:
                return Steady(count / spent, (cpu_seconds(job.process.pid) - used) / count, result)

    with ThreadPoolExecutor(1) as pool, piped(bench, command) as job:
        pool.submit(feed, job)
        for _ in range(3):
            read_for(job, 0.3)
        measured = read_for(job, seconds)
        is_over = True
        job.output.read()
    return measured


def drain_rate(bench: Bench, block: Array, seconds: float) -> float:
    """Blocks a second that `cat >/dev/null` takes from the same feeder."""
    with piped(bench, ["sh", "-c", "exec cat >/dev/null"]) as cat:
        start, count = time.perf_counter(), 0
        while (spent := time.perf_counter() - start) < seconds:
            cat.write(block)
            count += 1
    return count / spent


def fm_receiver(bench: Bench, seconds: float) -> None:
    rate, sound_bytes = 2_400_000, 48_000
    station = [sys.executable, str(ROOT / "pipelines" / "fm_signal.py"), "--fast", "--seconds=0.5"]
    block = np.frombuffer(subprocess.check_output(station), np.uint8)
    channel = resample_poly(np.tile((block - 127.5) / 128, 3).view(complex), 1, 10)
    message = np.angle(channel[1:] * channel[:-1].conj()) * 240_000 / (2 * np.pi * 75_000)
    flat = lfilter(*butter(1, 1 / (2 * np.pi * 75e-6), fs=240_000), message)
    want = 32767 * upfirdn(firwin(161, 16_500, fs=240_000), flat, down=5)[24_000:48_000]

    job, device = ROOT / "pipelines" / "fm_radio.yaml", bench.device["index"]
    commands = {"clweave": [str(PROGRAM), "run", str(job), f"--devices={device}"]}
    if importlib.util.find_spec("gnuradio"):
        peer = [sys.executable, str(ROOT / "bench" / "gnu_radio_fm.py")]
        commands |= {f"GNU Radio, {kind}_filter": [*peer, kind] for kind in ("fir", "fft")}
    else:
        print("GNU Radio is not installed, so clweave runs alone.")
    print("pipelines/fm_radio.yaml, between two pipes.\n")
    table_head("", "Million samples a second", "CPU ns a sample", "Error", "clweave's speed-up")
    rates = []
    for name, command in commands.items():
        blocks, cpu, result = steady_rate(bench, command, block, sound_bytes, seconds)
        error = checked(name, np.frombuffer(result, np.int16), want, 2e-4)
        rates.append(blocks * rate / 2e6)
        ratio = f"**{rates[0] / rates[-1]:.2f}**" if rates[1:] else ""
        table_row(name, f"{rates[-1]:.0f}", f"{2e9 * cpu / rate:.1f}", f"{error:.1e}", ratio)
    if rates[1:]:
        bench.record("The FM receiver", "GNU Radio", rates[0] / max(rates[1:]))


def filter_bank(bench: Bench, seconds: float) -> None:
    taps, spectra = 8, 4096
    stages = [
        f"op: generate, shape: {SIZE * taps}, expr: sinc((i - (n0 - 1) / 2) / {SIZE})",
        "op: window, kind: hamming, symmetric: true, id: prototype",
        "op: read, path: '-', format: cs8",
        f"op: frame, size: {SIZE * taps}, hop: {SIZE}, id: frames",
        "op: map, in: [frames, prototype], expr: x * y",
        f"op: reshape, shape: [-1, {taps}, {SIZE}]",
        "op: reduce, fn: sum, axis: 1",
        "op: fft",
        "op: map, expr: abs2(x)",
        "op: transpose",
        f"op: frame, size: {spectra}",
        "op: reduce, fn: mean, axis: -1",
        "op: transpose",
        LIVE_OUTPUT,
    ]
    block = np.random.default_rng(0).integers(-128, 128, 2 * SIZE * spectra, np.int8)
    ours, _, result = steady_rate(bench, bench.command(stages), block, 4 * SIZE, seconds)
    rows = (block / 128).view(complex).reshape(spectra, SIZE)
    index = np.arange(SIZE * taps)
    prototype = (np.sinc((index - index.mean()) / SIZE) * np.hamming(len(index))).reshape(taps, -1)
    folded = sum(np.roll(rows, -k, 0) * prototype[k] for k in range(taps))
    want = np.mean(np.abs(np.fft.fft(folded)) ** 2, 0)
    error = checked("The filter bank", np.frombuffer(result, np.float32), want, 1e-5)
    cat = drain_rate(bench, block, seconds / 2)
    print(
        f"{SIZE} channels of {taps} taps from cs8, and the mean power of each {spectra} spectra.\n"
    )
    table_head("clweave, GB/s", "Error", "`cat`, GB/s", "Ratio")
    gigabytes = block.nbytes / 1e9
    table_row(
        f"{ours * gigabytes:.2f}", f"{error:.1e}", f"{cat * gigabytes:.2f}", f"**{ours / cat:.2f}**"
    )


def is_listening(port: int) -> bool:
    return f" 0100007F:{port:04X} " in Path("/proc/net/udp").read_text()


def receive_packets(bench: Bench, payload: Array, seconds: float, rate: float) -> tuple[float, int]:
    """The rate that the sender kept, and how many packets are missing from the job's sum."""
    with datagrams.bound_socket() as free:
        port = free.getsockname()[1]
    stages = [
        f"op: receive, protocol: udp, address: '127.0.0.1:{port}', dtype: int32, sequence: u64le",
        "op: reduce, fn: sum",
        "op: write, path: sum.npy",
    ]
    with piped(bench, bench.command(stages, "--report", "report.json")) as job:
        while not is_listening(port):
            if job.process.poll() is not None:
                raise SystemExit("The job did not listen")
            time.sleep(0.01)
        sent, kept = datagrams.send(port, payload, seconds, rate)
        time.sleep(0.2)
        job.process.send_signal(signal.SIGINT)
    received, rest = divmod(int(np.load(bench.folder / "sum.npy")), int(payload.sum()))
    counted = json.loads((bench.folder / "report.json").read_text())["samples_lost"]
    if rest != 0 or received + counted // len(payload) > sent:
        raise SystemExit("The sum of the packets is wrong")
    return kept, sent - received


def udp(bench: Bench, seconds: float) -> None:
    payload = np.random.default_rng(0).integers(0, 1000, 2048, np.int32)
    bare = datagrams.bare_rate(payload, seconds / 2)
    receive_packets(bench, payload, 0.5, bare / 10)
    gigabytes = payload.nbytes / 1e9
    print(f"The sum of 8 KiB packets. A bare recvmmsg loop takes {bare * gigabytes:.2f} GB/s.\n")
    table_head("Sent, GB/s", "Of the bare loop's rate", "Packets lost")
    for share in (0.5, 0.7, 0.9):
        rate, lost = receive_packets(bench, payload, seconds, share * bare)
        cell = f"**{lost}** of {rate * seconds:.0f}"
        table_row(f"{rate * gigabytes:.2f}", f"{rate / bare:.2f}", cell)


def files_in(folder: Path, pid: int) -> set[str]:
    """Those that the process has open, with a name or without."""
    links = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            links.add(os.readlink(descriptor))
    return {link for link in links if link.startswith(str(folder))}


def memory(bench: Bench, lengths: Sequence[int]) -> None:
    stages = ["op: read, path: '-', dtype: int8", *POWER, "op: reduce, fn: mean, axis: 0"]
    command = bench.command([*stages, "op: write, path: power.npy"], "--report", "report.json")
    block = np.random.default_rng(0).integers(-128, 128, 10_000 * SIZE, np.int8)
    want = np.mean(np.abs(np.fft.rfft(block.reshape(-1, SIZE))) ** 2, 0)
    (temporary := bench.folder / "temporary").mkdir(exist_ok=True)

    def measure(samples: int) -> list[object]:
        files: set[str] = set()
        with piped(bench, command, TMPDIR=str(temporary)) as job:
            for _ in range(-(-samples // len(block))):
                job.write(block)
                files |= files_in(temporary, job.process.pid)
            status = Path(f"/proc/{job.process.pid}/status").read_text()
        checked("The mean spectrum", np.load(bench.folder / "power.npy"), want, 1e-5)
        host = int(status.split("VmHWM:")[1].split()[0]) >> 10
        device = json.loads((bench.folder / "report.json").read_text())["peak_device_bytes"] >> 20
        return [f"**{host}**", f"**{device}**", len(files)]

    measure(10**8)  # A compiler's memory would hide the job's.
    print("The mean power spectrum of a pipe.\n")
    table_head("Samples", "Peak MiB on the host", "On the device", "Temporary files")
    for samples in lengths:
        table_row(f"{samples:,}", *measure(samples))


def main(argv: list[str]) -> int:
    timed = {"latency": latency, "fm": fm_receiver, "filter-bank": filter_bank, "udp": udp}
    names = [*timed, "memory"]
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="what to run")
    parser.add_argument("--seconds", type=float, default=2, help="the length of each measurement")
    parser.add_argument("--long", action="store_true", help="memory: 10^10 samples, not 2 x 10^9")
    arguments = parser.parse_args(argv)
    with open_bench(arguments.devices) as bench:
        for name in arguments.only:
            if name in timed:
                timed[name](bench, arguments.seconds)
            else:
                memory(bench, [10**9, 10**10 if arguments.long else 2 * 10**9])
            print()
    return 0
