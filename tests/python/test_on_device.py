"""Pipeline, on arrays that stay on the device and on streams of blocks."""

import os

import numpy as np
import pytest
import scipy.signal
from compare import assert_same, random_array, relative_error

READ = {"op": "read", "path": "x.npy", "rate": 8, "id": "x"}
SCALE = {"stages": [READ, {"op": "map", "expr": "x * rate", "id": "y"}]}
FILTER = {
    "stages": [
        READ,
        {"op": "read", "path": "taps.npy", "id": "taps"},
        {"op": "convolve", "in": ["x", "taps"], "id": "smooth"},
        {"op": "write", "path": "smooth.npy"},
        {"op": "cumsum", "in": "x", "id": "sums"},
        {"op": "reduce", "in": "x", "fn": "max", "axis": -1, "id": "peak"},
    ]
}


def test_results_stay_on_the_device_and_feed_the_next_call(cw):
    pipeline = cw.Pipeline(SCALE, outputs=["y"])
    a = np.float32([1, 2, 3])
    x = pipeline({"x": a}, on_device=True)["y"]
    before = cw.counters()
    y = pipeline({"x": x}, on_device=True)["y"]
    z = pipeline({"x": y}, on_device=True)["y"]
    after = cw.counters()
    assert isinstance(z, cw.Array) and z.is_computed and z.units[0][:3] == ("s", 0, 1 / 8)
    for name, more in {"plans": 1, "runs": 2, "bytes_to_device": 0, "bytes_from_device": 0}.items():
        assert after[name] - before[name] == more
    assert_same(pipeline({"x": cw.asarray(a, rate=2) + 1})["y"], 2 * (a + 1))
    del pipeline
    assert_same(z.numpy(), 512 * a)
    assert_same(x.numpy(), 8 * a)
    with pytest.raises(ValueError, match="Pipeline's result"):
        cw.to_yaml(z + 1)


def test_a_pipelines_own_settings_hold_on_the_device(cw):
    a = np.arange(2**16, dtype=np.float32)
    runs = cw.counters()["runs"]
    pipeline = cw.Pipeline(SCALE, outputs=["y", "x"], memory=2**16, checkpoint="saved")
    got = pipeline({"x": cw.asarray(a)}, on_device=True)
    assert_same(got["y"].numpy(), 8 * a)
    assert_same(got["x"].numpy(), a)
    assert cw.counters()["runs"] == runs
    cw.Pipeline(SCALE, outputs=["y"], devices=0)({"x": a[:3]}, on_device=True)
    assert cw.counters()["runs"] == runs + 1


def test_blocks_of_any_length_give_the_values_of_one_call(cw):
    a, taps = random_array((2, 700)), random_array(9, seed=1)
    pipeline = cw.Pipeline(FILTER, outputs=["smooth", "sums", "peak"])
    parts = []
    with pipeline.stream("x", inputs={"taps": taps}) as live:
        for block in np.split(a, [300, 300, 301, 650], axis=1):
            own = block.copy()
            parts.append(live.feed(cw.asarray(own) if len(parts) == 3 else own))
            own[:] = np.nan
            assert list(parts[-1]) == ["smooth", "sums"] and not os.path.exists("smooth.npy")
        with pytest.raises(
            cw.Error, match=r"is float32\[2, \?\] and this block is float64\[2, 4\]"
        ):
            live.feed(np.ones((2, 4)))
        parts.append(live.flush())
        with pytest.raises(cw.Error, match="has ended"):
            live.feed(a)
    assert parts[0]["sums"].shape == (2, 300) and parts[0]["smooth"].size > 0
    smooth, sums = (np.concatenate([p[name] for p in parts], -1) for name in ("smooth", "sums"))
    assert relative_error(smooth, scipy.signal.convolve(a, taps[None])) < 1e-6
    assert relative_error(sums, a.astype(float).cumsum(-1)) < 1e-6
    assert_same(np.load("smooth.npy"), smooth)
    assert_same(parts[-1]["peak"], a.max(-1))


def test_two_streams_along_the_first_axis_and_the_end_of_a_with(cw):
    stages = [READ, READ | {"id": "b"}, {"op": "map", "in": ["x", "b"], "expr": "x - y", "id": "y"}]
    pipeline = cw.Pipeline({"stages": [*stages, {"op": "write", "path": "y.npy"}]}, outputs=["y"])
    a, b = random_array((9, 2)), random_array((9, 2), seed=1)
    with pytest.raises(KeyError), pipeline.stream("x", "b", axis=0) as live:
        live.feed({"x": a, "b": b})["z"]
    assert not os.path.exists("y.npy")
    with pipeline.stream("x", "b", axis=0) as live:
        with pytest.raises(ValueError, match="first call needs a block"):
            live.feed({"x": a})
        assert_same(live.feed({"x": a, "b": b[:4]})["y"], (a - b)[:4])
        assert_same(live.feed({"b": b[4:]})["y"], (a - b)[4:])
    assert_same(np.load("y.npy"), a - b)


def test_what_cannot_stream_is_refused_with_its_stage(cw):
    pipeline = cw.Pipeline({"stages": [READ, {"op": "fft", "id": "y"}]}, outputs=["y"])
    with pytest.raises(cw.Error, match=r"stage 2 \(fft\)"):
        pipeline.stream("x").feed(np.ones(4))
