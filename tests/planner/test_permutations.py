"""Permutations of axes that are fused into a neighbour, whose kernel then follows the memory."""

import itertools
import shutil

import numpy as np
import pytest
from chunks import long_test, run_cut_and_whole
from compare import assert_same, random_array, relative_error
from disguise import disguise
from plans import plan, ramp

WORK = {
    "cumsum": ("op: cumsum, axis: {}", np.cumsum),
    "sum": ("op: reduce, fn: sum, keepdims: true, axis: {}", lambda x, k: x.sum(k, keepdims=True)),
    "argmax": (
        "op: reduce, fn: argmax, keepdims: true, axis: {}",
        lambda x, k: x.argmax(k, keepdims=True),
    ),
    "fft": ("op: fft, axes: {}", lambda x, k: np.fft.fft(x, axis=k)),
    "rfft": ("op: rfft, axes: {}", lambda x, k: np.fft.rfft(x, axis=k)),
    "irfft": ("op: irfft, axes: {}", lambda x, k: np.fft.irfft(x, axis=k)),
}


def check_between(clweave, shape, before, work, axis, after):
    """Against NumPy, and for the same bits in chunks."""
    stage, answer = WORK[work]
    x = random_array(shape, "complex64" if work in ("fft", "irfft") else "float32")
    stages = [f"op: transpose, axes: {list(before)}", stage.format(axis)]
    stages.append(f"op: transpose, axes: {list(after)}")
    got = run_cut_and_whole(clweave, stages, chunks=3, x=x)
    want = answer(x.astype(np.promote_types(x.dtype, "float64")).transpose(before), axis)
    assert got.shape == want.transpose(after).shape
    assert relative_error(got, want.transpose(after)) < 1e-6


@pytest.mark.parametrize(
    ("shape", "before", "work", "axis", "after"),
    [
        ((300, 70), (1, 0), "cumsum", 1, (0, 1)),
        ((5, 37, 300), (0, 2, 1), "sum", 1, (0, 1, 2)),
        ((64, 45), (1, 0), "fft", 1, (0, 1)),
    ],
)
def test_a_kernel_follows_a_permutation(gpu_shaped, shape, before, work, axis, after):
    check_between(gpu_shaped, shape, before, work, axis, after)


@long_test
@pytest.mark.parametrize("seed", range(60))
def test_any_kernel_between_any_permutations(gpu_shaped, seed):
    draw = np.random.default_rng(seed)
    if seed // len(WORK) % 2 and "NVIDIA" not in gpu_shaped("devices").stdout:
        disguise(gpu_shaped, DISGUISE_SM="90")
    work = list(WORK)[seed % len(WORK)]
    lengths = [[2, 16, 70, 300, 1024, 2310], [3, 9, 40, 64], [3, 5, 6]]
    shape = draw.permutation([draw.choice(each) for each in lengths])
    orders = list(itertools.permutations(range(3)))
    before, after = (orders[k] for k in draw.choice([0, *range(6)], 2))
    axis = int(draw.choice([*range(3), shape[list(before)].argmax()]))
    check_between(gpu_shaped, tuple(shape), before, work, axis, after)


@pytest.mark.parametrize("work", ["argmax", pytest.param("sum", marks=long_test)])
def test_long_permuted_lines_are_reduced_in_segments(gpu_shaped, work):
    check_between(gpu_shaped, (70_001, 2, 3), (2, 1, 0), work, 2, (0, 1, 2))


def test_a_transform_runs_across_rows_that_a_transpose_interleaves(gpu_shaped):
    job = gpu_shaped.pipeline(
        ["op: random, shape: [64, 45]", "op: fft", "op: transpose", "op: print"]
    )
    assert "columns at a time" in gpu_shaped("plan", job).stdout


@pytest.mark.parametrize("work", [["op: fft", "op: map, expr: x * x", "op: ifft"], ["op: sort"]])
def test_a_permutation_leaves_a_kernel_that_cannot_follow_it(gpu_shaped, work):
    stages = [ramp((256, 64)), "op: transpose", *work, "op: transpose"]
    assert plan(gpu_shaped, stages).kernels == 3


@pytest.mark.parametrize("dtype", ["float32", pytest.param("complex64", marks=long_test)])
def test_boxes_that_overhang_the_ends_of_the_array(gpu_shaped, dtype):
    x = random_array((531, 2, 70), dtype)
    assert_same(gpu_shaped.run(["op: transpose"], x=x), x.T)


@pytest.mark.parametrize("checker", [[], ["oclgrind", "--data-races"]])
def test_each_input_of_a_map_is_read_in_its_own_order(gpu_shaped, checker):
    if checker and not shutil.which(checker[0]):
        pytest.skip("needs Oclgrind")
    x, y = random_array((19, 5, 21), "int16"), random_array((21, 19, 5))
    z = random_array((5, 21, 19), "float64")
    stages = [
        "op: transpose, in: x, axes: [1, 2, 0], id: a",
        "op: transpose, in: y, axes: [2, 0, 1], id: b",
        "op: map, in: [b, z], expr: x - y, id: c",
        "op: map, in: [a, c], expr: x * y",
    ]
    got = gpu_shaped.run(stages, prefix=checker, x=x, y=y, z=z)
    assert gpu_shaped.stderr == ""
    assert_same(got, x.transpose(1, 2, 0) * (y.transpose(2, 0, 1) - z))
