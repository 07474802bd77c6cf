import numpy as np
import pytest
from compare import assert_same, random_array

X = random_array(24, "int16")


@pytest.fixture(autouse=True)
def samples(clweave):
    X.tofile(clweave.folder / "a.raw")


@pytest.mark.parametrize(
    ("options", "want"),
    [
        ("dtype: int16", X),
        ("dtype: int16, shape: [2, -1, 3]", X.reshape(2, 4, 3)),
        ("dtype: int16, shape: [4, 5], offset: 8", X[4:].reshape(4, 5)),
        ("dtype: uint32, shape: -1", X.view(np.uint32)),
        ("dtype: int16, offset: 48", X[:0]),
        ("dtype: bool", X.view(np.uint8) != 0),
    ],
)
def test_dtype_shape_and_offset(clweave, options, want):
    got = clweave.run([f"op: read, path: a.raw, {options}"])
    assert_same(got, want)
    assert got.tobytes() == want.tobytes()


def test_a_shape_smaller_than_the_file_draws_a_warning(clweave):
    assert_same(clweave.run(["op: read, path: a.raw, dtype: int16, shape: 20"]), X[:20])
    assert "8 bytes left over" in clweave.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("path: a.raw", "set 'dtype'"),
        ("path: a.raw, dtype: int16, offset: 1", "1 bytes left over"),
        ("path: a.raw, dtype: int16, shape: [-1, 5]", "set 'shape' to [4, 5]"),
        ("path: a.raw, dtype: int16, shape: 25", "needs 50"),
        ("path: a.raw, dtype: int16, offset: 49", "past the end"),
        ("path: a.raw, dtype: int16, shape: [-1, -1]", "one -1"),
        ("path: a.raw, dtype: int16, shape: [-1, 0]", "one -1"),
        ("path: a.raw, dtype: int16, shape: -2", "one -1"),
        ("path: '-', dtype: int16, shape: [2, -1]", "begin 'shape' with -1"),
        ("path: '-', format: npy", "npy cannot be read"),
    ],
)
def test_refusals(clweave, options, cause):
    assert cause in clweave.refusal([f"op: read, {options}"])


def test_writing(clweave):
    x = random_array((3, 5), "complex64")
    clweave.run(["op: write, path: b.bin"], x=x)
    assert (clweave.folder / "b.bin").read_bytes() == x.tobytes()


@pytest.mark.parametrize(("path", "rows"), [("-", 0), ("-", 3), ("-", 3000001), ("/dev/stdin", 3)])
def test_a_stream_on_standard_input(clweave, path, rows):
    x = random_array((rows, 2), "int16")
    read = f"op: read, path: '{path}', format: raw, dtype: int16, shape: [-1, 2], offset: 3"
    job = clweave.pipeline([read, "op: write, path: b.npy"])
    clweave("run", job, stdin=b"abc" + x.tobytes())
    assert_same(np.load(clweave.folder / "b.npy"), x)


def test_a_stream_that_ends_inside_a_sample_is_refused(clweave):
    job = clweave.pipeline(["op: read, path: -, dtype: int32", "op: write, path: b.npy"])
    assert "2 bytes left over" in clweave("run", job, stdin=bytes(10), status=2).stderr
    assert not (clweave.folder / "b.npy").exists()


def test_standard_input_serves_one_stage(clweave):
    job = clweave.pipeline(["op: read, path: '-', dtype: int8", "op: print"] * 2)
    assert "only once" in clweave("run", job, stdin=b"abc", status=2).stderr


def test_check_leaves_standard_input_alone(clweave):
    job = clweave.pipeline(["op: read, path: '-', dtype: int8", "op: print"])
    then_cat = ("sh", "-c", '"$@" && cat', "sh")
    assert clweave("check", job, stdin=b"unread", prefix=then_cat).stdout.endswith("unread")
