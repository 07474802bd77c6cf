"""Loops against PyTorch's on a GPU, and the programs and memory of a short and a long loop."""

import os
import subprocess
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import (
    BUILD,
    Array,
    Bench,
    checked,
    open_bench,
    parser_for,
    table_head,
    table_row,
    wall_ms,
)

# The inputs are made on the device, so that a timed run uploads nothing.
FIELD = [
    "op: random, shape: [{rows}, {n}], dtype: complex64, id: start",
    "op: generate, shape: {n}, dtype: complex64, expr: exp(1j * (i * i % 1009)), id: dispersion",
]
SPLIT_STEP = """op: repeat, id: loop, in: {{u: start}}, times: {steps}, next: {{u: v}}, stages: [
    {{op: fft, id: f}}, {{op: map, in: [f, dispersion], expr: x * y}}, {{op: ifft}},
    {{op: map, expr: x * exp(0.001j * abs2(x)), id: v}}]"""
# A Toeplitz matrix with a condition number of about 1600.
SYSTEM = [
    "op: generate, shape: [{n}, {n}], expr: 0.951 ** abs(i0 - i1), id: a",
    "op: random, shape: {n}, id: b",
    "op: map, expr: 0 * x, id: zeros",
    "op: map, in: b, expr: x * x",
    "op: reduce, id: bb",
]
# The test never holds, so that both programs take all the steps.
GRADIENTS = """op: repeat, id: loop, in: {{x: zeros, r: b, rr: bb, p: b}}, times: {steps},
    until: close, next: {{x: new_x, r: new_r, rr: new_rr, p: new_p}}, stages: [
    {{op: matmul, in: [a, p], id: q}}, {{op: map, in: [p, q], expr: x * y}}, {{op: reduce, id: pq}},
    {{op: map, in: [rr, pq], expr: x / y, id: alpha}},
    {{op: map, in: [x, alpha, p], expr: x + y * z, id: new_x}},
    {{op: map, in: [r, alpha, q], expr: x - y * z, id: new_r}},
    {{op: map, expr: x * x}}, {{op: reduce, id: new_rr}},
    {{op: map, in: {{r: new_r, p: p, a: new_rr, b: rr}}, expr: r + a / b * p, id: new_p}},
    {{op: map, in: [new_rr, bb], expr: x < 1e-24 * y, id: close}}]"""


def filled(stages: list[str], **numbers: int) -> list[str]:
    return [stage.format(**numbers) for stage in stages]


def results(bench: Bench, stages: list[str], *ids: str) -> tuple[Any, list[Array]]:
    """The job's report, and the arrays with these ids."""
    writes = [f"op: write, in: {name}, path: {name}.npy" for name in ids]
    return bench.report([*stages, *writes]), [np.load(bench.folder / f"{name}.npy") for name in ids]


def our_ms(bench: Bench, stages: list[str]) -> float:
    """A whole warm run: making the inputs, the loop, and fetching its result."""
    job = bench.command(stages)[2]
    command = [
        str(BUILD / "lib/bench/time_pipeline"),
        job,
        str(bench.device["index"]),
        "loop",
        "15",
    ]
    return float(subprocess.check_output(command))


def torch_ms(work: Callable[[], object]) -> float:
    import torch

    def waited() -> None:
        work()
        torch.cuda.synchronize()

    return wall_ms(waited, rounds=7)


