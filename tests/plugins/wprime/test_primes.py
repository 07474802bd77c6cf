"""The primes operation, against trial division and known primes."""

import math
import shutil

import numpy as np
import pytest


def primes(clweave, start, end, **options):
    result = clweave.run([f"op: primes, from: {start}, to: {end}"], **options)
    assert result.dtype == np.uint64
    return result.tolist()


def by_sieve(start, end):
    is_prime = np.arange(start, end) > 1
    for d in range(2, math.isqrt(end) + 1):
        is_prime[max(d * d, -(-start // d) * d) - start :: d] = False
    return (np.flatnonzero(is_prime) + start).tolist()


@pytest.mark.parametrize(
    "bounds",
    [(0, 0), (0, 2), (0, 3), (2, 4), (3, 3), (7, 8), (8, 11), (24, 29), (9, 2), (251, 258)],
)
def test_the_range_includes_its_start_and_not_its_end(clweave, bounds):
    assert primes(clweave, *bounds) == by_sieve(*bounds)


def test_a_range_of_many_blocks(each_shape):
    assert primes(each_shape, 0, 2_000_000) == by_sieve(0, 2_000_000)


@pytest.mark.parametrize("middle", [3215031751, 2**32, 2152302898747])
def test_ranges_around_strong_pseudoprimes_and_32_bits(clweave, middle):
    assert primes(clweave, middle - 3000, middle + 3000) == by_sieve(middle - 3000, middle + 3000)


@pytest.mark.parametrize("number", [10670053 * 32010157, 149491 * 747451 * 34233211])
def test_large_strong_pseudoprimes_are_left_out(clweave, number):
    assert primes(clweave, number, number + 1) == []


def test_the_last_primes_of_64_bits(each_shape):
    want = [2**64 - k for k in (363, 353, 323, 279, 257, 189, 179, 95, 83, 59)]
    assert primes(each_shape, 2**64 - 363, 2**64 - 1) == want


def test_a_range_beyond_any_memory_is_refused(clweave):
    assert "narrow it" in clweave.refusal([f"op: primes, from: 0, to: {2**64 - 1}"])


@pytest.mark.skipif(shutil.which("oclgrind") is None, reason="Oclgrind is not installed")
def test_the_kernels_have_no_races_and_stay_in_bounds(clweave):
    got = primes(clweave, 65_000, 66_500, prefix=["oclgrind", "--data-races"])
    assert got == by_sieve(65_000, 66_500)
    assert clweave.stderr == ""
