"""Each row of the page "From SciPy" is valid, and gives what the call beside it gives."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from chunks import long_test
from compare import random_array, relative_error
from scipy import fft, ndimage, signal
from scipy.io import wavfile

PAGE = (Path(__file__).parents[2] / "docs" / "from-scipy.md").read_text()
ROWS = {
    call: re.findall(r"`\{(.*?)\}`", cell)
    for call, cell in re.findall(r"^\| `(.*?)` \| (.*?) \|", PAGE, re.MULTILINE)
}
ARRAYS = {
    "y": random_array((3, 600), seed=1),
    "v": random_array(600, seed=2),
    "z": random_array((3, 5, 33), "complex64"),
    "a": np.float32([np.eye(3) + 0.5, np.eye(3) * 3 - 0.25]),
    "k": np.array([[0, 7], [599, 3], [-1, 7]]),
    "taps": random_array(5, seed=3),
    "sos": signal.butter(4, 0.2, output="sos"),
    "x": 2 * random_array((3, 600)),
}


def job_of(call):
    """The row's stages, which follow x at 1000 Hz, and the arrays that they name."""
    words = set(re.findall(r"\w+", " ".join(ROWS[call]))) | {"x"}
    reads = [f"op: read, path: in_{name}.npy, id: {name}" for name in ARRAYS if name in words]
    return [read + ", rate: 1000" for read in reads] + ROWS[call]


@pytest.fixture
def with_arrays(clweave):
    for name, array in ARRAYS.items():
        np.save(clweave.folder / f"in_{name}.npy", array)
    return clweave


def answer(call):
    wide = {n: x if x.dtype == int else x * np.ones(1) for n, x in ARRAYS.items()}
    return eval(call, {"np": np, "fft": fft, "ndimage": ndimage, "signal": signal, **wide})


def test_each_row_is_valid_and_has_the_shape_of_its_call(with_arrays):
    for call in ROWS:
        last = with_arrays("check", with_arrays.pipeline(job_of(call))).stdout.splitlines()[-2]
        if not call.startswith("librosa"):
            shape = list(answer(call).shape)
            assert str(shape) in last.replace("?", str(shape and shape[0])), call


def test_each_operation_that_cites_another_library_has_a_row(clweave):
    shown = {re.match(r"op: (\w+)", stage)[1] for stages in ROWS.values() for stage in stages}
    operations = json.loads(clweave("ops", "--json").stdout)
    citing = {op["name"] for op in operations if re.search(r"(numpy|scipy|librosa)\.", op["help"])}
    assert len(citing) > 40
    assert citing - shown == set()


@long_test
@pytest.mark.parametrize("call", [call for call in ROWS if not call.startswith("librosa")])
def test_a_row_gives_the_values_of_its_call(with_arrays, call):
    assert relative_error(with_arrays.run(job_of(call)), answer(call)) < 1e-5


@long_test
def test_the_two_jobs_at_the_top_agree(clweave, monkeypatch):
    script, job = re.findall(r"^```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    monkeypatch.chdir(clweave.folder)
    wavfile.write("speech.wav", 8000, random_array(9000, "int16"))
    Path("job.yaml").write_text(job)
    clweave("run", "job.yaml")
    names = {"wavfile": wavfile, "signal": signal}
    exec(script, names)
    assert relative_error(np.load("power.npy"), names["power"]) < 1e-5
