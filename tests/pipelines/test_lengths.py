"""Files of many lengths share their programs. `plan --kernels` shows that with no compiler."""

import json
import math
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
from chunks import long_test
from compare import random_array, relative_error

PIPELINES = sorted((Path(__file__).parents[2] / "pipelines").glob("*.yaml"))
# Odd and even, from half a second at 16 kHz to more than a minute at 44.1 kHz.
LENGTHS = [48_000, 9_001, 22_050, 100_003, 441_000, 3_456_789]
MORE_LENGTHS = [12_346, 16_000, 66_151, 160_000, 1_234_567, 2_646_002]


def zeros(name, shape, dtype="float32"):
    """Makes a sparse input, whose shape follows from the length."""

    def make(folder, n):
        np.lib.format.open_memmap(folder / name, "w+", dtype, shape(n))
        return []

    return make


def silence(name, channels):
    def make(folder, n):
        frame, size = 2 * channels, 2 * channels * n
        form = struct.pack("<IHHIIHH", 16, 1, channels, 44_100, 44_100 * frame, frame, 16)
        with open(folder / name, "wb") as file:
            file.write(b"RIFF" + struct.pack("<I", 36 + size) + b"WAVEfmt " + form)
            file.write(b"data" + struct.pack("<I", size))
            file.truncate(44 + size)
        return []

    return make


def radio(least):
    def make(folder, n):
        with open(folder / "iq.cu8", "wb") as file:
            file.truncate(2 * (least + 8 * n))
        return ["--set=input=iq.cu8", "--set=output=out.raw"]

    return make


def setting(name):
    return lambda folder, n: [f"--set={name}={n}"]


def system(folder, n):
    zeros("a.npy", lambda n: (math.isqrt(n),) * 2)(folder, n)
    return zeros("b.npy", lambda n: (math.isqrt(n),))(folder, n)


MONO, STEREO = silence("recording.wav", 1), silence("recording.wav", 2)

# How each pipeline gets an input of about n samples.
INPUTS = {
    "beamformer": setting("samples"),
    "channeliser": MONO,
    "conjugate_gradients": system,
    "dedispersion": zeros("filterbank.npy", lambda n: (256, n // 64)),
    "fir_filter": STEREO,
    "fm_demodulation": zeros("iq.npy", lambda n: (n,), "complex64"),
    "fm_radio": radio(0),
    "heartbeats": zeros("ecg.npy", lambda n: (n,)),
    "image_filter": zeros("image.npy", lambda n: (math.isqrt(n), math.isqrt(2 * n))),
    "matched_filter": STEREO,
    "mfcc": STEREO,
    "mvdr": setting("snapshots"),
    "range_doppler": zeros("echoes.npy", lambda n: (64, n // 32), "complex64"),
    "recording_spectrum": STEREO,
    "spectrogram": MONO,
    "spectrum": setting("samples"),
    "spectrum_monitor": radio(1_200_128),  # two spectra
    "split_step": zeros("field.npy", lambda n: (n // 2048, 2048), "complex64"),
    "time_delay": silence("stereo.wav", 2),
    "welch": STEREO,
    "wilson_search": setting("to"),
}
# Every length in these is a transform's own.
ONLY_TRANSFORMS = {"eight_points", "richardson_lucy", "round_trip"}
# A loop keeps its vectors on chip, in a kernel that is built for the order of the system.
OWN_KERNELS = {"conjugate_gradients": "_rows"}


def programs(clweave, job, n):
    flags = INPUTS[job.stem](clweave.folder, n)
    folder = clweave.folder / "kernels"
    clweave("plan", job, "--kernels", folder, *flags)
    own = OWN_KERNELS.get(job.stem, ())
    texts = {file.read_text() for file in folder.iterdir() if not file.stem.endswith(own)}
    shutil.rmtree(folder)
    return texts


def test_every_pipeline_has_a_way_to_vary_its_length():
    assert {job.stem for job in PIPELINES} == INPUTS.keys() | ONLY_TRANSFORMS


@pytest.mark.parametrize(
    "lengths",
    [
        pytest.param(LENGTHS, id="six"),
        pytest.param(LENGTHS + MORE_LENGTHS, id="twelve", marks=long_test),
    ],
)
@pytest.mark.parametrize(
    "job", [job for job in PIPELINES if job.stem not in ONLY_TRANSFORMS], ids=lambda job: job.stem
)
def test_many_lengths_take_at_most_twice_the_programs_of_one(each_shape, job, lengths):
    first, *others = (programs(each_shape, job, n) for n in lengths)
    assert 0 < len(first.union(*others)) <= 2 * len(first), [len(s - first) for s in others]


def test_twelve_recordings_through_convolve_and_matmul_build_few_programs(clweave):
    taps, weights = random_array(101), random_array((64, 5))
    stages = [
        "op: read, path: $input, id: x",
        "op: convolve, in: [x, taps], mode: same",
        "op: frame, size: 64, id: frames",
        "op: matmul, in: [frames, weights]",
        'op: write, path: "${input.stem}.out.npy"',
    ]
    job = clweave.folder / clweave.pipeline(stages, taps=taps, weights=weights)
    job.write_text("params: {input: x48000.npy}\n" + job.read_text())
    signals = {n: random_array(n, seed=n) for n in LENGTHS + MORE_LENGTHS}
    for n, x in signals.items():
        np.save(clweave.folder / f"x{n}.npy", x)

    def built(cache, *flags):
        clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / cache)
        clweave("run", job, "--report", "report.json", *flags)
        return json.loads((clweave.folder / "report.json").read_text())["programs_built"]

    assert 0 < built("all", "--each", "input=x*[0-9].npy") <= 2 * built("one")
    for n, x in signals.items():
        filtered = scipy.signal.oaconvolve(x.astype(float), taps, "same")
        want = filtered[: n // 64 * 64].reshape(-1, 64) @ weights
        assert relative_error(np.load(clweave.folder / f"x{n}.out.npy"), want) < 1e-6


def test_more_lengths_than_a_kernel_takes_as_arguments(clweave):
    x = random_array(5003, "int8")
    got = clweave.run([{"op": "concat", "in": ["x"] * 64}], x=x)
    np.testing.assert_array_equal(got, np.tile(x, 64))


@pytest.mark.parametrize("name", ["fir_filter", "recording_spectrum"])
def test_long_powers_of_two_share_their_programs(each_shape, name):
    job = each_shape.root / "pipelines" / f"{name}.yaml"
    assert programs(each_shape, job, 2**18) == programs(each_shape, job, 2**19)


def test_a_gpu_sums_short_rows_of_any_length(gpu_shaped):
    """With and without wide loads."""
    for n in (37, 60):
        x = random_array((2**21 // n + 1, n), seed=n)
        got = gpu_shaped.run(["op: reduce, axis: -1"], x=x)
        assert relative_error(got, x.sum(-1, float)) < 2e-7


def test_a_length_that_is_an_argument_divides_and_computes_exactly(clweave):
    """For lengths on either side of a power of two, and indices up to 2^31."""
    stages = [
        "op: transpose, in: x, id: t",
        'op: map, expr: "x // n1 + 3 * (x % n1) + (i1 - n1 // 2) * n1 ** 2"',
    ]
    for n in (33, 1023, 65_536, 65_537):
        x = random_array((n, 35), "int32", seed=n).astype("int64") * 2
        x[:3, 0] = 2**31 - 1, 2**31, 2**31 // n * n - 1
        want = x.T // n + 3 * (x.T % n) + (np.arange(n) - n // 2) * n**2
        np.testing.assert_array_equal(clweave.run(stages, x=x), want)
