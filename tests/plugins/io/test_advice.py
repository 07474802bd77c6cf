"""Doing what a message says gives the file's values. test_instruments.py has the same for CSV."""

import re
import struct

import numpy as np
import pytest
import yaml
from compare import assert_same
from scipy.io import savemat, wavfile

X = np.arange(-6, 6, dtype="int16") << 10


def npz(path):
    with open(path, "wb") as file:
        np.savez(file, X)


def unfinished_wav(path):
    wavfile.write(path, 8000, X)
    path.write_bytes(path.read_bytes()[:40] + struct.pack("<I", 0) + X.tobytes())


def netcdf(path):
    with pytest.importorskip("netCDF4").Dataset(path, "w") as file:
        file.createDimension("n", len(X))
        level = file.createVariable("level", "f4", "n")
        level.missing_value = np.float32(0)
        level[:] = X


def cut_raw(path):
    path.write_bytes(X.tobytes() + b"x")


def wide_wav(path):
    wavfile.write(path, 8000, X / 1e5)


def two_variables(path):
    savemat(path, {"level": X, "rate": 8000})


# The file, how it is made, the first options, and the values.
CASES = [
    ("a.npy", npz, {}, X),
    ("a.raw", cut_raw, {"dtype": "int16"}, X),
    ("a.wav", wide_wav, {}, X / 1e5),
    ("a.wav", unfinished_wav, {}, X),
    ("a.mat", two_variables, {"dataset": "levl"}, X[None]),
    ("a.nc", netcdf, {"format": "hdf5", "dataset": "level"}, np.float32(np.where(X, X, np.nan))),
]
HINTS = [
    (r"set '(\w+)' to (\[.*?\]|\w+)", "{0}: {1}"),
    (r"set '(dtype: \w+)'", "{0}"),
    (r"did you mean '(\w+)'", "dataset: {0}"),
    (r"as raw with 'offset' (\d+)", "{{format: raw, dtype: int16, offset: {0}}}"),
]


@pytest.mark.parametrize(("name", "make", "options", "want"), CASES)
def test_following_the_advice_gives_the_values(clweave, name, make, options, want):
    make(clweave.folder / name)
    read = {"op": "read", "path": name} | options
    message = clweave("check", clweave.pipeline([read, "op: print"]), status=(0, 2)).stderr
    for pattern, setting in HINTS:
        if found := re.search(pattern, message):
            read |= yaml.safe_load(setting.format(*found.groups()))
    assert_same(clweave.run([read]), want)
    assert "set '" not in clweave.stderr
