"""Times running sums and permutations beside PyTorch and CuPy, or NumPy on a CPU.

Each peer counts with the fastest of its plain spellings, and every timed result is checked.
"""

import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from harness import (
    Array,
    Bench,
    checked,
    cuda_ms,
    open_bench,
    parser_for_cases,
    table_head,
    table_row,
    wall_ms,
)
from matmul import normal
from matmul_peers import AbsentError, cuda_torch
from versions import version_of

Spelling = Callable[..., Any]
Shape = tuple[int, ...]

TOLERANCE = 1e-6
PEER_TOLERANCE = 1e-3  # NumPy's running sums are taken one after another, in float32


@dataclass(frozen=True)
class Case:
    name: str
    shapes: Sequence[Shape]  # of the inputs, which have the ids a and b
    stages: Sequence[str]
    numpy: Sequence[Spelling]  # CuPy's too; the first, in double precision, gives the answer
    torch: Sequence[Spelling]
    dtype: str = "float32"


def running_sum(shape: Shape, axis: int) -> Case:
    spellings = [lambda a: a.cumsum(axis)]
    name = f"`cumsum` of {list(shape)}" + (f", axis {axis}" if len(shape) > 1 else "")
    return Case(name, [shape], [f"op: cumsum, axis: {axis}"], spellings, spellings)


def permutation(shape: Shape, axes: Shape) -> Case:
    return Case(
        f"`transpose` of {list(shape)}" + (f" to axes {list(axes)}" if len(shape) > 2 else ""),
        [shape],
        [f"op: transpose, axes: {list(axes)}"],
        [lambda a: a.transpose(axes).copy()],
        [lambda a: a.permute(axes).contiguous()],
    )


def cases(n: int) -> list[Case]:
    """Each reads about n² values of float32."""
    count = n * n
    return [
        running_sum((count,), 0),
        running_sum((n, n), 1),
        running_sum((count // 1001, 1001), 1),
        running_sum((n, n), 0),
        permutation((n, n), (1, 0)),
        permutation((n - 1, n + 1), (1, 0)),
        permutation((count // 3, 3), (1, 0)),
        permutation((count // 512**2, 512, 512), (2, 1, 0)),
    ]


def gpu_peers(case: Case, inputs: list[Array]) -> Iterator[tuple[str, float, Array]]:
    """The library, the time and the result of each spelling."""
    torch, cupy = cuda_torch(), importlib.import_module("cupy")
    torch.backends.cuda.matmul.allow_tf32 = False
    tensors = [torch.from_numpy(x).cuda() for x in inputs]
    for spelling in case.torch:
        yield "PyTorch", cuda_ms(partial(spelling, *tensors)), spelling(*tensors).cpu().numpy()
    arrays = [cupy.asarray(x) for x in inputs]
    for spelling in case.numpy:
        yield "CuPy", cuda_ms(partial(spelling, *arrays)), spelling(*arrays).get()


def cpu_peers(case: Case, inputs: list[Array]) -> Iterator[tuple[str, float, Array]]:
    for spelling in case.numpy:
        yield "NumPy", wall_ms(partial(spelling, *inputs)), spelling(*inputs)


def run_clweave(bench: Bench, stages: Sequence[str], inputs: list[Array]) -> tuple[float, Array]:
    reads = []
    for name, array in zip("ab", inputs, strict=False):
        np.save(bench.folder / f"{name}.npy", array)
        reads.append(f"op: read, path: {name}.npy, id: {name}")
    report = bench.report([*reads, *stages, "op: write, path: result.npy"])
    return report["device_ms"], np.load(bench.folder / "result.npy")


def compare(bench: Bench, case: Case) -> None:
    inputs = [normal(shape, case.dtype, seed) for seed, shape in enumerate(case.shapes)]
    compare_on(bench, case, inputs, inputs)


def compare_on(bench: Bench, case: Case, inputs: list[Array], stored: list[Array]) -> None:
    """The peers get `inputs`, and clweave reads the same values from `stored`."""
    want = case.numpy[0](*(x.astype(np.promote_types(x.dtype, np.float64)) for x in inputs))
    ms, got = run_clweave(bench, case.stages, stored)
    error = checked(case.name, got, want, TOLERANCE)
    peer_ms, peer, peer_error = min(
        (time, peer, checked(f"{peer}'s {case.name}", result, want, PEER_TOLERANCE))
        for peer, time, result in (gpu_peers if bench.is_gpu else cpu_peers)(case, inputs)
    )
    bench.record(case.name, peer, peer_ms / ms)
    errors = [f"{e:.1e}".replace("e-0", "e-") if e else "0" for e in (error, peer_error)]
    table_row(
        case.name, f"{ms:.3f}", errors[0], peer, f"{peer_ms:.3f}", errors[1], f"{peer_ms / ms:.2f}"
    )


def announce_peers(bench: Bench, *on_a_cpu: str) -> bool:
    """Whether PyTorch and CuPy are there, or on a CPU these peers. If not, this says why."""
    try:
        if bench.is_gpu:
            cuda_torch()
        peers = ("PyTorch", "CuPy") if bench.is_gpu else on_a_cpu
        bench.peers.update(peer for peer in peers if version_of(peer))
    except (AbsentError, ImportError) as reason:
        print(f"skipped: {reason}")
        return False
    return True


def time_a_copy(bench: Bench, x: Array) -> float:
    """Prints and returns the milliseconds of one pass that reads and writes `x`."""
    ms, got = run_clweave(bench, ["op: map, expr: -x"], [x])
    checked("The copy", got, -x, 0)
    print(f"A copy of {x.nbytes >> 20} MiB takes {ms:.3f} ms\n")
    return ms


def main(argv: list[str]) -> int:
    options = parser_for_cases(__doc__).parse_args(argv)
    with open_bench(options.devices) as bench:
        if not announce_peers(bench, "NumPy"):
            return 0
        n = 8192 if bench.is_gpu else 2048
        x = normal((n * n,), "float32", 0)
        time_a_copy(bench, x)
        table_head("Work", "ms", "Error", "Fastest peer", "ms", "Error", "Ratio")
        for case in cases(n):
            if any(part in case.name for part in options.only):
                compare(bench, case)
    return 0
