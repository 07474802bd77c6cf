import ctypes
import warnings

import numpy as np
import pytest
from compare import assert_same, random_array
from scipy.io import wavfile

PCM = random_array((9000, 2), "int16")
READ = ["op: read, path: a.wav"]
# SF_FORMAT_* of sndfile.h, each with 16-bit samples.
CONTAINERS = {"wav": 0x010002, "aiff": 0x020002, "flac": 0x170002, "rf64": 0x220002}


def scaled(samples, dtype=np.float32):
    """SciPy's samples, as `read` gives them."""
    half = 2.0 ** (8 * samples.itemsize - 1)
    if samples.dtype.kind == "f":
        return samples.T.astype(dtype)
    values = (samples.T / half - (samples.dtype.kind == "u")).astype(dtype)
    return np.minimum(values, np.nextafter(dtype(1), dtype(0)))


def encode(path, samples):
    """Writes 16-bit samples in the container that the extension names."""
    library = ctypes.CDLL("libsndfile.so.1")
    library.sf_open.restype = ctypes.c_void_p
    info = (ctypes.c_int * 8)(0, 0, 8000, samples.shape[1], CONTAINERS[path.suffix[1:]])
    sound = ctypes.c_void_p(library.sf_open(bytes(path), 0x20, info))
    library.sf_writef_short(sound, samples.tobytes(), ctypes.c_int64(len(samples)))
    assert library.sf_close(sound) == 0


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "float32"])
@pytest.mark.parametrize("shape", [(9000,), (9000, 2)])
def test_wav_is_float32_with_channels_first(clweave, dtype, shape):
    x = random_array(shape, dtype)
    if dtype != "float32":
        x.flat[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
    wavfile.write(clweave.folder / "a.wav", 8000, x)
    assert_same(clweave.run(READ), scaled(x))


def test_16_bit_samples_reach_the_device_as_integers(gpu_shaped):
    wavfile.write(gpu_shaped.folder / "a.wav", 8000, PCM)
    assert_same(gpu_shaped.run(READ), scaled(PCM))
    assert PCM.nbytes <= gpu_shaped.report["bytes_to_device"] < 2 * PCM.nbytes


def test_verify_widens_audio(clweave):
    wavfile.write(clweave.folder / "a.wav", 8000, PCM)
    assert_same(clweave.run(READ, flags=["--verify"]), scaled(PCM))


def test_float64_samples_are_kept_on_request(clweave):
    x = random_array(50, "float64")
    wavfile.write(clweave.folder / "a.wav", 8000, x)
    assert_same(clweave.run(["op: read, path: a.wav, dtype: float64"]), x)
    assert_same(clweave.run(READ), x.astype(np.float32))
    assert "rounded to float32" in clweave.stderr


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers_are_read_whole_or_refused(clweave, container):
    path = clweave.folder / f"a.{container}"
    stages = [f"op: read, path: {path.name}"]
    encode(path, PCM)
    assert_same(clweave.run(stages), scaled(PCM))
    path.write_bytes(path.read_bytes()[:-8])
    assert "is cut off" in clweave.refusal(stages)


def test_scipys_own_samples(clweave, shared):
    folder = shared / "data" / "wav"
    paths = [*sorted(folder.glob("*.wav")), shared / "data" / "speech_7_jackson_32.wav"]
    stages = [{"op": "read", "path": str(p), "id": f"x{k}"} for k, p in enumerate(paths)]
    results = clweave.run(stages, outputs=[stage["id"] for stage in stages])
    for path, got in zip(paths, results, strict=True):
        if "ulaw" in path.name:
            # By G.711's table, from the bytes ff 8b 83 8b ff 0b 03 0b ff.
            want = np.int16([0, 20860, 29052, 20860, 0, -20860, -29052, -20860, 0])
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", wavfile.WavFileWarning)
                want = wavfile.read(str(path).replace("-rf64", ""))[1]
        assert_same(got, scaled(want))


def set_data_length(path, length):
    content = path.read_bytes()
    at = content.index(b"data") + 4
    path.write_bytes(content[:at] + length.to_bytes(4, "little") + content[at + 4 :])


@pytest.mark.parametrize("length", [0xFFFFFFFF, 0xFFFFFFFF - 36, 0x7FFF0000])
def test_a_wav_that_went_through_a_pipe_is_read_to_its_end(clweave, length):
    wavfile.write(clweave.folder / "a.wav", 8000, PCM)
    set_data_length(clweave.folder / "a.wav", length)
    assert_same(clweave.run(READ), scaled(PCM))
    assert "does not state its length" in clweave.stderr


def test_samples_that_the_header_does_not_count_draw_a_warning(clweave):
    wavfile.write(clweave.folder / "a.wav", 8000, np.zeros(100, np.float32))
    set_data_length(clweave.folder / "a.wav", 40)
    assert_same(clweave.run(READ), np.zeros(10, np.float32))
    assert "360 bytes after the samples" in clweave.stderr


def test_a_wav_that_was_never_finished_is_refused(clweave):
    wavfile.write(clweave.folder / "a.wav", 8000, np.ones(100, np.int16))
    set_data_length(clweave.folder / "a.wav", 0)
    assert "200 bytes follow" in clweave.refusal(READ)


@pytest.mark.parametrize("container", ["flac", "wav"])
def test_an_id3_tag_may_come_first(clweave, container):
    path = clweave.folder / f"a.{container}"
    encode(path, PCM)
    path.write_bytes(b"ID3\3\0\0\0\0\1\2" + bytes(130) + path.read_bytes())
    assert_same(clweave.run([f"op: read, path: {path.name}"]), scaled(PCM))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("repeats", [1, 40])
def test_files_joined_end_to_end_are_refused(clweave, container, repeats):
    path = clweave.folder / f"a.{container}"
    encode(path, np.tile(PCM, (repeats, 1)))
    one = path.read_bytes()
    path.write_bytes(2 * one)
    assert f"the second from byte {len(one)};" in clweave.refusal([f"op: read, path: {path.name}"])


@pytest.mark.parametrize("padding", [b"", b"\0"])
def test_a_second_wav_is_found_behind_a_chunk_of_odd_length(clweave, padding):
    path = clweave.folder / "a.wav"
    encode(path, PCM)
    one = path.read_bytes() + b"note\3\0\0\0abc" + padding
    path.write_bytes(one)
    assert_same(clweave.run(READ), scaled(PCM))
    path.write_bytes(2 * one)
    assert f"the second from byte {len(one)};" in clweave.refusal(READ)


def test_an_aiff_that_sox_piped_is_read_to_its_end(clweave):
    path = clweave.folder / "a.aiff"
    encode(path, PCM)
    head, rest = path.read_bytes().split(b"SSND", 1)
    path.write_bytes(head + b"SSND\x7f\0\0\x08" + rest[4:])
    assert_same(clweave.run(["op: read, path: a.aiff"]), scaled(PCM))


def test_channels_side_by_side_are_written_only_once_transposed(clweave):
    PCM[:100].tofile(clweave.folder / "a.raw")
    read = "op: read, path: a.raw, dtype: int16, shape: [-1, 2], rate: 8000"
    write = "op: write, path: a.wav"
    assert "transpose it" in clweave.refusal([read, write])
    clweave("run", clweave.pipeline([read, "op: transpose", write]))
    rate, got = wavfile.read(clweave.folder / "a.wav")
    assert rate == 8000
    assert_same(got, PCM[:100])


def test_a_wav_that_is_read_as_bare_samples_draws_a_warning(clweave):
    wavfile.write(clweave.folder / "a.wav", 8000, PCM)
    read = "op: read, path: a.wav, format: raw, dtype: int16, shape: [-1, 2]"
    clweave.run([read])
    assert "begins with a header" in clweave.stderr
    assert_same(clweave.run([f"{read}, offset: 44"]), PCM)
    assert clweave.stderr == ""


def test_damage_inside_a_flac_file_stops_the_run(clweave):
    path = clweave.folder / "a.flac"
    encode(path, np.tile(PCM, (8, 1)))
    content = bytearray(path.read_bytes())
    content[len(content) // 8] ^= 1
    path.write_bytes(content)
    stages = ["op: read, path: a.flac, dtype: float64", "op: print"]
    assert "cut off or damaged" in clweave.refusal(stages, "run")


def test_other_files_are_refused(clweave):
    (clweave.folder / "a.wav").write_text("1,2,3\n" * 20)
    assert "cannot be read as audio" in clweave.refusal(READ)


def test_a_glob_may_mix_depths_but_not_rates(clweave):
    floats = random_array(PCM.shape)
    wavfile.write(clweave.folder / "a.wav", 8000, PCM)
    wavfile.write(clweave.folder / "b.wav", 8000, floats)
    stages = ["op: read, path: '*.wav'"]
    assert_same(clweave.run(stages), np.stack([scaled(PCM), floats.T]))
    wavfile.write(clweave.folder / "b.wav", 8000, ~PCM)
    assert_same(clweave.run(stages), np.stack([scaled(PCM), scaled(~PCM)]))
    wavfile.write(clweave.folder / "b.wav", 16000, PCM)
    assert "'b.wav' has the rate 16000, but 'a.wav' has 8000" in clweave.refusal(stages)


def test_16_bit_audio_and_its_rate_survive_reading_and_writing(clweave):
    wavfile.write(clweave.folder / "a.wav", 22050, PCM)
    clweave.run([*READ, "op: write, path: b.wav"])
    assert (clweave.folder / "b.wav").read_bytes() == (clweave.folder / "a.wav").read_bytes()


@pytest.mark.parametrize(("encoding", "bits"), [("pcm16", 16), ("pcm24", 24), ("pcm32", 32)])
def test_writing_rounds_to_the_nearest_step(clweave, encoding, bits):
    x = np.linspace(-1, 1, 101)
    clweave.run([f"op: write, path: a.wav, rate: 100, encoding: {encoding}"], x=x)
    rate, samples = wavfile.read(clweave.folder / "a.wav")
    full = 2.0 ** (bits - 1)
    assert rate == 100
    assert_same(scaled(samples, np.float64), np.minimum(np.round(x * full), full - 1) / full)
    assert "clipped" not in clweave.stderr


def test_clipping_draws_a_warning(clweave):
    clweave.run(["op: write, path: a.wav, rate: 100"], x=np.float32([0.5, 1.5, -3]))
    assert wavfile.read(clweave.folder / "a.wav")[1].tolist() == [16384, 32767, -32768]
    assert "2 of 3 samples were clipped in 'a.wav' (the peak is 3)" in clweave.stderr


def test_int16_is_written_as_it_is(clweave):
    clweave.run(["op: write, path: a.wav, rate: 100"], x=PCM.T)
    assert_same(wavfile.read(clweave.folder / "a.wav")[1], PCM)


def test_nan_fails_the_run(clweave):
    stages = ["op: write, path: a.wav, rate: 100"]
    assert "is NaN" in clweave.refusal(stages, "run", 1, x=np.float32([0, np.nan]))
    assert not (clweave.folder / "a.wav").exists()
