"""Times skinny and Hermitian products beside PyTorch and CuPy, or NumPy on a CPU.

Each peer counts with the fastest of its plain spellings, and every timed result is checked.
"""

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from everyday import Case, Shape, announce_peers, compare, compare_on
from harness import Bench, open_bench, parser_for_cases, table_head


def few_columns(n: int, columns: int) -> Case:
    return Case(
        f"{n}² times {columns} columns",
        [(n, n), (n, columns)],
        ["op: matmul, in: [a, b]"],
        [lambda a, b: a @ b, lambda a, b: (b.T @ a.T).T],
        [lambda a, b: a @ b, lambda a, b: (b.T @ a.T).T],
    )


def gram(shape: Shape) -> Case:
    spellings = [lambda a: a.T @ a]
    stages = ["op: matmul, in: [a, a], transpose_a: true"]
    return Case(f"AᵀA of {list(shape)}", [shape], stages, spellings, spellings)


def covariances(shape: Shape) -> Case:
    return Case(
        f"A·Aᴴ of complex {list(shape)}",
        [shape],
        ["op: matmul, in: [a, a], transpose_b: conj"],
        [lambda a: a @ a.conj().swapaxes(-1, -2)],
        [lambda a: a @ a.mH],
        "complex64",
    )


def correlator(shape: Shape) -> Case:
    """From [antennas, frames, channels] to [channels, antennas, antennas]."""

    def with_numpy(a: Any, copies: bool) -> Any:
        library = importlib.import_module(type(a).__module__.partition(".")[0])
        spectra = library.fft.fft(a).transpose(2, 0, 1)
        spectra = spectra.copy() if copies else spectra
        return spectra @ spectra.conj().swapaxes(-1, -2)

    def with_torch(a: Any, copies: bool) -> Any:
        spectra = importlib.import_module("torch").fft.fft(a).permute(2, 0, 1)
        spectra = spectra.contiguous() if copies else spectra
        return spectra @ spectra.mH

    return Case(
        f"FX correlator of {list(shape)}",
        [shape],
        [
            "op: fft",
            "op: transpose, axes: [2, 0, 1], id: spectra",
            "op: matmul, in: [spectra, spectra], transpose_b: conj",
        ],
        [partial(with_numpy, copies=copies) for copies in (True, False)],
        [partial(with_torch, copies=copies) for copies in (True, False)],
        "complex64",
    )


def compare_samples(bench: Bench, case: Case, is_cs8: bool) -> None:
    """The peers have no product of complex integers, so they get complex64, converted untimed."""
    shape = case.shapes[0]
    pairs = np.random.default_rng(0).integers(-128, 128, (*shape, 2), np.int8)
    values = pairs.astype(np.float32).view(np.complex64).reshape(shape)
    product = "op: matmul, in: [z, z], transpose_b: conj"
    if is_cs8:
        pairs.tofile(bench.folder / "a.cs8")
        stages = [f"op: read, path: a.cs8, shape: {list(shape)}, id: z", product]
        compare_on(bench, replace(case, stages=stages), [values / 128], [])
        return
    stages = [
        "op: slice, in: a, axis: -1, index: 0, id: re",
        "op: slice, in: a, axis: -1, index: 1, id: im",
        "op: map, in: [re, im], expr: 'complex(x, y)', id: z",
        product,
    ]
    compare_on(bench, replace(case, stages=stages), [values], [pairs])


def comparisons(n: int) -> dict[str, Callable[[Bench], None]]:
    """By name. Those of floating values read about n² of float32."""
    count = n * n
    cases = [
        few_columns(n, 24),
        few_columns(n, 8),
        few_columns(n, 96),
        gram((count // 64, 64)),
        gram((count // 100, 100)),
        covariances((count // 2**19, 256, 1024)),
        covariances((count // 2**16, 64, 512)),
        correlator((64, count // 2**17, 1024)),
    ]
    found: dict[str, Callable[[Bench], None]] = {c.name: partial(compare, case=c) for c in cases}
    shape = (96 * count // 2**26, 384, 2048)
    for source in ("cs8", "int8"):
        case = replace(covariances(shape), name=f"A·Aᴴ of {source} samples {list(shape)}")
        found[case.name] = partial(compare_samples, case=case, is_cs8=source == "cs8")
    return found


def main(argv: list[str]) -> int:
    options = parser_for_cases(__doc__).parse_args(argv)
    with open_bench(options.devices) as bench:
        if not announce_peers(bench, "NumPy"):
            return 0
        table_head("Work", "ms", "Error", "Fastest peer", "ms", "Error", "Ratio")
        for name, run in comparisons(8192 if bench.is_gpu else 2048).items():
            if any(part in name for part in options.only):
                run(bench)
    return 0
