"""MATLAB's files, against SciPy's writer and h5py's."""

import struct
import zlib

import numpy as np
import pytest
from compare import assert_same, random_array
from reading import first_line, peak_bytes, read_all
from scipy.io import savemat
from scipy.sparse import eye

ARRAYS = {
    "matrix": random_array((70, 300), "float64"),
    "row": random_array((1, 9000), "float32"),
    "pairs": random_array((900, 5), "complex128"),
    "counts": random_array((3, 4), "int16"),
}
LATER = {
    "cube": random_array((20, 30, 40), "complex64"),
    "wide": random_array((2, 2), "uint64"),
    "mask": random_array((3, 5), "bool"),
}
CUT = ["--memory", "96KiB"]


def check_all(clweave, arrays):
    got = read_all(clweave, [f"path: a.mat, dataset: {name}" for name in arrays], CUT)
    for own, want in zip(got, arrays.values(), strict=True):
        assert_same(own, want)
    assert clweave.stderr == ""


def test_version_4(clweave):
    path = clweave.folder / "a.mat"
    savemat(path, ARRAYS, format="4")
    check_all(clweave, {k: x.astype(np.result_type(x, float)) for k, x in ARRAYS.items()})
    path.write_bytes(path.read_bytes()[:-2])
    assert "is cut off" in first_line(clweave, "path: a.mat, dataset: counts")


@pytest.mark.parametrize("compressed", [False, True])
def test_versions_5_to_7(clweave, compressed):
    path = clweave.folder / "a.mat"
    arrays = ARRAYS | LATER | {"none": np.zeros((0, 3))}
    others = {"run": {"note": "a", "inner": ARRAYS}, "sparse": eye(3), "title": "words"}
    savemat(path, others | arrays, do_compression=compressed)
    check_all(
        clweave, arrays | {"run.inner.pairs": ARRAYS["pairs"], "run/inner/row": ARRAYS["row"]}
    )
    assert "a sparse matrix in 'sparse'" in first_line(clweave, "path: a.mat, dataset: sparse")
    assert "text in 'title'" in first_line(clweave, "path: a.mat, dataset: title")
    assert "set 'dataset' to one of" in first_line(clweave, "path: a.mat")
    path.write_bytes(path.read_bytes()[:-9])
    assert "is cut off" in first_line(clweave, "path: a.mat, dataset: row")


@pytest.mark.parametrize("end", [b"\0", b""], ids=["as matio takes it", "as h5py writes it"])
def test_version_7_3_has_matlabs_axes_unless_it_is_read_as_hdf5(clweave, end):
    h5py = pytest.importorskip("h5py")
    path = clweave.folder / "a.mat"
    classes = {"float64": "double", "float32": "single", "bool": "logical"}
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, x in (ARRAYS | LATER).items():
            part = x.real.dtype
            stored = np.ascontiguousarray(x.T)
            pair = [("real", part), ("imag", part)]
            stored = stored.view({"c": pair, "b": "u1"}.get(x.dtype.kind, part))
            attributes = file.create_dataset(name, data=stored, compression="gzip").attrs
            if x.dtype == bool:
                attributes["MATLAB_int_decode"] = np.int32(1)
            kind = classes.get(part.name, part.name).encode()
            attributes["MATLAB_class"] = np.array(kind, f"S{len(kind + end)}")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\0\2IM")
    check_all(clweave, ARRAYS | LATER | ({} if end else {"mask": np.uint8(LATER["mask"])}))
    got = clweave.run(["op: read, path: a.mat, format: hdf5, dataset: matrix"])
    assert_same(got, ARRAYS["matrix"].T)


def test_the_only_array_of_numbers_needs_no_name(clweave):
    savemat(clweave.folder / "a.mat", {"title": "words", "x": [[1.0, 2]]})
    assert_same(clweave.run(["op: read, path: a.mat"]), [[1.0, 2]])
    assert "remove 'format'" in first_line(clweave, "path: a.mat, format: hdf5")


def test_a_variable_must_hold_what_its_header_states(clweave):
    path = clweave.folder / "a.mat"
    savemat(path, {"x": np.ones((1, 777)), "y": np.zeros(999)})
    head, rest = path.read_bytes()[:128], path.read_bytes()[128:]
    path.write_bytes(head + rest.replace(struct.pack("<i", 777), struct.pack("<i", 800)))
    assert "the 800 values" in first_line(clweave, "path: a.mat, dataset: x")
    packed = zlib.compress(rest + bytes(2**24))
    path.write_bytes(head + struct.pack("<II", 15, len(packed)) + packed)
    assert "more than its header states" in first_line(clweave, "path: a.mat", "run")


def test_memory_does_not_grow_with_a_compressed_variable(clweave):
    for name, count in {"a": 2**21, "b": 2**24}.items():
        savemat(clweave.folder / f"{name}.mat", {"x": np.zeros(count)}, do_compression=True)
    short, long = (peak_bytes(clweave, f"path: {name}.mat", "run") for name in "ab")
    assert long < short + 2**25
