"""The wprime program's flags, its two lines and its refusals."""

import re
import shutil

import pytest


@pytest.fixture
def wprime(clweave):
    clweave.program = clweave.build / "bin" / "wprime"
    return clweave


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ("0", "0\n0\n"),
        ("1", "0\n0\n"),
        ("2", "0\n1\n"),
        ("4", "3\n0\n"),
        ("561", "1\n0\n"),
        ("4294967311", "0\n1\n"),
        ("013", "0\n1\n"),
        ("-h 13", "0\n13 is prime : true\n"),
        ("15 --human", "1\n15 is prime : false\n"),
        ("-o 15", "0\n1\n"),
        ("--octal 15", "0\n1\n"),
        ("--ocatal 15", "0\n1\n"),
        ("-ho 21", "0\n17 is prime : true\n"),
        ("-h -b 2 1011", "0\n11 is prime : true\n"),
        ("-h --base 16 0xfB", "0\n251 is prime : true\n"),
        ("-h --base=36 z", "1\n35 is prime : false\n"),
        ("--devices 0 7", "0\n1\n"),
        ("-h 18446744073709551614", "1\n18446744073709551614 is prime : false\n"),
    ],
)
def test_prints_the_residue_and_the_verdict(wprime, arguments, output):
    done = wprime(*arguments.split())
    assert (done.stdout, done.stderr) == (output, "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no number given"),
        (["-h"], "no number given"),
        ([""], "no digits"),
        (["-7"], "negative"),
        (["--", "-7"], "negative"),
        (["18446744073709551616"], "does not fit 64 bits"),
        (["-b", "16", "1" + "0" * 16], "does not fit 64 bits"),
        (["-o", "18"], "not a digit in base 8"),
        (["1e3"], "not a digit in base 10"),
        (["7.0"], "not a digit in base 10"),
        (["7", "-b"], "missing"),
        (["-b", "1", "0"], "from 2 to 36"),
        (["-b", "37", "0"], "from 2 to 36"),
        (["-o", "-b", "10", "7"], "contradicts"),
        (["5", "7"], "unexpected argument '7'"),
        (["--fast", "7"], "--fast"),
        (["--devices", "999", "7"], "999"),
    ],
)
def test_a_bad_command_is_refused_with_status_2(wprime, arguments, cause):
    done = wprime(*arguments, status=2)
    assert done.stdout == ""
    assert cause in done.stderr


@pytest.mark.parametrize("flag", ["-v", "--version"])
def test_prints_its_version(wprime, flag):
    assert re.fullmatch(r"wprime \d+\.\d+\.\d+\n", wprime(flag).stdout)


def test_help_lists_the_flags(wprime):
    text = wprime("--help").stdout
    assert all(flag in text for flag in ("--human", "--octal", "--base", "--devices", "--version"))


def test_a_wrong_factorial_is_reported_as_a_fault_and_not_corrected(wprime, tmp_path):
    """Runs a copy of the program whose kernel multiplies the wrong numbers."""
    plugins = tmp_path / "lib" / "clweave"
    plugins.mkdir(parents=True)
    (tmp_path / "bin").mkdir()
    wprime.program = shutil.copy(wprime.program, tmp_path / "bin")
    shutil.copy(wprime.build / "lib" / "clweave" / "array.so", plugins)
    sound = (wprime.build / "lib" / "clweave" / "wprime.so").read_bytes()
    (plugins / "wprime.so").write_bytes(sound.replace(b"(factor + k)", b"(factor * k)"))
    done = wprime(1009, status=1)
    assert done.stdout == ""
    assert "hardware or software fault" in done.stderr
