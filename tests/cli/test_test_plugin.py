"""`clweave test-plugin` finds each kind of fault. tests/install runs it on sound plugins."""

import re

import pytest
from outside_plugins import folder_of

# The faults of registry/plugins/flawed.cpp: the check that must fail, and its words.
FAULTS = {
    # This one copies from another margin, whose last bytes may by chance equal those it covers.
    "pairs, example 2": ("writes", " bytes past the end of float32[5, 16]"),
    "pairs, example 3": ("writes", "4 bytes past the end of a buffer of 316 bytes"),
    "pairs, example 4": ("writes", "element 79 of its result float32[5, 16] unwritten"),
    "pairs, example 5": ("writes", "element 40 of its result float64[5, 16] unwritten"),
    "pairs, example 6": ("chunks", "elements of float32[5, 16] change"),
    "roll, example 2": ("fusion", "8 elements of float32[8] change"),
    "twice, example 2": ("fusion", "the relative error is 0.5"),
    "sums, example 2": ("blocks", "as a stream along axis 0, 98 elements of float32[99] change"),
    "sums, example 3": ("blocks", "depend on where the blocks begin"),
    "lagged, example 2": ("blocks", "elements of float32[99] change"),
    "counter, example 2": ("writes", "wrote outside the region [4, 6]"),
    "counter, example 3": ("writes", "left element 23 of uint8[4, 6] unwritten"),
    "counter, example 4": ("writes", "differs from that part of the whole"),
}


def test_each_fault_fails_its_own_check_and_the_sound_twins_pass(clweave):
    done = clweave("test-plugin", folder_of(clweave, "flawed") / "flawed.so", status=1)
    failures = re.findall(r"^FAIL +(.*?): (\w+): (.*)", done.stdout, re.MULTILINE)
    assert sorted(failure[:2] for failure in failures) == sorted(
        (example, check) for example, (check, _) in FAULTS.items()
    )
    for example, _, reason in failures:
        assert FAULTS[example][1] in reason
    for name in ("pairs", "roll", "twice", "sums", "lagged", "counter"):
        assert f"ok    {name}, example 1: writes" in done.stdout
    assert "skip  twice, example 1: chunks: it has no split rule" in done.stdout
    assert done.stdout.endswith(f" passed, {len(FAULTS)} failed\n")
    assert "the operation 'bare' has no example" in done.stderr


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("plain", "plain.so declares no examples"),
        ("future/future.so", "was built for plugin ABI 1000"),
        ("nothing.so", "nothing.so was not loaded: No such file"),
        (".", "has 0 plugins; name one .so file"),
    ],
)
def test_nothing_to_test_is_an_error_and_no_pass(clweave, path, words):
    assert words in clweave("test-plugin", folder_of(clweave, path), status=2).stderr
