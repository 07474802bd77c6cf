"""The plugins of examples/, each built once, out of tree, against the moved install."""

import os
import shutil
import subprocess

import numpy as np
import pytest
import scipy.signal
from compare import assert_same, random_array, relative_error
from live import run_in_pieces

LONG = pytest.mark.skipif(not os.environ.get("CLWEAVE_LONG_TESTS"), reason="a long test")


@pytest.fixture(scope="session")
def build_example(prefix):
    def build(name):
        folder = prefix.parent / name
        if not (folder / f"{name}.so").exists():
            strict = "-O0 -Wall -Wextra -Wno-missing-field-initializers -Werror"
            settings = [f"-DCMAKE_CXX_FLAGS={strict}"]
            if name == "mulaw":
                if not shutil.which("clang"):
                    pytest.skip("clang is not installed")
                settings = [
                    "-DCMAKE_C_COMPILER=clang",
                    f"-DCMAKE_C_FLAGS={strict} -std=c99 -pedantic",
                ]
            source = prefix / "share/doc/clweave/examples" / name
            settings.append(f"-DCMAKE_PREFIX_PATH={prefix}")
            subprocess.run(["cmake", "-S", source, "-B", folder, *settings], check=True)
            subprocess.run(["cmake", "--build", folder], check=True)
        return folder

    return build


@pytest.fixture
def with_example(installed, build_example):
    def load(name):
        installed.env["CLWEAVE_PLUGIN_PATH"] = str(build_example(name))
        return installed

    return load


def test_a_point_fuses_into_the_kernel_of_an_fft(with_example):
    clweave, x = with_example("whiten"), random_array((5, 16), "complex64")
    got = clweave.run(["op: fft", "op: whiten, floor: 3", "op: ifft"], x=x)
    spectrum = np.fft.fft(x.astype(complex))
    assert relative_error(got, np.fft.ifft(spectrum / np.maximum(abs(spectrum), 3))) < 1e-6
    assert clweave.report["kernel_launches"] == 1


def test_the_median_filter_matches_scipy(with_example):
    clweave, x = with_example("median"), random_array((2, 501))
    x[0, :40] = np.round(x[0, :40])
    x[1, 10:20] = [np.inf, -np.inf] * 5
    assert_same(clweave.run(["op: median, size: 7"], x=x), scipy.signal.medfilt(x, [1, 7]))
    assert clweave.report["kernel_launches"] == 2
    long = random_array(20000)
    got = clweave.run(["op: median, size: 7"], flags=["--memory", "64KiB"], x=long)
    assert_same(got, scipy.signal.medfilt(long, 7))
    assert clweave.report["chunks"] > 1
    assert "an even window has no middle; use 5" in clweave.refusal(["op: median, size: 4"], x=x)


def test_the_one_pole_filter_has_a_files_bits_on_a_stream(with_example):
    clweave, x = with_example("onepole"), random_array(5000)
    (y,) = run_in_pieces(clweave, ["op: onepole, pole: 0.75, id: y"], x, ["y"])
    assert relative_error(y, scipy.signal.lfilter([0.25], [1, -0.75], x.astype(float))) < 1e-6
    assert_same(y, clweave.run(["op: onepole, pole: 0.75"], x=x))


def test_the_file_source_reads_an_image_and_refuses_a_damaged_one(with_example):
    clweave, pixels = with_example("pgm"), random_array((7, 13), "uint8")
    pixels[0, 0] = ord("\n")
    whole = b"P5 13\n# a comment\n7 255\n" + pixels.tobytes()
    (clweave.folder / "a.pgm").write_bytes(whole)
    assert_same(clweave.run(["op: pgm, path: a.pgm"]), pixels)
    for damaged, words in {
        whole[:-1]: "does not hold exactly [7, 13] pixels",
        whole.replace(b"255", b"999"): "not a binary PGM",
        whole.replace(b"13", b"-3"): "not a binary PGM",
        b"": "not a binary PGM",
    }.items():
        (clweave.folder / "a.pgm").write_bytes(damaged)
        assert words in clweave.refusal(["op: pgm, path: a.pgm"])


def test_plain_c_from_another_compiler_needs_no_library_but_libc(with_example, build_example):
    clweave, x = with_example("mulaw"), random_array(999)
    want = np.sign(x) * np.log1p(100 * abs(x.astype(float))) / np.log1p(100)
    assert relative_error(clweave.run(["op: mulaw, mu: 100"], x=x), want) < 1e-6
    library = build_example("mulaw") / "mulaw.so"
    facts = subprocess.check_output(["readelf", "-d", "-p", ".comment", library], text=True)
    assert "clang version" in facts
    assert all("[libc.so" in line for line in facts.splitlines() if "NEEDED" in line)


@pytest.mark.parametrize(
    ("name", "checks"),
    [
        pytest.param("whiten", 3, marks=LONG),
        ("median", 3),
        ("pgm", 2),
        ("onepole", 2),
        ("mulaw", 3),
    ],
)
def test_the_examples_pass_test_plugin(installed, build_example, name, checks):
    done = installed("test-plugin", build_example(name))
    assert (done.stderr, done.stdout.splitlines()[-1]) == ("", f"{checks} passed, 0 failed")
