"""HDF5, against h5py."""

import os
import threading

import numpy as np
import pytest
from compare import assert_same, random_array

h5py = pytest.importorskip("h5py")

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]
READ = "op: read, path: a.h5"


@pytest.fixture(autouse=True)
def built(clweave):
    if not (clweave.build / "lib" / "clweave" / "hdf5.so").exists():
        pytest.skip("built without libhdf5")


def save(clweave, datasets, **settings):
    with h5py.File(clweave.folder / "a.h5", "w") as file:
        for name, x in datasets.items():
            file.create_dataset(name, data=x, **settings)


def load(clweave, names):
    stages = [f"{READ}, dataset: /{name}, id: x{k}" for k, name in enumerate(names)]
    return clweave.run(stages, [f"x{k}" for k in range(len(names))])


@pytest.mark.parametrize(
    ("order", "settings"), [("<", {}), (">", {"chunks": (2, 3), "compression": "gzip"})]
)
def test_every_dtype_is_read(clweave, order, settings):
    arrays = {f"g/x{k}": random_array((3, 4), dtype) for k, dtype in enumerate([*DTYPES, "f2"])}
    save(clweave, {k: x.astype(x.dtype.newbyteorder(order)) for k, x in arrays.items()}, **settings)
    for got, want in zip(load(clweave, arrays), arrays.values(), strict=True):
        assert_same(got, want.astype(np.float32) if want.dtype == np.float16 else want)


def test_matlabs_complex_numbers_scalars_and_empty_arrays(clweave):
    pairs = np.array([(1, 2), (3, 4)], [("imag", "i2"), ("real", "i2")])
    save(clweave, {"z": pairs, "one": 2.5, "none": np.zeros((0, 3))})
    wanted = [np.complex64([2 + 1j, 4 + 3j]), 2.5, np.zeros((0, 3))]
    for got, want in zip(load(clweave, ["z", "one", "none"]), wanted, strict=True):
        assert_same(got, want)


def test_an_enumeration_is_its_integers(clweave):
    x = np.int16([7, -1, 7])
    save(clweave, {"state": x}, dtype=h5py.enum_dtype({"on": 7, "off": -1}, "i2"))
    assert_same(clweave.run([READ]), x)


@pytest.mark.parametrize(
    ("attributes", "status", "cause"),
    [
        ({"MATLAB_class": np.bytes_("double"), "_FillValue": np.nan}, 0, None),
        ({"MATLAB_class": np.bytes_("char")}, 2, "MATLAB's text"),
        ({"MATLAB_empty": np.uint8(1)}, 2, "MATLAB's empty array"),
        ({"MATLAB_object_decode": 3}, 2, "MATLAB's object"),
        ({"scale_factor": [0.25], "add_offset": [3.0]}, 0, "map x * 0.25 + 3"),
        ({"_FillValue": -999}, 0, "map where(x == -999, nan, x)"),
        ({"missing_value": [-1, -2]}, 0, "map where(x == -2, nan, x)"),
    ],
)
def test_numbers_that_stand_for_something_else(clweave, attributes, status, cause):
    with h5py.File(clweave.folder / "a.h5", "w", userblock_size=512) as file:
        file["#refs#/a"] = [0]
        file.create_dataset("x", data=[3, 0]).attrs.update(attributes)
    message = clweave("check", clweave.pipeline([READ, "op: print"]), status=status).stderr
    assert cause in message if cause else message == ""


def test_a_shape_that_is_larger_than_what_is_stored_is_refused(clweave):
    save(clweave, {"a": np.zeros(101), "b": np.ones(500)})
    path = clweave.folder / "a.h5"
    path.write_bytes(path.read_bytes().replace(np.int64(101).tobytes(), np.int64(200).tobytes()))
    assert "808 bytes cannot hold the 200 elements" in clweave.refusal([f"{READ}, dataset: a"])


def test_values_may_lie_in_a_raw_file_beside_it(clweave):
    x = random_array(9, "float64")
    x.tofile(clweave.folder / "x.raw")
    with h5py.File(clweave.folder / "a.h5", "w") as file:
        file.create_dataset("x", x.shape, x.dtype, external=[("x.raw", 0, x.nbytes)])
    assert_same(clweave.run([READ]), x)
    assert clweave.stderr == ""


