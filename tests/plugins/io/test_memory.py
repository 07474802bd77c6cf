"""Neither what a file claims nor how long it is costs memory."""

import io
import struct
import zlib

import numpy as np
import pytest
from reading import peak_bytes

MIB = 2**20


def npy_claiming(count):
    stream = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": True, "shape": (count, 2)}
    np.lib.format.write_array_header_2_0(stream, header)
    return stream.getvalue()


def png_claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 1)
    chunks = (header, b"IDAT" + zlib.compress(bytes(100)), b"IEND")
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def wav_claiming(size):
    form = struct.pack("<IHHIIHH", 16, 1, 1, 8000, 16000, 2, 16)
    return (
        b"RIFF"
        + struct.pack("<I", size + 36)
        + b"WAVEfmt "
        + form
        + b"data"
        + struct.pack("<I", size)
    )


FILES = {
    "array.npy": (lambda: npy_claiming(2**30), 2),
    "header.npy": (lambda: b"\x93NUMPY\2\0\xff\xff\xff\x7f{", 2),
    "a.png": (lambda: png_claiming(2**24), 2),
    "a.wav": (lambda: wav_claiming(2**30) + bytes(100), 2),
    "long.csv": (lambda: b"0.25,-1234.75,2000,0.125,17,1e-3\n" * MIB, 0),
    "quote.csv": (lambda: b'1,2\n"' + b"0.25,-1234.75\n" * 2 * MIB, 2),
    "cell.csv": (lambda: b"7" * 32 * MIB, 2),
}


@pytest.mark.parametrize("name", FILES)
def test_checking_a_file_takes_little_more_memory_than_a_tiny_one(clweave, name):
    content, status = FILES[name]
    (clweave.folder / name).write_bytes(content())
    (clweave.folder / "tiny.csv").write_text("1\n")
    usual = peak_bytes(clweave, "path: tiny.csv")
    assert peak_bytes(clweave, f"path: {name}", status=status) < usual + 24 * MIB
    (clweave.folder / name).unlink()
