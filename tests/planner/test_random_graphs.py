"""Neither fusion nor chunks change a meaning: random graphs against NumPy.

CLWEAVE_LONG_TESTS=1 raises the count of graphs to a thousand; spread them with `pytest -n`.
"""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from chunks import cpu_devices, cut_into
from plans import parse_plan
from random_graphs import random_graph

LONG = bool(os.environ.get("CLWEAVE_LONG_TESTS"))
# This target also accepts the inline PTX of kernels planned for NVIDIA's devices.
CLANG = [
    "clang",
    "--target=nvptx64",
    "-xcl",
    "-fsyntax-only",
    "-cl-no-stdinc",  # Clang 14's own declarations lack vload_half, which the whole header has.
    "-Xclang",
    "-finclude-default-header",
]


def operations(clweave):
    """The plugin of each operation that is loaded."""
    return {op["name"]: op["plugin"] for op in json.loads(clweave("ops", "--json").stdout)}


@pytest.mark.parametrize("seed", range(1000 if LONG else 6))
def test_fused_and_unfused_match_numpy(clweave, seed):
    graph, outputs = random_graph(seed, operations(clweave).values())
    for flags in (["--no-fuse"], []):
        results = clweave.run(graph.stages, [x.id for x in outputs], flags, **graph.inputs)
        assert "run apart instead" not in clweave.stderr
        for want, got in zip(outputs, results, strict=True):
            want.assert_matches(got)


@pytest.mark.parametrize("seed", range(1000 if LONG else 6))
def test_chunks_keep_the_bits_and_tiny_caps_the_meaning(clweave, seed):
    graph, outputs = random_graph(seed, operations(clweave).values())
    ids = [x.id for x in outputs]
    several = cpu_devices(clweave, 2 + seed // 2 % 2) if seed % 2 else []
    whole = clweave.run(graph.stages, ids, several, **graph.inputs)
    peak = clweave.report["peak_device_bytes"]
    # A cap may change an expansion, and with it the rounding.
    cap = max(peak // 3, 16384)
    job = ["run", "job.yaml", *several, "--memory", cap, "--report", "report.json"]
    done = clweave(*job, status=(0, 1))
    if done.returncode == 0:
        for k, want in enumerate(outputs):
            want.assert_matches(np.load(clweave.folder / f"out_{k}.npy"))
        assert json.loads((clweave.folder / "report.json").read_text())["peak_device_bytes"] <= cap
    else:
        assert "--memory" in done.stderr and cap < 2**18
    cut_into(clweave, 2 + seed % 5)
    cut = clweave.run(graph.stages, ids, several, **graph.inputs)
    assert "warning: device" not in clweave.stderr and "run apart instead" not in clweave.stderr
    for want, got, uncut in zip(outputs, cut, whole, strict=True):
        want.assert_matches(got)
        assert np.array_equal(got, uncut, equal_nan=True)


@pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed")
@pytest.mark.parametrize("seed", range(1000, 1300) if LONG else range(1000, 1060, 5))
def test_planned_kernels_are_valid_opencl(gpu_shaped, seed):
    graph, outputs = random_graph(seed, operations(gpu_shaped).values())
    if seed % 2:
        del gpu_shaped.env["CLWEAVE_DEVICE_LIMITS"]
    writes = [f"op: write, in: {x.id}, path: {x.id}.npy" for x in outputs]
    job = gpu_shaped.pipeline(graph.stages + writes, **graph.inputs)
    done = gpu_shaped("plan", job, "--kernels", "kernels")
    sources = sorted(gpu_shaped.folder.glob("kernels/*.cl"))
    assert len(sources) == parse_plan(done.stdout).kernels
    if sources:
        checked = subprocess.run([*CLANG, *sources], capture_output=True, text=True, check=False)
        assert checked.returncode == 0, checked.stderr


def test_the_graphs_hold_every_operation_and_dtype(clweave):
    loaded = operations(clweave)
    graphs = [random_graph(seed, loaded.values())[0] for seed in range(400)]
    used = {stage["op"] for graph in graphs for stage in graph.stages}
    used.add("mel_bands")  # It needs an axis in hertz, so the library's tests have it.
    assert used >= {op for op in loaded if loaded[op] in ("array", "fft", "matmul", "wprime")}
    assert len({x.dtype for graph in graphs for x in graph.arrays}) == 13