def test_values_that_are_nowhere_draw_a_warning(clweave):
    (clweave.folder / "run").mkdir()
    part = clweave.folder / "run" / "part.h5"
    with h5py.File(part, "w") as file:
        file["x"] = [1.0, 2.0]
        file.create_dataset("unwritten", (2,), "f4")
    layout = h5py.VirtualLayout((2,), "f8")
    layout[:] = h5py.VirtualSource("part.h5", "x", (2,))
    with h5py.File(clweave.folder / "run" / "a.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    clweave.run(["op: read, path: run/part.h5, dataset: unwritten"])
    assert "was never written" in clweave.stderr
    assert_same(clweave.run(["op: read, path: run/a.h5"]), [1.0, 2.0])
    assert clweave.stderr == ""
    part.unlink()
    clweave.run(["op: read, path: run/a.h5"])
    assert "'part.h5', which is missing" in clweave.stderr


def test_several_inputs_are_written_as_datasets(clweave):
    inputs = {f"x{k}": random_array((2,) * (k % 4), dtype) for k, dtype in enumerate(DTYPES)}
    inputs["empty"] = np.zeros((0, 2))
    names = [f"/été/{name}" for name in inputs]
    clweave.run([{"op": "write", "in": list(inputs), "path": "a.H5", "dataset": names}], **inputs)
    with h5py.File(clweave.folder / "a.H5") as file:
        for name, x in inputs.items():
            assert_same(np.asarray(file["été"][name]), x)


def test_a_large_array_passes_in_regions_with_its_rate_and_replaces_its_file(clweave):
    x = random_array((3, 1500000), "float64")
    with h5py.File(clweave.folder / "a.h5", "w") as file:
        file.create_dataset("data", data=x, chunks=(3, 70001)).attrs["Xspacing"] = 1 / 4096
    clweave("run", clweave.pipeline([READ, "op: write, path: a.h5"]), "--memory", "8MiB")
    with h5py.File(clweave.folder / "a.h5") as file:
        assert_same(file["data"][:], x)
        assert dict(file["data"].attrs) == {"rate": 4096}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "has 4 datasets; set 'dataset' to one of deep, group/level, records, words"),
        (", dataset: group/levle", "did you mean 'group/level'?"),
        (", dataset: group", "has no dataset 'group'"),
        (", dataset: words", "holds strings"),
        (", dataset: records", "holds structured records"),
        (", dataset: deep", "at most 8 axes"),
    ],
)
def test_datasets_that_cannot_be_read(clweave, options, cause):
    odd = {"words": [b"a"], "records": np.zeros(2, "i4,f4"), "deep": np.zeros((1,) * 9)}
    save(clweave, {"group/level": [1], **odd})
    assert cause in clweave.refusal([READ + options])


def test_damaged_files_are_refused_in_one_message(clweave):
    save(clweave, {"x": np.zeros(1000)})
    path = clweave.folder / "a.h5"
    path.write_bytes(path.read_bytes()[:-1])
    assert "is cut off" in clweave.refusal([READ])
    path.write_text("1,2,3\n")
    message = clweave.refusal([READ])
    assert "cannot be read as HDF5" in message
    assert "HDF5-DIAG" not in message


def test_a_damaged_superblock_gets_the_librarys_message_and_no_guess(clweave):
    save(clweave, {"x": [1]})
    path = clweave.folder / "a.h5"
    path.write_bytes(path.read_bytes()[:8] + b"\x09" + path.read_bytes()[9:])
    assert clweave.refusal([READ]).splitlines()[0].endswith("superblock version number)")


def test_a_missing_filter_is_named(clweave):
    with h5py.File(clweave.folder / "a.h5", "w") as file:
        x = file.create_dataset("x", (2,), "i1", compression=40000, allow_unknown_filter=True)
        x.id.write_direct_chunk((0,), b"ab")
    assert "HDF5_PLUGIN_PATH" in clweave.refusal([READ, "op: print"], "run")


def test_lzf_and_debians_filters(clweave):
    x = np.tile(random_array(50, "float64"), (40, 3))
    filters = {
        "lzf": {"compression": "lzf"},
        "checked": {"compression": "lzf", "shuffle": True, "fletcher32": True},
        "lz4": {"compression": 32004},
        "bzip2": {"compression": 307},
        "blosc": {"compression": 32001},
        "zfp": {"compression": 32013, "compression_opts": (5, 0)},  # lossless
        "bitshuffle": {"compression": 32008, "compression_opts": (0, 2)},  # with LZ4
    }
    if not h5py.h5z.filter_avail(32004):
        pytest.skip("hdf5-filter-plugin is not installed")
    with h5py.File(clweave.folder / "a.h5", "w") as file:
        for name, settings in filters.items():
            stored = file.create_dataset(name, data=x, chunks=(16, 150), **settings)
            assert stored.id.get_chunk_info(0).filter_mask == 0
    for got in load(clweave, filters):
        assert_same(got, x)
    clweave.env["HDF5_PLUGIN_PATH"] = str(clweave.folder)  # LZF needs no plugin.
    for got in load(clweave, ["lzf", "checked"]):
        assert_same(got, x)


