"""PNG, against an encoder that follows the specification, and against Pillow."""

import struct
import zlib

import numpy as np
import pytest
from compare import assert_same, random_array
from PIL import Image

READ = ["op: read, path: a.png"]
# The first row and column of each pass of an interlaced image, and their steps.
ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def encoded(x, interlaced=False, size=None):
    colour = [0, 4, 2, 6][x[0, 0].size - 1]
    header = struct.pack(
        ">IIBBBBB", *(size or x.shape[1::-1]), 8 * x.itemsize, colour, 0, 0, interlaced
    )
    passes = [x[r::down, c::across] for r, c, down, across in ADAM7] if interlaced else [x]
    rows = [b"\0" + row.astype(f">u{x.itemsize}").tobytes() for part in passes for row in part]
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(b"".join(rows))), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*parts) for parts in chunks)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("interlaced", [False, True])
def test_pixels_are_read_as_stored_and_written_back(clweave, dtype, interlaced):
    images = [random_array((9, 11, *channels), dtype) for channels in [(), (2,), (3,), (4,)]]
    stages = []
    for k, x in enumerate(images):
        (clweave.folder / f"{k}.png").write_bytes(encoded(x, interlaced))
        stages += [f"op: read, path: {k}.png, id: x{k}", f"op: write, path: {k}.png"]
    for _ in range(2):
        for got, x in zip(clweave.run(stages, ["x0", "x1", "x2", "x3"]), images, strict=True):
            assert_same(got, x)


@pytest.mark.parametrize(("mode", "expanded"), [("P", "RGB"), ("1", "L")])
def test_palettes_and_single_bits_are_expanded(clweave, mode, expanded):
    image = Image.fromarray(random_array((20, 13, 3), "uint8")).convert(mode)
    image.save(clweave.folder / "a.png")
    assert_same(clweave.run(READ), np.asarray(image.convert(expanded)))


def test_an_animation_gives_its_first_image_and_a_warning(clweave):
    x = random_array((2, 5, 7), "uint8")
    first, second = map(Image.fromarray, x)
    first.save(clweave.folder / "a.png", save_all=True, append_images=[second])
    assert_same(clweave.run(READ), x[0])
    assert "is animated" in clweave.stderr


def test_pillow_reads_what_is_written(clweave):
    x = random_array((5, 7, 3), "uint8")
    clweave.run(["op: write, path: a.PNG"], x=x)
    assert_same(np.asarray(Image.open(clweave.folder / "a.PNG")), x)


GOOD = encoded(random_array((8, 8), "uint8"))
REFUSED = {
    "no end marker": GOOD[:-20],
    "cannot hold the 1000000 rows": encoded(np.uint8([[0]]), True, (10**6, 10**6)),
    "is not a PNG": b"\xff\xd8\xff\xe0" + bytes(50),
    "damaged PNG (IHDR: CRC error)": GOOD[:18] + b"\1" + GOOD[19:],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_files_are_refused_by_check(clweave, cause):
    (clweave.folder / "a.png").write_bytes(REFUSED[cause])
    assert cause in clweave.refusal(READ)


def test_a_changed_pixel_stops_the_run(clweave):
    (clweave.folder / "a.png").write_bytes(GOOD[:60] + bytes([GOOD[60] ^ 1]) + GOOD[61:])
    assert "damaged PNG" in clweave.refusal([*READ, "op: print"], "run")


@pytest.mark.parametrize(
    ("x", "cause"), [(np.zeros((2, 2)), "cast them"), (np.zeros((3, 8, 8), "u1"), "transpose")]
)
def test_what_cannot_be_written(clweave, x, cause):
    assert cause in clweave.refusal(["op: write, path: a.png"], x=x)
