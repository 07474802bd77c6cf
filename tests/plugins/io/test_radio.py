"""Raw IQ and SigMF."""

import json

import numpy as np
import pytest
from compare import assert_same, random_array

READ = "op: read, path: a.sigmf-meta"


def values(parts, is_complex=True, zero=None, real=np.float32):
    """What stored parts stand for; the last axis has I and Q in turn."""
    scale = 1 if parts.dtype.kind == "f" else 2.0 ** (8 * parts.itemsize - 1)
    zero = (scale if parts.dtype.kind == "u" else 0) if zero is None else zero
    x = ((parts.astype(float) - zero) / scale).astype(real)
    return x.view(np.result_type(real, 1j)) if is_complex else x


def record(clweave, parts, datatype, captures=(), name="a", **fields):
    described = {f"core:{key}": value for key, value in {"datatype": datatype, **fields}.items()}
    meta = {
        "global": described,
        "captures": [{f"core:{key}": value for key, value in c.items()} for c in captures],
        "annotations": [{"core:sample_start": 0}],
    }
    (clweave.folder / f"{name}.sigmf-meta").write_text(json.dumps(meta))
    (clweave.folder / f"{name}.sigmf-data").write_bytes(bytes(parts))


@pytest.mark.parametrize(("name", "dtype"), [("cu8", "u1"), ("CS8", "i1"), ("cs16", "i2")])
def test_integer_iq_reaches_the_device_as_integers(gpu_shaped, name, dtype):
    parts = random_array(9000, dtype)
    parts[:4] = np.repeat([np.iinfo(dtype).min, np.iinfo(dtype).max], 2)
    parts.tofile(gpu_shaped.folder / f"a.{name}")
    got = gpu_shaped.run([f"op: read, path: a.{name}"])
    assert_same(got, values(parts, zero=127.5 if name == "cu8" else 0))
    assert parts.nbytes <= gpu_shaped.report["bytes_to_device"] < 2 * parts.nbytes
    assert gpu_shaped.report["kernel_launches"] == 1


def test_cf32_with_a_shape_an_offset_and_a_wider_dtype(clweave):
    parts = random_array(26)
    parts.tofile(clweave.folder / "a.cfile")
    got = clweave.run(["op: read, path: a.cfile, offset: 8, shape: [-1, 3], dtype: complex128"])
    assert_same(got, values(parts[2:], real=np.float64).reshape(4, 3))


def test_iq_from_a_pipe(clweave):
    parts = random_array(3000, "u1")
    job = clweave.pipeline(["op: read, path: '-', format: cu8", "op: write, path: b.npy"])
    clweave("run", job, stdin=parts.tobytes())
    assert_same(np.load(clweave.folder / "b.npy"), values(parts, zero=127.5))


def test_half_a_sample_is_refused(clweave):
    (clweave.folder / "a.cs16").write_bytes(bytes(10))
    assert "set 'shape' to [2]" in clweave.refusal(["op: read, path: a.cs16"])


@pytest.mark.parametrize("kind", "cr")
def test_a_glob_of_every_sigmf_datatype(clweave, kind):
    """Unlike files are scaled on the host."""
    want = []
    for code in ["i8", "u8", "i16", "u16", "i32", "u32", "f32"]:
        for order, suffix in [("<", "_le"), (">", "_be")]:
            parts = random_array((50, 6), f"{code[0]}{int(code[1:]) // 8}", seed=len(want))
            stored = parts.astype(parts.dtype.newbyteorder(order))
            datatype = kind + code + ("" if (code[1:], order) == ("8", "<") else suffix)
            want.append(values(parts, kind == "c").T)
            record(clweave, stored, datatype, name=f"{len(want):02}", num_channels=len(want[0]))
    assert_same(clweave.run(["op: read, path: '*.sigmf-data'"]), np.stack(want))


def test_big_endian_pairs_are_scaled_on_the_device_and_verified(clweave):
    parts = random_array((500, 4), "u2")
    record(clweave, parts.astype(">u2"), "cu16_be", num_channels=2)
    assert_same(clweave.run([READ], flags=["--verify"]), values(parts).T)


