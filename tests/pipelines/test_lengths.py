"""Recordings of many lengths share their programs. `plan --kernels` shows that with no compiler."""

import numpy as np
import pytest
from chunks import long_test
from compare import random_array
from scipy.io import wavfile

LENGTHS = [48_000, 40_001, 57_002, 44_100, 71_333, 66_150, 52_345, 60_004]


def programs(clweave, name, setting, *flags):
    folder = clweave.folder / "kernels"
    job = clweave.root / "pipelines" / f"{name}.yaml"
    clweave("plan", job, "--set", setting, "--kernels", folder, *flags)
    texts = {file.read_text() for file in folder.iterdir()}
    for file in folder.iterdir():
        file.unlink()
    return texts


def assert_few_programs(sets):
    assert 0 < len(set.union(*sets)) <= 2 * len(sets[0]), [len(s - sets[0]) for s in sets]


@pytest.mark.parametrize(
    ("name", "channels"),
    [
        ("recording_spectrum", 2),
        *(pytest.param(name, 1, marks=long_test) for name in ("channeliser", "spectrogram")),
        *(pytest.param(name, 2, marks=long_test) for name in ("fir_filter", "mfcc", "welch")),
    ],
)
def test_eight_recordings_take_at_most_twice_the_programs_of_one(each_shape, name, channels):
    sets = []
    for length in LENGTHS:
        samples = np.squeeze(random_array((length, channels), "int16"))
        wavfile.write(each_shape.folder / "in.wav", 16000, samples)
        sets.append(programs(each_shape, name, "input=in.wav"))
    assert_few_programs(sets)


def test_more_lengths_than_a_kernel_takes_as_arguments(clweave):
    x = random_array(5003, "int8")
    got = clweave.run([{"op": "concat", "in": ["x"] * 64}], x=x)
    np.testing.assert_array_equal(got, np.tile(x, 64))


@pytest.mark.parametrize(("name", "length"), [("beamformer", "samples"), ("mvdr", "snapshots")])
def test_so_do_the_jobs_whose_products_run_along_time(clweave, name, length):
    """On a CPU. A GPU's products are still tiled for each length."""
    flags = ["--devices", "cpu"]
    assert_few_programs([programs(clweave, name, f"{length}={n}", *flags) for n in LENGTHS])