def test_pairs_are_complex_by_their_names_in_any_case(clweave):
    z = np.complex64([1 + 2j, 3 - 4j])
    names = {"a": "I Q", "b": "q i", "c": "REAL IMAGINARY", "d": "Imag Real", "e": "I R"}
    pairs = {
        key: np.zeros(2, [(name, "f4") for name in both.split()]) for key, both in names.items()
    }
    for pair, real in zip(pairs.values(), ["I", "i", "REAL", "Real", "R"], strict=True):
        for name in pair.dtype.names:
            pair[name] = z.real if name == real else z.imag
    save(clweave, pairs)
    for got in load(clweave, pairs):
        assert_same(got, z)


def test_a_nexus_file_that_grows_in_swmr_mode(clweave):
    with h5py.File(clweave.folder / "a.nxs", "w", libver="latest") as file:
        x = file.create_dataset("x", data=np.arange(4), maxshape=(None,))
        file.flush()
        assert "open for writing" in clweave.refusal(["op: read, path: a.nxs"])
        file.swmr_mode = True
        # The reader cannot finish before the pipe is closed, and the array grows until then.
        os.mkfifo(clweave.folder / "gate.raw")
        stages = ["op: read, path: gate.raw, dtype: int8", "op: print", "op: read, path: a.nxs"]

        def grow():
            with open(clweave.folder / "gate.raw", "wb"):
                x.resize((6,))
                x[4:] = [4, 5]
                x.flush()

        writer = threading.Thread(target=grow, daemon=True)
        writer.start()
        got = clweave.run(stages)
        writer.join()
    assert len(got) in (4, 6)
    assert_same(got, np.arange(len(got)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("path: a.h5", "other datasets, which replacing it would lose: kept"),
        ("path: b.h5, in: [x, x]", "a list of 2"),
        ("path: b.h5, in: [x, x], dataset: [a, a/b]", "a name of its own"),
        ("path: b.h5, dataset: /", "a name of its own"),
    ],
)
def test_check_refuses_what_cannot_be_written(clweave, options, cause):
    save(clweave, {"kept": [1]})
    assert cause in clweave.refusal([f"op: write, {options}"], x=np.zeros(2))


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_a_file_that_another_program_is_writing_is_not_replaced(clweave, libver):
    path = clweave.folder / "a.h5"
    with h5py.File(path, "w", libver=libver) as file:
        file["kept"] = [1]
        for swmr in [False, True] if libver == "latest" else [False]:
            if swmr:
                file.swmr_mode = True
            message = clweave.refusal(["op: write, path: a.h5"], "run", x=np.zeros(2))
            assert "a program has it open for writing" in message
    with h5py.File(path) as file:
        assert list(file) == ["kept"]


def test_a_file_whose_datasets_cannot_be_listed_is_not_replaced(clweave):
    save(clweave, {"kept": np.zeros(999)})
    os.truncate(clweave.folder / "a.h5", 5000)
    assert "truncated file" in clweave.refusal(["op: write, path: a.h5"], "run", x=np.zeros(2))


def test_datasets_that_are_added_during_the_run_are_not_lost(clweave):
    os.mkfifo(clweave.folder / "gate.raw")

    def add():
        with open(clweave.folder / "gate.raw", "wb"):
            save(clweave, {"kept": [1]})

    threading.Thread(target=add, daemon=True).start()
    stages = ["op: read, path: gate.raw, dtype: int8", "op: write, path: a.h5"]
    assert "would lose: kept" in clweave.refusal(stages, "run")


def test_two_stages_cannot_share_a_file(clweave):
    stages = ["op: write, path: a.h5", "op: write, path: a.h5, dataset: y"]
    assert "another stage too" in clweave.refusal(stages, "run", x=np.zeros(2))
    assert not (clweave.folder / "a.h5").exists()


@pytest.mark.parametrize(("blocks", "count"), [(1, 1), (1024, 2**18)])
def test_running_out_of_room_leaves_the_old_file(clweave, blocks, count):
    (clweave.folder / "a.h5").write_text("old")
    job = clweave.pipeline(["op: write, path: a.h5"], x=np.zeros(count))
    limited = ("sh", "-c", f'trap "" XFSZ; ulimit -f {blocks}; exec "$@"', "sh")
    assert "free some space" in clweave("run", job, status=1, prefix=limited).stderr
    assert (clweave.folder / "a.h5").read_text() == "old"
    assert sorted(os.listdir(clweave.folder)) == ["a.h5", "in_x.npy", "job.yaml"]
