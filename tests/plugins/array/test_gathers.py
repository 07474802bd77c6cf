"""take_along_axis, and gathers that fuse into a reduction."""

import numpy as np
import pytest
from chunks import cut_into, run_cut, same_bits
from compare import assert_same, random_array, relative_error


def test_take_along_axis_broadcasts_the_other_axes_as_numpy_does(clweave):
    rng = np.random.default_rng(1)
    x = random_array((3, 1, 5), "int16")
    cases = {"a": (0, (7, 2, 1)), "b": (1, (3, 4, 5)), "c": (-1, (1, 2, 9)), "d": (2, (3, 1, 0))}
    at = {k: rng.integers(-x.shape[a], x.shape[a], shape) for k, (a, shape) in cases.items()}
    stages = [
        f"op: take_along_axis, in: [x, {k}], axis: {axis}, id: y{k}"
        for k, (axis, _) in cases.items()
    ]
    for k, got in zip(cases, clweave.run(stages, [f"y{k}" for k in cases], x=x, **at), strict=True):
        assert_same(got, np.take_along_axis(x, at[k], cases[k][0]))
    assert "as many axes" in clweave.refusal(stages[:1], x=x, a=np.arange(3))


def dedispersion(trials, channels, length, delay="i0 * i1 // 64"):
    return [
        f"op: generate, shape: [{trials}, {channels}, {length}], dtype: int32, id: at, "
        f"expr: i2 + {delay}",
        "op: take_along_axis, in: [x, at]",
        "op: reduce, axis: 1",
    ]


def test_dedispersion_never_stores_its_cube(clweave):
    trials, channels, length = 48, 64, 4096
    x = random_array((1, channels, length + trials))
    want = [
        sum(x[0, c, d * c // 64 :][:length].astype(float) for c in range(channels))
        for d in range(trials)
    ]
    stages = dedispersion(trials, channels, length)
    whole = clweave.run(stages, x=x)
    assert relative_error(whole, want) < 1e-6
    assert clweave.report["peak_device_bytes"] < 2 * (x.nbytes + whole.nbytes)
    assert clweave.report["kernel_launches"] == 1
    assert same_bits(run_cut(clweave, stages, memory=3 << 19, x=x), whole)
    assert clweave.report["bytes_from_device"] < 2 * whole.nbytes


@pytest.mark.parametrize("chunks", [0, 4])
def test_a_fused_gather_fails_at_its_own_stage_though_no_result_needs_the_element(clweave, chunks):
    stages = [*dedispersion(8, 4, 16, "(i == 511)"), "op: slice, axis: 0, stop: 2", "op: print"]
    cut_into(clweave, chunks) if chunks else None
    message = clweave.refusal(stages, "run", 1, x=np.ones((1, 4, 16), "float32"))
    assert "stage 3 (take_along_axis): an index is out of range for axis 2" in message
