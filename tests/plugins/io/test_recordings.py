"""Audio as recorders, radios and encoders write it."""

import struct

import numpy as np
import pytest
from compare import assert_same, random_array
from reading import first_line, read_all
from scipy.io import wavfile

soundfile = pytest.importorskip("soundfile")

PCM = random_array((600, 2), "int16")
SCALED = PCM.T / np.float32(32768)
TONE = 0.4 * np.sin(np.outer(np.arange(48000), [0.05, 0.11]))
TONE[:24000] += 0.1 * random_array((24000, 2))  # so that the first frames are the largest


def chunk(name, body, length=None):
    stated = len(body) if length is None else length
    return name + struct.pack("<I", stated) + body + bytes(len(body) % 2)


def wav(*chunks, channels=2, width=2, bits=16, extra=b""):
    frame = channels * width
    form = struct.pack("<HHIIHH", 0xFFFE if extra else 1, channels, 8000, 8000 * frame, frame, bits)
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", form + extra) + b"".join(chunks))


def test_24_bits_in_four_bytes(clweave):
    x = random_array((3000, 2), "int32") >> 8
    x[:2500] = 0
    guid = bytes.fromhex("0100000000001000800000aa00389b71")
    extensible = {"bits": 32, "extra": struct.pack("<HHI", 22, 24, 3) + guid}
    layouts = [(x, {}), (x & 0xFFFFFF, {}), (x << 8, {}), (x, extensible), (x << 8, extensible)]
    for k, (stored, header) in enumerate(layouts):
        content = wav(chunk(b"data", stored.tobytes()), **{"width": 4, "bits": 24} | header)
        (clweave.folder / f"{k}.wav").write_bytes(content)
    assert_same(clweave.run(["op: read, path: '*.wav'"]), [np.float32(x.T / 2**23)] * 5)
    assert clweave.stderr == ""


def test_samples_in_many_chunks(clweave):
    blocks = [chunk(b"kiwi", b"abc") + chunk(b"data", part.tobytes()) for part in np.split(PCM, 6)]
    path = clweave.folder / "a.wav"
    path.write_bytes(wav(*blocks))
    assert_same(clweave.run(["op: read, path: a.wav"]), SCALED)
    assert clweave.stderr == ""
    path.write_bytes(wav(*blocks)[:-4])
    assert "is cut off" in first_line(clweave, "path: a.wav")


@pytest.mark.parametrize(
    ("size", "stated", "tail", "warns"),
    [
        (2**32 + 4000, 4000, b"", False),
        (2**33, 0, chunk(b"LIST", b"INFO"), False),
        (3 * 2**30, 0x7FFFF000, b"", True),
        (5 * 2**30, 0xFFFFFFFF, b"", True),
        (0x7FFFF000, 0x7FFFF000, chunk(b"LIST", b"INFO"), False),
    ],
)
def test_a_length_that_32_bits_cannot_hold(clweave, size, stated, tail, warns):
    path = clweave.folder / "a.wav"
    with open(path, "wb") as file:  # sparse
        file.write(wav(chunk(b"data", b"", stated)))
        file.seek(size - PCM.nbytes, 1)
        file.write(PCM.tobytes() + tail)
    stages = ["op: read, path: a.wav, dtype: float64", "op: slice, start: -600"]
    done = clweave("check", clweave.pipeline([*stages, "op: print"]))
    assert f"[2, {size // 4}]" in done.stdout
    assert ("read to its end" in done.stderr) if warns else done.stderr == ""
    assert_same(clweave.run(stages, flags=["--memory", "8MiB"]), np.float64(SCALED))
    path.unlink()


XML = '<?xml version="1.0"?><Definition RadioCenterFreq="7100000"/>'.encode("utf-16-le")


@pytest.mark.parametrize("auxi", [bytes(32) + struct.pack("<I", 7100000) + bytes(128), XML])
def test_two_channels_are_i_and_q_around_the_centre(clweave, auxi):
    content = wav(chunk(b"auxi", auxi), chunk(b"data", PCM.tobytes()))
    (clweave.folder / "a.wav").write_bytes(content)
    read = "op: read, path: a.wav, dtype: complex64"
    got = clweave.run([read, "op: write, path: a.sigmf-meta"])
    assert_same(got, np.complex64(SCALED[0] + 1j * SCALED[1]))
    assert '"core:frequency": 7100000' in (clweave.folder / "a.sigmf-meta").read_text()