def split_step(bench: Bench, rows: int, n: int, steps: int) -> None:
    import torch

    def loop(u: Any, dispersion: Any) -> Any:
        for _ in range(steps):
            u = torch.fft.ifft(torch.fft.fft(u) * dispersion)
            u = u * torch.exp(0.001j * u.abs().square())
        return u

    stages = filled([*FIELD, SPLIT_STEP], rows=rows, n=n, steps=steps)
    report, (got, *inputs) = results(bench, stages, "loop", "start", "dispersion")
    start, dispersion = (torch.from_numpy(x).cuda() for x in inputs)
    want = loop(start.cdouble(), dispersion.cdouble()).cpu().numpy()
    error = checked("The split-step loop", got, want, 2e-6 * steps)
    checked("PyTorch's loop", loop(start, dispersion).cpu().numpy(), want, 2e-6 * steps)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = loop(start, dispersion)
    ours, eager = our_ms(bench, stages), torch_ms(lambda: loop(start, dispersion))
    graphed = torch_ms(graph.replay)
    checked("PyTorch's graph", replayed.cpu().numpy(), want, 2e-6 * steps)
    work = f"{steps} steps of fft, multiply, ifft, map on {rows} × {n}"
    bench.record(work, "PyTorch", min(eager, graphed) / ours)
    table_row(
        work,
        f"{ours:.2f} ({report['device_ms']:.2f})",
        f"{error:.1e}",
        f"{eager:.1f} (**{eager / ours:.1f}**)",
        f"{graphed:.1f} (**{graphed / ours:.1f}**)",
    )


def conjugate_gradients(bench: Bench, n: int, steps: int) -> None:
    import torch

    def solve(a: Any, b: Any) -> Any:
        x, r, p, rr = torch.zeros_like(b), b.clone(), b, torch.dot(b, b)
        least = 1e-24 * rr.item()
        for _ in range(steps):
            q = a @ p
            alpha = rr / torch.dot(p, q)
            x.addcmul_(p, alpha)
            r.addcmul_(q, alpha, value=-1)
            rr, before = torch.dot(r, r), rr
            if rr.item() < least:
                raise SystemExit("PyTorch's solver stopped early")
            p = torch.addcmul(r, p, rr / before)
        return x

    stages = filled([*SYSTEM, GRADIENTS], n=n, steps=steps)
    report, (got, taken, *inputs) = results(bench, stages, "loop", "loop.steps", "a", "b")
    if taken != steps:
        raise SystemExit(f"The solver stopped after {taken} steps")
    a, b = (torch.from_numpy(x).cuda() for x in inputs)
    want = torch.linalg.solve(a.double(), b.double()).cpu().numpy()
    error = checked("Conjugate gradients", got, want, 1e-3)
    checked("PyTorch's solver", solve(a, b).cpu().numpy(), want, 1e-3)
    ours, eager = our_ms(bench, stages), torch_ms(lambda: solve(a, b))
    work = f"Conjugate gradients, {n}², {steps} steps with a test"
    bench.record(work, "PyTorch", eager / ours)
    table_row(
        work,
        f"{ours:.2f} ({report['device_ms']:.2f})",
        f"{error:.1e}",
        f"{eager:.1f} (**{eager / ours:.2f}**)",
        "",
    )


def growth(bench: Bench) -> None:
    table_head("Steps", "Programs built", "Peak bytes on the device")
    usual = os.environ.get("CLWEAVE_CACHE_DIR")
    for steps in (10, 10_000):
        os.environ["CLWEAVE_CACHE_DIR"] = str(bench.folder / f"cache{steps}")
        rows, n = (64, 2048) if bench.is_gpu else (4, 256)
        report, _ = results(
            bench, filled([*FIELD, SPLIT_STEP], rows=rows, n=n, steps=steps), "loop"
        )
        table_row(steps, report["programs_built"], report["peak_device_bytes"])
    del os.environ["CLWEAVE_CACHE_DIR"]
    os.environ.update({"CLWEAVE_CACHE_DIR": usual} if usual else {})


def main(argv: list[str]) -> int:
    with open_bench(parser_for(__doc__).parse_args(argv).devices) as bench:
        if bench.is_gpu:
            print("Milliseconds by the wall clock, and each peer's time over clweave's.\n")
            table_head("Work", "clweave (on the device)", "Error", "PyTorch", "Under a CUDA graph")
            for rows, n in ((64, 2048), (100, 1000), (1024, 4096)):
                split_step(bench, rows, n, 500)
            for n in (4096, 3000):
                conjugate_gradients(bench, n, 200)
            print()
        growth(bench)
    return 0
