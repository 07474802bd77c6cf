"""Arrays of numbers in chunks, single factorials in ranges, and `primes` in parts."""

import math

import numpy as np
import pytest
from chunks import long_test, needs_pocl, run_cut, run_cut_and_whole

PRIME = 2**25 - 39


def by_numpy(n, modulus):
    """n! by a tree of products, for a modulus below 2^32."""
    factors = np.arange(1, n + 1, dtype=np.uint64) % np.uint64(modulus)
    while len(factors) > 1:
        half = len(factors) // 2
        pairs = factors[:half] * factors[half : 2 * half] % np.uint64(modulus)
        factors = np.concatenate([pairs, factors[2 * half :]])
    return int(factors.prod()) % modulus


@pytest.fixture
def shared_out(clweave):
    """Runs a job on two CPU devices."""
    needs_pocl(clweave)

    def run(stages, outputs=None, **inputs):
        clweave.env["POCL_DEVICES"] = "pthread pthread"
        arrays = {name: np.array(value, np.uint64) for name, value in inputs.items()}
        result = clweave.run(stages, outputs, ["--devices", "cpu"], **arrays)
        assert clweave.report["chunks"] > 2
        return result

    return run


def test_factorials_broadcast_in_chunks(clweave):
    n, m = np.arange(0, 90, 10, np.int16)[:, None], np.array([1, 97, 2**40, 10**18, 2**61 - 1])
    got = run_cut_and_whole(clweave, ["op: factorial, in: [n, m]"], chunks=20, n=n, m=m)
    assert got.tolist() == [[math.factorial(a) % int(b) for b in m] for a in n[:, 0]]


def test_both_results_of_wprime_in_chunks(clweave):
    numbers = range(2, 300)
    stages = ["op: wprime, id: w"]
    outputs = ["w.is_prime", "w.residue"]
    verdicts, residues = run_cut(clweave, stages, chunks=5, outputs=outputs, p=np.array(numbers))
    assert residues.tolist() == [(math.factorial(p - 1) + 1) % p for p in numbers]
    assert verdicts.tolist() == [all(p % d for d in range(2, p)) for p in numbers]


@pytest.mark.parametrize(
    ("bad", "message"), [(-1, "element 21 of an input is negative"), (0, "0 at element 21;")]
)
def test_an_error_counts_elements_in_the_whole_array(clweave, bad, message):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "chunks=16"
    m = np.full((4, 8), 7)
    m[2, 5] = bad
    stages = ["op: factorial, in: [n, m]", "op: print"]
    assert message in clweave.refusal(stages, "run", n=np.arange(8), m=m)


@pytest.mark.parametrize("method", ["direct", "sqrt"])
def test_a_few_factorials_in_ranges(shared_out, method):
    """The moduli are prime, even, with small factors, below n, and 1."""
    n = 3 * 2**20 + 12345
    for moduli in ([2**32 - 5], [64 * PRIME], [105 * PRIME], [n - 2, 1, 2**31 - 1]):
        got = shared_out([f"op: factorial, in: [n, m], method: {method}"], n=n, m=moduli)
        assert got.tolist() == [by_numpy(n, modulus) for modulus in moduli]


def test_small_factorials_leave_their_other_slots_empty(shared_out):
    got = shared_out(["op: factorial, in: [n, m]"], n=[0, 1, 20, 30], m=2**63 + 2**40)
    assert got.tolist() == [math.factorial(n) % (2**63 + 2**40) for n in (0, 1, 20, 30)]


@pytest.mark.parametrize("method", ["direct", "sqrt"])
def test_one_verdict_in_ranges(shared_out, method):
    for p, want in ((PRIME, [True, 0]), (3 * PRIME, [False, 1])):
        got = shared_out([f"op: wprime, method: {method}, id: w"], ["w.is_prime", "w.residue"], p=p)
        assert [array.item() for array in got] == want


@pytest.mark.parametrize("p", [PRIME, pytest.param(2**32 + 15, marks=long_test)])
def test_one_quotient_in_ranges(clweave, shared_out, p):
    whole = clweave.run(["op: wilson_quotient, method: direct"], p=np.array([p]))
    assert shared_out(["op: wilson_quotient, method: sqrt"], p=[p]).tolist() == whole.tolist()


@pytest.mark.parametrize(
    ("start", "end", "cut"),
    [(0, 30, {"chunks": 64}), (1000, 20011, {"chunks": 7}), (0, 10**6, {"memory": 256 << 10})],
)
def test_primes_in_parts(clweave, start, end, cut):
    is_prime = np.arange(end) > 1
    for d in range(2, math.isqrt(end) + 1):
        is_prime[d * d :: d] = False
    got = run_cut_and_whole(clweave, [f"op: primes, from: {start}, to: {end}"], **cut)
    assert got.tolist() == [p for p in np.flatnonzero(is_prime) if p >= start]
