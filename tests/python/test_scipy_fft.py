"""clweave.scipy_fft, against SciPy's own backend and under SciPy's own tests."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from chunks import long_test
from compare import random_array, relative_error

FOURIER = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
COSINE = ["dct", "idct", "dst", "idst"]


def assert_as_scipy(cw, function, *arguments, **named):
    want = function(*arguments, **named)
    with scipy.fft.set_backend(cw.scipy_fft, only=True):
        got = function(*arguments, **named)
    assert type(got) is np.ndarray and got.dtype == want.dtype
    assert relative_error(got, want) < 20 * np.finfo(want.dtype).eps


@pytest.mark.parametrize("name", FOURIER)
def test_the_ffts(cw, name):
    x = random_array((3, 4, 6), "float32" if name in ("rfft", "ihfft") else "complex64")
    assert_as_scipy(cw, getattr(scipy.fft, name), x, 8, 1, "forward")
    assert_as_scipy(cw, getattr(scipy.fft, name + "2"), x, norm="ortho")
    assert_as_scipy(cw, getattr(scipy.fft, name + "n"), x=x, s=(2, -1), axes=(-1, 1))


@pytest.mark.parametrize("name", COSINE)
def test_the_dcts(cw, name):
    x, kind = random_array((4, 6)), 1 + COSINE.index(name)
    assert_as_scipy(cw, getattr(scipy.fft, name), x, kind, 8, 0)
    for norm, orthogonalize in (("ortho", False), ("forward", True)):
        assert_as_scipy(
            cw, getattr(scipy.fft, name + "n"), x, kind, norm=norm, orthogonalize=orthogonalize
        )


@long_test
def test_other_inputs(cw):
    for x in ([1, 2, 3, 4], np.int8([1, 2, 3, 4]), np.float16([1, 2, 3, 4]), np.ones(4, ">f4")):
        assert_as_scipy(cw, scipy.fft.fft, x)
    assert_as_scipy(cw, scipy.fft.irfft, np.float32([1, 2, 3]))
    assert_as_scipy(cw, scipy.fft.dct, random_array(4, "complex64"))
    for function in (scipy.fft.fht, scipy.fft.ifht):
        assert_as_scipy(cw, function, random_array(4, "float64"), 0.3, 0.5, offset=0.2, bias=0.1)
    with scipy.fft.set_backend(cw.scipy_fft):
        assert scipy.fft.fft(np.ones(4, np.longdouble)).dtype == np.clongdouble
        lazy = scipy.fft.fft(cw.asarray(np.ones(4, np.float32), rate=8))
        assert not lazy.is_computed and lazy.units[0].unit == "Hz"
        assert lazy.numpy().tolist() == [4, 0, 0, 0]


def test_mistakes_raise_what_scipy_raises(cw):
    x = np.ones((2, 4))
    for name, named in [
        ("fft", {"n": 0}),
        ("fft", {"n": -1}),
        ("fft", {"axis": 2}),
        ("fft", {"norm": "none"}),
        ("fft", {"workers": 0}),
        ("fft", {"x": []}),
        ("rfft", {"x": 1j * x}),
        ("irfft", {"x": [1]}),
        ("rfftn", {"axes": ()}),
        ("fftn", {"axes": (0, -2)}),
        ("fftn", {"axes": (2,)}),
        ("fftn", {"s": (1, 2, 3)}),
        ("fftn", {"s": (1.5,)}),
        ("dct", {"type": 5}),
    ]:
        with pytest.raises((ValueError, TypeError, IndexError)) as theirs:
            getattr(scipy.fft, name)(**{"x": x} | named)
        with scipy.fft.set_backend(cw.scipy_fft, only=True), pytest.raises(theirs.type):
            getattr(scipy.fft, name)(**{"x": x} | named)


def test_scipy_signal_runs_on_it_unchanged(cw):
    x, runs = random_array(250, "float64"), cw.counters()["runs"]
    assert_as_scipy(cw, scipy.signal.fftconvolve, x, x[:7])
    assert cw.counters()["runs"] == runs + 3
    # Some releases of SciPy transform all the segments in one call, and others each by itself.
    assert_as_scipy(cw, lambda: scipy.signal.welch(x, nperseg=16)[1])
    assert cw.counters()["runs"] - (runs + 3) in (1, 30)


def run_scipys_tests(clweave, *arguments):
    """The installed package's tests, with the backend set by scipy_backend.py."""
    paths = os.pathsep.join([clweave.env["PYTHONPATH"], str(Path(__file__).parent)])
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "scipy_backend"]
    done = subprocess.run(
        [*command, "-p", "no:cacheprovider", "--pyargs", *arguments],
        env=clweave.env | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"clweave ran (\d+) jobs", done.stdout)[1]) > 0


def test_some_of_scipys_own_tests(cw, clweave):
    run_scipys_tests(
        clweave, "scipy.fft.tests", "-k", "test_backend_plan or workers or dcst2 and dst-ortho"
    )


@long_test
def test_all_of_scipys_own_tests(cw, clweave):
    run_scipys_tests(clweave, "scipy.fft.tests")
