"""Rows chain on chip."""

import numpy as np
import pytest
from chunks import cases, long_test, run_cut_and_whole
from compare import overlap_added, random_array, relative_error
from plans import plan, ramp
from scipy import signal

LENGTHS = [2, 17, 255, 1000, 1009, 1024, 4096]
POWER = ["op: window", "op: rfft", "op: map, expr: abs2(x)", "op: reduce, fn: mean, axis: -2"]
SUBTRACT = "op: map, in: [frames, means], expr: x - y"


def spectrum_stages(size, channels, detrend):
    means = {
        None: [],
        "keepdims": ["op: reduce, fn: mean, axis: -1, keepdims: true, id: means", SUBTRACT],
        "reshape": [
            "op: reduce, fn: mean, axis: -1",
            f"op: reshape, shape: [{channels}, -1, 1], id: means",
            SUBTRACT,
        ],
    }
    return [f"op: frame, size: {size}, hop: {size // 2}, id: frames", *means[detrend], *POWER]


@pytest.mark.parametrize("n", LENGTHS)
def test_a_transform_and_back_is_one_kernel(each_shape, n):
    stages = ["op: fft", "op: map, expr: x * i1", "op: ifft", "op: map, expr: abs2(x)"]
    assert plan(each_shape, [ramp((100, n), "complex64"), *stages]).kernels == 1


@pytest.mark.parametrize("n", LENGTHS)
@pytest.mark.parametrize(
    ("channels", "frames", "detrend"), [(1, 9000, None), (3, 5, "keepdims"), (3, 900, "reshape")]
)
def test_an_averaged_spectrum_is_two_kernels(each_shape, n, channels, frames, detrend):
    source = ramp((channels, n // 2 * (frames - 1) + n))
    assert plan(each_shape, [source, *spectrum_stages(n, channels, detrend)]).kernels == 2


def test_filtering_by_transform_gives_numpys_values(each_shape):
    x, gain = random_array((5, 17), "complex64"), random_array(17, "complex64", 1)
    stages = ["op: fft, id: y", "op: map, in: [y, gain], expr: x * y", "op: ifft"]
    got = each_shape.run([*stages, "op: map, expr: real(x)"], gain=gain, x=x)
    assert relative_error(got, np.fft.ifft(np.fft.fft(x) * gain).real) < 1e-6
    assert each_shape.report["kernel_launches"] == 1


def test_an_averaged_spectrum_less_its_means_gives_scipys_values(each_shape):
    x = random_array((3, 2150)) + 2
    got = each_shape.run(spectrum_stages(60, 3, "reshape"), x=x)
    frames = signal.detrend(np.lib.stride_tricks.sliding_window_view(x, 60, -1)[:, ::30], type="c")
    want = np.mean(np.abs(np.fft.rfft(frames * signal.get_window("hann", 60))) ** 2, -2)
    assert relative_error(got, want) < 1e-6
    assert each_shape.report["kernel_launches"] == 2


def test_frames_too_long_to_chain_leave_only_their_means_in_memory(gpu_shaped):
    planned = plan(gpu_shaped, [ramp((2**19,)), *spectrum_stages(2**15, 1, "keepdims")])
    assert planned.written[0] == "float32[31, 1]"
    assert "float32[31, 32768]" not in planned.written


def test_a_transform_too_long_for_the_chip_ends_the_chain(each_shape):
    planned = plan(each_shape, [ramp((2, 2**20)), "op: fft", "op: map, expr: x * 2", "op: ifft"])
    assert planned.titles == ["generate, fft, map", "ifft"]
    assert "on chip" in planned.reasons[0]


def test_results_held_for_later_count_against_the_registers(gpu_shaped):
    stages = [ramp((9, 4096), "complex64")]
    stages += [f"op: fft, id: f{k}" for k in range(10)]
    assert plan(gpu_shaped, stages).kernels == 1
    names = ", ".join(f"f{k}: f{k}" for k in range(10))
    total = " + ".join(f"f{k}" for k in range(10))
    planned = plan(gpu_shaped, [*stages, f"op: map, in: {{{names}}}, expr: {total}"])
    assert planned.titles[-1] == "map"
    assert "registers" in planned.reasons[0]


def test_one_value_does_not_spread_over_a_large_array_in_one_work_group(each_shape):
    total = "op: reduce, fn: sum, id: total"
    stages = [total, ramp((100_000,)), "op: map, in: [x, total], expr: x / y"]
    planned = plan(each_shape, stages, taps=np.ones(9, np.float32))
    assert planned.titles == ["reduce", "generate, map"]


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(
    ("shape", "dtype", "taps"),
    [((10**6,), "float32", 101), ((3, 5, 9999), "complex64", 64), ((4, 50), "float32", 300)],
)
def test_convolve_is_one_kernel_for_the_taps_and_one_for_the_signal(
    each_shape, mode, shape, dtype, taps
):
    stages = [
        ramp(shape, dtype),
        f"op: convolve, in: [x, h], mode: {mode}",
        "op: map, expr: abs(x)",
    ]
    planned = plan(each_shape, stages, h=np.ones(taps, np.float32))
    assert planned.titles == ["convolve", "generate, convolve, map"]
    assert planned.kernels == 2


@pytest.mark.parametrize(
    ("mode", "shape", "dtype", "taps"),
    [
        ("full", (2, 2, 40), "float32", 5),
        ("valid", (2, 5), "complex64", 9),
        ("same", (5,), "int16", 8),
    ],
)
def test_convolve_gives_scipys_values(clweave, mode, shape, dtype, taps):
    x, h = random_array(shape, dtype), random_array(taps, seed=1)
    got = clweave.run([f"op: convolve, in: [x, h], mode: {mode}, method: fft"], x=x, h=h)
    want = np.apply_along_axis(signal.convolve, -1, x, np.float64(h), mode)
    assert relative_error(got, want) < 1e-6
    assert clweave.report["kernel_launches"] == 2


@pytest.mark.parametrize(
    ("shape", "hop", "dtype"),
    cases(
        [((2, 21, 60), 22, "complex64")],
        [((300, 64), 16, "float32"), ((3, 1, 40, 90), 90, "float64"), ((70, 1024), 300, "float32")],
    ),
)
def test_overlapping_rows_are_summed_on_chip(each_shape, shape, hop, dtype):
    x = random_array(shape, dtype)
    x[..., 7, 3] = np.nan
    stages = ["op: fft", "op: map, expr: x * 2, id: rows", f"op: overlap_add, hop: {hop}"]
    rows, got = each_shape.run([*stages, "op: slice, start: 5, id: sum"], ["rows", "sum"], x=x)
    assert each_shape.report["kernel_launches"] == 1
    np.testing.assert_array_equal(got, overlap_added(rows, hop)[..., 5:])
    np.testing.assert_allclose(rows, 2 * np.fft.fft(x), atol=1e-4)


@long_test
@pytest.mark.parametrize("hop", [16, 23])
def test_overlapping_rows_have_the_same_bits_in_chunks(each_shape, hop):
    x = random_array((2, 3000, 33), "complex64")
    stages = ["op: irfft", f"op: overlap_add, hop: {hop}"]
    got = run_cut_and_whole(each_shape, stages, memory=256 << 10, x=x)
    assert relative_error(got, overlap_added(np.fft.irfft(x), hop)) < 1e-6


def test_rows_that_overlap_many_others_are_stored(each_shape):
    planned = plan(each_shape, [ramp((900, 64)), "op: fft", "op: overlap_add, hop: 2"])
    assert "overlaps too many" in planned.reasons[0]
