"""float16 is stored as it is, and every operation that computes sees float32."""

import numpy as np
import pytest
from chunks import run_cut, same_bits
from compare import assert_same, random_array

EVERY = np.arange(2**16, dtype=np.uint16).view(np.float16)
KEEP = "op: read, path: h.npy, dtype: float16, id: h"


def test_every_value_widens_exactly_and_casts_round_to_even_once(clweave):
    np.save(clweave.folder / "h.npy", EVERY)
    finite = np.sort(EVERY[np.isfinite(EVERY)]).astype(float)
    ties = (finite[1:] + finite[:-1]) / 2
    ends = [65519.99, 65520, 1e300, -1e300, 1e-300, np.inf, np.nan]
    d = np.concatenate([ties, ties * (1 + 1e-12), ties * (1 - 1e-12), ends])
    with np.errstate(over="ignore"):
        inputs = {"d": d, "f": d.astype("float32"), "k": np.arange(-70000, 70000, 7)}
        wanted = [EVERY, EVERY.astype("float32"), *(x.astype("float16") for x in inputs.values())]
    stages = [KEEP, "op: map, expr: x, id: wide"]
    stages += [f"op: cast, in: {k}, dtype: float16, id: y{k}" for k in inputs]
    got = clweave.run(stages, ["h", "wide", "yd", "yf", "yk"], **inputs)
    for one, want in zip(got, wanted, strict=True):
        assert_same(one, want)


def test_arithmetic_is_in_float32_whole_cut_and_verified(clweave):
    h = random_array((300, 64), "float16") * np.float16(3000)
    np.save(clweave.folder / "h.npy", h)
    stages = [KEEP, "op: map, expr: x * x", "op: reduce, axis: -1"]
    got = clweave.run(stages, flags=["--verify"])
    assert got.dtype == np.float32
    np.testing.assert_allclose(got, (h.astype(float) ** 2).sum(-1), 1e-6)
    assert clweave.report["bytes_to_device"] < 1.1 * h.nbytes
    assert same_bits(run_cut(clweave, stages, chunks=3), got)


def test_a_loop_carries_and_collects_it(clweave):
    h = random_array(5, "float16")
    np.save(clweave.folder / "h.npy", h)
    loop = (
        "op: repeat, id: loop, in: {u: h}, times: 3, next: {u: v}, collect: [v], "
        "stages: [{op: map, expr: x * 3}, {op: cast, dtype: float16, id: v}]"
    )
    steps = [h := (h.astype("float32") * 3).astype("float16") for _ in range(3)]
    last, collected = clweave.run([KEEP, loop], ["loop.u", "loop.v"], flags=["--verify"])
    assert_same(last, h)
    assert_same(collected, np.stack(steps))


def test_formats_keep_it_if_they_can_and_else_get_float32(clweave):
    h = np.array([0.5, -0.1, 6e-8, 0.999], ">f2")
    np.savez(clweave.folder / "h.npz", h)
    stages = ["op: read, path: h.npz, dtype: float16, rate: 8000", "op: print"]
    stages += [f"op: write, path: out.{extension}" for extension in ("raw", "csv")]
    stages += ["op: write, path: out.wav, encoding: float32"]
    printed = clweave("run", clweave.pipeline(stages), "--verify").stdout
    wide = h.astype("float32")
    assert_same(np.array(printed.strip("[]\n").split(","), "float32"), wide)
    assert_same(np.loadtxt(clweave.folder / "out.csv", "float32"), wide)
    assert (clweave.folder / "out.raw").read_bytes() == h.astype("<f2").tobytes()
    reads = ["op: read, path: out.raw, dtype: float16, id: a", "op: read, path: out.wav, id: b"]
    raw, wav = clweave.run(reads, ["a", "b"])
    assert_same(raw, h.astype("float16"))
    assert_same(wav, wide)


def test_hdf5_keeps_it(clweave):
    h5py = pytest.importorskip("h5py")
    if not (clweave.build / "lib" / "clweave" / "hdf5.so").exists():
        pytest.skip("built without libhdf5")
    with h5py.File(clweave.folder / "a.h5", "w") as file:
        file["data"] = EVERY.astype(">f2")
    stages = ["op: read, path: a.h5, dtype: float16", "op: write, path: b.h5"]
    clweave("run", clweave.pipeline(stages))
    with h5py.File(clweave.folder / "b.h5") as file:
        assert same_bits(file["data"][...], EVERY)


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        (
            "op: read, path: in_x.npy, dtype: float16",
            "holds float32; remove 'dtype' and add a cast",
        ),
        ("op: read, path: in_x.npy, format: csv, dtype: float16", "does not hold float16"),
        ("op: random, shape: 3, dtype: float16", "use float32, and then cast"),
    ],
)
def test_what_cannot_make_it_says_to_cast(clweave, stage, words):
    assert words in clweave.refusal([stage], x=np.ones(3, "float32"))


def test_stages_that_only_move_elements_keep_it(clweave):
    h, k = random_array((3, 8), "float16"), np.arange(4, dtype="int8")
    np.save(clweave.folder / "h.npy", h)
    stages = [KEEP, "op: concat, in: [h, h]", "op: transpose", "op: pad, after: 1"]
    stages += ["op: roll, shift: 1", "op: slice, axis: 0, index: 2, id: moved"]
    stages += ["op: stack, in: [moved, k], id: mixed"]
    moved, mixed = clweave.run(stages, ["moved", "mixed"], k=k)
    assert_same(moved, np.pad(h[:, 2], (1, 0)))
    assert_same(mixed, np.stack([moved, k]).astype("float32"))
