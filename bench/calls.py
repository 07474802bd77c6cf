"""What a call of a prepared clweave.Pipeline costs on the host, beyond its OpenCL calls."""

import ctypes
import statistics
import subprocess
import sys
import time
from typing import Any

import numpy as np
from harness import (
    BUILD,
    Array,
    checked,
    has_module,
    import_module,
    noise,
    open_bench,
    parser_for,
    table_head,
    table_row,
)

Case = tuple[str, list[dict[str, Any]], bool, Array, Array]


def cases() -> list[Case]:
    """(title, stages after the input, whether to fuse, input, the right result)"""
    x = noise(1024, "float32")
    rows = noise(16 * 256, "float32").reshape(16, 256)
    power: list[dict[str, Any]] = [
        {"op": "rfft"},
        {"op": "map", "expr": "abs2(x)"},
        {"op": "reduce", "fn": "mean", "axis": 0},
    ]
    return [
        ("`map`, 1024 values", [{"op": "map", "expr": "2 * x + 1"}], True, x, 2 * x + 1),
        ("`rfft`, 1024 values", [{"op": "rfft"}], True, x, np.fft.rfft(x)),
        ("mean power of 16 rows of 256", power, True, rows, (abs(np.fft.rfft(rows)) ** 2).mean(0)),
        ("ten of `map`, unfused", [{"op": "map", "expr": "2 * x"}] * 10, False, x, 1024 * x),
    ]


def measure(device: str) -> None:
    clock = ctypes.CDLL(str(BUILD / "lib/bench/opencl_clock.so"), ctypes.RTLD_GLOBAL)
    inside, calls = (ctypes.c_int64.in_dll(clock, name) for name in ("opencl_ns", "opencl_calls"))
    clweave = import_module()
    table_head("Work", "A call, µs", "OpenCL calls", "In them, µs", "Overhead, µs")
    for title, stages, fuse, x, want in cases():
        job = [{"op": "read", "path": "x.npy", "id": "x"}, *stages[:-1], stages[-1] | {"id": "y"}]
        pipeline = clweave.Pipeline({"stages": job}, outputs=["y"], devices=device, fuse=fuse)
        samples = []
        for _ in range(2000):
            inside.value = calls.value = 0
            start = time.perf_counter_ns()
            got = pipeline({"x": x})
            whole = time.perf_counter_ns() - start
            samples.append((whole, inside.value, whole - inside.value))
        checked(title, got["y"], want, 1e-5)
        if calls.value == 0:
            raise SystemExit("the clock saw no OpenCL call")
        total, opencl, own = (
            f"{statistics.median(ns) / 1e3:.0f}" for ns in zip(*samples, strict=True)
        )
        table_row(title, total, calls.value, opencl, own)


def main(argv: list[str]) -> int:
    arguments = parser_for(__doc__).parse_args(argv)
    if not has_module():
        return 0
    with open_bench(arguments.devices) as bench:
        sys.stdout.flush()
        # The clock must load before any other user of OpenCL, so it gets a new process.
        command = [sys.executable, __file__, str(bench.device["index"])]
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    measure(sys.argv[1])