def test_a_dataset_of_another_name_with_a_header_and_a_trailer(clweave):
    x = random_array(5, "complex128")
    fields = {"dataset": "b.bin", "trailing_bytes": 2}
    record(clweave, b"", "cf64_le", [{"header_bytes": 3}], **fields)
    (clweave.folder / "b.bin").write_bytes(b"abc" + x.tobytes() + b"de")
    assert_same(clweave.run([READ]), x)


def test_a_spectrum_has_absolute_frequencies(clweave):
    tuning = [{"sample_start": 0, "frequency": 915e6}]
    record(clweave, np.ones(16, complex), "cf64_le", tuning, sample_rate=8000)
    stages = [
        READ,
        "op: frame, size: 8, id: frames",
        "op: fft, id: spectra",
        "op: fftshift",
        "op: map, expr: coord, id: tuned",
        "op: ifft, in: spectra",
        "op: map, expr: coord, id: seconds",
        "op: map, in: frames, expr: abs(x)",
        "op: fft",
        "op: map, expr: coord, id: envelope",
    ]
    tuned, seconds, envelope = clweave.run(stages, ["tuned", "seconds", "envelope"])
    hertz = np.fft.fftfreq(8, 1 / 8000)
    assert_same(tuned[1], 915e6 + np.fft.fftshift(hertz))
    np.testing.assert_allclose(seconds[1], np.arange(8) / 8000, rtol=1e-15)
    assert_same(envelope[1], hertz)


def test_retuning_draws_a_warning_that_the_centre_option_settles(clweave):
    captures = [{"sample_start": k, "frequency": 1e6 + k} for k in (0, 2)]
    record(clweave, np.ones(4, complex), "cf64_le", captures, sample_rate=4)
    spectrum = ["op: fft", "op: map, expr: coord"]
    assert "several frequencies" in clweave("check", clweave.pipeline([READ, *spectrum])).stderr
    assert_same(clweave.run([f"{READ}, centre: 100", *spectrum]), [100.0, 101, 98, 99])
    assert "warning" not in clweave.stderr


def test_the_sigmf_logo(clweave, shared):
    stem = shared / "data" / "sigmf_logo"
    parts = np.fromfile(f"{stem}.sigmf-data", "<i2").reshape(288000, 2)
    stages = [{"op": "read", "path": f"{stem}.sigmf-meta"}, "op: write, path: a.wav"]
    assert_same(clweave.run(stages), values(parts, False).T)
    assert (clweave.folder / "a.wav").read_bytes()[24:28] == (48000).to_bytes(4, "little")


@pytest.mark.parametrize(
    ("datatype", "captures", "fields", "cause"),
    [
        ("ci16", [], {}, "unknown core:datatype 'ci16'"),
        ("cf64_le", [], {}, "is cut off"),
        ("cu8", [{"sample_start": 5}], {}, "a capture starts at sample 5"),
        ("cu8", [{"header_bytes": 2}] * 2, {}, "between its captures"),
        ("cu8", [], {"trailing_bytes": 10}, "is cut off"),
        ("cu8", [], {"num_channels": 0}, "core:num_channels that is not"),
        ("cu8", [], {"num_channels": 2**60}, "core:num_channels that is not"),
        ("cu8", [], {"sample_rate": "8 kHz"}, "core:sample_rate that is not"),
        ("cu8", [], {"dataset": "../b"}, "a file in its folder"),
        ("cu8", [], {"dataset": "b"}, "'b' cannot be opened"),
    ],
)
def test_sigmf_refusals(clweave, datatype, captures, fields, cause):
    record(clweave, bytes(8), datatype, captures, **fields)
    assert cause in clweave.refusal([READ])


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"global": {', "line 1, column 13"), ("[]", "no core:datatype"), ("[" * 10**5, "nested")],
    ids=["cut", "list", "deep"],
)
def test_damaged_metadata(clweave, text, cause):
    (clweave.folder / "a.sigmf-meta").write_text(text)
    assert cause in clweave.refusal([READ])
