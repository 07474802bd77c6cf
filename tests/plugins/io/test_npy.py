import io

import numpy as np
import pytest
from compare import assert_same, random_array

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]
READ = ["op: read, path: a.npy"]


def saved(x):
    stream = io.BytesIO()
    np.save(stream, x)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + data


def copies(clweave, arrays):
    inputs = {f"x{k}": x for k, x in enumerate(arrays)}
    return clweave.run([], outputs=list(inputs), **inputs)


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_every_dtype_in_either_order(clweave, byte_order, order):
    arrays = [random_array((3, 4, 5), dtype) for dtype in DTYPES]
    stored = [x.astype(x.dtype.newbyteorder(byte_order), order) for x in arrays]
    for got, want in zip(copies(clweave, stored), arrays, strict=True):
        assert_same(got, want)


def test_scalars_empty_arrays_and_eight_axes(clweave):
    arrays = [random_array(shape) for shape in [(), (0,), (3, 0, 2), (1,), (2,) * 8]]
    for got, want in zip(copies(clweave, arrays), arrays, strict=True):
        assert_same(got, want)


@pytest.mark.parametrize("shape", [(3, 700001), (700001, 3), (1300000, 1, 2)])
def test_a_large_fortran_array(clweave, shape):
    x = random_array(shape)
    assert_same(clweave.run([], x=np.asfortranarray(x)), x)


def test_every_float16_is_read_as_float32(clweave):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    got = clweave.run([], x=x)
    assert_same(got, x.astype(np.float32))
    assert_same(np.signbit(got), np.signbit(x))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_versions(clweave, version):
    x = random_array((2, 3))
    with open(clweave.folder / "a.npy", "wb") as file:
        np.lib.format.write_array(file, x, (version, 0))
    assert_same(clweave.run(READ), x)


def test_a_python_2_header_with_keys_in_another_order(clweave):
    header = '{"shape":(2L,1L),"fortran_order":False,"descr":"|b1"}\n'
    (clweave.folder / "a.npy").write_bytes(with_header(header, b"\0\7"))
    assert clweave.run(READ).view(np.uint8).tolist() == [[0], [1]]


def test_numpys_own_samples(clweave, shared):
    for name in ("python3", "win64python2"):
        got = clweave.run([{"op": "read", "path": f"{shared}/data/npy/{name}.npy"}])
        assert_same(got, np.ones(2))
    stage = {"op": "read", "path": f"{shared}/data/npy/py3-objarr.npy"}
    assert "object array" in clweave.refusal([stage])


def test_a_second_array_in_the_file_draws_a_warning(clweave):
    x = np.arange(3)
    (clweave.folder / "a.npy").write_bytes(saved(x) * 2)
    assert_same(clweave.run(READ), x)
    assert f"{len(saved(x))} bytes after its array" in clweave.stderr


def claiming(shape):
    return with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}", bytes(8))


REFUSED = {
    "object array": saved(np.array([None])),
    "structured array": saved(np.zeros(2, "i4,f4")),
    "array of strings": saved(np.array(["a"])),
    "dates": saved(np.zeros(2, "datetime64[s]")),
    "unsupported dtype": claiming("(1,)").replace(b" '<f8'", b"'<f16'"),
    "more than 8 axes": saved(np.zeros((1,) * 9)),
    "is cut off: float64[4] needs": saved(np.zeros(4))[:-1],
    "is cut off: float64[1000000000000] needs": claiming("(1000000000000,)"),
    "2^58 elements": claiming("(4294967296, 4294967296)"),
    "expected a length": claiming("(-1,)"),
    "cut off in its header": saved(np.zeros(4))[:40],
    "is empty": b"",
    "and a 'shape'": with_header("{'descr': '<f8', 'fortran_order': False}"),
    "once each": with_header("{'descr': '<f8', 'descr': '<f4'}"),
    "damaged npy header": claiming("(1,"),
    "version 4": b"\x93NUMPY\4\0" + bytes(100),
    "npz archive": b"PK\3\4" + bytes(100),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_files_are_refused_by_check(clweave, cause):
    (clweave.folder / "a.npy").write_bytes(REFUSED[cause])
    message = clweave.refusal(READ)
    assert "'a.npy'" in message
    assert cause in message
