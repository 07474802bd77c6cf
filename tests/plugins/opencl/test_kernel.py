"""The operation `kernel`: the user's own OpenCL C."""

import re

import numpy as np
import pytest
from compare import assert_same, random_array

AFFINE = """// kernel void commented_out(int n);
__kernel void affine(__global const clw_in0* x, __global clw_out* out) {
    const size_t k = get_global_id(0);
    out[k] = GAIN * x[k] + OFFSET;
}
"""
TRANSPOSE = """
kernel void unused(global int* out) {}
kernel __attribute__((reqd_work_group_size(4, 4, 1)))
void difference(global const int* a, global const short* b, global int* out) {
    local int tile[4][4];
    const int x = get_global_id(0), y = get_global_id(1), u = get_local_id(0), v = get_local_id(1);
    if (x < clw_in0_n1 && y < clw_in0_n0) tile[v][u] = a[y * clw_in0_n1 + x] - b[x];
    barrier(CLK_LOCAL_MEM_FENCE);
    const int row = x - u + v, column = y - v + u;
    if (row < clw_out_n0 && column < clw_out_n1) out[row * clw_out_n1 + column] = tile[u][v];
}
"""


def kernel(parameters, body="", **options):
    return {"op": "kernel", "source": f"kernel void k({parameters}) {{ {body} }}", **options}


def write(clweave, files):
    for name, text in files.items():
        (clweave.folder / name).parent.mkdir(exist_ok=True)
        (clweave.folder / name).write_text(text)


@pytest.mark.parametrize("defines", ["{GAIN: 3, OFFSET: 1}", "[GAIN=3, OFFSET]"])
def test_a_file_runs_between_other_stages_with_an_item_for_each_element(clweave, defines):
    write(clweave, {"affine.cl": "\ufeff" + AFFINE})
    x = random_array((3, 257), "int16").astype("float32")
    stages = ["op: map, expr: -x", f"op: kernel, file: affine.cl, defines: {defines}"]
    assert_same(clweave.run(stages, x=x), 1 - 3 * x)


def test_verify_names_the_kernel_and_does_not_hand_it_doubles(clweave):
    stage = kernel("global T* x, global T* y", "y[0] = 2 * x[1];", defines="T=float")
    got = clweave.run([stage | {"global": 1}], flags=["--verify"], x=np.float32([1, 2]))
    assert_same(got, np.float32([4, 0]))
    assert "(kernel) cannot be widened" in clweave.stderr


@pytest.mark.parametrize("inputs", [["a", "b"], {"b": "b", "a": "a"}, {"p": "a", "q": "b"}])
def test_two_inputs_local_memory_and_a_shape_of_its_own(clweave, inputs):
    a, b = random_array((5, 7), "int32") // 2, random_array(7, "int16")
    stage = {"op": "kernel", "source": TRANSPOSE, "name": "difference", "in": inputs}
    sizes = {"shape": [7, 5], "global": [8, 8], "local": [4, 4]}
    assert_same(clweave.run([stage | sizes], a=a, b=b), (a - b).T)


def test_the_output_starts_as_zeros_in_every_repeat(clweave):
    x = random_array(1000, "uint8")
    count = "atomic_inc(&bins[x[get_global_id(0)]]);"
    stage = kernel("global const uchar* x, global unsigned* bins", count, shape=256, dtype="uint32")
    got = clweave.run([stage | {"global": 1000}], flags=["--repeat", 3], x=x)
    assert_same(got, np.bincount(x, minlength=256).astype("uint32"))


