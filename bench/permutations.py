"""Times `transpose` beside a neighbouring stage, in copies of the input.

Every timed result is checked in double precision, against CuPy on a GPU and NumPy elsewhere.
"""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from everyday import run_clweave, time_a_copy
from harness import Array, Bench, checked, open_bench, parser_for_cases, table_head, table_row
from matmul import normal

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Step:
    name: str
    stage: str
    answer: Callable[[Any, Any], Any]  # of a module like numpy, and the array


TRANSPOSE = Step("`transpose`", "op: transpose", lambda _, x: x.T)
FFT = Step("`fft`", "op: fft", lambda m, x: m.fft.fft(x))
IFFT = Step("`ifft`", "op: ifft", lambda m, x: m.fft.ifft(x))
RFFT = Step("`rfft`", "op: rfft", lambda m, x: m.fft.rfft(x))
PLUS_INPUT = Step("plus the input", "op: map, in: [a, t], expr: x + y", lambda _, x: x + x.T)


def along(axis: int, name: str) -> Step:
    stage = "op: cumsum" if name == "cumsum" else f"op: reduce, fn: {name}"
    return Step(
        f"`{name}` of axis {axis}", f"{stage}, axis: {axis}", lambda _, x: getattr(x, name)(axis)
    )


@dataclass(frozen=True)
class Case:
    shape: tuple[int, ...]
    steps: Sequence[Step]

    @property
    def dtype(self) -> str:
        return "complex64" if FFT in self.steps else "float32"

    @property
    def name(self) -> str:
        return ", ".join(step.name for step in self.steps)


def cases(n: int) -> list[Case]:
    """Each reads as many bytes as n² values of float32. A length of -1 makes up that size."""
    transforms = [(FFT, 256), (FFT, 1024), (FFT, 4096), (FFT, 65536), (RFFT, 1024)]
    return [
        *(Case((length, -1), [TRANSPOSE, step]) for step, length in transforms),
        *(Case((-1, length), [step, TRANSPOSE]) for step, length in transforms),
        Case((64, -1, 256), [FFT, TRANSPOSE]),
        Case((1024, -1), [TRANSPOSE, FFT, IFFT]),
        *(Case((n, n), [TRANSPOSE, along(k, name)]) for name in ("sum", "cumsum") for k in (0, 1)),
        *(Case((n, n), [along(k, "cumsum"), TRANSPOSE]) for k in (0, 1)),
        Case((-1, 512, 512), [TRANSPOSE, along(2, "cumsum")]),
        Case((-1, 512, 512), [along(0, "sum"), TRANSPOSE]),
        Case((n, n), [TRANSPOSE, PLUS_INPUT]),
    ]


def measure(bench: Bench, case: Case, samples: Array, copy_ms: float) -> None:
    x = samples.view(case.dtype).reshape(case.shape)
    stages = [step.stage + (", id: t" if step is TRANSPOSE else "") for step in case.steps]
    ms, got = run_clweave(bench, stages, [x])
    module = importlib.import_module("cupy" if bench.is_gpu else "numpy")
    want = module.asarray(x).astype(np.promote_types(x.dtype, np.float64))
    for step in case.steps:
        want = step.answer(module, want)
    checked(case.name, module.asarray(got), want, TOLERANCE)
    table_row(case.name, f"{case.dtype}{list(x.shape)}", f"{ms:.3f}", f"{ms / copy_ms:.2f}")


def main(argv: list[str]) -> int:
    options = parser_for_cases(__doc__).parse_args(argv)
    with open_bench(options.devices) as bench:
        n = 8192 if bench.is_gpu else 2048
        samples = normal((n * n,), "float32", 0)
        copy_ms = time_a_copy(bench, samples)
        table_head("Work", "Input", "ms", "Copies")
        for case in cases(n):
            if any(part in case.name for part in options.only):
                measure(bench, case, samples, copy_ms)
    return 0
