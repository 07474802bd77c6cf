"""constant, generate and random."""

import numpy as np
import pytest
from compare import assert_same, relative_error
from scipy import stats


@pytest.mark.parametrize(
    ("text", "values", "dtype"),
    [
        ("[[1, 2.5], [-3, 0.1]]", [[1, 2.5], [-3, 0.1]], "float32"),
        ("[nan, -inf, 1e300]", [np.nan, -np.inf, 1e300], "float64"),
        ("[1+2j, 3, -0.5j]", [1 + 2j, 3, -0.5j], "complex64"),
        ("[0.1+0.2j]", [0.1 + 0.2j], "complex128"),
        ("[18446744073709551615, 9007199254740993]", [2**64 - 1, 2**53 + 1], "uint64"),
        ("[-9223372036854775808, 9223372036854775807]", [-(2**63), 2**63 - 1], "int64"),
        ("[-128, 127, 2.0]", [-128, 127, 2], "int8"),
        ("[65535]", [65535], "uint16"),
        ("[true, false, 1]", [True, False, True], "bool"),
        ("7", 7, "int32"),
        ("[[], []]", [[], []], "float32"),
    ],
)
def test_constant_holds_its_values_exactly(clweave, text, values, dtype):
    got = clweave.run([f"op: constant, values: {text}, dtype: {dtype}"])
    assert_same(got, np.array(values, dtype))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("values: [[1, 2], [3]]", "ragged"),
        ("values: [[1, 2], 3]", "ragged"),
        ("values: [1, [2]]", "ragged"),
        ("values: [16777217]", "16777217.0"),
        ("values: [9007199254740993], dtype: float64", "dtype: int64"),
        ("values: [1.5], dtype: int32", "not a whole number"),
        ("values: [nan], dtype: int32", "not a whole number"),
        ("values: [128], dtype: int8", "-128 to 127"),
        ("values: [-1], dtype: uint64", "outside the range"),
        ("values: [9223372036854775808], dtype: int64", "dtype: uint64"),
        ("values: [2], dtype: bool", "0 to 1"),
        ("values: [2j]", "dtype: complex64"),
        ("values: [1e300]", "dtype: float64"),
    ],
)
def test_constant_refuses_what_it_cannot_hold(clweave, options, message):
    assert message in clweave.refusal([f"op: constant, {options}"])


def test_generate_evaluates_indices_and_lengths(clweave):
    grid, tone, empty, wrapped = clweave.run(
        [
            "op: generate, shape: [3, 5], expr: 100 * i0 + i1 * n0 - i, dtype: int16, id: grid",
            "op: generate, shape: 16, expr: exp(2j * pi * i / n0), dtype: complex64, id: tone",
            "op: generate, shape: [0, 4], expr: i, id: empty",
            "op: generate, shape: 4, expr: 100 * i, dtype: int8, id: wrapped",
        ],
        ["grid", "tone", "empty", "wrapped"],
    )
    i0, i1 = np.indices((3, 5))
    assert_same(grid, (100 * i0 + i1 * 3 - (5 * i0 + i1)).astype("int16"))
    assert tone.dtype == "complex64"
    assert relative_error(tone, np.exp(2j * np.pi * np.arange(16) / 16)) < 1e-7
    assert_same(empty, np.zeros((0, 4), "float32"))
    assert_same(wrapped, (100 * np.arange(4)).astype("int8"))


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("op: generate, shape: 4, expr: 1j * i", "dtype: complex64"),
        ("op: generate, shape: [2**40, 2**40], expr: i", "2^58"),
        ("op: random, shape: 4, dtype: int32", "dist: uniform"),
    ],
)
def test_sources_refuse_what_makes_no_sense(clweave, stage, message):
    assert message in clweave.refusal([stage])


def philox(counter, seed):
    """The first 64 bits of Philox4x32-10."""
    x, key = [counter % 2**32, counter >> 32, 0, 0], [seed % 2**32, seed >> 32]
    for _ in range(10):
        low, high = divmod(x[0] * 0xD2511F53, 2**32), divmod(x[2] * 0xCD9E8D57, 2**32)
        x = [high[0] ^ x[1] ^ key[0], high[1], low[0] ^ x[3] ^ key[1], low[1]]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return x[1] << 32 | x[0]


def test_random_bits_depend_on_the_seed_and_flat_index_alone(clweave):
    seed = 2**64 - 5
    uniform = f"op: random, dist: uniform, seed: {seed}"
    words, flags, fractions = clweave.run(
        [
            f"{uniform}, shape: [2, 3, 4], dtype: uint64, id: words",
            f"{uniform}, shape: 24, dtype: bool, id: flags",
            f"{uniform}, shape: 24, id: fractions",
        ],
        ["words", "flags", "fractions"],
    )
    want = [philox(k, seed) for k in range(24)]
    assert words.ravel().tolist() == want
    assert_same(flags, [word % 2 == 1 for word in want])
    assert_same(fractions, np.array([(word >> 40) / 2**24 for word in want], "float32"))


def test_random_normal_is_normal_and_agrees_between_precisions(clweave):
    single, pairs = clweave.run(
        [
            "op: random, shape: 200000, id: single",
            "op: random, shape: [400, 500], dtype: complex128, id: pairs",
        ],
        ["single", "pairs"],
    )
    pairs = pairs.ravel()
    assert single.dtype == "float32"
    assert relative_error(single, pairs.real) < 1e-5
    assert stats.kstest(pairs.real, "norm").pvalue > 0.001
    assert stats.kstest(pairs.imag, "norm").pvalue > 0.001
    correlations = np.corrcoef([pairs.real, pairs.imag, np.roll(pairs.real, 1)]) - np.eye(3)
    assert np.abs(correlations).max() < 4 / np.sqrt(pairs.size)