def test_it_gets_its_arrays_whole_after_an_unknown_length_and_among_chunks(clweave):
    flip = "y[get_global_id(0)] = x[get_global_size(0) - 1 - get_global_id(0)];"
    stage, x = kernel("global const float* x, global float* y", flip), random_array((16, 2048))
    got = clweave.run(["op: reduce, fn: max, axis: -1", stage], flags=["--memory", "64KiB"], x=x)
    assert_same(got, x.max(axis=-1)[::-1])
    assert clweave.report["chunks"] > 1
    got = clweave.run(["op: select, in: [x, keep]", stage], x=x[0], keep=x[0] > 0)
    assert_same(got, x[0][x[0] > 0][::-1])
    job = clweave.pipeline(["op: read, path: '-', dtype: float32", stage, "op: write, path: y.npy"])
    clweave("run", job, "--memory", "1MiB", stdin=x.tobytes())
    assert_same(np.load(clweave.folder / "y.npy"), x.ravel()[::-1])


def test_included_files_are_found_beside_their_includer_and_an_edit_takes_effect(clweave):
    main = (
        '#include "value.h" /* a\ncomment */\n#include "value.h"\n#if 0\n#include "no.h"\n#endif\n'
    )
    write(clweave, {"cl/main.cl": main + "kernel void k(global float* out) { out[0] = value(); }"})
    for value in (5, 6):
        write(clweave, {"cl/value.h": f"#pragma once\nfloat value(void) {{ return {value}; }}"})
        assert_same(clweave.run(["op: kernel, file: cl/main.cl, shape: 1"]), np.float32([value]))


def test_compiler_errors_point_into_the_users_files(clweave):
    main = '#include "part.h"\n\nkernel void k(global float* out) {\n    out[0] = mistake;\n}\n'
    write(clweave, {"cl/main.cl": main, "cl/part.h": "// A part.\nconstant int n = slip;\n"})
    stages = ["op: kernel, file: cl/main.cl, shape: 1, defines: [A, B]", "op: print"]
    message = clweave.refusal(stages, "run", 1)
    assert "job.yaml:2:10: error: stage 1 (kernel): " in message
    assert re.search(r"cl/part.h:2:18: .*'slip'", message)
    assert re.search(r"cl/main.cl:4:14: .*'mistake'", message)


COPY = "global const float* x, global float* y"


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ({"op": "kernel"}, "either 'file' or 'source'"),
        (kernel(COPY, file="a.cl"), "either 'file' or 'source'"),
        ({"op": "kernel", "file": "absent.cl"}, "cannot read absent.cl: No such file"),
        ({"op": "kernel", "file": "in_x.npy"}, "in_x.npy is not text"),
        ({"op": "kernel", "source": "void f() {} /* kernel void"}, "found no `kernel void"),
        ({"op": "kernel", "source": TRANSPOSE}, "give 'name', one of difference, unused"),
        ({"op": "kernel", "source": TRANSPOSE, "name": "diference"}, "did you mean 'difference'?"),
        (kernel(COPY + ", int n"), "has 3 parameters and would get 2"),
        (kernel("void"), "has 0 parameters and would get 2"),
        (kernel("global double* x, global float* y"), "points to double, and input 1 is float32"),
        (kernel(COPY, dtype="int32"), "points to float, and the output is int32"),
        (kernel("long n, global float* y"), "declare it as `global float* n`"),
        (kernel("local float* x, global float* y"), "declare it as `global float* x`"),
        (kernel(COPY, local=4), "the global size [6] is no multiple of the local size [4]"),
        (kernel(COPY, local=[2, 1]), "no multiple of the local size [2, 1]"),
        (kernel(COPY) | {"global": [1, 1, 1, 1]}, "one, two or three sizes"),
        (kernel(COPY, defines={"2x": 1}), "'2x' cannot be defined"),
        (kernel(COPY, defines={"N": [1]}), "'defines' takes a mapping"),
        (kernel("global float* y") | {"in": []}, "give 'shape'"),
    ],
)
def test_check_refuses_what_the_kernel_would_misread(clweave, stage, words):
    assert words in clweave.refusal([stage], x=np.ones(6, "float32"))


def test_a_work_group_too_large_for_the_device_is_refused(gpu_shaped):
    stages = [kernel("global float* y", shape=512, local=512), "op: print"]
    assert "use at most 256 work-items" in gpu_shaped.refusal(stages, "plan")
