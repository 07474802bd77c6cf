"""Points fold into their neighbours' loads and stores."""

import shutil

import numpy as np
import pytest
from chunks import long_test, run_cut_and_whole
from compare import assert_same, random_array, relative_error
from plans import plan, ramp

FIVE_MAPS = [f"op: map, expr: {e}" for e in ("x + 1", "x * x", "sqrt(x)", "x - 3", "abs(x)")]


@pytest.mark.parametrize(
    ("shape", "anchor"),
    [
        ((2**24,), "op: reduce"),
        ((2**16, 300), "op: reduce, axis: 0"),
        ((300, 2**16), "op: reduce, fn: argmax, axis: 1"),
        ((2**22,), "op: cumsum"),
        ((4, 2**22), "op: fft"),
        ((4, 2**22), "op: rfft"),
        ((4, 100_003), "op: ifft"),
        ((600, 500), "op: fft, axes: [0, 1]"),
    ],
)
def test_points_around_an_anchor_add_no_kernel_and_no_array(each_shape, shape, anchor):
    bare = plan(each_shape, [ramp(shape), anchor])
    after = ["op: map, expr: abs2(x)", "op: reshape, shape: -1", "op: slice, step: -1"]
    fused = plan(each_shape, [ramp(shape), *FIVE_MAPS, "op: fftshift", anchor, *after])
    assert fused.kernels == bare.kernels
    assert fused.written[:-1] == bare.written[:-1]


def test_five_maps_and_a_sum_keep_nothing_but_the_input(each_shape):
    x = random_array(100_001)
    got = each_shape.run([*FIVE_MAPS, "op: reduce"], x=x)
    assert relative_error(got, np.abs(np.abs(np.float64(x) + 1) - 3).sum()) < 1e-6
    assert each_shape.report["peak_device_bytes"] < 1.2 * x.nbytes


def test_points_fold_into_a_transform_of_several_passes(clweave):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "kind=gpu,group=16,local=1024,shared=0"
    x = random_array((2, 2048), "int16")
    stages = ["op: slice, step: -1", "op: window", "op: fft", "op: map, expr: abs2(x)"]
    planned = plan(clweave, [*stages, "op: fftshift"], x=x)
    assert planned.titles == ["slice, window, fft, map, fftshift"]
    assert planned.kernels > 1
    got = clweave.run([*stages, "op: fftshift"], x=x)
    want = np.abs(np.fft.fft(x[:, ::-1] * np.hanning(2049)[:-1])) ** 2
    assert relative_error(got, np.fft.fftshift(want, -1)) < 1e-6


@pytest.mark.parametrize(
    ("shape", "axes", "dtype"),
    [
        ((70, 1, 131), (2, 1, 0), "float32"),
        pytest.param((50_001, 3), (1, 0), "complex128", marks=long_test),
        pytest.param((2, 50_001), (1, 0), "int8", marks=long_test),
        pytest.param((70, 90, 2), (1, 0, 2), "float64", marks=long_test),
        pytest.param((5, 7, 9, 11, 13), (3, 0, 4, 2, 1), "float32", marks=long_test),
        pytest.param((6, 30, 20, 67), (0, 3, 1, 2), "int16", marks=long_test),
    ],
)
def test_points_around_a_permutation_pass_through_local_memory(gpu_shaped, shape, axes, dtype):
    x = random_array(shape, dtype)
    stages = [f"op: transpose, axes: {list(axes)}", "op: slice, step: -1", "op: map, expr: -x"]
    assert "permutes boxes" in plan(gpu_shaped, stages, x=x).text
    assert_same(run_cut_and_whole(gpu_shaped, stages, chunks=2, x=x), -x.transpose(axes)[..., ::-1])


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
def test_a_permutation_has_no_race_and_stays_in_bounds(gpu_shaped):
    x = random_array((67, 2, 45))
    got = gpu_shaped.run(["op: transpose"], prefix=["oclgrind", "--data-races"], x=x)
    assert gpu_shaped.stderr == ""
    assert_same(got, x.T)


def test_integers_cross_the_bus_as_integers_and_frames_are_never_stored(gpu_shaped):
    x = random_array(50_000, "int16")
    stages = ["op: frame, size: 256, hop: 4", "op: window", "op: reduce, fn: max, axis: -1"]
    got = gpu_shaped.run(stages, x=x)
    frames = np.lib.stride_tricks.sliding_window_view(x, 256)[::4]
    assert relative_error(got, (frames * np.hanning(257)[:-1]).max(-1)) < 1e-6
    assert x.nbytes <= gpu_shaped.report["bytes_to_device"] < 1.05 * x.nbytes
    assert gpu_shaped.report["peak_device_bytes"] < 1.5 * (x.nbytes + got.nbytes)


def test_a_fused_stage_rounds_to_its_own_dtype(clweave):
    x = random_array(1000)
    stages = [
        "op: map, expr: x * x, id: square",
        "op: map, expr: x - 1",
        "op: map, expr: x * 300",
        "op: cast, dtype: int8",
        "op: map, expr: x * 3, id: wrapped",
        "op: map, in: [square, wrapped], expr: x + y",
    ]
    wrapped = np.clip((x * x - 1) * np.float32(300), -128, 127).astype(np.int8) * np.int8(3)
    assert_same(clweave.run(stages, x=x), x * x + wrapped)
    assert clweave.report["kernel_launches"] == 1


@pytest.mark.parametrize(
    "anchor", ["op: ifft, in: x", "op: irfft, in: x", "op: matmul, in: [x, x], alpha: 0.3"]
)
def test_an_anchors_scaling_rounds_before_the_next_sum(clweave, anchor):
    stages = [f"{anchor}, id: y", "op: map, expr: x + 3, id: z"]
    y = clweave.run(stages[:1], x=random_array((6, 6), "complex64"))
    assert_same(clweave.run(stages, x=random_array((6, 6), "complex64")), y + np.float32(3))
    assert clweave.report["kernel_launches"] == 1


def test_a_stage_fails_even_on_an_element_that_a_later_one_drops(clweave):
    stages = ["op: map, expr: x + 1, id: next", "op: take, in: [x, next]", "op: slice, stop: 1"]
    message = clweave.refusal([*stages, "op: print"], "run", 1, x=np.ones(3), at=np.arange(3))
    assert "stage 4 (take)" in message
    assert "out of range" in message
