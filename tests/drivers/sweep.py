"""Every family of kernels on the default device, in a CPU's form and a GPU's.

The name keeps this file out of the usual tests; scripts/drivers.sh runs it. CLWEAVE_SWEEP_SEEDS
is a range of seeds such as 0:4, each of which gives every family one shape. CLWEAVE_SWEEP_FORMS
is cpu, gpu or both.
"""

import json
import os
import zlib

import numpy as np
import pytest
from chunks import cut_into, run_cut_and_whole, same_bits
from compare import assert_same, random_array, relative_error
from fftw import tolerance
from kernel_families import FAMILIES, SMALL_GPU, Draw

SEEDS = range(*map(int, os.environ.get("CLWEAVE_SWEEP_SEEDS", "0:1").split(":")))
FORMS = os.environ.get("CLWEAVE_SWEEP_FORMS", "cpu,gpu").split(",")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", SEEDS)
def test_right_values_and_the_same_bits_when_cut(clweave, family, form, seed):
    device = json.loads(clweave("devices", "--json").stdout)[0]
    case = FAMILIES[family](Draw([seed, zlib.crc32(family.encode())], device["float64"]))
    print(case.stages, {name: f"{x.dtype}{list(x.shape)}" for name, x in case.inputs.items()})
    if form == "gpu":
        clweave.env["CLWEAVE_DEVICE_LIMITS"] = f"kind=gpu,shared=0,{case.gpu_limits}"
    if family == "recursive_filter" and not device["float64"]:
        assert "no float64" in clweave.refusal([*case.stages, "op: print"], "run", **case.inputs)
        return

    whole = clweave.run(case.stages, **case.inputs)
    assert "run apart instead" not in clweave.stderr  # A fused kernel did not build.
    if case.tolerance:
        assert relative_error(whole, case.want) <= case.tolerance
    else:
        assert_same(whole, case.want)

    cut_into(clweave, 3)
    cut = clweave.run(case.stages, **case.inputs)
    assert clweave.report["chunks"] > 1
    assert same_bits(cut, whole)


@pytest.mark.parametrize(("op", "shape"), [("fft", (7, 20, 9)), ("ifft", (3, 21, 22))])
def test_gpu_planes_that_hold_a_negated_twiddle_across_a_barrier(clweave, op, shape):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = f"kind=gpu,shared=0,{SMALL_GPU}"
    x = random_array(shape, "complex64")
    got = clweave.run([f"op: {op}, axes: [1, 2]"], x=x)
    want = getattr(np.fft, op + "2")(x.astype(complex))
    assert relative_error(got, want) <= tolerance(x[0].size, "float32")


def test_a_gpu_row_that_holds_its_real_parts_across_a_barrier(clweave):
    """Every work-item is busy, so no condition stands between a load and its later use."""
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "kind=gpu,shared=0,group=16,local=700"
    x = random_array((2, 64), "complex64")
    got = clweave.run(["op: fft"], x=x)
    assert relative_error(got, np.fft.fft(x.astype(complex))) <= tolerance(64, "float32")


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_a_vector_product_rounds_alike_wherever_the_compiler_could_fuse_a_term(clweave, dtype):
    a, b = random_array(301, dtype), random_array((2, 301, 76), dtype)
    got = run_cut_and_whole(clweave, ["op: matmul, in: [a, b]"], chunks=8, a=a, b=b)
    assert relative_error(got, a.astype(complex) @ b) < 1e-6
