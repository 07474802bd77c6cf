"""npz and SigMF archives, and writing SigMF and raw IQ."""

import io
import json
import struct
import tarfile
import zipfile

import numpy as np
import pytest
from compare import assert_same, random_array
from reading import first_line, peak_bytes, read_all

Z = random_array((2, 3000), "complex64") / np.float32(8)


def npy(x):
    stream = io.BytesIO()
    np.save(stream, x)
    return stream.getvalue()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(clweave, save):
    x = random_array((300, 200), "int32")
    arrays = {"c": x, "f": np.asfortranarray(x), "größe": x.astype(">f8"), "one": np.int8(7)}
    save(clweave.folder / "a.npz", **arrays, words=["a"])
    reads = [f"path: a.npz, dataset: {name}" for name in arrays]
    got = read_all(clweave, reads, ["--memory", "256KiB"])
    for own, want in zip(got, [x, x, np.float64(x), np.int8(7)], strict=True):
        assert_same(own, want)
    assert "one of c, f, größe, one, words" in first_line(clweave, "path: a.npz")
    assert "did you mean 'one'?" in first_line(clweave, "path: a.npz, dataset: onr")
    assert "array of strings" in first_line(clweave, "path: a.npz, dataset: words")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_npz_is_refused(clweave, save):
    path = clweave.folder / "a.npz"
    save(path, random_array(100000, "uint8"))
    content = bytearray(path.read_bytes())
    content[90000] ^= 1
    path.write_bytes(content)
    assert "CRC" in first_line(clweave, "path: a.npz", "run")
    path.write_bytes(content[:-100])
    assert "cannot be read as a zip" in first_line(clweave, "path: a.npz")


def test_a_member_that_expands_past_its_header_is_refused(clweave):
    path = clweave.folder / "a.npz"
    small = npy(np.zeros(4))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", small + bytes(2**24))
    assert "more than the float64[4]" in first_line(clweave, "path: a.npz")
    sizes = (struct.pack("<I", len(small) + spare) for spare in (2**24, 0))
    path.write_bytes(path.read_bytes().replace(*sizes))
    assert "more than the 160 bytes" in first_line(clweave, "path: a.npz", "run")


def test_memory_does_not_grow_with_a_compressed_member(clweave):
    np.savez_compressed(clweave.folder / "a.npz", np.zeros(2**21))
    np.savez_compressed(clweave.folder / "b.npz", np.zeros(2**24))
    short, long = (peak_bytes(clweave, f"path: {name}.npz", "run") for name in "ab")
    assert long < short + 2**25


def test_a_glob_of_npz(clweave):
    np.savez(clweave.folder / "a.npz", Z)
    np.savez_compressed(clweave.folder / "b.npz", -Z)
    assert_same(clweave.run(["op: read, path: '*.npz'"], flags=["--memory", "64KiB"]), [Z, -Z])


def test_sigmf_archives(clweave):
    meta = json.dumps({"global": {"core:datatype": "cf32_le", "core:num_channels": 2}}).encode()
    members = {"r/r.sigmf-data": Z.T.tobytes(), "r/r.sigmf-meta": meta, "r/._r.sigmf-meta": b"?"}
    two = members | {"s/s.sigmf-meta": meta, "s/s.sigmf-data": (-Z).T.tobytes()}
    for name, mode, files in [("a.sigmf", "w", members), ("b.sigmf.gz", "w:gz", two)]:
        with tarfile.open(clweave.folder / name, mode) as archive:
            for path, content in files.items():
                entry = tarfile.TarInfo(path)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    got = read_all(clweave, ["path: a.sigmf", "path: b.sigmf.gz, dataset: s"])
    assert_same(np.stack(got), [Z, -Z])
    assert "one of r/r, s/s" in first_line(clweave, "path: b.sigmf.gz")
    path = clweave.folder / "a.sigmf"
    path.write_bytes(path.read_bytes()[:9000])
    assert "is cut off" in first_line(clweave, "path: a.sigmf")


def test_sigmf_is_written_with_its_rate_and_centre(clweave):
    np.save(clweave.folder / "z.npy", Z)
    stages = [
        "op: read, path: z.npy, rate: 2.4e6, centre: 1e8",
        "op: write, path: a.sigmf-meta",
        "op: write, path: b.sigmf-data, encoding: pcm16",
        "op: write, path: c.sigmf",
    ]
    clweave.run(stages, flags=["--memory", "32KiB"])
    with tarfile.open(clweave.folder / "c.sigmf") as archive:
        archive.extractall(clweave.folder)
    parts = np.ascontiguousarray(Z.T).view("f4").ravel()
    steps = np.int16(np.round(parts * 32768))
    for stem, datatype, want in [
        ("a", "cf32", parts),
        ("b", "ci16", steps),
        ("c/c", "cf32", parts),
    ]:
        meta = json.loads((clweave.folder / f"{stem}.sigmf-meta").read_text())
        assert meta == {
            "global": {
                "core:version": "1.0.0",
                "core:datatype": f"{datatype}_le",
                "core:num_channels": 2,
                "core:sample_rate": 2.4e6,
            },
            "captures": [{"core:sample_start": 0, "core:frequency": 1e8}],
            "annotations": [],
        }
        assert_same(np.fromfile(clweave.folder / f"{stem}.sigmf-data", want.dtype), want)


def test_a_failed_run_leaves_neither_file_of_a_pair(clweave):
    stages = ["op: write, path: a.sigmf-meta, encoding: pcm8"]
    assert "is NaN" in clweave.refusal(stages, "run", 1, x=np.float32([0, np.nan]))
    assert not list(clweave.folder.glob("*sigmf*"))


def test_raw_iq_is_written_as_it_is_read(clweave):
    files = {"cu8": "u1", "cs8": "i1", "cs16": "i2", "cf32": "f4"}
    stages = []
    for name, dtype in files.items():
        random_array(4000, dtype).tofile(clweave.folder / f"a.{name}")
        stages += [f"op: read, path: a.{name}, dtype: complex128", f"op: write, path: b.{name}"]
    clweave.run(stages)
    for name in files:
        before, after = ((clweave.folder / f"{stem}.{name}").read_bytes() for stem in "ab")
        assert after == before
    clweave.run(["op: write, path: c.cu8"], x=np.complex64([2 - 3j]))
    assert (clweave.folder / "c.cu8").read_bytes() == b"\xff\0"
    assert "were clipped" in clweave.stderr
