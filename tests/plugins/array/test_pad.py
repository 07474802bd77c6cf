"""pad's modes, against NumPy."""

import numpy as np
import pytest
from chunks import long_test, run_cut
from compare import assert_same, random_array
from live import pipe_of, run_in_pieces

MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


def padded(x, axis, before, after, mode):
    """By positions, one copy at a time: NumPy before 1.25 wraps a long pad wrongly."""
    widths = [(0, 0)] * x.ndim
    widths[axis] = before, after
    if mode == "wrap":
        return x.take(np.arange(-before, x.shape[axis] + after), axis, mode="wrap")
    if mode == "constant" or max(before, after) < x.shape[axis]:
        return np.pad(x, widths, mode)
    most = max(before, after)
    positions = np.pad(np.arange(x.shape[axis]), most, mode)
    return x.take(positions[most - before : most + x.shape[axis] + after], axis)


def stages_for(cases):
    return [
        f"op: pad, in: x, axis: {axis}, before: {before}, after: {after}, mode: {mode}, id: y{k}"
        for k, (axis, before, after, mode) in enumerate(cases)
    ]


def test_short_pads_and_those_that_repeat_the_input_many_times(clweave):
    x = random_array((1, 5), "int16")
    cases = [(1, *widths, mode) for mode in MODES[1:] for widths in [(4, 2), (13, 0), (5, 22)]]
    cases += [(0, 2, 3, "reflect")]
    rows = [f"op: reshape, in: y{k}, shape: -1, id: r{k}" for k in range(len(cases))]
    join = f"op: concat, in: [{', '.join(f'r{k}' for k in range(len(cases)))}]"
    got = clweave.run([*stages_for(cases), *rows, join], x=x)
    assert_same(got, np.concatenate([padded(x, *case).ravel() for case in cases]))
    assert "nothing to repeat" in clweave.refusal(stages_for(cases[:1]), x=x[:, :0])


@pytest.mark.parametrize(
    "mode", ["reflect", *(pytest.param(m, marks=long_test) for m in ("edge", "symmetric", "wrap"))]
)
def test_a_long_axis_is_cut(clweave, mode):
    x, case = random_array(400_000), (0, 300_001, 200_003, mode)
    assert_same(run_cut(clweave, stages_for([case]), memory=1 << 20, x=x), padded(x, *case))


@pytest.mark.parametrize("length", [3000, pytest.param(4, marks=long_test)])
def test_a_stream_is_padded_at_both_ends(clweave, length):
    x, cases = random_array(length), [(0, 7, 11, "reflect"), (0, 9, 2, "edge")]
    results = run_in_pieces(clweave, stages_for(cases), x, ["y0", "y1"])
    for got, case in zip(results, cases, strict=True):
        assert_same(got, padded(x, *case))
    live = [pipe_of(), "op: pad, before: 1, mode: wrap", "op: print, live: true"]
    assert "joins the stream's end to its start" in clweave.refusal(live)
