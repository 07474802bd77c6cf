"""Fusion changes no meaning: random graphs, fused and unfused, against NumPy.

CLWEAVE_LONG_TESTS=1 raises the count of graphs to a thousand; spread them with `pytest -n`.
"""

import json
import os
import shutil
import subprocess

import pytest
from plans import parse_plan
from random_graphs import random_graph

LONG = bool(os.environ.get("CLWEAVE_LONG_TESTS"))
# This target also accepts the inline PTX of kernels planned for NVIDIA's devices.
CLANG = [
    "clang",
    "--target=nvptx64",
    "-xcl",
    "-fsyntax-only",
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
    graphs = [random_graph(seed, loaded.values())[0] for seed in range(150)]
    used = {stage["op"] for graph in graphs for stage in graph.stages}
    assert used == {op for op in loaded if loaded[op] in ("array", "fft", "matmul", "wprime")}
    assert len({x.dtype for graph in graphs for x in graph.arrays}) == 13