def test_i_and_q_in_double_precision_and_from_two_channels_only(clweave):
    x = random_array((50, 2), "float64")
    wavfile.write(clweave.folder / "a.wav", 8000, x)
    assert_same(clweave.run(["op: read, path: a.wav, dtype: complex128"]), x.view(complex)[:, 0])
    wavfile.write(clweave.folder / "a.wav", 8000, x[:, 0])
    assert "from two channels" in first_line(clweave, "path: a.wav, dtype: complex64")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.ogg", {}),
        ("a.opus", {"format": "OGG", "subtype": "OPUS"}),
        ("a.mp3", {}),
        ("a.w64", {}),
        ("a.caf", {"subtype": "PCM_24"}),
        ("a.caf", {"subtype": "ALAC_16"}),
    ],
)
def test_other_containers_are_read_whole_or_refused(clweave, name, settings):
    path = clweave.folder / name
    soundfile.write(path, TONE, 48000, **settings)
    want = soundfile.read(path, dtype="float32")[0].T
    assert np.abs(want - TONE.T)[:, 30000:40000].max() < 0.1
    with soundfile.SoundFile(path) as sound:  # `read` seeks, which changes an MP3's last bits
        want = sound.read(dtype="float32").T
    assert_same(clweave.run([f"op: read, path: {name}"], flags=["--memory", "128KiB"]), want)
    assert clweave.stderr == ""
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 3 // 4])
    assert "is cut off" in first_line(clweave, f"path: {name}")
    path.write_bytes(2 * whole)
    assert "end to end" in first_line(clweave, f"path: {name}")


def test_a_chunk_after_the_samples_of_a_w64_is_not_samples(clweave):
    path = clweave.folder / "a.w64"
    soundfile.write(path, PCM, 8000)
    path.write_bytes(path.read_bytes() + b"junk" + bytes(12) + struct.pack("<Q", 32) + bytes(8))
    assert_same(clweave.run(["op: read, path: a.w64"]), SCALED)


@pytest.mark.parametrize("subtype", ["FLOAT", "DOUBLE", "ULAW", "PCM_24"])
def test_a_w64_with_the_extensible_header_that_ffmpeg_writes(clweave, subtype):
    path = clweave.folder / "a.w64"
    soundfile.write(path, TONE[:600], 8000, subtype)
    want = soundfile.read(path)[0].T
    content = path.read_bytes()
    tag, fields, data = content[64:66], content[66:80], content[content.index(b"data") :]
    guid = tag + bytes.fromhex("000000001000800000aa00389b71")
    form = b"\xfe\xff" + fields + struct.pack("<H2sI", 22, fields[-2:], 3) + guid
    path.write_bytes(content[:56] + struct.pack("<Q", 24 + len(form)) + form + data)
    assert_same(clweave.run(["op: read, path: a.w64, dtype: float64"]), want)


def test_a_caf_that_went_through_a_pipe_is_read_to_its_end(clweave):
    path = clweave.folder / "a.caf"
    soundfile.write(path, PCM, 8000)
    head, rest = path.read_bytes().split(b"data", 1)
    path.write_bytes(head + b"data" + struct.pack(">q", -1) + rest[8:])
    assert_same(clweave.run(["op: read, path: a.caf"]), SCALED)
    assert "read to its end" in clweave.stderr


def test_an_mp3_without_a_count_of_its_frames_is_read_to_its_end(clweave):
    path = clweave.folder / "a.mp3"
    soundfile.write(path, TONE, 48000)
    content = path.read_bytes()
    count = int.from_bytes(content[content.index(b"Xing") + 8 :][:4], "big")
    path.write_bytes(content[content.index(content[:2], 200) :])
    assert clweave.run(["op: read, path: a.mp3"]).shape == (2, 1152 * count)


def test_a_flac_of_no_stated_length_and_gsm_are_read_in_order(clweave):
    x = random_array((20000, 2), "int16")
    path = clweave.folder / "a.flac"
    soundfile.write(path, x, 8000)
    content = bytearray(path.read_bytes())
    content[22:42] = bytes(20)
    path.write_bytes(content)
    soundfile.write(clweave.folder / "a.wav", TONE[:, 0], 8000, "GSM610")
    flac, gsm = read_all(clweave, ["path: a.flac", "path: a.wav"], ["--memory", "128KiB"])
    assert_same(flac, x.T / np.float32(32768))
    with soundfile.SoundFile(clweave.folder / "a.wav") as sound:
        assert_same(gsm, sound.read(sound.frames, "float32"))
    path.write_bytes(content[:-100])
    assert "is cut off" in first_line(clweave, "path: a.flac")


def test_an_intact_file_that_the_library_refuses_is_not_called_damaged(clweave):
    (clweave.folder / "a.wav").write_bytes(wav(chunk(b"data", bytes(32)), width=8, bits=64))
    assert first_line(clweave, "path: a.wav").endswith("unimplemented format.")


@pytest.mark.parametrize(("encoding", "bits"), [("pcm16", 16), ("pcm24", 24)])
def test_flac_is_written(clweave, encoding, bits):
    steps = random_array((3, 20000), "int32") >> (32 - bits)
    write = f"op: write, path: a.flac, rate: 96000, encoding: {encoding}"
    clweave.run([write], flags=["--memory", "128KiB"], x=steps / 2 ** (bits - 1))
    got, rate = soundfile.read(clweave.folder / "a.flac", dtype="int32")
    assert rate == 96000
    assert_same(got.T >> (32 - bits), steps)
    clweave.run([write], x=np.zeros(0))
    assert clweave.run(["op: read, path: a.flac"]).shape == (0,)
