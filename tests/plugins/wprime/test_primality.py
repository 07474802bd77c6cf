"""The wprime operation, against a sieve and against numbers whose factors are known."""

import math
import os

import numpy as np
import pytest

CARMICHAEL = [561, 1105, 1729, 41041, 825265, 321197185, 5394826801, 232250619601, 9746347772161]
# The least strong pseudoprimes to the first 1, 2, 3, 4, 5, 6, 7 and 9 primes.
STRONG_PSEUDOPRIMES = [
    23 * 89,
    829 * 1657,
    2251 * 11251,
    151 * 751 * 28351,
    6763 * 10627 * 29947,
    1303 * 16927 * 157543,
    10670053 * 32010157,
    149491 * 747451 * 34233211,
]
PRIME_SQUARES = [3**2, 5**2, 257**2, 1093**2, 3511**2, 65537**2, 1000003**2]


def wprime(clweave, numbers, method="auto", dtype=np.uint64, **options):
    stages = [f"op: wprime, method: {method}, id: w"]
    return clweave.run(stages, ["w", "w.residue"], p=np.array(numbers, dtype), **options)


def expected_residues(numbers, is_prime):
    """A composite above 4 divides (p - 1)!, and 3! + 1 = 3 mod 4."""
    return np.where(is_prime | (numbers < 2), 0, np.where(numbers == 4, 3, 1))


def sieve(end):
    is_prime = np.arange(end) > 1
    for p in range(2, math.isqrt(end) + 1):
        is_prime[p * p :: p] = False
    return is_prime


def test_every_number_to_100000_agrees_with_a_sieve(clweave):
    numbers = np.arange(100_001)
    is_prime, residue = wprime(clweave, numbers)
    assert (is_prime.dtype, residue.dtype) == (np.bool_, np.uint64)
    np.testing.assert_array_equal(is_prime, sieve(len(numbers)))
    np.testing.assert_array_equal(residue, expected_residues(numbers, sieve(len(numbers))))


def test_the_sqrt_method_agrees_with_a_sieve_where_it_takes_over(clweave):
    numbers = np.arange(32_700, 33_100)
    is_prime, residue = wprime(clweave, numbers, "sqrt")
    np.testing.assert_array_equal(is_prime, sieve(33_100)[numbers])
    np.testing.assert_array_equal(residue, expected_residues(numbers, sieve(33_100)[numbers]))


@pytest.mark.parametrize(("method", "below"), [("direct", 2**33), ("sqrt", 2**44)])
def test_composites_that_fool_other_tests_are_found(clweave, method, below):
    numbers = [n for n in CARMICHAEL + STRONG_PSEUDOPRIMES + PRIME_SQUARES if n < below]
    is_prime, residue = wprime(clweave, numbers, method)
    assert not is_prime.any()
    assert residue.tolist() == [1] * len(numbers)


@pytest.mark.skipif("CLWEAVE_LONG_TESTS" not in os.environ, reason="set CLWEAVE_LONG_TESTS")
def test_composites_of_up_to_64_bits_are_found(clweave):
    numbers = [*STRONG_PSEUDOPRIMES[-2:], 4294967291**2, 4294967279 * 4294967291, 2**64 - 1]
    is_prime, residue = wprime(clweave, numbers)
    assert not is_prime.any()
    assert residue.tolist() == [1] * len(numbers)


def test_primes_past_32_bits_are_found(clweave):
    is_prime, residue = wprime(clweave, [2**32 - 5, 2**32 + 15, 2**32 + 1, 2**36 - 5, 2**64 - 2])
    assert is_prime.tolist() == [True, True, False, True, False]
    assert residue.tolist() == [0, 0, 1, 0, 1]


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint32])
def test_any_integer_type_keeps_its_shape(clweave, dtype):
    is_prime, _ = wprime(clweave, np.arange(120).reshape(2, 3, 20), dtype=dtype)
    np.testing.assert_array_equal(is_prime, sieve(120).reshape(2, 3, 20))


@pytest.mark.parametrize("numbers", [7, []])
def test_a_scalar_and_an_empty_array(clweave, numbers):
    is_prime, residue = wprime(clweave, numbers)
    assert is_prime.shape == residue.shape == np.shape(numbers)
    assert is_prime.all()


def test_a_negative_number_is_refused(clweave):
    message = clweave.refusal(["op: wprime", "op: print"], "run", p=np.array([5, -7]))
    assert "element 1" in message and "negative (-7)" in message


def test_floats_are_refused_with_the_fix(clweave):
    assert "cast it" in clweave.refusal(["op: wprime"], p=np.array([5.0]))
