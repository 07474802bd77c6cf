"""What the planner recomputes, keeps and drops."""

import numpy as np
from compare import random_array, relative_error
from plans import plan, ramp

COSTLY = "op: map, expr: sin(x) * cos(x) + tanh(x) * exp(x)"


def two_readers(point):
    return [
        ramp((1000, 300)),
        f"{point}, id: shared",
        "op: reduce, fn: max, axis: -1, id: rows",
        "op: write, path: rows.npy",
        "op: cumsum, in: shared",
    ]


def test_a_cheap_point_is_recomputed_by_each_reader(each_shape):
    planned = plan(each_shape, two_readers("op: map, expr: x + 1"))
    assert planned.titles == ["generate, map, reduce", "generate, map, cumsum"]


def test_a_costly_point_is_kept_for_its_readers(each_shape):
    planned = plan(each_shape, two_readers(COSTLY))
    assert planned.titles == ["generate, map", "reduce", "cumsum"]
    assert planned.reasons[0].startswith("each element may be read 2 times")


def test_a_costly_point_is_kept_before_overlapping_frames_only(clweave):
    def titles(hop):
        frames = f"op: frame, size: 64, hop: {hop}"
        return plan(clweave, [ramp((9999,)), COSTLY, frames, "op: rfft"]).titles

    assert titles(16) == ["generate, map", "frame, rfft"]
    assert titles(64) == ["generate, map, frame, rfft"]


def test_a_costly_point_whose_branches_meet_again_stays_in_one_kernel(clweave):
    stages = [
        ramp((9999,)),
        f"{COSTLY}, id: shared",
        "op: map, expr: x + 1, id: a",
        "op: map, in: shared, expr: x * 2, id: b",
        "op: map, in: [a, b], expr: x * y",
    ]
    assert plan(clweave, stages).kernels == 1


def test_a_transform_with_three_readers_runs_once_and_feeds_them_all(clweave):
    x = random_array((3, 8), "complex64")
    stages = [
        "op: fft, id: spectrum",
        "op: map, expr: abs2(x), id: power",
        "op: ifft, in: spectrum, id: back",
    ]
    spectrum, power, back = clweave.run(stages, ["spectrum", "power", "back"], x=x)
    assert relative_error(spectrum, np.fft.fft(x)) < 1e-6
    assert relative_error(power, np.abs(np.fft.fft(x)) ** 2) < 1e-6
    assert relative_error(back, x) < 1e-6
    assert clweave.report["kernel_launches"] == 1


def test_deep_diamonds_are_cut_so_that_no_kernel_explodes(clweave):
    stages = ["op: generate, shape: 99, expr: i, id: a0"]
    for k in range(40):
        stages += [
            f"op: slice, step: -1, id: b{k}",
            f"op: map, in: [a{k}, b{k}], expr: x + y, id: a{k + 1}",
        ]
    planned = plan(clweave, stages, "--kernels", "kernels")
    assert 1 < planned.kernels <= 20
    assert max(path.stat().st_size for path in clweave.folder.glob("kernels/*")) < 50_000


def test_a_long_run_of_points_is_cut_into_a_few_kernels(clweave):
    planned = plan(clweave, [ramp((9, 16)), "op: fft", *["op: map, expr: x + 1"] * 200])
    assert planned.reasons[:-1] == ["the kernel would grow too large"] * 2


def test_stages_that_feed_no_sink_are_dropped(clweave):
    x = random_array(1000)
    stages = ["op: fft", "op: take, in: [x, far]", "op: reshape, in: x, shape: [10, -1]"]
    inputs = {"far": np.full(1000, 5000), "x": x}
    assert "dropped because they feed no sink: 3" in plan(clweave, stages, **inputs).text
    np.testing.assert_array_equal(clweave.run(stages, **inputs), x.reshape(10, -1))
    assert clweave.report["kernel_launches"] == 0
    assert clweave.report["bytes_to_device"] <= x.nbytes
