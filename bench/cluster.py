"""Ranks of one host: what crosses between them, a 3-D loop beside FFTW-MPI, and one huge FFT."""

import os
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.fft
from chunks import mpirun, pinned_rate, report_of
from harness import BUILD, Bench, checked, noise, open_bench, parser_for, table_head, table_row

CUBE = 256
CORES = sorted(os.sched_getaffinity(0))


def pinned(ranks: int, cores_each: int) -> list[str]:
    """A launcher under which a rank and all its threads stay on so many cores of their own."""
    sets = [",".join(map(str, CORES[k * cores_each :][:cores_each])) for k in range(ranks)]
    pick = f"$(echo {' '.join(sets)} | cut -d ' ' -f $((OMPI_COMM_WORLD_RANK + 1)))"
    return [*mpirun(ranks), "sh", "-c", f'exec taskset -c {pick} "$@"', "sh"]


def warm_report(bench: Bench, command: Sequence[str], env: dict[str, str]) -> Any:
    report_of(bench, command, env)
    return report_of(bench, command, env)


def traffic(bench: Bench) -> None:
    x = noise(2**26, "float32").view(np.complex64)
    jobs = {
        "A batch of 1024 points": ((-1, 1024), [1], []),
        "A plane": ((4096, -1), [0, 1], []),
        "One long transform, `--memory 64MiB`": ((-1,), [0], ["--memory", "64MiB"]),
    }
    env = {"POCL_MAX_PTHREAD_COUNT": str(max(len(CORES) // 4, 1))}
    print("FFTs of 256 MiB on 4 ranks, from file to file.\n")
    table_head("Job", "Crossed, over the data's size", "Rank 0 over the others' mean", "Chunks")
    for name, (shape, axes, flags) in jobs.items():
        np.save(bench.folder / "x.npy", x.reshape(shape))
        stages = ["op: read, path: x.npy", f"op: fft, axes: {axes}", "op: write, path: y.npy"]
        # A GPU would take so small a job whole.
        flags = flags or ["--memory", "256MiB"] * bench.is_gpu
        report = warm_report(bench, [*mpirun(4), *bench.command(stages, *flags)], env)
        want = scipy.fft.fftn(x.reshape(shape), axes=axes, workers=-1)
        checked(name, np.load(bench.folder / "y.npy"), want, 1e-6)
        crossed = sum(rank["bytes_sent"] for rank in report["ranks"]) / x.nbytes
        first, *others = (rank["bytes_sent"] + rank["bytes_received"] for rank in report["ranks"])
        chunks = " + ".join(str(device["chunks"]) for device in report["devices"])
        table_row(name, f"**{crossed:.4f}**", f"{first / np.mean(others):.2f}", chunks)


def step_ms(bench: Bench, ranks: int, cores_each: int, steps: int) -> tuple[float, float]:
    """The time of a step, as the difference of two loops, and the bytes that cross in it."""
    reports = []
    for times in (2, 2, 2 + steps):
        body = "{op: fft, in: u, axes: [0, 1, 2]}, {op: map, expr: 1j * x}"
        body += ", {op: ifft, axes: [0, 1, 2], id: v}"
        stages = [
            f"op: generate, shape: {[CUBE] * 3}, dtype: complex64, expr: i % 7, id: x",
            f"op: repeat, in: {{u: x}}, times: {times}, stages: [{body}], next: {{u: v}}",
            "op: slice, axis: 0, index: 1",
            "op: write, path: y.npy",
        ]
        command = [*pinned(ranks, cores_each), *bench.command(stages)[:-1], "cpu"]
        reports.append(report_of(bench, command, {"POCL_MAX_PTHREAD_COUNT": str(cores_each)}))
        want = 1j**times * (np.arange(CUBE**2, 2 * CUBE**2) % 7).reshape(CUBE, CUBE)
        checked("The loop", np.load(bench.folder / "y.npy"), want, 1e-5)
    _, short, long = (
        np.array([report["wall_ms"], sum(rank["bytes_sent"] for rank in report["ranks"])])
        for report in reports
    )
    ms, crossed = (long - short) / steps
    return float(ms), float(crossed)


def beside_fftw(bench: Bench, steps: int) -> None:
    peer = [*pinned(2, 1), str(BUILD / "lib/bench/fftw_mpi_loop"), str(CUBE), str(steps)]
    theirs, version = subprocess.check_output(peer, text=True).split()
    ours, _ = step_ms(bench, 2, 1, steps)
    print(f"A step of fft, a product and ifft on {CUBE}³, on 2 ranks of one core each.\n")
    table_head("clweave, ms", f"{version} with MPI, ms", "Speed")
    table_row(f"{ours:.0f}", f"{float(theirs):.0f}", f"**{float(theirs) / ours:.2f}**")


def scaling(bench: Bench, steps: int) -> None:
    cores_each = max(len(CORES) // 8, 1)
    print(f"The same step on ranks of {cores_each} of the CPU's cores each.\n")
    table_head("Ranks", "ms", "Speed", "Crossed, over the cube's size")
    one = 0.0
    for ranks in (count for count in (1, 2, 4, 8) if count <= len(CORES)):
        ms, crossed = step_ms(bench, ranks, cores_each, steps)
        one = one or ms
        table_row(ranks, f"{ms:.0f}", f"**{one / ms:.2f}**", f"{crossed / (8 * CUBE**3):.2f}")


def huge(bench: Bench, power: int) -> None:
    """A tone, whose spectrum is known, so that no file of this size is needed."""
    n, tone = 2**power, 2**power // 7
    phase = f"(i * {tone} % {n}) * (2j * pi / {n})"
    stages = [
        f"op: generate, shape: {n}, dtype: complex64, expr: exp({phase})",
        "op: fft, norm: forward",
        f"op: map, expr: 'abs2(where(i == {tone}, x - 1, x))'",
        "op: reduce, fn: sum",
        "op: write, path: error.npy",
    ]
    report = warm_report(bench, bench.command(stages, "--memory", f"{2 * n}"), {})
    if not (error := float(np.sqrt(np.load(bench.folder / "error.npy")))) < 2e-6:
        raise SystemExit(f"The transform is wrong: its relative error is {error:.2g}")
    up, down = report["bytes_to_device"], report["bytes_from_device"]
    print(f"One FFT of 2^{power} points, with device memory for a quarter of them.\n")
    table_head("s", "Error", "GiB over the bus", "s for those, pinned", "Ratio")
    seconds, floor = (
        report["wall_ms"] / 1e3,
        up / pinned_rate() + down / pinned_rate(to_device=False),
    )
    cells = [f"{seconds:.1f}", f"{error:.1e}", (up + down) >> 30, f"{floor:.2f}"]
    table_row(*cells, f"**{seconds / floor:.1f}**")


def main(argv: list[str]) -> int:
    parser = parser_for(__doc__)
    names = ["traffic", "fftw", "scaling", "huge"]
    parser.add_argument("--only", nargs="+", choices=names, help="the default suits the device")
    parser.add_argument("--steps", type=int, default=12, help="of each timed loop")
    parser.add_argument("--power", type=int, default=32, help="huge: log2 of the points")
    arguments = parser.parse_args(argv)
    with open_bench(arguments.devices) as bench:
        work: dict[str, Callable[[], None]] = {
            "traffic": lambda: traffic(bench),
            "fftw": lambda: beside_fftw(bench, arguments.steps),
            "scaling": lambda: scaling(bench, arguments.steps),
            "huge": lambda: huge(bench, arguments.power),
        }
        for name in arguments.only or (["traffic", "huge"] if bench.is_gpu else names[:3]):
            work[name]()
            print()
    return 0
