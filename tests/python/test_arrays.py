"""What goes into a call, and what comes out."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import wavfile

READ = {"op": "read", "path": "x.npy", "id": "x"}
DOUBLE = {"stages": [READ, {"op": "map", "expr": "2 * x", "id": "y"}]}


def test_every_dtype_and_odd_shape_comes_back_as_a_new_array(package):
    pipeline = package.Pipeline({"stages": [READ]}, outputs=["x"])
    for dtype in "?bhilqBHILQefdFD":
        for shape in ((), (0, 3), (2, 1, 3)):
            x = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
            got = pipeline({"x": x})["x"]
            assert (got.dtype, got.shape, got.flags.writeable) == (x.dtype, shape, True)
            assert_array_equal(got, x)
            assert not np.shares_memory(got, x)


def test_strided_swapped_unaligned_and_read_only_arrays(package):
    pipeline = package.Pipeline(DOUBLE, outputs=["y"])
    base = np.arange(96, dtype=np.float32)
    x = base[:24].reshape(4, 6)
    inputs = [
        x,
        base.reshape(8, 12)[::-2, 1::2],
        base[:24].reshape(6, 4).T,
        np.broadcast_to(base[:6], (4, 6)),
        x.astype(">f4"),
        np.frombuffer(x.tobytes(), np.float32).reshape(4, 6),
        np.frombuffer(b"." + x.tobytes(), np.float32, offset=1).reshape(4, 6),
        memoryview(x),
    ]
    results = [pipeline({"x": array})["y"] for array in inputs]
    del pipeline
    for array, got in zip(inputs, results, strict=True):
        assert_array_equal(got, 2 * np.asarray(array))


def test_arrays_that_would_be_misread_are_refused(package):
    pipeline = package.Pipeline(DOUBLE, outputs=["y"])
    for x in (np.ones(2, "m8[s]"), ["a"], None, np.ma.masked_equal([1, 2], 1)):
        with pytest.raises(TypeError, match="the input 'x'"):
            pipeline({"x": x})
    with pytest.raises(package.Error, match="has 9 axes"):
        pipeline({"x": np.ones([1] * 9)})


def test_more_shapes_than_are_kept_prepared(package):
    pipeline = package.Pipeline(DOUBLE)
    for length in [*range(2, 13), 2, 12]:
        x = np.arange(length, dtype=np.float32)
        assert_array_equal(pipeline({"x": x}, ["y"])["y"], 2 * x)


def test_a_later_stage_is_replaced_and_the_sinks_still_run(package, capfd):
    stages = [
        *DOUBLE["stages"],
        {"op": "write", "path": "y.npy", "id": "saved"},
        {"op": "print", "label": "y"},
    ]
    y = np.float32([3, 5])
    got = package.run({"stages": stages}, inputs={"y": y}, outputs=["y", "saved"])
    for array in (np.load("y.npy"), *got.values()):
        assert_array_equal(array, y)
    assert not np.shares_memory(*got.values())
    assert "3" in capfd.readouterr().out


def test_a_length_that_depends_on_the_data(package):
    stages = [
        READ,
        {"op": "read", "path": "mask.npy", "id": "mask"},
        {"op": "select", "in": ["x", "mask"], "id": "y"},
    ]
    pipeline = package.Pipeline({"stages": stages}, outputs=["y"])
    x = np.arange(20, dtype=np.float32)
    for least in (5, 100, 12):
        assert_array_equal(pipeline({"x": x, "mask": x > least})["y"], x[x > least])


def test_a_source_is_read_as_it_is_at_each_call(package):
    stages = [READ | {"path": "x.wav"}, {"op": "map", "expr": "x * rate", "id": "y"}]
    pipeline = package.Pipeline({"stages": stages}, outputs=["y"])
    for rate, length, value in ((8, 10, 0.5), (8, 10, 0.25), (16, 10, 0.25), (16, 30, 0.5)):
        wavfile.write("x.wav", rate, np.full(length, value, np.float32))
        assert_array_equal(pipeline()["y"], np.full(length, value * rate))


def test_an_input_takes_the_rate_of_the_source_that_it_replaces(package):
    stages = [READ | {"rate": "$rate"}, {"op": "map", "expr": "x * rate", "id": "y"}]
    x = np.arange(10, dtype=np.float32)
    assert_array_equal(package.run({"stages": stages}, {"rate": 8}, {"x": x}, ["y"])["y"], 8 * x)


def test_parameters_of_each_kind(package, tmp_path):
    path = tmp_path / 'a "$b" é\U0001f600, c.npy'
    values = np.array([[2**64 - 1], [3]], np.uint64)
    stages = [
        {"op": "constant", "values": "$values", "dtype": "$dtype", "id": "c"},
        {"op": "write", "path": "$path"},
        {"op": "write", "path": path.with_suffix(".2.npy")},
        {
            "op": "constant",
            "values": [1e-7, -np.inf, 1 - 2j, "$z"],
            "dtype": np.complex128,
            "id": "d",
        },
    ]
    params = {"values": values, "dtype": values.dtype, "path": path, "z": np.float32(0.1)}
    got = package.run({"stages": stages}, params, outputs=["c", "d"])
    for array in (got["c"], np.load(path), np.load(path.with_suffix(".2.npy"))):
        assert array.tolist() == values.tolist()
    assert got["d"].tolist() == [1e-7, -np.inf, 1 - 2j, float(np.float32(0.1))]
