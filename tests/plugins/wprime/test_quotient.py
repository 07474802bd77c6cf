"""Wilson quotients, against their definition and the published table."""

import csv
import math
import os
import re

import numpy as np
import pytest

LONG_ROWS_FROM = 10**11
# From a plain loop over all p - 1 factors, on two digits in base p.
FIRST_PAST_32_BITS, ITS_QUOTIENT = 2**32 + 15, -2115967494


def quotients(clweave, primes, method="auto", **options):
    stages = [f"op: wilson_quotient, method: {method}"]
    result = clweave.run(stages, p=np.array(primes, np.uint64), **options)
    assert result.dtype == np.int64
    return result.tolist()


def by_definition(p):
    quotient = (math.factorial(p - 1) + 1) // p % p
    return quotient - p if 2 * quotient >= p else quotient


def published(shared, start, end):
    with (shared / "data" / "wilson_quotients.csv").open() as file:
        rows = {int(row["p"]): int(row["w_p"]) for row in csv.DictReader(file)}
    return {p: quotient for p, quotient in rows.items() if start <= p < end}


@pytest.mark.parametrize("method", ["direct", "sqrt"])
def test_small_primes_match_the_definition(each_shape, method):
    primes = [p for p in range(2, 600) if all(p % d for d in range(2, p))] + [32771, 65537]
    assert quotients(each_shape, primes, method) == list(map(by_definition, primes))


@pytest.mark.parametrize(("method", "end"), [("direct", 10**8), ("sqrt", LONG_ROWS_FROM)])
def test_published_quotients(clweave, shared, method, end):
    rows = published(shared, 0, end)
    assert quotients(clweave, list(rows), method) == list(rows.values())


@pytest.mark.skipif("CLWEAVE_LONG_TESTS" not in os.environ, reason="set CLWEAVE_LONG_TESTS")
def test_the_largest_published_quotients(clweave, shared):
    rows = published(shared, LONG_ROWS_FROM, 2**64)
    assert quotients(clweave, list(rows)) == list(rows.values())


def test_a_square_past_64_bits(each_shape):
    assert quotients(each_shape, [FIRST_PAST_32_BITS], "sqrt") == [ITS_QUOTIENT]


@pytest.mark.skipif("CLWEAVE_LONG_TESTS" not in os.environ, reason="set CLWEAVE_LONG_TESTS")
def test_direct_with_a_square_past_64_bits(clweave):
    assert quotients(clweave, [FIRST_PAST_32_BITS], "direct") == [ITS_QUOTIENT]


@pytest.mark.skipif("CLWEAVE_LONG_TESTS" not in os.environ, reason="set CLWEAVE_LONG_TESTS")
@pytest.mark.parametrize("p", [2**50 - 27, 2**56 - 5])
def test_quotients_beyond_the_table_do_not_depend_on_the_blocks(clweave, p):
    """Each run also checks its own factorial modulo p, by Wilson's theorem."""
    assert quotients(clweave, [p]) == quotients(clweave, [p], flags=["--memory", "4GiB"])


@pytest.mark.parametrize("number", [0, 1, 4, 9, 561, 1093**2])
def test_a_number_that_is_not_prime_is_refused(clweave, number):
    stages = ["op: wilson_quotient", "op: print"]
    assert f"{number} is not prime" in clweave.refusal(stages, "run", p=np.array([5, number]))


def test_the_search_finds_the_three_wilson_primes(clweave):
    done = clweave("run", clweave.root / "pipelines" / "wilson_search.yaml", "--set", "to=30000")
    assert [int(word) for word in re.findall(r"\b\d+\b", done.stdout)] == [5, 13, 563]
