"""Times solve and cholesky beside PyTorch and CuPy, or NumPy on a CPU.

Each peer counts with the fastest of its plain spellings, and every timed result is checked.
"""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from everyday import announce_peers, run_clweave, time_a_copy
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
from matmul_peers import cuda_torch

TOLERANCE = 2e-5
CHECKED_SYSTEMS = 64  # spread over the batch


@dataclass(frozen=True)
class Case:
    count: int
    n: int
    dtype: str
    columns: int = 1  # of b; 0 for cholesky

    @property
    def name(self) -> str:
        columns = f", {self.columns} columns" if self.columns > 1 else ""
        operation = "solve" if self.columns else "cholesky"
        return f"`{operation}`, {self.count:,} of {self.n}, {self.dtype}{columns}"

    def inputs(self) -> list[Array]:
        """Well conditioned, so that the errors compare. A solve's rows are shuffled, for pivots."""
        a = normal((self.count, self.n, self.n), self.dtype, 0)
        if not self.columns:
            a += a.conj().swapaxes(-1, -2)
        a += np.eye(self.n, dtype=self.dtype) * (8 * self.n**0.5 + 4)
        if not self.columns:
            return [a]
        order = np.random.default_rng(0).random((self.count, self.n)).argsort()
        shuffled = a[np.arange(self.count)[:, None], order]
        return [shuffled, normal((self.count, self.n, self.columns), self.dtype, 1)]


GPU_CASES = [
    Case(32768, 24, "complex64"),
    Case(262144, 8, "complex64"),
    Case(65536, 16, "complex64"),
    Case(30000, 21, "complex64"),
    Case(16384, 32, "complex64"),
    Case(8192, 45, "complex64"),
    Case(4096, 64, "complex64"),
    Case(32768, 32, "float32"),
    Case(16384, 24, "complex128"),
    Case(4096, 16, "complex64", 181),
    Case(512, 128, "float32"),
    Case(1, 2048, "float32"),
    Case(32768, 24, "complex64", 0),
    Case(1, 2048, "float32", 0),
]
CPU_CASES = [
    Case(8192, 24, "complex64"),
    Case(8192, 32, "float64"),
    Case(1, 1024, "float64"),
    Case(8192, 24, "complex64", 0),
]


def gpu_peers(case: Case, inputs: list[Array]) -> Iterator[tuple[str, float, Array]]:
    """The library, the time and the result. Neither waits to learn whether a matrix failed."""
    torch, cupy = cuda_torch(), importlib.import_module("cupy")
    work = partial(
        torch.linalg.solve_ex if case.columns else torch.linalg.cholesky_ex,
        *(torch.from_numpy(x).cuda() for x in inputs),
    )
    yield "PyTorch", cuda_ms(work), work()[0].cpu().numpy()
    work = partial(
        cupy.linalg.solve if case.columns else cupy.linalg.cholesky, *map(cupy.asarray, inputs)
    )
    yield "CuPy", cuda_ms(work), work().get()


def numpy_answer(*inputs: Array) -> Array:
    return np.linalg.solve(*inputs) if len(inputs) == 2 else np.linalg.cholesky(*inputs)


def cpu_peers(_: Case, inputs: list[Array]) -> Iterator[tuple[str, float, Array]]:
    yield "NumPy", wall_ms(partial(numpy_answer, *inputs)), numpy_answer(*inputs)


def compare(bench: Bench, case: Case) -> None:
    inputs = case.inputs()
    some = slice(None, None, -max(case.count // CHECKED_SYSTEMS, 1))
    want = numpy_answer(*(x[some].astype(np.promote_types(x.dtype, np.float64)) for x in inputs))
    stage = "op: solve, in: [a, b]" if case.columns else "op: cholesky"
    ms, got = run_clweave(bench, [stage], inputs)
    error = checked(case.name, got[some], want, TOLERANCE)
    peer_ms, peer, peer_error = min(
        (time, peer, checked(f"{peer}'s {case.name}", result[some], want, TOLERANCE))
        for peer, time, result in (gpu_peers if bench.is_gpu else cpu_peers)(case, inputs)
    )
    ours, theirs = (f"{e:.1e}".replace("e-0", "e-") for e in (error, peer_error))
    bench.record(case.name, peer, peer_ms / ms)
    ratio = f"{peer_ms / ms:.2f}"
    table_row(case.name, f"{ms:.3f}", ours, peer, f"{peer_ms:.3f}", theirs, ratio)


def main(argv: list[str]) -> int:
    options = parser_for_cases(__doc__).parse_args(argv)
    with open_bench(options.devices) as bench:
        if not announce_peers(bench, "NumPy"):
            return 0
        cases = GPU_CASES if bench.is_gpu else CPU_CASES
        x = cases[0].inputs()[0]
        time_a_copy(bench, x)
        table_head("Work", "ms", "Error", "Fastest peer", "ms", "Error", "Ratio")
        for case in cases:
            if any(part in case.name for part in options.only):
                compare(bench, case)
    return 0
