"""matmul among other stages: refusals, fusion and whole pipelines."""

import numpy as np
import pytest
from compare import random_array, relative_error


@pytest.mark.parametrize(
    ("shapes", "option", "words"),
    [
        ([(3, 4), (5, 6)], "", ["[3, 4]", "[5, 6]", "must be equal"]),
        ([(3, 4), (5, 4)], "", ["[3, 4]", "[5, 4]", "transpose_b: true"]),
        ([(3, 4), (4, 5)], ", transpose_a: conj", ["[3, 4] transposed", "transpose_a: false"]),
        ([(2, 3, 4), (3, 4, 5)], "", ["[2, 3, 4]", "[3, 4, 5]", "broadcast"]),
        ([(), (4,)], "", ["[]", "[4]", "scalar"]),
        ([(3, 4), (4, 5), (3,)], "", ["[3]", "[3, 5]", "broadcast"]),
        ([(3, 4), (4, 5)], ", precision: half", ["half", "precision"]),
    ],
)
def test_check_refuses_with_the_shapes_and_the_stage(clweave, shapes, option, words):
    inputs = {name: np.zeros(shape, np.float32) for name, shape in zip("abc", shapes, strict=False)}
    message = clweave.refusal([f"op: matmul, in: [{', '.join(inputs)}]{option}"], **inputs)
    for word in [f"stage {len(shapes) + 1} (matmul)", *words]:
        assert word in message


def test_bias_and_activation_cost_no_pass(each_shape):
    x, w, bias = random_array((67, 45), seed=1), random_array((45, 71), seed=2), random_array((71,))
    each_shape.run(["op: matmul, in: [a, b]"], a=x, b=w)
    alone = each_shape.report["kernel_launches"]
    stages = [
        "op: matmul, in: [a, b], id: product",
        "op: map, in: [product, bias], expr: x + y",
        "op: map, expr: 'max(x, 0)'",
    ]
    got = each_shape.run(stages, a=x, b=w, bias=bias)
    assert relative_error(got, np.maximum(x.astype(np.float64) @ w + bias, 0)) < 2e-7
    assert each_shape.report["kernel_launches"] == alone


def test_frames_and_a_transposed_result_fuse(gpu_shaped):
    signal, basis = random_array((400,), seed=1), random_array((32, 20), seed=2)
    stages = [
        "op: frame, in: signal, size: 32, hop: 8, id: frames",
        "op: matmul, in: [frames, basis]",
        "op: transpose",
    ]
    got = gpu_shaped.run(stages, signal=signal, basis=basis)
    frames = np.lib.stride_tricks.sliding_window_view(signal.astype(np.float64), 32)[::8]
    assert relative_error(got, (frames @ basis).T) < 2e-7
    assert gpu_shaped.report["kernel_launches"] == 1


def test_a_length_known_only_at_run_time(clweave):
    x = random_array((50,))
    stages = [
        "op: map, in: x, expr: x > 0, id: mask",
        "op: select, in: [x, mask], id: kept",
        "op: matmul, in: [kept, kept]",
    ]
    assert relative_error(clweave.run(stages, x=x), np.sum(x[x > 0].astype(np.float64) ** 2)) < 2e-7


def test_nearest_digits(each_shape, shared):
    each_shape("run", shared / "pipelines" / "digits_nearest.yaml")
    train, test = (
        np.loadtxt(shared / "data" / f"optdigits_{part}.csv", delimiter=",")[:, 64]
        for part in ("train", "test")
    )
    assert np.sum(train[np.load(each_shape.folder / "nearest.npy")] == test) == 1761


def test_beamformer_finds_both_sources(clweave):
    done = clweave("run", clweave.root / "pipelines" / "beamformer.yaml")
    power = np.load(clweave.folder / "beams.npy")
    assert done.stdout.split()[-1] == "25"
    # A tone of amplitude A gives A / 4 in its bin: a half for each side, and a half for the window.
    for frequency, bearing, amplitude in [(0.375, 25, 1), (0.25, -40, 0.5)]:
        beams = power[int(256 * frequency)]
        assert beams.argmax() - 90 == bearing
        assert beams.max() == pytest.approx((amplitude / 4) ** 2, rel=0.03)


def test_tune_tries_several_variants_and_the_product_stays_right(gpu_shaped, matmul, tmp_path):
    gpu_shaped.env["CLWEAVE_CACHE_DIR"] = str(tmp_path / "cache")
    a, b = random_array((5, 1024), seed=1), random_array((1024,), seed=2)
    report = gpu_shaped(
        "tune", gpu_shaped.pipeline(["op: matmul, in: [a, b]", "op: print"], a=a, b=b)
    )
    assert report.stdout.count("ms  one pass") > 1
    assert "rejected" not in report.stdout
    matmul.check(a, b)
