"""Forward transforms against cuFFT and VkFFT on a GPU, and FFTW, VkFFT and clFFT on a CPU."""

from typing import Any

import numpy as np
from fft_peers import SAMPLE_STEP, Case, OpenclPeers, time_cufft, time_fftw
from harness import (
    Array,
    Bench,
    checked,
    cuda_ms,
    noise,
    open_bench,
    parser_for,
    relative_error,
    table_head,
    table_row,
    wall_ms,
)

GPU_CASES = [
    *(f"2^{k}" for k in (3, 6, *range(8, 28))),
    *("1000", "44100", "1009", "100003", "1024x1024", "4096x4096", "256x256x256"),
    *(f"2^{k}:{dtype}" for dtype in ("float32", "complex128") for k in (10, 16, 24)),
]
NEIGHBOURS = [
    *map(str, (729, 1080, 3000, 10000, 20000, 22050, 30000, 48000, 96000, 200000, 1000000)),
    *map(str, (509, 997, 1031, 4099, 8191, 10007, 65537, 99991, 131071, 200003, 1000003)),
    *("64x64", "512x512", "1000x1000", "2048x2048", "128x128x128", "512x512x512"),
    *(f"2^{k}:{dtype}" for dtype in ("float32", "complex128") for k in (9, 12, 15, 17, 20, 23, 25)),
]
CASES_IN_A_JOB = 4
CPU_CASES = ["16", "32", "64", "100", "128", "256", "1024", "4096", "65536"]

# For each case, the time and a sample of the output of clweave, and then of each OpenCL peer.
Timings = dict[Case, list[tuple[float, Array]]]


def parse_case(text: str) -> Case:
    sizes, _, dtype = text.partition(":")
    lengths = (2 ** int(n[2:]) if n.startswith("2^") else int(n) for n in sizes.split("x"))
    return Case(tuple(lengths), dtype or "complex64")


def job_for(cases: list[Case], data: Array) -> tuple[list[str], list[int]]:
    """The stages of one job for the cases, and the number of each case's transform among them.

    Each result has two readers, so it is written to memory whole.
    """
    dtypes = sorted({case.dtype for case in cases})
    stages = [f"op: read, path: input.raw, dtype: {dtype}, id: {dtype}" for dtype in dtypes]
    numbers = []
    for k, case in enumerate(cases):
        x = case.input(data)
        cut = "reshape, shape: -1" if x.nbytes == data.nbytes else f"slice, stop: {x.size}"
        stages += [
            f"op: {cut}, in: {case.dtype}",
            f"op: reshape, shape: {list(x.shape)}",
            f"op: {'rfft' if case.is_real else 'fft'}, axes: {list(range(1, x.ndim))}",
        ]
        numbers.append(len(stages))
        stages += [
            f"op: reshape, shape: -1, id: y{k}",
            f"op: slice, step: {SAMPLE_STEP}",
            f"op: write, path: {k}.npy",
            f"op: slice, in: y{k}, stop: 1",
            "op: write, path: /dev/null, format: raw",
        ]
    return stages, numbers


def time_clweave(bench: Bench, cases: list[Case], data: Array) -> list[tuple[float, Array]]:
    stages, numbers = job_for(cases, data)
    groups = bench.report(stages)["groups"]
    times = [sum(g["ms"] for g in groups if number in g["stages"]) for number in numbers]
    return [(ms, np.load(bench.folder / f"{k}.npy")) for k, ms in enumerate(times)]


def peer_cell(
    bench: Bench, case: Case, peer: str, timed: tuple[float, Array], want: Array, ours_ms: float
) -> str:
    ms, sample = timed
    if ms < 0:
        return "refused"
    if not relative_error(sample, want) < 1e-4:
        return "wrong"
    bench.record(f"FFT of {case}", peer, ms / ours_ms)
    return f"{ms:.3f} (**{ms / ours_ms:.2f}**)"


def time_ours(bench: Bench, cases: list[Case], data: Array) -> Timings:
    data.tofile(bench.folder / "input.raw")
    ours = []
    for first in range(0, len(cases), CASES_IN_A_JOB):
        ours += time_clweave(bench, cases[first : first + CASES_IN_A_JOB], data)
    return {case: [timed] for case, timed in zip(cases, ours, strict=True)}


def add_opencl_peers(bench: Bench, rounds: list[tuple[Timings, Array]]) -> list[str]:
    """Returns their names. A driver may change the environment, so clweave has run before this."""
    try:
        peers = OpenclPeers(bench.device["name"], rounds[0][1].nbytes, with_clfft=not bench.is_gpu)
    except OSError as error:
        print(f"No VkFFT or clFFT: {error}\n")
        return []
    for results, data in rounds:
        peers.upload(data)
        for case, timings in results.items():
            timings += [peers.time(name, case, len(case.input(data))) for name in peers.names]
    peers.close()
    return peers.names


def compare(bench: Bench, results: Timings, data: Array, peers: list[str]) -> None:
    resident: Any = data
    fft: Any = np.fft
    if bench.is_gpu:
        import cupy

        resident, fft = cupy.asarray(data), cupy.fft
        cupy.fft.config.get_plan_cache().set_size(0)
    spare = resident.copy()
    timer: Any = cuda_ms if bench.is_gpu else wall_ms
    copy_ms = timer(lambda: spare.__setitem__(..., resident))
    table_row("copy", f"{copy_ms:.3f}")
    for case, ((ms, sample), *others) in results.items():
        x = case.input(resident)
        want = case.exact_sample(fft, x)
        want = want.get() if bench.is_gpu else want
        error = checked(str(case), sample, want, 8e-7 if case.precision == "float32" else 2e-15)
        threads = bench.device["compute_units"]
        first = time_cufft(case, x) if bench.is_gpu else time_fftw(case, x, threads)
        timings = zip(peers, [first, *others], strict=True)
        cells = [peer_cell(bench, case, peer, timed, want, ms) for peer, timed in timings]
        table_row(case, f"{ms:.3f}", f"{error:.1e}", *cells)


def main(argv: list[str]) -> int:
    parser = parser_for(__doc__)
    parser.add_argument("cases", nargs="*", help="such as 1000, 2^20, 256x256 or 1024:float32")
    arguments = parser.parse_args(argv)
    with open_bench(arguments.devices) as bench:
        texts = arguments.cases or (GPU_CASES + NEIGHBOURS if bench.is_gpu else CPU_CASES)
        cases = [parse_case(text) for text in texts]
        size = 2**30 if bench.is_gpu else 2**26
        rounds = []
        for precision in sorted({case.precision for case in cases}):
            data = noise(size // np.dtype(precision).itemsize, precision)
            chosen = [case for case in cases if case.precision == precision]
            rounds.append((time_ours(bench, chosen, data), data))
        names = ["cuFFT" if bench.is_gpu else "FFTW", *add_opencl_peers(bench, rounds)]
        print(f"Milliseconds for {size >> 20} MiB of input, and each peer's time over clweave's.\n")
        table_head("Size", "clweave", "Error", *names)
        for results, data in rounds:
            compare(bench, results, data, names)
    return 0
