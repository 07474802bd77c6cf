"""mel and mfcc against a NumPy spelling, which is itself checked where librosa is installed."""

import features
import numpy as np
import pytest
from chunks import long_test, run_cut_and_whole, seeds
from compare import random_array, relative_error
from live import pipe_of, run_in_pieces
from plans import plan
from scipy.io import wavfile

SMALL = {"rate": 8000, "size": 64, "hop": 24, "n_mels": 10}


def random_case(seed):
    rng = np.random.default_rng(seed)
    op, rate = ["mel", "mfcc"][seed % 2], int(rng.choice([8000, 22050, 44100]))
    options = {
        "rate": rate,
        "size": int(rng.choice([128, 255, 400, 2048])),
        "hop": int(rng.integers(30, 300)),
        "window": str(rng.choice(["hann", "hamming"])),
        "center": bool(rng.integers(2)),
        "n_mels": int(rng.integers(1, 41)),
        "htk": bool(rng.integers(2)),
    }
    options |= rng.choice([{}, {"fmin": 150, "fmax": rate / 3}])
    own = {"power": 1, "norm": "none"} if op == "mel" else {"n_mfcc": 13}
    shape = [2, rng.integers(2048, 5000)][rng.integers(2) :]
    x = random_array(shape, rng.choice(["f4", "f8"]), seed)
    x[..., :500] = 0
    return op, options | rng.choice([{}, own]), x


def check(clweave, op, options, x):
    got = clweave.run([{"op": op} | options], x=x)
    assert got.dtype == x.dtype
    assert relative_error(got, getattr(features, op)(x, **options)) < 50 * np.finfo(x.dtype).eps


def test_mel_of_two_channels(each_shape):
    check(each_shape, "mel", SMALL, random_array((2, 300)))


@pytest.mark.parametrize("seed", seeds(0, 16))
def test_random_options(each_shape, seed):
    check(each_shape, *random_case(seed))


@pytest.mark.filterwarnings("ignore:Empty filters")
@pytest.mark.parametrize("seed", range(16))
def test_the_numpy_spelling_is_librosas(seed):
    librosa = pytest.importorskip("librosa")
    op, options, x = random_case(seed)
    names = {"rate": "sr", "size": "n_fft", "hop": "hop_length"}
    theirs = {names.get(key, key): None if v == "none" else v for key, v in options.items()}
    want = (librosa.feature.melspectrogram if op == "mel" else librosa.feature.mfcc)(y=x, **theirs)
    assert relative_error(getattr(features, op)(x, **options), want.swapaxes(-1, -2)) < 1e-6


@long_test
def test_the_defaults_on_speech_at_the_files_rate(clweave, shared):
    path = shared / "data" / "speech_7_jackson_32.wav"
    rate, samples = wavfile.read(path)
    got = clweave.run([f"op: read, path: '{path}'", "op: mfcc"])
    assert relative_error(got, features.mfcc(samples / 32768, rate)) < 1e-6


@long_test
def test_a_signal_shorter_than_a_frame_is_padded(clweave):
    check(clweave, "mfcc", SMALL, random_array(5))


def test_log_mel_takes_one_kernel(gpu_shaped):
    stages = ["op: mel, rate: 16000, size: 512, n_mels: 40", "op: map, expr: log(x)"]
    assert plan(gpu_shaped, stages, x=np.zeros(2**16, "f4")).kernels == 1


@long_test
def test_a_cap_on_memory_changes_no_bit(clweave):
    x = random_array(2**17)
    got = run_cut_and_whole(clweave, [{"op": "mfcc"} | SMALL], memory=256 << 10, x=x)
    assert relative_error(got, features.mfcc(x, **SMALL)) < 1e-6


@long_test
def test_mfcc_streams_without_its_floor(clweave):
    x, options = random_array(3000), SMALL | {"floor": False}
    (got,) = run_in_pieces(clweave, [{"op": "mfcc", "id": "y"} | options], x, ["y"])
    assert relative_error(got, features.mfcc(x, **options)) < 1e-6


def test_a_live_job_refuses_the_floor(clweave):
    stages = [pipe_of(more=", rate: 8000"), "op: mfcc", "op: print, live: true"]
    assert "once the stream has ended" in clweave.refusal(stages)


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("op: mel", "has none"),
        ("op: mel, sr: 8000", "here it is 'rate'"),
        ("op: mel, rate: 8000, fmax: 4001", "past the Nyquist frequency"),
        ("op: mel, rate: 8000, fmin: 4000", "must lie below fmax"),
        ("op: mel, rate: 8000, center: false", "longer than the signal"),
        ("op: mfcc, rate: 8000, n_mfcc: 0", "at least 1"),
    ],
)
def test_bad_options_are_refused(clweave, stage, message):
    said = clweave.refusal([stage], x=np.zeros(300))
    assert message in said and "job.yaml:3:" in said
